// The helper kernels that find the strands which another tile of an MPI job needs. Each has a thread for each strand.
#ifndef DD_GPU_KERNELS_HALO_H
#define DD_GPU_KERNELS_HALO_H

#include "gpu/kernels/extent.h"

DD_FN float dd_coordinate(const dd_position_column *column, DD_MEMORY const char *state, dd_u64 strand, dd_u32 axis,
                          float plus) {
  const dd_u64 index = strand * column->dimension + axis;
#if DD_HAS_DOUBLES
  if (column->real_bytes == sizeof(double)) return (float)(((DD_MEMORY const double *)(state + column->offset))[index] + plus);
#endif
  return ((DD_MEMORY const float *)(state + column->offset))[index] + plus;
}

DD_KERNEL dd_enclose(dd_u32 strands, DD_MEMORY const unsigned char *status, const dd_position_column column,
                     DD_MEMORY const char *state, DD_MEMORY dd_extent *extent) {
  const dd_u64 strand = dd_thread();
  if (strand >= strands || !dd_is_in(DD_ANY_ALIVE, status[strand])) return;
  for (dd_u32 axis = 0; axis < column.dimension; axis++) {
    const float at = dd_coordinate(&column, state, strand, axis, 0);
    dd_widen(extent, (int)axis, at, at);
  }
}

// It never falls as the coordinate rises.
DD_FN dd_u32 dd_cell_of(const dd_region *region, dd_u32 axis, float at) {
  const float cell = (at - region->near.low[axis]) * region->scale, last = (float)(region->cells[axis] - 1);
  return (dd_u32)(cell > 0 ? cell < last ? cell : last : 0);
}

// Sets a bit for each cell within `reach` of an active strand. Cells are at least that wide.
DD_KERNEL dd_footprint(dd_u32 strands, DD_MEMORY const unsigned char *status, const dd_position_column column,
                       DD_MEMORY const char *state, const dd_region region, float reach, DD_MEMORY dd_u32 *bits) {
  const dd_u64 strand = dd_thread();
  if (strand >= strands || !dd_is_in(DD_ANY_ACTIVE, status[strand])) return;
  dd_u32 low[3] = {0, 0, 0}, high[3] = {0, 0, 0};
#pragma unroll
  for (dd_u32 axis = 0; axis < 3; axis++) {
    if (axis >= column.dimension) break;
    low[axis] = dd_cell_of(&region, axis, dd_coordinate(&column, state, strand, axis, -reach));
    high[axis] = dd_cell_of(&region, axis, dd_coordinate(&column, state, strand, axis, reach));
  }
  for (dd_u32 z = low[2]; z <= high[2]; z++) {
    for (dd_u32 y = low[1]; y <= high[1]; y++) {
      for (dd_u32 x = low[0]; x <= high[0]; x++) {
        const dd_u32 cell = (z * region.cells[1] + y) * region.cells[0] + x;
        if (!(bits[cell / 32] >> cell % 32 & 1)) dd_atomic_or(bits + cell / 32, 1u << cell % 32);
      }
    }
  }
}

// Marks the living strands in the region as stable and all others as dead, and counts the former.
DD_KERNEL dd_pick_out(dd_u32 strands, DD_MEMORY const unsigned char *status, const dd_position_column column,
                      DD_MEMORY const char *state, const dd_region region, DD_MEMORY const dd_u32 *bits,
                      DD_MEMORY unsigned char *marks, DD_MEMORY dd_u32 *count) {
  const dd_u64 strand = dd_thread();
  if (strand >= strands) return;
  bool is_near = dd_is_in(DD_ANY_ALIVE, status[strand]), is_elsewhere = is_near;
  dd_u32 cell = 0;
#pragma unroll
  for (int axis = 2; axis >= 0; axis--) {
    if ((dd_u32)axis >= column.dimension) continue;
    const float at = dd_coordinate(&column, state, strand, (dd_u32)axis, 0);
    is_near &= region.near.low[axis] <= at && at <= region.near.high[axis];
    is_elsewhere &= region.elsewhere.low[axis] <= at && at <= region.elsewhere.high[axis];
    cell = cell * region.cells[axis] + dd_cell_of(&region, (dd_u32)axis, at);
  }
  const bool is_wanted = is_elsewhere || (is_near && (bits[cell / 32] >> cell % 32 & 1));
  marks[strand] = is_wanted ? DD_IS_STABLE : DD_IS_DEAD;
  if (is_wanted) dd_atomic_add(count, 1);
}

#endif
