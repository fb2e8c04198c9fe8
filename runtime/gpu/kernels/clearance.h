// The helper kernels that measure an image's tiles and map its empty space. Each has a thread for each tile or block.
#ifndef DD_GPU_KERNELS_CLEARANCE_H
#define DD_GPU_KERNELS_CLEARANCE_H

#include "gpu/kernels/dialect.h"
#include "include/probes/form.h"
#include "include/skipping/blocks.h"

// Finds the thread's place, and gives false if it has none.
DD_FN bool dd_find_tile(const dd_block_test *test, dd_i32 *at) {
  const dd_u32 tile = (dd_u32)dd_thread(), row = tile / (dd_u32)test->tiles[0];
  at[0] = (dd_i32)(tile % (dd_u32)test->tiles[0]);
  at[1] = (dd_i32)(row % (dd_u32)test->tiles[1]);
  at[2] = (dd_i32)(row / (dd_u32)test->tiles[1]);
  return at[2] < test->tiles[2];
}

DD_FN dd_i32 dd_held_below(dd_i32 index, dd_i32 count) { return index < count ? index : count - 1; }

#define DD_DEFINE_TILE_RANGE(name, sample, type)                                                                    \
  DD_FN dd_range dd_tile_range_##name(const dd_block_test *test, DD_MEMORY const char *samples, const dd_i32 *at) { \
    dd_range range = dd_no_range();                                                                                 \
    for (int z = 0; z < DD_TILE; z++) {                                                                             \
      const dd_u64 plane = (dd_u64)dd_held_below(at[2] * DD_TILE + z, test->size[2]) * test->size[1];               \
      _Pragma("unroll") for (int i = 0; i < DD_TILE * DD_TILE; i++) {                                               \
        const dd_u64 row = (plane + dd_held_below(at[1] * DD_TILE + i / DD_TILE, test->size[1])) * test->size[0];   \
        const type value =                                                                                          \
            ((DD_MEMORY const type *)samples)[row + dd_held_below(at[0] * DD_TILE + i % DD_TILE, test->size[0])];   \
        range = dd_join_ranges(range, dd_range_of((float)value, value == 0));                                       \
      }                                                                                                             \
    }                                                                                                               \
    return range;                                                                                                   \
  }
DD_NARROW_SAMPLES(DD_DEFINE_TILE_RANGE)
DD_DEFINE_TILE_RANGE(float, DD_SAMPLE_REAL, float)
#if DD_HAS_DOUBLES
DD_DEFINE_TILE_RANGE(double, DD_SAMPLE_REAL, double)
#endif

// `sample` is a DD_SAMPLE_*, and `bytes` the size of one.
DD_KERNEL dd_survey(const dd_block_test test, dd_i32 sample, dd_i32 bytes, DD_MEMORY const char *samples,
                    DD_MEMORY dd_range *ranges) {
  dd_i32 at[3];
  if (!dd_find_tile(&test, at)) return;
  DD_MEMORY dd_range *range = ranges + dd_thread();
  if (sample == DD_SAMPLE_I8) *range = dd_tile_range_i8(&test, samples, at);
  else if (sample == DD_SAMPLE_U8) *range = dd_tile_range_u8(&test, samples, at);
  else if (sample == DD_SAMPLE_I16) *range = dd_tile_range_i16(&test, samples, at);
  else if (sample == DD_SAMPLE_U16) *range = dd_tile_range_u16(&test, samples, at);
  else if (bytes == sizeof(float)) *range = dd_tile_range_float(&test, samples, at);
#if DD_HAS_DOUBLES
  else *range = dd_tile_range_double(&test, samples, at);
#endif
}

DD_FN dd_range dd_range_of_taps(const dd_block_test *test, DD_MEMORY const dd_range *ranges, const dd_i32 *at) {
  if (dd_meets_border(test, 0, at[0]) || dd_meets_border(test, 1, at[1]) || dd_meets_border(test, 2, at[2])) {
    return dd_any_range();
  }
  dd_range taps = dd_no_range();
  for (dd_i32 z = at[2]; z <= dd_held_below(at[2] + test->span - 1, test->tiles[2]); z++) {
    for (dd_i32 y = at[1]; y <= dd_held_below(at[1] + test->span - 1, test->tiles[1]); y++) {
      for (dd_i32 x = at[0]; x <= dd_held_below(at[0] + test->span - 1, test->tiles[0]); x++) {
        taps = dd_join_ranges(taps, ranges[(z * test->tiles[1] + y) * test->tiles[0] + x]);
      }
    }
  }
  return taps;
}

DD_KERNEL dd_bound(const dd_block_test test, DD_MEMORY const dd_range *ranges, DD_MEMORY dd_range *bounds) {
  dd_i32 at[3];
  if (dd_find_tile(&test, at)) bounds[dd_thread()] = dd_bounds_of(&test, dd_range_of_taps(&test, ranges, at));
}

// Gives an empty block the greatest distance, and any other 0. Of every `stride` blocks, one is counted if it is empty.
DD_KERNEL dd_mark_empty(const dd_block_test test, DD_MEMORY const dd_range *ranges, DD_MEMORY unsigned char *distances,
                        dd_u32 stride, DD_MEMORY char *counter, dd_u64 counter_offset) {
  dd_i32 at[3];
  if (!dd_find_tile(&test, at)) return;
  const bool is_empty = dd_is_empty_range(&test, dd_range_of_taps(&test, ranges, at));
  distances[dd_thread()] = is_empty ? DD_FARTHEST_BLOCK : 0;
  if (is_empty && (dd_u32)dd_thread() % stride == 0) dd_atomic_add((DD_MEMORY dd_u32 *)(counter + counter_offset), 1);
}

// Takes one more axis into the distances. It has `length` blocks, which lie `stride` apart.
DD_KERNEL dd_spread_distances(dd_u32 blocks, dd_i32 length, dd_i32 stride, DD_MEMORY const unsigned char *from,
                              DD_MEMORY unsigned char *to) {
  if (dd_thread() >= blocks) return;
  const dd_i32 block = (dd_i32)dd_thread(), place = block / stride % length;
  dd_i32 nearest = from[block];
  for (dd_i32 away = 1; away < nearest; away++) {
    const dd_i32 before = away <= place ? from[block - away * stride] : nearest;
    const dd_i32 after = place + away < length ? from[block + away * stride] : nearest;
    const dd_i32 other = before < after ? before : after;
    if (other < nearest) nearest = other < away ? away : other;
  }
  to[block] = (unsigned char)nearest;
}

#endif
