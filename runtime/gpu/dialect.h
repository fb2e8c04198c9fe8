// The few things that CUDA and OpenCL spell differently. The CUDA half needs none of the toolkit's headers.
#ifndef DD_GPU_DIALECT_H
#define DD_GPU_DIALECT_H

#include "kernel/types.h"

#ifdef __OPENCL_VERSION__

#define DD_KERNEL __kernel void
#define DD_BOUNDED_KERNEL(threads) __kernel void
#define DD_BY_VALUE const

#define dd_thread() ((dd_u64)get_global_id(0))
#define dd_threads() ((dd_u64)get_global_size(0))

#define dd_atomic_add atomic_add
#define dd_atomic_max atomic_max
#define dd_atomic_or atomic_or
#define dd_atomic_swap atomic_xchg
#define dd_atomic_swap_if atomic_cmpxchg
#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#define dd_atomic_add_64 atom_add
#else
// The host refuses such a device to programs with sequences.
#define dd_atomic_add_64(counter, amount) 0
#endif

#define dd_floor_to_int convert_int_sat_rtn
#define dd_float_bits as_uint
#define dd_bits_float as_float
#define dd_double_bits as_ulong
#define dd_bits_double as_double

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define DD_HAS_DOUBLES 1
#else
#define DD_HAS_DOUBLES 0
#endif

#else

#define DD_KERNEL extern "C" __attribute__((global)) void
#define DD_BOUNDED_KERNEL(threads) DD_KERNEL __attribute__((launch_bounds(threads, 1)))
// Without the attribute, taking a parameter's address may copy it to each thread's stack.
#if __CUDA_ARCH__ >= 700 && __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1107
#define DD_BY_VALUE const __attribute__((grid_constant))
#else
#define DD_BY_VALUE const
#endif
#define DD_HAS_DOUBLES 1

#define DD_SPECIAL_REGISTER(function, name) \
  DD_FN dd_u32 function() {                 \
    dd_u32 value;                           \
    asm("mov.u32 %0, %%" name ";" : "=r"(value)); \
    return value;                           \
  }
DD_SPECIAL_REGISTER(dd_lane, "tid.x")
DD_SPECIAL_REGISTER(dd_lanes, "ntid.x")
DD_SPECIAL_REGISTER(dd_block_number, "ctaid.x")
DD_SPECIAL_REGISTER(dd_blocks, "nctaid.x")

DD_FN dd_u64 dd_thread() { return (dd_u64)dd_block_number() * dd_lanes() + dd_lane(); }
DD_FN dd_u64 dd_threads() { return (dd_u64)dd_blocks() * dd_lanes(); }

#define DD_ATOMIC(function, type, constraint, instruction)                                                         \
  DD_FN type function(type *word, type operand) {                                                                  \
    type old;                                                                                                      \
    asm volatile("{ .reg .u64 at; cvta.to.global.u64 at, %1; atom.global." instruction " %0, [at], %2; }"          \
                 : "=" constraint(old)                                                                             \
                 : "l"(word), constraint(operand));                                                                \
    return old;                                                                                                    \
  }
DD_ATOMIC(dd_atomic_add, dd_u32, "r", "add.u32")
DD_ATOMIC(dd_atomic_max, dd_u32, "r", "max.u32")
DD_ATOMIC(dd_atomic_or, dd_u32, "r", "or.b32")
DD_ATOMIC(dd_atomic_swap, dd_u32, "r", "exch.b32")
DD_ATOMIC(dd_atomic_add_64, dd_u64, "l", "add.u64")

DD_FN dd_u32 dd_atomic_swap_if(dd_u32 *word, dd_u32 expected, dd_u32 replacement) {
  dd_u32 old;
  asm volatile("atom.cas.b32 %0, [%1], %2, %3;" : "=r"(old) : "l"(word), "r"(expected), "r"(replacement));
  return old;
}

#define DD_CONVERSION(function, to, to_constraint, from, from_constraint, instruction)     \
  DD_FN to function(from value) {                                                          \
    to result;                                                                             \
    asm(instruction " %0, %1;" : "=" to_constraint(result) : from_constraint(value));      \
    return result;                                                                         \
  }
DD_CONVERSION(dd_floor_to_int, dd_i32, "r", float, "f", "cvt.rmi.s32.f32")
DD_CONVERSION(dd_floor_to_int, dd_i32, "r", double, "d", "cvt.rmi.s32.f64")
DD_CONVERSION(dd_float_bits, dd_u32, "r", float, "f", "mov.b32")
DD_CONVERSION(dd_bits_float, float, "f", dd_u32, "r", "mov.b32")
DD_CONVERSION(dd_double_bits, dd_u64, "l", double, "d", "mov.b64")
DD_CONVERSION(dd_bits_double, double, "d", dd_u64, "l", "mov.b64")

#endif

typedef dd_u32 __attribute__((may_alias)) dd_word;

DD_FN bool dd_is_in(dd_u32 statuses, dd_u32 status) { return (statuses >> status & 1) != 0; }

// Copies every `stride`-th piece from the `first` on, so that several threads can share the work.
DD_FN void dd_copy_share(DD_MEMORY char *to, DD_MEMORY const char *from, dd_u64 bytes, dd_u32 first, dd_u32 stride) {
  if ((((dd_u64)to | (dd_u64)from | bytes) & 3) == 0) {
    for (dd_u64 i = first; i < bytes / 4; i += stride) ((DD_MEMORY dd_word *)to)[i] = ((DD_MEMORY const dd_word *)from)[i];
  } else {
    for (dd_u64 i = first; i < bytes; i += stride) to[i] = from[i];
  }
}

#endif
