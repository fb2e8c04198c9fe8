// Strands travel column by column, and a sequence as its length and its elements.
#include "mpi/cpu/packing.h"

#include <string.h>

namespace dd {

static void takeBytes(void *to, Size count, const char *&message) {
  if (count > 0) memcpy(to, message, count);
  message += count;
}

void packSequence(dd_seq sequence, int elementBytes, Bytes &message) {
  put(message, sequence.length);
  message.append(elementsOf(sequence), Size(sequence.length) * elementBytes);
}

dd_seq unpackSequence(int elementBytes, const char *&message) {
  const dd_seq sequence = allocateSequence(take<dd_i32>(message), elementBytes);
  takeBytes(elementsOf(sequence), Size(sequence.length) * elementBytes, message);
  return sequence;
}

void packStrands(Store &store, Size first, Size count, Bytes &message) {
  message.append(reinterpret_cast<const char *>(store.status() + first), count);
  for (Size slot = 0; slot < store.program.columns.count; slot++) {
    const Column &column = store.program.columns[slot];
    if (!column.elementBytes) message.append(store.at(slot, first), count * column.bytes);
    for (Size strand = first; column.elementBytes && strand < first + count; strand++) {
      packSequence(store.sequence(slot, strand), column.elementBytes, message);
      freeSequence(store.sequence(slot, strand));
    }
  }
}

void unpackStrands(Store &store, Size first, Size count, const char *&message) {
  takeBytes(store.status() + first, count, message);
  for (Size slot = 0; slot < store.program.columns.count; slot++) {
    const Column &column = store.program.columns[slot];
    if (!column.elementBytes) takeBytes(store.at(slot, first), count * column.bytes, message);
    for (Size strand = first; column.elementBytes && strand < first + count; strand++) {
      store.sequence(slot, strand) = unpackSequence(column.elementBytes, message);
    }
  }
}

void shiftStrands(Store &store, Size from, Size to, Size count) {
  if (from == to) return;
  memmove(store.status() + to, store.status() + from, count);
  for (Size slot = 0; slot < store.program.columns.count; slot++) {
    const Column &column = store.program.columns[slot];
    memmove(store.at(slot, to), store.at(slot, from), count * column.bytes);
    // No sequence may seem to have two owners.
    for (Size strand = from; column.elementBytes && strand < from + count; strand++) {
      if (strand < to || strand >= to + count) store.sequence(slot, strand) = {};
    }
  }
}

}  // namespace dd
