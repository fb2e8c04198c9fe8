// Skipping empty space with one strand in each lane.
#ifndef DD_INCLUDE_SKIPPING_LANES_H
#define DD_INCLUDE_SKIPPING_LANES_H

namespace dd_lanes {

// A map ends with spare bytes, so that a word can be read at its last block.
DD_FN dd_real dd_read_map(dd_context *, const dd_clearance *map, dd_real x, dd_real y, dd_real z) {
  const dd_i32s blocks = DD_CONVERT(dd_i32s, x) + DD_CONVERT(dd_i32s, y) * map->row + DD_CONVERT(dd_i32s, z) * map->plane;
  const unsigned char *distances = reinterpret_cast<const unsigned char *>(map->distances);
#if DD_LANES == 16
  return DD_CONVERT(dd_real, __builtin_ia32_gathersiv16si(dd_i32s{}, distances, blocks, -1, 1) & 255);
#else
  dd_i32s found = {};
  for (int lane = 0; lane < DD_LANES; lane++) found[lane] = distances[blocks[lane]];
  return DD_CONVERT(dd_real, found);
#endif
}

#include "include/skipping/spots.h"

}  // namespace dd_lanes

#endif
