// The types that generated code and the runtime share. Valid as C++, CUDA and OpenCL C, and free of standard headers.
#ifndef DD_INCLUDE_TYPES_H
#define DD_INCLUDE_TYPES_H

// DD_FN marks what is always inlined, DD_OUTLINED what may stay a call. DD_MEMORY qualifies pointers to device memory.
#if defined(__OPENCL_VERSION__)
#define DD_FN static inline __attribute__((always_inline))
#define DD_OUTLINED static __attribute__((noinline))
#define DD_MEMORY __global
#elif defined(__CUDACC__)
#define DD_FN static inline __attribute__((device, always_inline, unused))
#define DD_OUTLINED static __attribute__((device, noinline, unused))
#define DD_MEMORY
#else
#define DD_FN static inline __attribute__((always_inline, unused))
#define DD_OUTLINED static __attribute__((noinline, unused))
#define DD_MEMORY
#endif

#if defined(__OPENCL_VERSION__) || defined(__CUDACC__)
#define DD_STOPPING_PLACE
#else
#define DD_STOPPING_PLACE __asm__ volatile("nop")
#endif

#define DD_ASSERT(name, condition) typedef char dd_assert_##name[(condition) ? 1 : -1]

typedef int dd_i32;
typedef unsigned int dd_u32;
typedef long dd_i64;
typedef unsigned long dd_u64;
DD_ASSERT(long_has_64_bits, sizeof(dd_i64) == 8);

typedef unsigned char dd_bool;  // as stored: 0 or 1
typedef dd_i32 dd_string;       // an index into the run's strings, in which no text stands twice
typedef dd_u32 dd_strand;       // a neighbour, as a query names it; valid until the step ends

// A pointer on the host. On a device, what `dd_resolve` or `dd_seq_data` turns into one.
typedef dd_u64 dd_address;

// A dynamic sequence. All zeros is the empty one.
typedef struct {
  dd_address data;
  dd_i32 length;
  dd_u32 tag;  // the allocator's own
} dd_seq;

// An image's samples: components first, then axis 0, 1 and 2. No byte before or after them is read.
typedef struct {
  dd_address samples;
  dd_i64 stride[3];  // in scalars; stride[0] is the number of components
  dd_i32 size[3];    // 1 on the axes that the image lacks
  dd_i32 huge;       // whether there are 2^31 scalars or more
} dd_samples;

// A map of an image's empty space; see include/skipping/. All zeros means that there is none.
typedef struct {
  dd_address distances;  // a byte for each block; in a map of bounds, a dd_range
  dd_i32 row, plane;     // in blocks
  float last_middle[3];  // on each axis, the middle of the last block
  float stand_in;        // a value that the field could have in empty space
} dd_clearance;

enum { DD_SAMPLE_REAL, DD_SAMPLE_I8, DD_SAMPLE_U8, DD_SAMPLE_I16, DD_SAMPLE_U16 };

// What a method asks for.
enum { DD_ACTIVE, DD_STABLE, DD_DEAD };

// Sets of strands, and the ways to reduce over them.
enum { DD_SET_ACTIVE = 1, DD_SET_STABLE = 2, DD_SET_ALL = 3 };
enum { DD_REDUCE_SUM, DD_REDUCE_PRODUCT, DD_REDUCE_MIN, DD_REDUCE_MAX };

// The errors that generated code finds.
enum { DD_FAULT_INDEX = 1, DD_FAULT_DIVISION = 2 };

// What is known of a state variable.
enum {
  DD_COLUMN_NAMED = 1,    // an output, or open to the debugger
  DD_COLUMN_CHANGES = 2,  // some method assigns it
  DD_COLUMN_SHARED = 4,   // queries or other strands read it
  DD_COLUMN_REDUCED = 8,  // a reduction over strands reads it
  DD_COLUMN_BLANK = 16,   // it is zero while a strand is active, whatever the column holds there
};

// The rest depends on a program's precision, so the runtime library does not see it.
#ifdef DD_DOUBLE

#if DD_DOUBLE
#ifdef __OPENCL_VERSION__
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
typedef double dd_real;
#else
typedef float dd_real;
#endif

#if DD_LONG_INT
typedef dd_i64 dd_int;
typedef dd_u64 dd_uint;
#else
typedef dd_i32 dd_int;
typedef dd_u32 dd_uint;
#endif

// Index coordinate a of the world position p is the sum of to_index[a][i] * p[i], plus to_index[a][3].
// to_world is its inverse, in the same form.
typedef struct {
  dd_samples data;
  dd_real to_index[3][4], to_world[3][4];
} dd_image;

#endif
#endif
