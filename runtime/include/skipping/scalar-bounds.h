// The bounds of blocks for one strand, on a CPU or a GPU.
#ifndef DD_INCLUDE_SKIPPING_SCALAR_BOUNDS_H
#define DD_INCLUDE_SKIPPING_SCALAR_BOUNDS_H

// Bounds that fail to spare a probe seldom spare the next. So the more often they fail, the longer they rest.
DD_FN bool dd_tries_bounds(dd_context *cx) {
  if (cx->bounds_resting == 0) return true;
  cx->bounds_resting--;
  return false;
}

DD_FN bool dd_bounds_spare(dd_context *cx, bool is_spared) {
  cx->bounds_failures = is_spared ? 0 : cx->bounds_failures + (cx->bounds_failures < 32);
  cx->bounds_resting = cx->bounds_failures / 2;
  return is_spared;
}

DD_FN dd_real dd_read_bound(dd_context *cx, DD_GLOBALS_SPACE const dd_clearance *map, int end, dd_real x, dd_real y,
                            dd_real z) {
  const dd_u32 block = (dd_u32)((dd_i32)x + (dd_i32)y * map->row + (dd_i32)z * map->plane);
  return ((DD_MEMORY const float *)dd_resolve(cx, map->distances))[2 * block + end];
}

#include "include/skipping/bounds.h"

#endif
