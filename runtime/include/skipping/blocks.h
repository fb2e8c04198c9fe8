// How an image is divided for skipping empty space, and the test of one block. Valid as C++, CUDA and OpenCL C.
//
// A tile is 4 x 4 x 4 samples, and a block as many cells. Blocks are shifted so that the taps of block b begin with
// tile b. The outermost blocks reach on for ever, as a clamped image does.
#ifndef DD_INCLUDE_SKIPPING_BLOCKS_H
#define DD_INCLUDE_SKIPPING_BLOCKS_H

#include "include/types.h"

#define DD_TILE 4
// The greatest distance that a map records, in blocks.
#define DD_FARTHEST_BLOCK 16
// A block with larger samples is never empty, which rules out overflow.
#define DD_LARGEST_SAMPLE 0x1p60f
#define DD_LEAST_NORMAL 0x1p-126f

// The least and the greatest of some samples. With a NaN among them, `high` is infinite.
typedef struct {
  float low, high;
} dd_range;

// What makes a block empty.
typedef struct {
  dd_i32 size[3], tiles[3];
  dd_i32 dimension;
  dd_i32 span;        // the tiles that a block's taps reach, along each axis
  dd_i32 is_clamped;  // otherwise a block whose taps may leave the image is never empty
  float overshoot;    // how far the kernel's negative lobes can take a value beyond the samples, as a share of their range
  dd_range empty[2];  // the field must stay within one of these
} dd_block_test;

DD_FN dd_range dd_no_range(void) {
  const dd_range none = {__builtin_huge_valf(), -__builtin_huge_valf()};
  return none;
}

DD_FN dd_range dd_join_ranges(dd_range a, dd_range b) {
  const dd_range both = {b.low < a.low ? b.low : a.low, a.high < b.high ? b.high : a.high};
  return both;
}

// `is_zero` is about the sample itself, which as a float may have underflowed.
DD_FN dd_range dd_range_of(float sample, bool is_zero) {
  const bool is_tiny = !is_zero && -DD_LEAST_NORMAL < sample && sample < DD_LEAST_NORMAL;
  const dd_range range = {is_tiny ? -DD_LEAST_NORMAL : sample,
                          is_tiny ? DD_LEAST_NORMAL : sample != sample ? __builtin_huge_valf() : sample};
  return range;
}

// What a probe of samples in this range can give. Both ends are NaN if that is not known.
DD_FN dd_range dd_bounds_of(const dd_block_test *test, dd_range samples) {
  const float largest = samples.high < -samples.low ? -samples.low : samples.high;
  // The roundings of the weights and the sums stay below a quarter of the share that is allowed here, for every kernel.
  // The constant covers underflow. Only zeros give an exact result.
  const float rounding = largest == 0 ? 0 : largest * 0x1p-11f + 0x1p-110f;
  const float overshoot = (samples.high - samples.low) * test->overshoot;
  const float margin = largest <= DD_LARGEST_SAMPLE ? overshoot + rounding : __builtin_nanf("");
  const dd_range bounds = {samples.low - margin, samples.high + margin};
  return bounds;
}

// Whether any probe of samples in this range has a value that counts as empty.
DD_FN bool dd_is_empty_range(const dd_block_test *test, dd_range samples) {
  const dd_range bounds = dd_bounds_of(test, samples);
  return ((test->empty[0].low <= bounds.low) & (bounds.high <= test->empty[0].high)) |
         ((test->empty[1].low <= bounds.low) & (bounds.high <= test->empty[1].high));
}

// Stands for the samples of a block that meets the border.
DD_FN dd_range dd_any_range(void) {
  const dd_range any = {-__builtin_huge_valf(), __builtin_huge_valf()};
  return any;
}

// Whether the border rules out that a block at this place on an axis is empty.
DD_FN bool dd_meets_border(const dd_block_test *test, int axis, dd_i32 block) {
  return !test->is_clamped && axis < test->dimension && (block == 0 || (block + test->span) * DD_TILE > test->size[axis]);
}

#endif
