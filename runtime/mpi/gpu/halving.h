// Cuts a tile that has grown too large in two.
#ifndef DD_MPI_GPU_HALVING_H
#define DD_MPI_GPU_HALVING_H

#include "gpu/host/parcel.h"
#include "mpi/ranks.h"

namespace dd {

// Writes a parcel for each half. The cut depends on the strands alone, and each half keeps their order.
void halve(const Parcel &whole, Bytes (&halves)[2]);

}  // namespace dd

#endif
