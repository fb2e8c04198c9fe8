// The library once more, for code with one strand in each lane of a vector. Inside `dd_lanes` the names of types and
// functions mean their vector forms, so the emitter writes the same text. A lane's result never depends on the others.
#ifndef DD_KERNEL_LANES_H
#define DD_KERNEL_LANES_H

#if defined(__AVX512F__) && defined(__AVX512DQ__)
#define DD_LANES 16
#elif defined(__AVX2__)
#define DD_LANES 8
#else
#define DD_LANES 4
#endif

namespace dd_lanes {

typedef float dd_real __attribute__((vector_size(4 * DD_LANES)));
typedef dd_i32 dd_int __attribute__((vector_size(4 * DD_LANES)));
typedef dd_u32 dd_uint __attribute__((vector_size(4 * DD_LANES)));
typedef dd_int dd_truth, dd_bool, dd_string;  // true is all ones

// The same value in every lane. What generated code uses hundreds of times is a macro, since inlining that many
// functions takes a third of the compile time.
#define dd_each_real(value) (float(value) - dd_real{})
#define dd_each_int(value) (dd_i32(value) - dd_int{})
#define dd_each_bool(value) (dd_int{} - dd_i32(value))
#define dd_each_string dd_each_int

// A scalar as a lane holds it.
template <class Scalar> DD_FN Scalar dd_to_lane(Scalar value) { return value; }
DD_FN dd_i32 dd_to_lane(::dd_bool value) { return -dd_i32(value); }

// One bit for each lane.
DD_FN dd_u32 dd_bits(dd_truth mask) {
#if DD_LANES == 16
  return __builtin_ia32_cvtd2mask512(mask);
#elif DD_LANES == 8
  return __builtin_ia32_movmskps256(dd_real(mask));
#elif defined(__SSE2__)
  return __builtin_ia32_movmskps(dd_real(mask));
#else
  return (mask[0] & 1) | (mask[1] & 2) | (mask[2] & 4) | (mask[3] & 8);
#endif
}
DD_FN bool dd_any(dd_truth mask) { return dd_bits(mask) != 0; }

#undef DD_SELECT
#if DD_LANES == 8
// A plain conditional would compare the mask once more.
#define DD_SELECT(condition, yes, no) \
  (__typeof__(yes))__builtin_ia32_blendvps256((dd_real)(no), (dd_real)(yes), (dd_real)(condition))
#else
#define DD_SELECT(condition, yes, no) ((condition) != 0 ? (yes) : (no))
#endif

#define DD_EACH_LANE(Vector, expression)                          \
  Vector result = {};                                             \
  for (int lane = 0; lane < DD_LANES; lane++) result[lane] = (expression); \
  return result

DD_FN dd_int dd_int_abs(dd_int a) { return a < 0 ? dd_int_neg(a) : a; }
DD_FN dd_int dd_int_min(dd_int a, dd_int b) { return b < a ? b : a; }
DD_FN dd_int dd_int_max(dd_int a, dd_int b) { return a < b ? b : a; }
DD_FN dd_real dd_to_real(dd_int a) { return __builtin_convertvector(a, dd_real); }
DD_FN dd_real dd_min(dd_real a, dd_real b) { return b < a ? b : a; }
DD_FN dd_real dd_max(dd_real a, dd_real b) { return a < b ? b : a; }

// Doubles hold every quotient of 32-bit ints exactly enough.
DD_FN dd_int dd_int_div(dd_int a, dd_int b) {
  typedef double Doubles __attribute__((vector_size(8 * DD_LANES)));
  const dd_truth isOdd = (b == 0) | (b == -1);
  const Doubles divisor = __builtin_convertvector(DD_SELECT(isOdd, dd_each_int(1), b), Doubles);
  const dd_int quotient = __builtin_convertvector(__builtin_convertvector(a, Doubles) / divisor, dd_int);
  return DD_SELECT(isOdd, dd_int_mul(a, b), quotient);
}
DD_FN dd_int dd_int_rem(dd_int a, dd_int b) { return (b != 0) & dd_int_sub(a, dd_int_mul(dd_int_div(a, b), b)); }

DD_FN dd_int dd_status(dd_int status) { return status; }

DD_FN dd_truth dd_inside(dd_real at, int support, dd_i32 size) {
  return (at > float(support - 1)) & (at < float(size - support));
}
DD_FN dd_truth dd_is_outside(dd_real tap, dd_i32 size) { return (tap < 0.0f) | (tap >= float(size)); }

// Reads a table that all lanes share, or one of which each has its own.
template <class Scalar> DD_FN auto dd_in_lane(Scalar shared, int) { return dd_to_lane(shared); }
DD_FN float dd_in_lane(dd_real own, int lane) { return own[lane]; }
DD_FN dd_i32 dd_in_lane(dd_int own, int lane) { return own[lane]; }
dd_real dd_vector_of(float);
dd_int dd_vector_of(dd_i32);

template <class Entry> DD_FN auto dd_gather(const Entry *table, dd_int index, dd_i32 count, dd_i64 stride) {
  typedef decltype(dd_vector_of(dd_in_lane(*table, 0))) Vector;
  const dd_int within = index & dd_int(dd_uint(index) < dd_u32(count));
  DD_EACH_LANE(Vector, dd_in_lane(table[within[lane] * stride], lane));
}

#undef DD_LOOK_UP
#define DD_LOOK_UP dd_gather

}  // namespace dd_lanes

#include "kernel/lane-math.h"
#include "kernel/lane-probes.h"

#endif
