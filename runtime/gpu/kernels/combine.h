// The arithmetic of reductions, on numbers held as 64-bit words, so that one compiled kernel serves every type.
#ifndef DD_GPU_KERNELS_COMBINE_H
#define DD_GPU_KERNELS_COMBINE_H

#include "gpu/kernels/dialect.h"
#include "gpu/kernels/launch.h"

// A NaN on the right loses each comparison, so `min` and `max` skip it.
#define DD_COMBINED(how, a, b)                            \
  ((how) == DD_REDUCE_SUM       ? (a) + (b)               \
   : (how) == DD_REDUCE_PRODUCT ? (a) * (b)               \
   : (how) == DD_REDUCE_MIN     ? ((b) < (a) ? (b) : (a)) \
                                : ((b) > (a) ? (b) : (a)))

DD_FN dd_u64 dd_combine(dd_u32 number, dd_u32 how, dd_u64 a, dd_u64 b) {
  if (number == DD_NUMBER_FLOAT) {
    const float x = dd_bits_float((dd_u32)a), y = dd_bits_float((dd_u32)b);
    return dd_float_bits(DD_COMBINED(how, x, y));
  }
#if DD_HAS_DOUBLES
  if (number == DD_NUMBER_DOUBLE) {
    const double x = dd_bits_double(a), y = dd_bits_double(b);
    return dd_double_bits(DD_COMBINED(how, x, y));
  }
#endif
  // Sums and products wrap around; only the comparisons need the sign.
  if (how == DD_REDUCE_SUM || how == DD_REDUCE_PRODUCT) return DD_COMBINED(how, a, b);
  return (dd_u64)DD_COMBINED(how, (dd_i64)a, (dd_i64)b);
}

#endif
