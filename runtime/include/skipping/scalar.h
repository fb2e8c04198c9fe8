// Skipping empty space for one strand, on a CPU or a GPU.
#ifndef DD_INCLUDE_SKIPPING_SCALAR_H
#define DD_INCLUDE_SKIPPING_SCALAR_H

#if defined(__OPENCL_VERSION__) || defined(__CUDACC__) || defined(__clang__)
#define DD_EACH_AXIS(axis, dimension) _Pragma("unroll") for (int axis = 0; axis < (dimension); axis++)
#else
#define DD_EACH_AXIS(axis, dimension) _Pragma("GCC unroll 3") for (int axis = 0; axis < (dimension); axis++)
#endif

DD_FN dd_real dd_read_map(dd_context *cx, DD_GLOBALS_SPACE const dd_clearance *map, dd_real x, dd_real y, dd_real z) {
  const dd_u32 block = (dd_u32)((dd_i32)x + (dd_i32)y * map->row + (dd_i32)z * map->plane);
  return ((DD_MEMORY const unsigned char *)dd_resolve(cx, map->distances))[block];
}

#include "include/skipping/spots.h"

#endif
