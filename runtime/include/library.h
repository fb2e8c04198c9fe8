// What generated code computes with. Like types.h, it is valid as C++, CUDA and OpenCL C.
#ifndef DD_INCLUDE_LIBRARY_H
#define DD_INCLUDE_LIBRARY_H

#include "include/probes/form.h"
#include "include/math.h"
#include "include/types.h"

// Silences warnings about generated code, which a Diderot program's author can neither see nor fix.
#if defined(__CUDACC__)
#pragma nv_diag_suppress declared_but_not_referenced, set_but_not_used, divide_by_zero
#elif defined(__clang__)
#pragma clang diagnostic ignored "-Wtautological-compare"
#endif

typedef bool dd_truth;
typedef dd_int dd_scalar_int;

#define DD_SELECT(condition, yes, no) ((condition) ? (yes) : (no))
#define DD_SELECT_WHOLE DD_SELECT  // between sequences or strands, which in lanes are not vectors

#if defined(__OPENCL_VERSION__) || defined(__CUDACC__)
#define DD_SELDOM(condition) (condition)
#else
#define DD_SELDOM(condition) __builtin_expect(condition, 0)
#define DD_ROLLED _Pragma("GCC unroll 1")  // before a loop that stands for many lines
#endif

// Ints wrap, and no operation traps: generated code reports a bad divisor or index by a check of its own.
#define DD_AS_INT(bits) ((dd_int)(bits))
#define dd_int_add(a, b) DD_AS_INT((dd_uint)(a) + (dd_uint)(b))
#define dd_int_sub(a, b) DD_AS_INT((dd_uint)(a) - (dd_uint)(b))
#define dd_int_mul(a, b) DD_AS_INT((dd_uint)(a) * (dd_uint)(b))
#define dd_int_neg(a) DD_AS_INT(-(dd_uint)(a))
DD_FN dd_int dd_int_div(dd_int a, dd_int b) { return b == 0 ? 0 : b == -1 ? dd_int_neg(a) : a / b; }
DD_FN dd_int dd_int_rem(dd_int a, dd_int b) { return b == 0 || b == -1 ? 0 : a % b; }
DD_FN dd_int dd_int_abs(dd_int a) { return a < 0 ? dd_int_neg(a) : a; }
DD_FN dd_int dd_int_min(dd_int a, dd_int b) { return b < a ? b : a; }
DD_FN dd_int dd_int_max(dd_int a, dd_int b) { return a < b ? b : a; }

DD_FN dd_real dd_to_real(dd_int a) { return (dd_real)a; }
// Rounds toward zero. What lies beyond the ints goes to their ends, and NaN to 0.
#define DD_GREATEST_INT ((dd_int)(~(dd_uint)0 >> 1))
#define DD_BEYOND_INTS (DD_LONG_INT ? 0x1p63f : 0x1p31f)
DD_FN dd_int dd_to_int(dd_real x) {
  return dd_abs(x) < DD_BEYOND_INTS ? (dd_int)x : x > 0 ? DD_GREATEST_INT : x < 0 ? -DD_GREATEST_INT - 1 : 0;
}

// Random numbers are hashes of a strand's key and a counter. `Words` holds 32 bits, as a scalar or in each lane.
#define DD_DEFINE_HASH(Words)                        \
  DD_FN Words dd_scramble(Words word) {              \
    word = (word ^ word >> 16) * 0x85ebca6bu;        \
    word = (word ^ word >> 13) * 0xc2b2ae35u;        \
    return word ^ word >> 16;                        \
  }                                                  \
  DD_FN Words dd_hash(Words a, Words b) { return dd_scramble(dd_scramble(a + 0x9e3779b9u) ^ b); }
DD_DEFINE_HASH(dd_u32)
DD_FN dd_int dd_int_hash(dd_int a, dd_int b) { return (dd_i32)dd_hash((dd_u32)a, (dd_u32)b); }
DD_FN dd_real dd_uniform(dd_int a, dd_int b) { return (dd_real)(dd_hash((dd_u32)a, (dd_u32)b) >> 8) * 0x1p-24f; }

DD_FN dd_real dd_min(dd_real a, dd_real b) { return b < a ? b : a; }
DD_FN dd_real dd_max(dd_real a, dd_real b) { return a < b ? b : a; }

DD_FN dd_real dd_powi(dd_real base, dd_int exponent) {
  dd_real power = 1;
  for (dd_uint rest = (dd_uint)dd_int_abs(exponent); rest != 0; rest >>= 1) {
    if (rest & 1) power *= base;
    base *= base;
  }
  return exponent < 0 ? 1 / power : power;
}

// What a query multiplies its lengths by, so that their squares neither overflow nor vanish. It is a power of two, which
// rounds nothing, and 1 for any ordinary radius. `reach` is the size of the centre, which must stay in range too.
// `one` is 1 as a scalar or in every lane.
#if DD_DOUBLE
#define DD_SPHERE_SCALE(radius, reach, one) DD_SCALE_BY(radius, reach, one, 0x1p400, 0x1p640, 0x1p380)
#else
#define DD_SPHERE_SCALE(radius, reach, one) DD_SCALE_BY(radius, reach, one, 0x1p50f, 0x1p88f, 0x1p38f)
#endif
#define DD_SCALE_BY(radius, reach, one, ordinary, factor, farthest) \
  ((radius) > ordinary ? (one) / factor : (((radius) < 1 / ordinary) & ((reach) < farthest)) ? (one) * factor : (one))

DD_FN int dd_status(dd_int status) { return status == DD_ACTIVE || status == DD_STABLE ? (int)status : DD_DEAD; }

DD_FN dd_seq dd_empty(void) {
  const dd_seq empty = {0, 0, 0};
  return empty;
}

#define DD_ELEMENTS(cx, type, sequence) ((DD_MEMORY type *)dd_seq_data(cx, sequence))
#define DD_LAST(cx, type, sequence, width) (DD_ELEMENTS(cx, type, sequence) + (dd_i64)((sequence).length - 1) * (width))
#define DD_ELEMENT(cx, type, sequence, index, width, part) \
  ((dd_uint)(index) < (dd_uint)(sequence).length ? DD_ELEMENTS(cx, type, sequence)[(dd_i64)(index) * (width) + (part)] : 0)
#define DD_LOOK_UP(table, index, count, stride) ((table)[((dd_uint)(index) < (count) ? (index) : 0) * (stride)])

// Along one axis, in index space: whether a kernel of this support finds all its taps; whether a tap misses.
DD_FN bool dd_inside(dd_real at, int support, dd_i32 size) {
  return (at > (dd_real)(support - 1)) & (at < (dd_real)(size - support));
}
DD_FN bool dd_is_outside(dd_real tap, dd_i32 size) { return (tap < 0) | (tap >= (dd_real)size); }

// A whole number as an int. NaN, and what lies too far out, go to the ends.
DD_FN dd_i32 dd_cell_index(dd_real cell) { return (dd_i32)dd_min(DD_FARTHEST_CELL, dd_max(-DD_FARTHEST_CELL, cell)); }

// One scalar of an image, at an offset in scalars.
DD_FN dd_real dd_sample(DD_MEMORY const char *samples, int sample, dd_i64 offset) {
  if (sample == DD_SAMPLE_I8) return ((DD_MEMORY const dd_i8 *)samples)[offset];
  if (sample == DD_SAMPLE_U8) return ((DD_MEMORY const dd_u8 *)samples)[offset];
  if (sample == DD_SAMPLE_I16) return ((DD_MEMORY const dd_i16 *)samples)[offset];
  if (sample == DD_SAMPLE_U16) return ((DD_MEMORY const dd_u16 *)samples)[offset];
  return ((DD_MEMORY const dd_real *)samples)[offset];
}

#if defined(__OPENCL_VERSION__) || defined(__CUDACC__)
#include "include/probes/gpu.h"
#else
#include "include/probes/cpu.h"
#endif

#endif
