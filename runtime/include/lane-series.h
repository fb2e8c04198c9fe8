// The common functions of vectors of floats, as series that are good to about two units in the last place. Arguments
// out of the ordinary go to the C library.
#ifndef DD_INCLUDE_LANE_SERIES_H
#define DD_INCLUDE_LANE_SERIES_H

namespace dd_lanes {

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
  const dd_truth isSpecial = ~((x >= 0x1p-126f) & (x < DD_INFINITY));
  return dd_any(isSpecial) ? DD_SELECT(isSpecial, dd_by_lane<dd_scalar_log>(x), result) : result;
}

// The sine of x plus so many quarter turns.
template <float (*exact)(float)> DD_FN dd_real dd_shifted_sine(dd_real x, int quarters) {
  const dd_int whole = dd_nearest(x, 0.636619772f);
  const dd_real turns = dd_to_real(whole);
  dd_real r = dd_fma(turns, dd_each_real(-0x1.92p0f), x);
  r = dd_fma(turns, dd_each_real(-0x1.fb4p-12f), r);
  r = dd_fma(turns, dd_each_real(-0x1.4442d2p-24f), r);
  r = dd_fma(turns, dd_each_real(0x1.ee59dap-50f), r);
  const dd_real square = r * r;
  const dd_real sine = dd_fma(r * square, dd_series(square, -1.0f / 6, 1.0f / 120, -1.0f / 5040, 1.0f / 362880), r);
  const dd_real cosine = dd_series(square, 1, -1.0f / 2, 1.0f / 24, -1.0f / 720, 1.0f / 40320, -1.0f / 3628800);
  const dd_uint quadrant = dd_uint(whole) + dd_u32(quarters);
  const dd_real result = dd_real(dd_uint(DD_SELECT(dd_truth((quadrant & 1) != 0), cosine, sine)) ^ (quadrant >> 1 << 31));
  const dd_truth isFar = dd_abs(x) > 4096.0f;
  return dd_any(isFar) ? DD_SELECT(isFar, dd_by_lane<exact>(x), result) : result;
}

// The series would lose the sign of a zero.
DD_FN dd_real dd_sin(dd_real x) { return DD_SELECT(dd_truth(x == 0.0f), x, dd_shifted_sine<dd_scalar_sin>(x, 0)); }
DD_FN dd_real dd_cos(dd_real x) { return dd_shifted_sine<dd_scalar_cos>(x, 1); }

}  // namespace dd_lanes

#endif
