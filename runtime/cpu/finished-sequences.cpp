// Hands out memory from chunks that are freed all at once.
#include "cpu/finished-sequences.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "core/error.h"

namespace dd {

// The first chunk is small, so that a thread with few sequences does not fill a huge page.
constexpr Size FirstChunkBytes = 256 << 10, HugePageBytes = 2 << 20, LongestFinishedBytes = 64 << 10;

FinishedSequences::~FinishedSequences() {
  for (char *chunk : chunks) free(chunk);
}

void FinishedSequences::take(dd_seq &sequence, int elementBytes) {
  const Size bytes = Size(sequence.length) * elementBytes, padded = divideUp(bytes, 8) * 8;
  if (sequence.tag == FixedSequence || bytes == 0 || bytes > LongestFinishedBytes) return;
  if (padded > room) {
    chunks.reserve(chunks.size() + 1);
    const bool isFirst = chunks.size() == 0;
    const Size size = isFirst ? FirstChunkBytes : HugePageBytes;
    char *chunk = static_cast<char *>(isFirst ? malloc(size) : aligned_alloc(size, size));
    if (!chunk) fail("out of memory: could not get %lu bytes", size);
    if (!isFirst) madvise(chunk, size, MADV_HUGEPAGE);
    chunks.push(top = chunk);
    room = size;
  }
  memcpy(top, elementsOf(sequence), bytes);
  sequence = {reinterpret_cast<dd_address>(top), sequence.length, FixedSequence};
  top += padded;
  room -= padded;
}

}  // namespace dd
