// The vector forms of library.h, for code with one strand in each lane of a vector. Inside `dd_lanes` the names of types and
// functions mean their vector forms, so the emitter writes the same text. A lane's result never depends on the others.
#ifndef DD_INCLUDE_LANES_H
#define DD_INCLUDE_LANES_H

#include "include/vectors.h"

namespace dd_lanes {

// The same value in every lane. What generated code uses hundreds of times is a macro, since inlining that many
// functions takes a third of the compile time.
#define dd_each_real(value) (::dd_real(value) - dd_real{})
#define dd_each_word(value) (dd_word(::dd_int(value)) - dd_truth{})
#define dd_each_bool(value) (dd_truth{} - dd_i32(value))
#define dd_each_int dd_each_word
#define dd_each_string dd_each_word

// A scalar as a lane holds it.
template <class Scalar> DD_FN Scalar dd_to_lane(Scalar value) { return value; }
DD_FN dd_i32 dd_to_lane(::dd_bool value) { return -dd_i32(value); }

// An int that is narrower than its lane fills the rest with its sign.
#if DD_DOUBLE && !DD_LONG_INT
#undef DD_AS_INT
#define DD_AS_INT(bits) (dd_int((bits) << 32) >> 32)
#endif

DD_FN dd_int dd_int_abs(dd_int a) { return a < 0 ? dd_int_neg(a) : a; }
DD_FN dd_int dd_int_min(dd_int a, dd_int b) { return b < a ? b : a; }
DD_FN dd_int dd_int_max(dd_int a, dd_int b) { return a < b ? b : a; }
DD_FN dd_real dd_to_real(dd_int a) { return DD_CONVERT(dd_real, DD_CONVERT(DD_VECTOR_OF(::dd_int), a)); }
DD_FN dd_int dd_to_int(dd_real x) {
  const dd_truth fits = (x < ::dd_real(DD_BEYOND_INTS)) & (x > ::dd_real(-DD_BEYOND_INTS));
  const dd_int greatest = dd_each_int(::dd_int(~::dd_uint(0) >> 1));
  const dd_int ends = ((x > 0.0f) & greatest) | ((x < 0.0f) & ~greatest);
  return DD_SELECT(fits, DD_CONVERT(dd_int, dd_real(dd_int(x) & fits)), ends);
}

DD_DEFINE_HASH(dd_u32s)
DD_FN dd_u32s dd_hash(dd_int a, dd_int b) { return dd_hash(DD_CONVERT(dd_u32s, a), DD_CONVERT(dd_u32s, b)); }
DD_FN dd_int dd_int_hash(dd_int a, dd_int b) { return DD_CONVERT(dd_int, dd_i32s(dd_hash(a, b))); }
DD_FN dd_real dd_uniform(dd_int a, dd_int b) { return DD_CONVERT(dd_real, dd_i32s(dd_hash(a, b) >> 8)) * 0x1p-24f; }

DD_FN dd_real dd_min(dd_real a, dd_real b) { return b < a ? b : a; }
DD_FN dd_real dd_max(dd_real a, dd_real b) { return a < b ? b : a; }

#if DD_LONG_INT && DD_DOUBLE
DD_FN dd_int dd_int_div(dd_int a, dd_int b) { DD_EACH_LANE(dd_int, lane, ::dd_int_div(a[lane], b[lane])); }
#else
// Doubles hold every quotient of 32-bit ints exactly enough.
DD_FN dd_int dd_int_div(dd_int a, dd_int b) {
  typedef DD_VECTOR_OF(double) Doubles;
  const dd_truth isSpecial = (b == 0) | (b == -1);
  const dd_i32s dividend = DD_CONVERT(dd_i32s, a), divisor = DD_CONVERT(dd_i32s, DD_SELECT(isSpecial, dd_each_int(1), b));
  const dd_i32s quotient = DD_CONVERT(dd_i32s, DD_CONVERT(Doubles, dividend) / DD_CONVERT(Doubles, divisor));
  return DD_SELECT(isSpecial, dd_int_mul(a, b), DD_CONVERT(dd_int, quotient));
}
#endif
DD_FN dd_int dd_int_rem(dd_int a, dd_int b) { return (b != 0) & dd_int_sub(a, dd_int_mul(dd_int_div(a, b), b)); }

// By a positive constant, which the C++ compiler turns into shifts and multiplications.
#if DD_LONG_INT && DD_DOUBLE
typedef dd_int dd_dividend;
#else
typedef dd_i32s dd_dividend;
#endif
template <dd_i32 By> DD_FN dd_int dd_int_div_by(dd_int a) { return DD_CONVERT(dd_int, DD_CONVERT(dd_dividend, a) / By); }
template <dd_i32 By> DD_FN dd_int dd_int_rem_by(dd_int a) { return DD_CONVERT(dd_int, DD_CONVERT(dd_dividend, a) % By); }

DD_FN dd_int dd_status(dd_int status) { return status; }

DD_FN dd_truth dd_inside(dd_real at, int support, dd_i32 size) {
  return (at > ::dd_real(support - 1)) & (at < ::dd_real(size - support));
}
DD_FN dd_truth dd_is_outside(dd_real tap, dd_i32 size) { return (tap < 0.0f) | (tap >= ::dd_real(size)); }

// Reads a table that all lanes share, or one of which each has its own.
template <class Scalar> DD_FN auto dd_in_lane(Scalar shared, int) { return dd_to_lane(shared); }
DD_FN ::dd_real dd_in_lane(dd_real own, int lane) { return own[lane]; }
DD_FN dd_word dd_in_lane(dd_int own, int lane) { return own[lane]; }
#if DD_SPLITS_INTS
DD_FN dd_i64 dd_in_lane(const dd_long &own, int lane) { return own[lane]; }
#endif
dd_real dd_vector_of(::dd_real);
dd_int dd_vector_of(dd_i32);
dd_long dd_vector_of(dd_i64);

template <class Entry> DD_FN auto dd_gather(const Entry *table, dd_int index, dd_i32 count, dd_i64 stride) {
  typedef decltype(dd_vector_of(dd_in_lane(*table, 0))) Vector;
  const dd_int within = index & dd_int(dd_uint(index) < dd_u32(count));
  DD_EACH_LANE(Vector, lane, dd_in_lane(table[within[lane] * stride], lane));
}

#undef DD_LOOK_UP
#define DD_LOOK_UP dd_gather

}  // namespace dd_lanes

#include "include/lane-math.h"
#include "include/probes/lanes.h"

#endif
