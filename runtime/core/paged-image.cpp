// Reads a paged image's bytes from its source, and keeps the first failure.
#include "core/paged-image.h"

#include <string.h>

#include "core/pages.h"

namespace dd {

PagedImage::PagedImage(const ArrayHeader &header)
    : bytes(header.bytes()), valueBytes(header.axes[0].size * bytesOf(header.type)), range(bytes) {
  Pages::shared().add(*this);
}

PagedImage::~PagedImage() { Pages::shared().remove(*this); }

Array PagedImage::open(const ArrayHeader &header, Owned<ImageSource> &source) {
  PagedImage *image = new PagedImage(header);
  image->source.reset(source.release());
  const auto release = [](void *context) { delete static_cast<PagedImage *>(context); };
  return Array::wrap(header, image->range.begin, nullptr, Memory::Paged, release, image);
}

void PagedImage::read(Size offset, Size count, char *to) {
  __atomic_store_n(&wasRead, true, __ATOMIC_RELAXED);
  for (Size taken; count > 0; offset += taken, to += taken, count -= taken) {
    const Size lead = offset % valueBytes, whole = lead ? 0 : count / valueBytes;
    taken = whole ? whole * valueBytes : lesser(count, valueBytes - lead);
    List<char> straddling;
    source->read(offset / valueBytes, greater<Size>(whole, 1), whole ? to : straddling.extend(valueBytes));
    if (!whole) memcpy(to, &straddling[lead], taken);
  }
}

void PagedImage::noteFailure(const Error &error) {
  if (!hasFailed()) failure = error;
  __atomic_store_n(&isBroken, true, __ATOMIC_RELEASE);
  if (watcher) watcher->request(&failure);
}

void PagedImage::check() {
  try {
    if (!hasFailed() && wasRead) source->checkUnchanged();
  } catch (const Error &error) {
    noteFailure(error);
  }
  wasRead = false;
  if (hasFailed()) throw failure;
}

PageAccess::PageAccess(const List<PagedImage *> &images, Cancellation &cancellation) : images(images) {
  if (images.size() == 0) return;
  for (PagedImage *image : images) {
    if (image->hasFailed()) throw image->failure;
  }
  handler.reset(new FaultHandler([](const void *address) { return Pages::shared().bringIn(address); }));
  outer = images[0]->watcher;
  for (PagedImage *image : images) image->watcher = &cancellation;
}

PageAccess::~PageAccess() {
  for (PagedImage *image : images) image->watcher = outer;
}

void PageAccess::check() const {
  for (PagedImage *image : images) image->check();
}

}  // namespace dd
