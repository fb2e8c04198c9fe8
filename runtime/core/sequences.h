// The memory of dynamic sequences on the host. Free of standard headers, since generated code includes it.
//
// Code builds sequences in scratch memory, which is reset wholesale. Before that, those that are still needed are
// kept: each gets a heap block that belongs to one variable. A block knows how many of its elements some sequence
// uses, so a sequence that ends there can grow in place without any shorter one seeing it.
#ifndef DD_CORE_SEQUENCES_H
#define DD_CORE_SEQUENCES_H

#include "core/memory.h"

namespace dd {

// The tag of a dd_seq. Only the thread that runs a block's owner ever sees the last two.
enum SequenceTag : dd_u32 {
  FixedSequence,     // its elements neither move nor change for as long as the run lasts
  BorrowedSequence,  // another's, and valid until the step ends
  ScratchSequence,
  OwnedSequence,
};

// Lies just before the first element. Both count elements.
struct SequenceBlock {
  dd_i32 used, capacity;
};
constexpr dd_i64 MaxSequenceLength = 0x7fffffff;

inline char *elementsOf(dd_seq sequence) { return reinterpret_cast<char *>(sequence.data); }
inline SequenceBlock *blockOf(dd_seq sequence) { return reinterpret_cast<SequenceBlock *>(sequence.data) - 1; }

inline dd_seq borrow(dd_seq sequence) {
  if (sequence.tag != FixedSequence) sequence.tag = BorrowedSequence;
  return sequence;
}

// Adds unset elements if the sequence's block allows it, and gives whether it did.
DD_FN bool extendInPlace(dd_seq &sequence, int extra) {
  if (__builtin_expect(sequence.tag < ScratchSequence, 0)) return false;
  SequenceBlock *block = blockOf(sequence);
  if (__builtin_expect(block->used != sequence.length || extra > block->capacity - sequence.length, 0)) return false;
  block->used = sequence.length += extra;
  return true;
}

// Lets a sequence grow in place again, once all longer ones in its block are gone.
inline void forgetAppends(dd_seq sequence) {
  if (sequence.tag == OwnedSequence) blockOf(sequence)->used = sequence.length;
}

// An owned sequence of unset elements.
dd_seq allocateSequence(Size length, int elementBytes, Size room = 0);
// Frees it if it is owned, and makes it empty.
void freeSequence(dd_seq &sequence);

// Makes `value` fit to be stored in the variable that holds `old`. Gives whether `old` has a block that nothing will
// own any more; other values may point into it until they too are kept. `growing` asks for room to append.
bool keepSequence(dd_seq &value, dd_seq old, int elementBytes, bool growing);

class Scratch : NoCopy {
  struct Chunk {
    Chunk *previous;
    char *end;
  };

 public:
  struct Mark {
    Chunk *chunk;
    char *top;
  };

  ~Scratch();

  // `bytes` is a multiple of 8.
  char *allocate(Size bytes);
  Mark mark() const { return {chunk, top}; }
  void release(Mark to) {
    if (to.chunk == chunk) top = to.top;
    else releaseChunks(to);
  }
  void reset() { release({nullptr, nullptr}); }
  void swap(Scratch &other) {
    exchange(chunk, other.chunk);
    exchange(spare, other.spare);
    exchange(top, other.top);
    exchange(chunkBytes, other.chunkBytes);
  }
  // Of all chunks in use.
  Size heldBytes() const { return chunkBytes; }
  bool wasAllocatedSince(Mark mark, const char *address) const;
  // Whether it has outgrown its first chunk, which stays in the processor's cache.
  bool isLarge() const { return chunk && chunk->previous; }

 private:
  void releaseChunks(Mark to);

  Chunk *chunk = nullptr, *spare = nullptr;
  char *top = nullptr;
  Size chunkBytes = 0;
};

}  // namespace dd

#endif
