// C's mathematical functions in the program's precision, without the headers that take so long to parse.
#ifndef DD_INCLUDE_MATH_H
#define DD_INCLUDE_MATH_H

#include "include/types.h"

#if DD_DOUBLE
#define DD_PRECISE(prefix, name) prefix##name
#else
#define DD_PRECISE(prefix, name) prefix##name##f
#endif

#define DD_NAN __builtin_nanf("")
#define DD_INFINITY __builtin_huge_valf()

#if defined(__OPENCL_VERSION__)
#define DD_MATH(name, c_name, parameters, arguments) \
  DD_FN dd_real name parameters { return c_name arguments; }
#elif defined(__CUDACC__)
#define DD_MATH(name, c_name, parameters, arguments)                                \
  extern "C" __attribute__((device)) dd_real DD_PRECISE(__nv_, c_name) parameters; \
  DD_FN dd_real name parameters { return DD_PRECISE(__nv_, c_name) arguments; }
#else
#define DD_MATH(name, c_name, parameters, arguments) \
  DD_FN dd_real name parameters { return DD_PRECISE(__builtin_, c_name) arguments; }
#endif

#define DD_UNARY_FUNCTIONS(X)                                                                                    \
  X(sqrt) X(exp) X(sin) X(cos) X(tan) X(asin) X(acos) X(atan) X(log) X(log2) X(log10) X(erf) X(erfc) X(floor) \
  X(ceil) X(trunc) X(round)
#define DD_UNARY(name) DD_MATH(dd_##name, name, (dd_real x), (x))
#define DD_BINARY(name) DD_MATH(dd_##name, name, (dd_real x, dd_real y), (x, y))
DD_UNARY_FUNCTIONS(DD_UNARY)
DD_BINARY(atan2)
DD_BINARY(pow)
DD_BINARY(fmod)
DD_MATH(dd_abs, fabs, (dd_real x), (x))

// Fused only where the processor does it: the library's exact version is far too slow.
#if defined(__OPENCL_VERSION__) || defined(__CUDACC__) || defined(__FMA__) || defined(__ARM_FEATURE_FMA)
DD_MATH(dd_fma, fma, (dd_real x, dd_real y, dd_real z), (x, y, z))
#else
DD_FN dd_real dd_fma(dd_real x, dd_real y, dd_real z) { return x * y + z; }
#endif

#endif
