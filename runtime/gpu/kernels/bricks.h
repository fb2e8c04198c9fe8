// On an MPI rank, the device holds only those *bricks* of a paged image that probes have asked for. A brick is a box of
// voxels, with enough of the next ones that every window which begins in it also ends there.
//
// The image's buffer begins with a table that has each brick's place. A missing brick has that of one filled with zeros,
// so a step that meets it can run on, and find more that it will need, before it is abandoned.
#ifndef DD_GPU_KERNELS_BRICKS_H
#define DD_GPU_KERNELS_BRICKS_H

#define DD_IS_BRICKED(image) (DD_BRICKS && (image)->samples >> 32 != 0)

// Zeros could keep a loop going for far longer than the real samples would.
enum { DD_MOST_WASTED_ITERATIONS = 4096 };

DD_FN bool dd_gives_up(dd_context *cx) {
  return DD_BRICKS && cx->course == DD_ABANDONED && ++cx->wasted_iterations > DD_MOST_WASTED_ITERATIONS;
}

DD_FN dd_u32 dd_brick_of(int dimension, dd_i32 width, dd_i32 height, dd_i32 x, dd_i32 y, dd_i32 z) {
  const int bits = DD_BRICK_BITS / dimension;
  return ((z >> bits) * (((height - 1) >> bits) + 1) + (y >> bits)) * (((width - 1) >> bits) + 1) + (x >> bits);
}

// A voxel's place in the buffer, in scalars. `row` and `plane` are those of a brick.
DD_FN dd_i64 dd_place_in_brick(dd_u32 entry, int dimension, int components, dd_i32 row, dd_i32 plane, dd_i32 x, dd_i32 y,
                               dd_i32 z) {
  const dd_i32 mask = (1 << DD_BRICK_BITS / dimension) - 1;
  return (dd_i64)(entry & ~DD_BRICK_MISSING) * DD_BRICK_UNIT + ((x & mask) * components + (y & mask) * row + (z & mask) * plane);
}

DD_FN void dd_miss(dd_context *cx, dd_u32 bit) {
  if (cx->course == DD_FAILED) return;
  dd_abandon(cx, DD_FULL_BRICKS);
  dd_raise(&cx->report->not_first_waiting, ~cx->strand);
  DD_MEMORY dd_u32 *word = cx->misses + bit / 32;
  if (cx->strand <= cx->launch.last_asking && !(*word >> bit % 32 & 1)) dd_atomic_or(word, 1u << bit % 32);
}

// The same place, for a voxel that the step needs.
DD_FN dd_i64 dd_ask_for_voxel(dd_context *cx, DD_GLOBALS_SPACE const dd_samples *image, DD_MEMORY const char *buffer,
                              int dimension, dd_i32 x, dd_i32 y, dd_i32 z) {
  const dd_u32 brick = dd_brick_of(dimension, image->size[0], image->size[1], x, y, z);
  const dd_u32 entry = ((DD_MEMORY const dd_u32 *)buffer)[brick];
  if (entry & DD_BRICK_MISSING) dd_miss(cx, (dd_u32)(image->samples >> 32) - 1 + brick);
  return dd_place_in_brick(entry, dimension, (int)image->stride[0], (dd_i32)image->stride[1], (dd_i32)image->stride[2], x, y, z);
}

#endif
