// Fills blocks, and drops the oldest. The set starts small, so that one pass through an image takes little memory, and
// grows toward the budget while most of the blocks that it fills are ones that it had before.
#include "core/pages.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/budget.h"
#include "core/log.h"

namespace dd {

constexpr Size FirstWantedBytes = 160 << 20;
// Larger blocks need fewer faults. But a slice across the planes needs a block of each, so there must be thousands.
constexpr Size UsualBlockBytes = 64 << 10, FewestBlocks = 2048;
constexpr Size MostBlocks = 16384;

Pages &Pages::shared() {
  // It is never destroyed, since a host may release an image as it exits.
  static Pages *pages = new Pages;
  return *pages;
}

void Pages::add(PagedImage &image) {
  Locked locked(mutex);
  if (images.size() == 0) {
    allowed = Budget::measure().room / 2;
    wanted = lesser(FirstWantedBytes, allowed / 4);
    leastBlockBytes = getpagesize();
    while (leastBlockBytes < UsualBlockBytes && 2 * leastBlockBytes * FewestBlocks <= allowed) leastBlockBytes *= 2;
    // A block and the gap after it are two of the mappings that the kernel counts. Half of those are left to others.
    const Size mappings = numberInFile("/proc/sys/vm/max_map_count");
    queue.resize(mappings ? lesser(mappings / 4, MostBlocks) : MostBlocks);
    oldest = fills = refills = 0;
  }
  image.blocks.resize(image.range.bytes / leastBlockBytes);
  image.blocks.fillBytes(Unread);
  images.push(&image);
  imageBytes += image.range.bytes;
  chooseBlockSize();
}

void Pages::remove(PagedImage &image) {
  Locked locked(mutex);
  Size kept = 0, place = 0;
  for (Size index = 0; index < present; index++) {
    const Block block = queue[(oldest + index) % queue.size()];
    if (block.image != &image) queue[(oldest + kept++) % queue.size()] = block;
  }
  present = kept;
  while (images[place] != &image) place++;
  images.remove(place);
  imageBytes -= image.range.bytes;
}

// Once all images may stay, their blocks are huge pages, on which probes are as fast as on an image that was read whole.
void Pages::chooseBlockSize() {
  Size bytes = wanted >= imageBytes && wanted >= FirstWantedBytes ? HugePageBytes : leastBlockBytes;
  while (bytes * queue.size() < wanted) bytes *= 2;
  if (bytes == blockBytes) return;
  while (present > 0) dropOldest();
  for (PagedImage *image : images) image->blocks.fillBytes(Unread);
  blockBytes = bytes;
  generation++;
}

void Pages::keepAll() {
  Locked locked(mutex);
  wanted = greater(wanted, imageBytes);
  chooseBlockSize();
}

// In blocks. One instruction can touch 32, and must find them all present at once.
Size Pages::capacity() const {
  const Size spare = allowed - lesser(__atomic_load_n(&chunkBytes, __ATOMIC_RELAXED), allowed);
  return lesser(greater<Size>(lesser(wanted, spare) / blockBytes, 64), queue.size());
}

void Pages::adapt(bool wasDropped) {
  refills += wasDropped;
  if (++fills < capacity()) return;
  if (4 * refills > 3 * fills) {
    wanted = lesser(imageBytes <= 32 * wanted ? greater(imageBytes, wanted) : 2 * wanted, allowed);
    chooseBlockSize();
  }
  fills = refills = 0;
}

void Pages::dropOldest() {
  const auto [image, number] = queue[oldest];
  image->range.vacate(number * blockBytes, lesser(blockBytes, image->range.bytes - number * blockBytes));
  image->blocks[number] = Dropped;
  oldest = (oldest + 1) % queue.size();
  present--;
}

static char *mapBlock(Size bytes) {
  const bool isHuge = bytes >= HugePageBytes;
  void *pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | (isHuge ? 0 : MAP_POPULATE), -1, 0);
  if (pages == MAP_FAILED) return nullptr;
  if (isHuge) madvise(pages, bytes, MADV_HUGEPAGE);
  return static_cast<char *>(pages);
}

// It asks the kernel itself, since UCX, which MPI libraries load, replaces `mremap` by one that drops the last argument.
static bool moveBlock(char *pages, Size bytes, char *to) {
  return syscall(SYS_mremap, pages, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, to) != -1;
}

// The block is filled at another address and then moved, so that no thread sees a part of it.
// The caller holds the mutex, which is released for the read.
void Pages::fill(PagedImage &image, Size number) {
  const Size began = generation, offset = number * blockBytes, bytes = lesser(blockBytes, image.range.bytes - offset);
  const bool wasDropped = image.blocks[number] == Dropped;
  image.blocks[number] = Filling;
  pthread_mutex_unlock(&mutex);
  char *pages = mapBlock(bytes), *to = image.range.begin + offset;
  Error error = {"out of memory for the pages of an image"};
  bool isRead = false;
  try {
    if (pages && !image.hasFailed()) image.read(offset, lesser(bytes, image.bytes - lesser(offset, image.bytes)), pages), isRead = true;
  } catch (const Error &caught) {
    error = caught;
  } catch (...) {
    // Only `new` throws anything else.
  }
  pthread_mutex_lock(&mutex);

  const bool isCurrent = generation == began;
  while (isCurrent && present >= capacity()) dropOldest();
  const bool isMoved = isCurrent && isRead && moveBlock(pages, bytes, to);
  if (pages && !isMoved) munmap(pages, bytes);
  pthread_cond_broadcast(&filled);
  if (!isCurrent) return;
  if (!isMoved) {
    image.noteFailure(error);
    while (mmap(to, bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED && present > 0) dropOldest();
  }
  image.blocks[number] = Present;
  queue[(oldest + present++) % queue.size()] = {&image, number};
  adapt(wasDropped);
}

bool Pages::bringIn(const void *address) {
  Locked locked(mutex);
  for (PagedImage *image : images) {
    if (!image->range.holds(address)) continue;
    const Size number = (static_cast<const char *>(address) - image->range.begin) / blockBytes;
    if (image->blocks[number] < Filling) fill(*image, number);
    else if (image->blocks[number] == Filling) {
      for (const Size began = generation; generation == began && image->blocks[number] == Filling;) pthread_cond_wait(&filled, &mutex);
    }
    return true;
  }
  return false;
}

}  // namespace dd
