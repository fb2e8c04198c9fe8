// Mathematical functions of vectors. The common ones are series, good to about two units in the last place; the
// others, and arguments out of the ordinary, go to the C library lane by lane.
#ifndef DD_KERNEL_LANE_MATH_H
#define DD_KERNEL_LANE_MATH_H

namespace dd_lanes {

#if DD_LANES == 16
#define dd_fma(a, b, c) __builtin_ia32_vfmaddps512_mask(a, b, c, -1, 4)
#elif DD_LANES == 8 && defined(__FMA__)
#define dd_fma __builtin_ia32_vfmaddps256
#else
#define dd_fma(a, b, c) ((a) * (b) + (c))
#endif

DD_FN dd_real dd_abs(dd_real x) { return dd_real(dd_int(x) & 0x7fffffff); }

// Functions that are always inlined cannot be template arguments.
#define DD_ADDRESSABLE(name) \
  static inline float dd_scalar_##name(float x) { return ::dd_##name(x); }
DD_UNARY_FUNCTIONS(DD_ADDRESSABLE)

template <float (*function)(float)> DD_OUTLINED dd_real dd_by_lane(dd_real x) {
  DD_EACH_LANE(dd_real, function(x[lane]));
}

#if DD_LANES == 16
#define DD_ROUND(x, direction) __builtin_ia32_rndscaleps_mask(x, 8 | direction, x, -1, 4)
#elif DD_LANES == 8
#define DD_ROUND(x, direction) __builtin_ia32_roundps256(x, 8 | direction)
#elif defined(__SSE4_1__)
#define DD_ROUND(x, direction) __builtin_ia32_roundps(x, 8 | direction)
#endif

#ifdef DD_ROUND
DD_FN dd_real dd_floor(dd_real x) { return DD_ROUND(x, 1); }
DD_FN dd_real dd_ceil(dd_real x) { return DD_ROUND(x, 2); }
DD_FN dd_real dd_trunc(dd_real x) { return DD_ROUND(x, 3); }
#else
DD_FN dd_real dd_trunc(dd_real x) {
  const dd_truth isSmall = dd_abs(x) < 0x1p23f;
  const dd_real whole = dd_to_real(__builtin_convertvector(dd_real(dd_int(x) & isSmall), dd_int));
  return DD_SELECT(isSmall, dd_real(dd_int(whole) | (dd_int(x) & ~0x7fffffff)), x);
}
DD_FN dd_real dd_floor(dd_real x) { return DD_SELECT(x < dd_trunc(x), dd_trunc(x) - 1.0f, dd_trunc(x)); }
DD_FN dd_real dd_ceil(dd_real x) { return -dd_floor(-x); }
#endif

DD_FN dd_real dd_round(dd_real x) {
  const dd_real almostHalf = dd_real(dd_int(dd_each_real(0x1.fffffep-2f)) | (dd_int(x) & ~0x7fffffff));
  return dd_trunc(x + almostHalf);
}

DD_FN dd_real dd_sqrt(dd_real x) {
#if __has_builtin(__builtin_elementwise_sqrt)
  return __builtin_elementwise_sqrt(x);
#elif DD_LANES == 16 && defined(__clang__)
  return __builtin_ia32_sqrtps512(x, 4);
#elif DD_LANES == 16
  return __builtin_ia32_sqrtps512_mask(x, x, -1, 4);
#elif DD_LANES == 8
  return __builtin_ia32_sqrtps256(x);
#elif defined(__SSE2__)
  return __builtin_ia32_sqrtps(x);
#else
  DD_EACH_LANE(dd_real, __builtin_sqrtf(x[lane]));
#endif
}

// Lowest power first.
template <class... Rest> DD_FN dd_real dd_series(dd_real x, float first, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) return dd_each_real(first);
  else return dd_fma(dd_series(x, rest...), x, dd_each_real(first));
}

// Adding this to a small number rounds it to a whole one, which then stands in the low bits.
constexpr float dd_rounder = 0x1.8p23f;
DD_FN dd_int dd_nearest(dd_real x, float factor) {
  return dd_int_sub(dd_fma(x, dd_each_real(factor), dd_each_real(dd_rounder)), dd_each_real(dd_rounder));
}

constexpr float dd_ln2_high = 0x1.62e4p-1f, dd_ln2_low = 0x1.7f7d1cp-20f;

DD_FN dd_real dd_exp(dd_real x) {
  x = dd_min(dd_max(x, dd_each_real(-104.0f)), dd_each_real(89.0f));
  const dd_int exponent = dd_nearest(x, 1.44269504f), half = exponent >> 1;
  const dd_real twos = dd_to_real(exponent);
  const dd_real r = dd_fma(twos, dd_each_real(-dd_ln2_low), dd_fma(twos, dd_each_real(-dd_ln2_high), x));
  const dd_real power = dd_series(r, 1, 1, 1.0f / 2, 1.0f / 6, 1.0f / 24, 1.0f / 120, 1.0f / 720, 1.0f / 5040);
  // Two factors, since 2 to the whole exponent may be no float.
  return power * dd_real((dd_uint(half) + 127) << 23) * dd_real((dd_uint(exponent) - dd_uint(half) + 127) << 23);
}

DD_FN dd_real dd_log(dd_real x) {
  const dd_int twos = dd_int_sub(x, dd_each_real(0.70710678f)) >> 23;
  const dd_real near1 = dd_real(dd_uint(x) - (dd_uint(twos) << 23)), s = (near1 - 1.0f) / (near1 + 1.0f);
  const dd_real tail = s * (s * s) * dd_series(s * s, 2.0f / 3, 2.0f / 5, 2.0f / 7, 2.0f / 9);
  const dd_real e = dd_to_real(twos);
  const dd_real result = dd_fma(e, dd_each_real(dd_ln2_high), (s + s) + dd_fma(e, dd_each_real(dd_ln2_low), tail));
  const dd_truth isOdd = ~((x >= 0x1p-126f) & (x < DD_INFINITY));
  return dd_any(isOdd) ? DD_SELECT(isOdd, dd_by_lane<dd_scalar_log>(x), result) : result;
}

// The sine of x plus so many quarter turns.
template <float (*exact)(float)> DD_FN dd_real dd_wave(dd_real x, int quarters) {
  const dd_int whole = dd_nearest(x, 0.636619772f);
  const dd_real turns = dd_to_real(whole);
  dd_real r = dd_fma(turns, dd_each_real(-0x1.92p0f), x);
  r = dd_fma(turns, dd_each_real(-0x1.fb4p-12f), r);
  r = dd_fma(turns, dd_each_real(-0x1.4442d2p-24f), r);
  const dd_real square = r * r;
  const dd_real sine = dd_fma(r * square, dd_series(square, -1.0f / 6, 1.0f / 120, -1.0f / 5040, 1.0f / 362880), r);
  const dd_real cosine = dd_series(square, 1, -1.0f / 2, 1.0f / 24, -1.0f / 720, 1.0f / 40320, -1.0f / 3628800);
  const dd_uint quadrant = dd_uint(whole) + dd_u32(quarters);
  const dd_real result = dd_real(dd_uint(DD_SELECT(dd_truth((quadrant & 1) != 0), cosine, sine)) ^ (quadrant >> 1 << 31));
  const dd_truth isFar = dd_abs(x) > 4096.0f;
  return dd_any(isFar) ? DD_SELECT(isFar, dd_by_lane<exact>(x), result) : result;
}

// The series would lose the sign of a zero.
DD_FN dd_real dd_sin(dd_real x) { return DD_SELECT(dd_truth(x == 0.0f), x, dd_wave<dd_scalar_sin>(x, 0)); }
DD_FN dd_real dd_cos(dd_real x) { return dd_wave<dd_scalar_cos>(x, 1); }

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

#define DD_BINARY_BY_LANE(name, Second) \
  DD_OUTLINED dd_real dd_##name(dd_real x, Second y) { DD_EACH_LANE(dd_real, ::dd_##name(x[lane], y[lane])); }
DD_BINARY_BY_LANE(atan2, dd_real)
DD_BINARY_BY_LANE(pow, dd_real)
DD_BINARY_BY_LANE(fmod, dd_real)
DD_BINARY_BY_LANE(powi, dd_int)

}  // namespace dd_lanes

#endif
