// dbuild compiles this to learn whether nvcc can do without cuda_runtime.h, which takes most of a compile to parse.
#define DD_DOUBLE 0
#define DD_LONG_INT 0
#include "gpu/kernels/dialect.h"
#include "include/math.h"

DD_BOUNDED_KERNEL(128) dd_probe(DD_BY_VALUE dd_real x, dd_real *out, dd_u32 *count) {
  out[dd_thread()] = dd_exp(x) + dd_atomic_add(count, 1);
}
