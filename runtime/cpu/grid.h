// The spatial index, as queries see it: a uniform grid that wraps around on each axis, so that it needs no bounds and
// its size follows the number of strands. Free of standard headers.
#ifndef DD_CPU_GRID_H
#define DD_CPU_GRID_H

#include "core/box.h"

namespace dd {

// Queries read whole vectors, so this many more neighbours than there are can be read.
constexpr int GridSlack = 16;

struct Grid {
  double origin[3], scale;  // each exact as a real
  dd_u32 mask[3];           // the number of cells on the axis, less one
  int shift[3];             // a bucket's number is the sum of each wrapped cell, shifted by this
  const dd_u32 *starts;     // where each bucket begins among the neighbours, and then where the last ends

  // A dd_strand is a place among the neighbours, which are sorted by bucket and then by strand.
  const dd_u32 *places;        // by strand; for one that no query finds, a number that is no neighbour's
  const char *records;  // for each, its shared state variables, in their order in a dd_state; see recordBytes
  const void *positions;  // coordinate a of neighbour i is the real at a * pitch + i
  Size pitch;
  dd_u32 neighbours;

  bool notesReach;  // under MPI, where a rank has only some of the neighbours
};

// Where some queries have looked.
struct Reach {
  Box elsewhere;      // of those whose centre was not where their strand lay as the step began
  double radius = 0;  // the widest of the others
  dd_u32 spans[3] = {};  // the most cells that one of them crossed
};

// Rounding lets a query find a strand that is slightly too far away.
constexpr double farthestFound(double radius) { return 1.001 * radius + 1e-18; }

constexpr Size recordBytes(Size sharedBytes) { return (sharedBytes + 3) / 4 * 4; }

// Turns a coordinate, or a vector of them, into a number whose whole part is its cell. That never falls as x rises.
// The index and the queries are compiled apart and must agree to the bit, so there is no sum of a product to fuse.
template <class Reals, class Real> DD_FN void toCell(Reals &x, const Reals &origin, Real scale) {
  constexpr Real Limit = 1 << 29;
  x = (x - origin) * scale;
  x = x > -Limit ? x : Reals{} - Limit;
  x = x < Limit ? x : Reals{} + Limit;
}

}  // namespace dd

#endif
