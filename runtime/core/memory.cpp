// The one place where memory is asked for.
#include "core/memory.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/error.h"

namespace dd {

// Huge pages make the first write to memory, and probes all over a volume, much cheaper.
static void preferHugePages(void *memory, Size bytes) {
  constexpr Size Worthwhile = 4 << 20;
  if (bytes < Worthwhile) return;
  // Advice on only part of a mapping would split it, and then realloc would have to copy.
  Size lead = reinterpret_cast<Size>(memory) % getpagesize();
  madvise(static_cast<char *>(memory) - lead, lead + bytes, MADV_HUGEPAGE);
}

void *reallocate(void *memory, Size count, Size itemBytes) {
  Size bytes;
  void *moved = __builtin_mul_overflow(count, itemBytes, &bytes) ? nullptr : realloc(memory, greater<Size>(bytes, 1));
  if (!moved) fail("out of memory: could not get %.0f bytes", double(count) * double(itemBytes));
  preferHugePages(moved, bytes);
  return moved;
}

void discardPages(void *memory, Size bytes) {
  Size page = getpagesize(), address = reinterpret_cast<Size>(memory);
  Size begin = divideUp(address, page) * page, end = (address + bytes) / page * page;
  if (begin < end) madvise(reinterpret_cast<void *>(begin), end - begin, MADV_DONTNEED);
}

}  // namespace dd
