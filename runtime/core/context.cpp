// Scratch memory, sequence blocks and printing, for generated code that runs on the host.
#include "core/context.h"

#include <stdlib.h>
#include <string.h>

#include "core/program.h"
#include "core/text.h"

namespace dd {

constexpr Size ChunkBytes = 128 << 10;
constexpr Size SmallestBlockBytes = 256;

Scratch::~Scratch() {
  reset();
  free(spare);
}

char *Scratch::allocate(Size bytes) {
  if (!chunk || bytes > Size(chunk->end - top)) {
    Chunk *fresh = spare;
    if (fresh && bytes <= ChunkBytes) {
      spare = nullptr;
    } else {
      Size room = greater(bytes, ChunkBytes);
      fresh = static_cast<Chunk *>(reallocate(nullptr, sizeof(Chunk) + room, 1));
      fresh->end = reinterpret_cast<char *>(fresh + 1) + room;
    }
    fresh->previous = chunk;
    chunk = fresh;
    top = reinterpret_cast<char *>(fresh + 1);
    chunkBytes += fresh->end - top;
  }
  top += bytes;
  return top - bytes;
}

void Scratch::releaseChunks(Mark to) {
  while (chunk != to.chunk) {
    Chunk *released = chunk;
    chunk = released->previous;
    Size room = released->end - reinterpret_cast<char *>(released + 1);
    chunkBytes -= room;
    if (room == ChunkBytes && !spare) spare = released;
    else free(released);
  }
  top = to.top;
}

bool Scratch::wasAllocatedSince(Mark mark, const char *address) const {
  auto isBetween = [address](const void *first, const void *end) {
    return dd_address(first) <= dd_address(address) && dd_address(address) < dd_address(end);
  };
  for (const Chunk *later = chunk; later != mark.chunk; later = later->previous) {
    if (isBetween(later, later->end)) return true;
  }
  return mark.chunk && isBetween(mark.top, mark.chunk->end);
}

static Size blockBytes(Size capacity, int elementBytes) {
  return sizeof(SequenceBlock) + divideUp(capacity * elementBytes, 8) * 8;
}

static dd_seq startBlock(void *memory, Size length, Size capacity, SequenceTag tag) {
  SequenceBlock *block = static_cast<SequenceBlock *>(memory);
  *block = {dd_i32(length), dd_i32(capacity)};
  return {reinterpret_cast<dd_address>(block + 1), dd_i32(length), tag};
}

dd_seq allocateSequence(Size length, int elementBytes, Size room) {
  if (length > MaxSequenceLength) fail("a sequence cannot have more than %ld elements", MaxSequenceLength);
  if (length == 0 || elementBytes == 0) return {0, dd_i32(length), FixedSequence};
  Size capacity = lesser<Size>(length + room, MaxSequenceLength);
  return startBlock(reallocate(nullptr, blockBytes(capacity, elementBytes), 1), length, capacity, OwnedSequence);
}

void freeSequence(dd_seq &sequence) {
  if (sequence.tag == OwnedSequence) free(blockOf(sequence));
  sequence = {};
}

bool keepSequence(dd_seq &value, dd_seq old, int elementBytes, bool growing) {
  if (value.tag == OwnedSequence && value.data == old.data) {
    forgetAppends(value);
    return false;
  }
  if (value.tag != FixedSequence) {
    Size room = growing && value.length > old.length ? value.length / 2 + 1 : 0;
    dd_seq copy = allocateSequence(value.length, elementBytes, room);
    if (copy.data) memcpy(elementsOf(copy), elementsOf(value), Size(value.length) * elementBytes);
    value = copy;
  }
  return old.tag == OwnedSequence;
}

static Text &textOf(dd_context *cx) {
  cx->hasPrinted = true;
  return cx->printed[cx->textSlot];
}

}  // namespace dd

using namespace dd;

dd_seq dd_seq_move(dd_context *cx, dd_seq s, int extra, int elementBytes) {
  Size length = Size(s.length) + dd_u32(extra);
  if (length > MaxSequenceLength) dd_fail(cx, FaultSequenceLength, 0);
  if (length == 0 || elementBytes == 0) return {0, dd_i32(length), FixedSequence};
  Size doubled = greater(2 * Size(s.length), SmallestBlockBytes / elementBytes);
  Size capacity = lesser<Size>(greater(length, doubled), MaxSequenceLength);
  char *memory = cx->scratch.allocate(blockBytes(capacity, elementBytes));
  dd_seq moved = startBlock(memory, length, capacity, ScratchSequence);
  if (s.length > 0) memcpy(elementsOf(moved), elementsOf(s), Size(s.length) * elementBytes);
  return moved;
}

dd_u64 dd_scratch_compact(dd_context *cx, dd_mark mark, dd_survivor *survivors, int count) {
  List<char> parked;
  List<dd_survivor *> moving;
  for (dd_survivor *survivor = survivors; survivor < survivors + count; survivor++) {
    const char *elements = elementsOf(survivor->sequence);
    if (!cx->scratch.wasAllocatedSince(mark, elements)) continue;
    parked.append(elements, Size(survivor->sequence.length) * survivor->elementBytes);
    moving.push(survivor);
  }
  cx->scratch.release(mark);
  const char *elements = parked.data();
  for (dd_survivor *survivor : moving) {
    const dd_seq aside = {reinterpret_cast<dd_address>(elements), survivor->sequence.length, BorrowedSequence};
    survivor->sequence = dd_seq_move(cx, aside, 0, survivor->elementBytes);
    elements += Size(aside.length) * survivor->elementBytes;
  }
  // The allowance grows with what was copied, so that copying takes a bounded share of the time.
  return dd_scratch_allowance(cx) + 2 * parked.size();
}

void dd_fail(dd_context *cx, int fault, int line) { failWithFault(fault, cx->place, cx->owner->source, line); }

void dd_print_bool(dd_context *cx, bool value) { textOf(cx).addBool(value); }
void dd_print_int(dd_context *cx, dd_i64 value) { textOf(cx).addInt(value); }
void dd_print_real(dd_context *cx, double value) { textOf(cx).addReal(value, cx->owner->realBytes); }
void dd_print_string(dd_context *cx, dd_string value) { textOf(cx).add((*cx->strings)[value]); }
