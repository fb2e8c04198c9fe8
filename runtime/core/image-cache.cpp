// Finds, keeps and drops a session's images.
#include "core/image-cache.h"

#include <string.h>

#include "core/backend.h"
#include "core/paged-image.h"

namespace dd {

// Small images count as this large, which bounds the number of entries and so the time of a search.
constexpr Size LeastEntryBytes = 1 << 20;

Size ResidentImage::bytes() const {
  return header.bytes() * (bool(onHost) + bool(onDevice)) + (tileRanges ? tileRanges.bytes() : 0) +
         (lastMap.distances ? lastMap.distances.bytes() : 0) + (converted ? converted->bytes() : 0);
}

bool ResidentImage::isDamaged() const {
  return (isPaged() && PagedImage::of(onHost).hasFailed()) || (converted && converted->isDamaged());
}

void ResidentImage::bringToHost(Hardware &hardware) {
  if (!onHost) onHost = hardware.download(onDevice);
}

void ResidentImage::leaveDevice(Hardware &hardware) {
  bringToHost(hardware);
  onDevice = Array();
  parts.reset();
  tileRanges = lastMap.distances = Array();
  if (converted) converted->leaveDevice(hardware);
}

ImageCache::~ImageCache() {
  for (Entry *entry : entries) delete entry;
}

void ImageCache::drop(Size index) {
  delete entries[index];
  entries.remove(index);
}

ImageCache::Entry *ImageCache::find(const char *path, const ImageType &type) {
  for (Size index = 0; index < entries.size(); index++) {
    Entry &entry = *entries[index];
    if (!entry.stamps || !(entry.type == type) || strcmp(entry.path.string(), path) != 0) continue;
    if (entry.stamps->areCurrent() && !entry.isDamaged()) {
      entry.users++;
      return &entry;
    }
    // Runs that hold the old image go on with it.
    entry.stamps.reset();
    if (entry.users == 0) drop(index);
    break;
  }
  return nullptr;
}

ImageCache::Entry *ImageCache::add(const Array &image) {
  Owned<Entry> entry(new Entry(image));
  entries.push(&*entry);
  return entry.release();
}

void ImageCache::remember(Entry &entry, const char *path, const ImageType &type, Owned<FileStamps> &stamps) {
  if (!stamps->areReliable()) return;
  entry.path.add(path).string();
  entry.type = type;
  entry.type.text = nullptr;  // it lies in a program, which may be unloaded
  entry.stamps.reset(stamps.release());
}

void ImageCache::release(Entry *entry) {
  if (!entry || --entry->users > 0) return;
  Size index = 0;
  while (entries[index] != entry) index++;
  if (!entry->stamps) return drop(index);
  entries.remove(index);
  entries.push(entry);
}

bool ImageCache::trim(Size bytes) {
  const Size before = entries.size();
  Size kept = 0;
  for (Size index = before; index-- > 0;) {
    if (entries[index]->users > 0) continue;
    const Size cost = greater(entries[index]->bytes(), LeastEntryBytes);
    if (cost > bytes - kept) drop(index);
    else kept += cost;
  }
  return entries.size() < before;
}

void ImageCache::leaveDevice(Hardware &hardware) {
  for (Entry *entry : entries) entry->leaveDevice(hardware);
}

}  // namespace dd
