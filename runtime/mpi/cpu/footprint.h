// The *footprint* of a rank: the cells of a lattice that its active strands lie in or next to. Strands on a curve or a
// surface fill little of the box around them, so asking only for these cells makes the halo much smaller.
#ifndef DD_MPI_CPU_FOOTPRINT_H
#define DD_MPI_CPU_FOOTPRINT_H

#include "cpu/grid.h"
#include "cpu/store.h"
#include "mpi/ranks.h"

namespace dd {

// Gives a message with a footprint that holds all within `reach` of an active strand. The box
// encloses all that, and lies well within the range of a float.
void packFootprint(const Store &store, const Box &box, double reach, Bytes &message);

// Adds those of the living strands from `begin` to `end` that lie in the footprint.
void selectInFootprint(const Bytes &footprint, const Store &store, Size begin, Size end, List<dd_u32> &strands);

}  // namespace dd

#endif
