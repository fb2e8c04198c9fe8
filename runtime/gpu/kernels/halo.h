// The helper kernels that find the strands which another tile of an MPI job needs. Each has a thread for each strand.
#ifndef DD_GPU_KERNELS_HALO_H
#define DD_GPU_KERNELS_HALO_H

#include "gpu/kernels/extent.h"

DD_FN float dd_coordinate(const dd_position_column *column, DD_MEMORY const char *state, dd_u64 strand, dd_u32 axis) {
  const dd_u64 index = strand * column->dimension + axis;
#if DD_HAS_DOUBLES
  if (column->real_bytes == sizeof(double)) return (float)((DD_MEMORY const double *)(state + column->offset))[index];
#endif
  return ((DD_MEMORY const float *)(state + column->offset))[index];
}

DD_KERNEL dd_enclose(dd_u32 strands, DD_MEMORY const unsigned char *status, const dd_position_column column,
                     DD_MEMORY const char *state, DD_MEMORY dd_extent *extent) {
  const dd_u64 strand = dd_thread();
  if (strand >= strands || !dd_is_in(DD_ANY_ALIVE, status[strand])) return;
  for (dd_u32 axis = 0; axis < column.dimension; axis++) {
    const float at = dd_coordinate(&column, state, strand, axis);
    dd_widen(extent, (int)axis, at, at);
  }
}

// Marks the living strands in the box as stable and all others as dead, and counts the former.
DD_KERNEL dd_pick_out(dd_u32 strands, DD_MEMORY const unsigned char *status, const dd_position_column column,
                      DD_MEMORY const char *state, const dd_float_box box, DD_MEMORY unsigned char *marks,
                      DD_MEMORY dd_u32 *count) {
  const dd_u64 strand = dd_thread();
  if (strand >= strands) return;
  bool is_inside = dd_is_in(DD_ANY_ALIVE, status[strand]);
#pragma unroll
  for (dd_u32 axis = 0; axis < 3; axis++) {
    if (!is_inside || axis >= column.dimension) break;
    const float at = dd_coordinate(&column, state, strand, axis);
    is_inside = box.low[axis] <= at && at <= box.high[axis];
  }
  marks[strand] = is_inside ? DD_IS_STABLE : DD_IS_DEAD;
  if (is_inside) dd_atomic_add(count, 1);
}

#endif
