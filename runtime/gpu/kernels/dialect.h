// The few things that CUDA and OpenCL spell differently. The CUDA half needs none of the toolkit's headers.
#ifndef DD_GPU_KERNELS_DIALECT_H
#define DD_GPU_KERNELS_DIALECT_H

#include "include/types.h"

#ifdef __OPENCL_VERSION__

// The emitter says where to fuse, so that all schedulers round alike.
#pragma OPENCL FP_CONTRACT OFF

#define DD_KERNEL __kernel void
#define DD_BOUNDED_KERNEL(threads) __kernel void
#define DD_BY_VALUE const
#define DD_BLOCK_ARRAY __local
#define DD_IN_BLOCK __local

typedef uint4 dd_four_words;

#define dd_lane() ((dd_u32)get_local_id(0))
#define dd_block_number() ((dd_u32)get_group_id(0))
#define dd_thread() ((dd_u64)get_global_id(0))
#define dd_threads() ((dd_u64)get_global_size(0))

#define dd_atomic_add atomic_add
#define dd_atomic_max atomic_max
#define dd_atomic_or atomic_or
#define dd_atomic_swap_if atomic_cmpxchg
#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#define dd_atomic_add_64 atom_add
#else
// The host refuses such a device to programs with sequences.
#define dd_atomic_add_64(counter, amount) 0
#endif

#define dd_count_bits popcount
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
#if defined(DD_REGISTERS) && DD_REGISTERS > 0
#define DD_BOUNDED_KERNEL(threads) DD_KERNEL __attribute__((launch_bounds(threads, 65536 / DD_REGISTERS / threads)))
#else
#define DD_BOUNDED_KERNEL(threads) DD_KERNEL __attribute__((launch_bounds(threads)))
#endif
#define DD_BLOCK_ARRAY __attribute__((shared))
#define DD_IN_BLOCK
// Without the attribute, taking a parameter's address may copy it to each thread's stack.
#if __CUDA_ARCH__ >= 700 && __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1107
#define DD_BY_VALUE const __attribute__((grid_constant))
#else
#define DD_BY_VALUE const
#endif
#define DD_HAS_DOUBLES 1

typedef struct __attribute__((aligned(16), may_alias)) {
  dd_u32 words[4];
} dd_four_words;

#define DD_SPECIAL_REGISTER(function, name)       \
  DD_FN dd_u32 function() {                       \
    dd_u32 value;                                 \
    asm("mov.u32 %0, %%" name ";" : "=r"(value)); \
    return value;                                 \
  }
DD_SPECIAL_REGISTER(dd_lane, "tid.x")
DD_SPECIAL_REGISTER(dd_lanes, "ntid.x")
DD_SPECIAL_REGISTER(dd_block_number, "ctaid.x")
DD_SPECIAL_REGISTER(dd_blocks, "nctaid.x")

DD_FN dd_u64 dd_thread() { return (dd_u64)dd_block_number() * dd_lanes() + dd_lane(); }
DD_FN dd_u64 dd_threads() { return (dd_u64)dd_blocks() * dd_lanes(); }

#define DD_ATOMIC(function, type, constraint, instruction)                                                \
  DD_FN type function(type *word, type operand) {                                                         \
    type old;                                                                                             \
    asm volatile("{ .reg .u64 at; cvta.to.global.u64 at, %1; atom.global." instruction " %0, [at], %2; }" \
                 : "=" constraint(old)                                                                    \
                 : "l"(word), constraint(operand));                                                       \
    return old;                                                                                           \
  }
DD_ATOMIC(dd_atomic_add, dd_u32, "r", "add.u32")
DD_ATOMIC(dd_atomic_max, dd_u32, "r", "max.u32")
DD_ATOMIC(dd_atomic_or, dd_u32, "r", "or.b32")
DD_ATOMIC(dd_atomic_add_64, dd_u64, "l", "add.u64")

DD_FN dd_u32 dd_atomic_swap_if(dd_u32 *word, dd_u32 expected, dd_u32 replacement) {
  dd_u32 old;
  asm volatile("atom.cas.b32 %0, [%1], %2, %3;" : "=r"(old) : "l"(word), "r"(expected), "r"(replacement));
  return old;
}

// From libdevice. Unlike `asm`, these are open to the optimiser.
#define DD_CONVERSION(function, to, from, builtin)     \
  extern "C" __attribute__((device)) to builtin(from); \
  DD_FN to function(from value) { return builtin(value); }
DD_CONVERSION(dd_floor_to_int, dd_i32, float, __nv_float2int_rd)
DD_CONVERSION(dd_floor_to_int, dd_i32, double, __nv_double2int_rd)
DD_CONVERSION(dd_count_bits, int, dd_u32, __nv_popc)
DD_CONVERSION(dd_float_bits, dd_u32, float, __nv_float_as_uint)
DD_CONVERSION(dd_bits_float, float, dd_u32, __nv_uint_as_float)
DD_CONVERSION(dd_double_bits, long long, double, __nv_double_as_longlong)
DD_CONVERSION(dd_bits_double, double, long long, __nv_longlong_as_double)

// All threads of the warp must come here.
DD_FN dd_u32 dd_count_in_warp(bool condition) {
  dd_u32 votes;
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, -1; }" : "=r"(votes) : "r"((dd_u32)condition));
  return dd_count_bits(votes);
}
DD_FN void dd_join_warp() { asm volatile("bar.warp.sync -1;"); }

#endif

typedef dd_u32 __attribute__((may_alias)) dd_word;
typedef dd_u64 __attribute__((may_alias)) dd_two_words;

DD_FN bool dd_is_in(dd_u32 statuses, dd_u32 status) { return (statuses >> status & 1) != 0; }

// Copies every `stride`-th piece from the `first` on, so that several threads can share the work.
DD_FN void dd_copy_share(DD_MEMORY char *to, DD_MEMORY const char *from, dd_u64 bytes, dd_u32 first, dd_u32 stride) {
#define DD_COPY_AS(type, to, from, bytes, first, stride)        \
  for (dd_u64 i = first; i < bytes / sizeof(type); i += stride) \
    ((DD_MEMORY type *)to)[i] = ((DD_MEMORY const type *)from)[i]
  const dd_u64 misalignment = (dd_u64)to | (dd_u64)from | bytes;
  if (misalignment % sizeof(dd_four_words) == 0) DD_COPY_AS(dd_four_words, to, from, bytes, first, stride);
  else if (misalignment % sizeof(dd_two_words) == 0) DD_COPY_AS(dd_two_words, to, from, bytes, first, stride);
  else if (misalignment % sizeof(dd_word) == 0) DD_COPY_AS(dd_word, to, from, bytes, first, stride);
  else DD_COPY_AS(char, to, from, bytes, first, stride);
}

#endif
