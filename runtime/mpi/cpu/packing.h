// Turns strands into messages and back.
#ifndef DD_MPI_CPU_PACKING_H
#define DD_MPI_CPU_PACKING_H

#include "cpu/store.h"
#include "mpi/ranks.h"

namespace dd {

void packSequence(dd_seq sequence, int elementBytes, Bytes &message);
// The caller owns the result.
dd_seq unpackSequence(int elementBytes, const char *&message);

// Adds consecutive strands to a message, and frees their sequences.
void packStrands(Store &store, Size first, Size count, Bytes &message);
// Overwrites strands that own no sequences, and moves `message` past what it has read.
void unpackStrands(Store &store, Size first, Size count, const char *&message);
// Moves strands within a store in which no others own sequences.
void shiftStrands(Store &store, Size from, Size to, Size count);

}  // namespace dd

#endif
