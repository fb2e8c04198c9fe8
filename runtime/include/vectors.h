// Vector types, and the operations on them that the compiler's vector extension lacks. Every lane is as wide as a real.
#ifndef DD_INCLUDE_VECTORS_H
#define DD_INCLUDE_VECTORS_H

#if DD_DOUBLE
#define DD_LANE_BYTES 8
#define DD_X86(name, size) __builtin_ia32_##name##pd##size
#else
#define DD_LANE_BYTES 4
#define DD_X86(name, size) __builtin_ia32_##name##ps##size
#endif

// The bits in a register, if x86's own instructions work on a whole vector.
#if defined(__AVX512F__) && defined(__AVX512DQ__)
#define DD_X86_BITS 512
#elif defined(__AVX2__)
#define DD_X86_BITS 256
#elif defined(__SSE2__) && !DD_DOUBLE
#define DD_X86_BITS 128
#else
#define DD_X86_BITS 0
#endif

#define DD_LANES (DD_X86_BITS ? DD_X86_BITS / 8 / DD_LANE_BYTES : 4)
#define DD_VECTOR_OF(Scalar) Scalar __attribute__((vector_size(sizeof(Scalar) * DD_LANES)))

// Returns the vector that has `expression` in each lane, whose number is in a variable of the given name.
#define DD_EACH_LANE(Vector, lane, expression)                                \
  Vector dd_result = {};                                                      \
  for (int lane = 0; lane < DD_LANES; lane++) dd_result[lane] = (expression); \
  return dd_result

namespace dd_lanes {

#if DD_DOUBLE
typedef dd_i64 dd_word;
typedef dd_u64 dd_unsigned_word;
#else
typedef dd_i32 dd_word;
typedef dd_u32 dd_unsigned_word;
#endif

typedef DD_VECTOR_OF(::dd_real) dd_real;
typedef DD_VECTOR_OF(dd_word) dd_int;
typedef DD_VECTOR_OF(dd_unsigned_word) dd_uint;
typedef dd_int dd_truth, dd_bool, dd_string;  // true is all ones

// For what has 32 bits at any precision.
typedef DD_VECTOR_OF(dd_i32) dd_i32s;
typedef DD_VECTOR_OF(dd_u32) dd_u32s;
#define DD_CONVERT(Vector, other) __builtin_convertvector(other, Vector)

// A 64-bit int in each lane. If lanes have 32 bits, it takes two vectors; cpu/lane-long-ints.h has its arithmetic.
#define DD_SPLITS_INTS (DD_LONG_INT && !DD_DOUBLE)
#if DD_SPLITS_INTS
struct dd_long {
  struct Lane {
    dd_long &whole;
    int lane;
    __attribute__((always_inline)) operator dd_i64() const { return static_cast<const dd_long &>(whole)[lane]; }
    __attribute__((always_inline)) void operator=(dd_i64 value) {
      whole.low[lane] = dd_i32(value);
      whole.high[lane] = dd_i32(value >> 32);
    }
  };

  dd_long() = default;
  __attribute__((always_inline)) dd_long(dd_int low, dd_int high) : low(low), high(high) {}
  __attribute__((always_inline)) dd_long(dd_int narrow) : low(narrow), high(narrow >> 31) {}
  __attribute__((always_inline)) dd_long(dd_i64 each) : low(dd_i32(each) - dd_int{}), high(dd_i32(each >> 32) - dd_int{}) {}

  __attribute__((always_inline)) dd_i64 operator[](int lane) const { return dd_u64(high[lane]) << 32 | dd_u32(low[lane]); }
  __attribute__((always_inline)) Lane operator[](int lane) { return {*this, lane}; }

  dd_int low, high;
};
#else
typedef dd_int dd_long;
#endif

// One bit for each lane.
DD_FN dd_u32 dd_bits(dd_truth mask) {
#if DD_X86_BITS == 512 && DD_DOUBLE
  return __builtin_ia32_cvtq2mask512((DD_VECTOR_OF(long long))mask);
#elif DD_X86_BITS == 512
  return __builtin_ia32_cvtd2mask512(mask);
#elif DD_X86_BITS == 256
  return DD_X86(movmsk, 256)(dd_real(mask));
#elif DD_X86_BITS == 128
  return __builtin_ia32_movmskps(dd_real(mask));
#else
  return (mask[0] & 1) | (mask[1] & 2) | (mask[2] & 4) | (mask[3] & 8);
#endif
}
DD_FN bool dd_any(dd_truth mask) { return dd_bits(mask) != 0; }

#undef DD_SELECT
#if DD_X86_BITS == 256
// A plain conditional would compare the mask once more.
#define DD_SELECT(condition, yes, no) \
  (__typeof__(yes))DD_X86(blendv, 256)((dd_real)(no), (dd_real)(yes), (dd_real)(condition))
#else
#define DD_SELECT(condition, yes, no) ((condition) != 0 ? (yes) : (no))
#endif

#if DD_X86_BITS >= 256 && defined(__FMA__) && __has_builtin(__builtin_elementwise_fma)
#define dd_fma __builtin_elementwise_fma
#elif DD_X86_BITS == 512
#define dd_fma(a, b, c) DD_X86(vfmadd, 512_mask)(a, b, c, -1, 4)
#elif DD_X86_BITS == 256 && defined(__FMA__)
#define dd_fma DD_X86(vfmadd, 256)
#else
#define dd_fma(a, b, c) ((a) * (b) + (c))
#endif

#if DD_X86_BITS == 512
#define DD_ROUND(x, direction) DD_X86(rndscale, _mask)(x, 8 | direction, x, -1, 4)
#elif DD_X86_BITS == 256
#define DD_ROUND(x, direction) DD_X86(round, 256)(x, 8 | direction)
#elif DD_X86_BITS == 128 && defined(__SSE4_1__)
#define DD_ROUND(x, direction) __builtin_ia32_roundps(x, 8 | direction)
#endif

DD_FN dd_real dd_sqrt(dd_real x) {
#if __has_builtin(__builtin_elementwise_sqrt)
  return __builtin_elementwise_sqrt(x);
#elif DD_X86_BITS == 512 && defined(__clang__)
  return DD_X86(sqrt, 512)(x, 4);
#elif DD_X86_BITS == 512
  return DD_X86(sqrt, 512_mask)(x, x, -1, 4);
#elif DD_X86_BITS == 256
  return DD_X86(sqrt, 256)(x);
#elif DD_X86_BITS == 128
  return __builtin_ia32_sqrtps(x);
#else
  DD_EACH_LANE(dd_real, lane, ::dd_sqrt(x[lane]));
#endif
}

}  // namespace dd_lanes

#endif
