// Mathematical functions of vectors. What has no instruction and no series goes to the C library lane by lane.
#ifndef DD_INCLUDE_LANE_MATH_H
#define DD_INCLUDE_LANE_MATH_H

namespace dd_lanes {

constexpr dd_word dd_all_but_sign = ~dd_unsigned_word(0) >> 1;
DD_FN dd_real dd_abs(dd_real x) { return dd_real(dd_int(x) & dd_all_but_sign); }
DD_FN dd_real dd_with_sign(dd_real size, dd_real x) { return dd_real(dd_int(size) | (dd_int(x) & ~dd_all_but_sign)); }

// Every real of this size or more is a whole number.
constexpr ::dd_real dd_least_without_fraction = DD_DOUBLE ? 0x1p52 : 0x1p23;

#ifdef DD_ROUND
DD_FN dd_real dd_floor(dd_real x) { return DD_ROUND(x, 1); }
DD_FN dd_real dd_ceil(dd_real x) { return DD_ROUND(x, 2); }
DD_FN dd_real dd_trunc(dd_real x) { return DD_ROUND(x, 3); }
#else
DD_FN dd_real dd_trunc(dd_real x) {
  const dd_truth isSmall = dd_abs(x) < dd_least_without_fraction;
  const dd_real whole = DD_CONVERT(dd_real, DD_CONVERT(dd_int, dd_real(dd_int(x) & isSmall)));
  return DD_SELECT(isSmall, dd_with_sign(whole, x), x);
}
DD_FN dd_real dd_floor(dd_real x) { return DD_SELECT(x < dd_trunc(x), dd_trunc(x) - 1.0f, dd_trunc(x)); }
DD_FN dd_real dd_ceil(dd_real x) { return -dd_floor(-x); }
#endif

DD_FN dd_real dd_round(dd_real x) {
  const dd_real almostHalf = dd_each_real(0.5 - 0.25 / dd_least_without_fraction);
  return dd_trunc(x + dd_with_sign(almostHalf, x));
}

// Functions that are always inlined cannot be template arguments.
#define DD_ADDRESSABLE(name) \
  static inline ::dd_real dd_scalar_##name(::dd_real x) { return ::dd_##name(x); }
DD_UNARY_FUNCTIONS(DD_ADDRESSABLE)

template <::dd_real (*function)(::dd_real)> DD_OUTLINED dd_real dd_by_lane(dd_real x) {
  DD_EACH_LANE(dd_real, lane, function(x[lane]));
}

#define DD_UNARY_BY_LANE(name) \
  DD_FN dd_real dd_##name(dd_real x) { return dd_by_lane<dd_scalar_##name>(x); }
DD_UNARY_BY_LANE(tan)
DD_UNARY_BY_LANE(asin)
DD_UNARY_BY_LANE(acos)
DD_UNARY_BY_LANE(atan)
DD_UNARY_BY_LANE(log2)
DD_UNARY_BY_LANE(log10)
DD_UNARY_BY_LANE(erf)
DD_UNARY_BY_LANE(erfc)
#if DD_DOUBLE
DD_UNARY_BY_LANE(exp)
DD_UNARY_BY_LANE(log)
DD_UNARY_BY_LANE(sin)
DD_UNARY_BY_LANE(cos)
#endif

#define DD_BINARY_BY_LANE(name) \
  DD_OUTLINED dd_real dd_##name(dd_real x, dd_real y) { DD_EACH_LANE(dd_real, lane, ::dd_##name(x[lane], y[lane])); }
DD_BINARY_BY_LANE(atan2)
DD_BINARY_BY_LANE(pow)
DD_BINARY_BY_LANE(fmod)

DD_OUTLINED dd_real dd_powi(dd_real base, dd_int exponent) {
  dd_real power = dd_each_real(1);
  const dd_uint bits = dd_uint(exponent);
  for (dd_uint rest = exponent < 0 ? -bits : bits; dd_any(dd_truth(rest != 0)); rest >>= 1) {
    power = DD_SELECT(dd_truth((rest & 1) != 0), power * base, power);
    base *= base;
  }
  return DD_SELECT(dd_truth(exponent < 0), 1.0f / power, power);
}

}  // namespace dd_lanes

#if !DD_DOUBLE
#include "include/lane-series.h"
#endif

#endif
