// The bounds of blocks, with one strand in each lane.
#ifndef DD_INCLUDE_SKIPPING_LANE_BOUNDS_H
#define DD_INCLUDE_SKIPPING_LANE_BOUNDS_H

namespace dd_lanes {

DD_FN dd_real dd_read_bound(dd_context *, const dd_clearance *map, int end, dd_real x, dd_real y, dd_real z) {
  const dd_i32s blocks = DD_CONVERT(dd_i32s, x) + DD_CONVERT(dd_i32s, y) * map->row + DD_CONVERT(dd_i32s, z) * map->plane;
  const float *bounds = reinterpret_cast<const float *>(map->distances) + end;
#if DD_LANES == 16
  return __builtin_ia32_gathersiv16sf(dd_real{}, bounds, blocks, -1, 8);
#else
  dd_real found = {};
  for (int lane = 0; lane < DD_LANES; lane++) found[lane] = bounds[2 * dd_u32(blocks[lane])];
  return found;
#endif
}

#include "include/skipping/bounds.h"

}  // namespace dd_lanes

#endif
