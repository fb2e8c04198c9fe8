// How the boxes around different ranks' strands and queries lie to each other.
#ifndef DD_MPI_BOXES_H
#define DD_MPI_BOXES_H

#include "core/box.h"

namespace dd {

inline bool overlap(const Box &a, const Box &b, int dimension) {
  bool all = true;
  for (int axis = 0; axis < dimension; axis++) all &= a.low[axis] <= b.high[axis] && b.low[axis] <= a.high[axis];
  return all;
}

inline bool contains(const Box &outer, const Box &inner, int dimension) {
  bool all = true;
  for (int axis = 0; axis < dimension; axis++) all &= outer.low[axis] <= inner.low[axis] && inner.high[axis] <= outer.high[axis];
  return all;
}

}  // namespace dd

#endif
