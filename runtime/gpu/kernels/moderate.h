// Square roots and reciprocals of numbers that the code has shown to be NaN, or between 2^-100 and 2^100 in size.
#ifndef DD_GPU_KERNELS_MODERATE_H
#define DD_GPU_KERNELS_MODERATE_H

#include "include/math.h"

#if defined(__CUDACC__) && !DD_DOUBLE
// In that range, one step of Newton's method makes the hardware's estimate the correctly rounded result.
DD_FN float dd_moderate_sqrt(float x) {
  float inverse;
  asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(x));
  const float root = x * inverse;
  return dd_fma(dd_fma(-root, root, x), 0.5f * inverse, root);
}

DD_FN float dd_moderate_reciprocal(float x) {
  float inverse;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(x));
  return dd_fma(inverse, dd_fma(-x, inverse, 1.0f), inverse);
}
#else
#define dd_moderate_sqrt dd_sqrt
#define dd_moderate_reciprocal(x) (1 / (x))
#endif

#endif
