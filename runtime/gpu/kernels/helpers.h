// The kernels that are the same for every program, in the dialect that CUDA and OpenCL share.
// A column is given as a buffer and the offset at which it starts there.
#ifndef DD_GPU_KERNELS_HELPERS_H
#define DD_GPU_KERNELS_HELPERS_H

#include "gpu/kernels/census.h"
#include "gpu/kernels/clearance.h"
#include "gpu/kernels/dialect.h"
#include "gpu/kernels/halo.h"
#include "gpu/kernels/launch.h"
#include "include/probes/form.h"

// Counts each group's strands whose byte is in `set`, or with `firstborn` their children. A scan completes the census.
DD_KERNEL dd_enrol(dd_u32 strands, DD_MEMORY const dd_four_words *bytes, dd_u32 set, DD_MEMORY dd_u32 *census,
                   DD_MEMORY const char *firstborn, dd_u64 child_bytes) {
  if (dd_thread() >= dd_groups(strands)) return;
  const dd_u32 group = (dd_u32)dd_thread();
  union {
    dd_four_words pieces[DD_GROUP / 16];
    dd_u32 words[DD_GROUP / 4];
  } own = {{bytes[2 * group], bytes[2 * group + 1]}};
  dd_u32 mask = 0;
#pragma unroll
  for (dd_u32 i = 0; i < DD_GROUP; i++) mask |= (dd_u32)dd_is_in(set, own.words[i / 4] >> i % 4 * 8 & 7) << i;
  if (group == strands / DD_GROUP) mask &= (1u << strands % DD_GROUP) - 1;
  census[group] = firstborn ? dd_children_of(group, mask, firstborn, child_bytes) : dd_count_bits(mask);
  census[dd_groups(strands) + group] = mask;
}

DD_KERNEL dd_kill(dd_u32 strands, DD_MEMORY unsigned char *status) {
  const dd_u64 i = dd_thread();
  if (i < strands && status[i] <= DD_IS_ACTIVE) status[i] = DD_IS_DEAD;
}

// Moves the values of the strands in `set`, who make up the census, together in another buffer. `to_status` may be null.
DD_KERNEL dd_compact(dd_u32 strands, DD_MEMORY const unsigned char *status, dd_u32 set, DD_MEMORY const dd_u32 *census,
                     DD_MEMORY const dd_column_move *moves, dd_u32 count, DD_MEMORY const char *from, DD_MEMORY char *to,
                     DD_MEMORY unsigned char *to_status) {
  const dd_u64 i = dd_thread();
  if (i >= strands) return;
  const dd_u32 own = status[i];
  const dd_u64 place = census[i / DD_GROUP] + dd_count_bits(dd_earlier_members(census, strands, (dd_u32)i));
  if (!dd_is_in(set, own)) return;
  if (to_status) to_status[place] = (unsigned char)own;
  for (dd_u32 column = 0; column < count; column++) {
    const dd_column_move move = moves[column];
    if (!dd_is_in(move.set, own)) continue;
    dd_copy_share(to + move.to + place * move.bytes, from + move.from + i * move.bytes, move.bytes, 0, 1);
  }
}

DD_KERNEL dd_enter(dd_u32 strands, DD_MEMORY const dd_u32 *keys, DD_MEMORY const dd_u32 *tickets,
                   DD_MEMORY const dd_u32 *cells, DD_MEMORY dd_u32 *members) {
  const dd_u64 i = dd_thread();
  if (i < strands) members[cells[keys[i]] + tickets[i]] = (dd_u32)i;
}

#define DD_SEQUENCE_COLUMN \
  dd_u32 strands, DD_MEMORY const unsigned char *status, dd_u32 set, DD_MEMORY char *state, dd_u64 offset, dd_u32 bytes

DD_FN DD_MEMORY dd_seq *dd_sequence_at(DD_MEMORY char *column, dd_u64 strand) {
  return (DD_MEMORY dd_seq *)column + strand;
}

DD_KERNEL dd_measure(DD_SEQUENCE_COLUMN, DD_MEMORY dd_u32 *lengths) {
  const dd_u64 i = dd_thread();
  if (i < strands) lengths[i] = dd_is_in(set, status[i]) ? dd_sequence_at(state + offset, i)->length : 0;
}

// Writes all elements in a row. A team of threads shares each sequence.
DD_KERNEL dd_unpack(DD_SEQUENCE_COLUMN, DD_MEMORY const char *heap, DD_MEMORY const dd_u32 *places,
                    DD_MEMORY char *to) {
  const dd_u64 i = dd_thread() / DD_COPY_TEAM;
  if (i >= strands || !dd_is_in(set, status[i])) return;
  const dd_seq s = *dd_sequence_at(state + offset, i);
  dd_copy_share(to + (dd_u64)places[i] * bytes, heap + s.data, (dd_u64)s.length * bytes, dd_thread() % DD_COPY_TEAM,
                DD_COPY_TEAM);
}

DD_FN DD_MEMORY dd_block *dd_block_holding(DD_MEMORY char *heap, DD_MEMORY const dd_seq *sequence) {
  return (DD_MEMORY dd_block *)(heap + sequence->data) - 1;
}

// A collection has three parts. First, one of the strands that share a block becomes its owner and finds it a new
// place.
DD_KERNEL dd_forward(DD_SEQUENCE_COLUMN, DD_MEMORY char *heap, dd_u64 start, DD_MEMORY dd_report *report) {
  const dd_u64 i = dd_thread();
  if (i >= strands || !dd_is_in(set, status[i]) || dd_sequence_at(state + offset, i)->length == 0) return;
  DD_MEMORY dd_block *block = dd_block_holding(heap, dd_sequence_at(state + offset, i));
  if (dd_atomic_swap_if(&block->forward, 0, 1) != 0) return;
  const dd_u64 place = start + dd_atomic_add_64(&report->heap_bytes, DD_BLOCK_BYTES(block->capacity, bytes));
  dd_atomic_max(&block->forward, (dd_u32)(place / sizeof(dd_block)));
  block->owner = (dd_u32)i;
}

// Second, the owner's team copies it.
DD_KERNEL dd_move(DD_SEQUENCE_COLUMN, DD_MEMORY char *heap, DD_MEMORY dd_block *new_heap) {
  const dd_u64 i = dd_thread() / DD_COPY_TEAM;
  if (i >= strands || !dd_is_in(set, status[i])) return;
  DD_MEMORY const dd_seq *sequence = dd_sequence_at(state + offset, i);
  if (sequence->length == 0 || dd_block_holding(heap, sequence)->owner != i) return;
  const dd_u32 member = dd_thread() % DD_COPY_TEAM;
  dd_block head = *dd_block_holding(heap, sequence);
  DD_MEMORY dd_block *moved = new_heap + head.forward;
  head.forward = 0;
  if (member == 0) *moved = head;
  dd_copy_share((DD_MEMORY char *)(moved + 1), heap + sequence->data, DD_PADDED_BYTES(head.used, bytes),
                member, DD_COPY_TEAM);
}

// Third, all follow it there.
DD_KERNEL dd_follow(DD_SEQUENCE_COLUMN, DD_MEMORY char *heap) {
  const dd_u64 i = dd_thread();
  if (i >= strands) return;
  const dd_seq empty = {0, 0, 0};
  DD_MEMORY dd_seq *sequence = dd_sequence_at(state + offset, i);
  if (!dd_is_in(set, status[i]) || sequence->length == 0) *sequence = empty;
  else sequence->data = ((dd_u64)dd_block_holding(heap, sequence)->forward + 1) * sizeof(dd_block);
}

DD_FN float dd_filter_load(DD_MEMORY const char *from, int sample, dd_i32 at) {
  if (sample == DD_SAMPLE_REAL) return ((DD_MEMORY const float *)from)[at];
  if (sample == DD_SAMPLE_I16) return ((DD_MEMORY const dd_i16 *)from)[at];
  if (sample == DD_SAMPLE_U16) return ((DD_MEMORY const dd_u16 *)from)[at];
  return sample == DD_SAMPLE_I8 ? (float)((DD_MEMORY const dd_i8 *)from)[at] : (float)((DD_MEMORY const dd_u8 *)from)[at];
}

// One pass of a smoothing, with a thread for each scalar. `numbers` holds the weights of the taps at the distances 0 to
// `reach`, and then each component's value outside the image.
DD_KERNEL dd_filter(dd_line_filter line, DD_MEMORY const char *from, DD_MEMORY const float *numbers, DD_MEMORY float *to) {
  if (dd_thread() >= line.scalars) return;
  const dd_u32 own = (dd_u32)dd_thread(), voxel = own / line.components, row = voxel / line.size[0];
  const dd_i32 place[3] = {(dd_i32)(voxel % line.size[0]), (dd_i32)(row % line.size[1]), (dd_i32)(row / line.size[1])};
  bool isInside = true;
  for (int axis = 0; axis < 3; axis++) {
    const dd_i32 margin = line.reach * (line.step[axis] < 0 ? -line.step[axis] : line.step[axis]);
    isInside &= (place[axis] >= margin) & (place[axis] < line.size[axis] - margin);
  }

  float sum = 0;
  if (isInside && line.sample == DD_SAMPLE_REAL) {
    const dd_i32 stride = ((line.step[2] * line.size[1] + line.step[1]) * line.size[0] + line.step[0]) * (dd_i32)line.components;
    DD_MEMORY const float *centre = (DD_MEMORY const float *)from + own;
    for (dd_i32 tap = line.reach; tap > 0; tap--) sum += numbers[tap] * centre[tap * stride] + numbers[tap] * centre[-tap * stride];
    to[own] = sum + numbers[0] * *centre;
    return;
  }
  const dd_i32 component = (dd_i32)(own % line.components);
  for (dd_i32 tap = -line.reach; tap <= line.reach; tap++) {
    dd_i32 at = 0;
    bool isOutside = false;
    for (int axis = 2; axis >= 0; axis--) {
      const dd_i32 index = place[axis] + tap * line.step[axis];
      const bool isBeyond = index < 0 || index >= line.size[axis];
      isOutside |= isBeyond && line.border == DD_CONSTANT;
      at = at * line.size[axis] + (isBeyond ? dd_map_tap(index, line.size[axis], line.border) : index);
    }
    const float value = isOutside ? numbers[line.reach + 1 + component]
                                  : dd_filter_load(from, line.sample, at * (dd_i32)line.components + component);
    sum += numbers[tap < 0 ? -tap : tap] * value;
  }
  to[own] = sum;
}

#endif
