// A dd_extent is a box that many threads can widen at once. Coordinates are rounded to floats, which keeps their order.
#ifndef DD_GPU_KERNELS_EXTENT_H
#define DD_GPU_KERNELS_EXTENT_H

#include "gpu/kernels/dialect.h"
#include "gpu/kernels/launch.h"

DD_FN void dd_raise(DD_MEMORY dd_u32 *most, dd_u32 value) {
  if (value > *most) dd_atomic_max(most, value);
}

// Words compare as their floats do.
DD_FN dd_u32 dd_in_order(float x) {
  const dd_u32 bits = dd_float_bits(x);
  return bits >> 31 ? ~bits : bits | 0x80000000u;
}

// A NaN adds nothing.
DD_FN void dd_widen(DD_MEMORY dd_extent *extent, int axis, float low, float high) {
  if (!(low <= high)) return;
  dd_raise(extent->not_low + axis, ~dd_in_order(low));
  dd_raise(extent->high + axis, dd_in_order(high));
}

#endif
