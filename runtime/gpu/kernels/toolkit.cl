// The OpenCL kernels that are the same for every program: the helper kernels, and a scan, a sort and a reduction.
// A program's source begins with this file. The host builds the two parts apart, so this one is compiled once a device.
#include "gpu/kernels/helpers.h"
#include "gpu/kernels/combine.h"

#define DD_TEAM 256
#define DD_TEAM_KERNEL __kernel __attribute__((reqd_work_group_size(DD_TEAM, 1, 1))) void
#define DD_RUN 16  // the words that one thread scans at a time, and the threads that one thread then sums

// The sum of `value` over the earlier threads of the team.
DD_FN dd_u32 dd_team_scan(dd_u32 value, __local dd_u32 *sums) {
  const dd_u32 me = get_local_id(0);
  barrier(CLK_LOCAL_MEM_FENCE);
  sums[me] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (me < DD_TEAM / DD_RUN) {
    dd_u32 total = 0;
    for (dd_u32 i = me * DD_RUN; i < (me + 1) * DD_RUN; i++) {
      const dd_u32 next = sums[i];
      sums[i] = total;
      total += next;
    }
    sums[DD_TEAM + me] = total;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  dd_u32 before = sums[me];
  for (dd_u32 run = 0; run < me / DD_RUN; run++) before += sums[DD_TEAM + run];
  return before;
}

// A scan takes three steps: each team sums its DD_TEAM * DD_RUN words, the host has those sums scanned in the same way,
// and each team scans its words from there.
DD_FN dd_u32 dd_sum_run(__global const dd_u32 *words, dd_u32 count, dd_u32 *run) {
  const dd_u64 first = dd_thread() * DD_RUN;
  dd_u32 total = 0;
  if (first + DD_RUN <= count) {
    vstore16(((__global const uint16 *)words)[dd_thread()], 0, run);
  } else {
    for (int i = 0; i < DD_RUN; i++) run[i] = first + i < count ? words[first + i] : 0;
  }
  for (int i = 0; i < DD_RUN; i++) {
    const dd_u32 next = run[i];
    run[i] = total;
    total += next;
  }
  return total;
}

DD_TEAM_KERNEL dd_scan_sum(dd_u32 count, __global const dd_u32 *words, __global dd_u32 *totals) {
  __local dd_u32 sums[DD_TEAM + DD_RUN];
  dd_u32 run[DD_RUN];
  const dd_u32 mine = dd_sum_run(words, count, run), before = dd_team_scan(mine, sums);
  if (get_local_id(0) == DD_TEAM - 1) totals[get_group_id(0)] = before + mine;
}

DD_TEAM_KERNEL dd_scan_spread(dd_u32 count, __global dd_u32 *words, __global const dd_u32 *totals) {
  __local dd_u32 sums[DD_TEAM + DD_RUN];
  dd_u32 run[DD_RUN];
  const dd_u32 mine = dd_sum_run(words, count, run);
  const dd_u32 before = dd_team_scan(mine, sums) + (get_group_id(0) == 0 ? 0 : totals[get_group_id(0)]);
  const dd_u64 first = dd_thread() * DD_RUN;
  if (first + DD_RUN <= count) {
    ((__global uint16 *)words)[dd_thread()] = vload16(0, run) + before;
  } else {
    for (int i = 0; i < DD_RUN; i++) {
      if (first + i < count) words[first + i] = before + run[i];
    }
  }
}

// One pass of a radix sort by a byte of the keys. `counts` is by digit and then by team, and is scanned in between.
DD_TEAM_KERNEL dd_sort_count(dd_u32 count, dd_u32 shift, __global const dd_u32 *keys, __global dd_u32 *counts) {
  __local dd_u32 tally[DD_TEAM];
  const dd_u32 me = get_local_id(0);
  tally[me] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (dd_thread() < count) atomic_inc(tally + (keys[dd_thread()] >> shift & 255));
  barrier(CLK_LOCAL_MEM_FENCE);
  counts[me * get_num_groups(0) + get_group_id(0)] = tally[me];
}

DD_TEAM_KERNEL dd_sort_move(dd_u32 count, dd_u32 shift, __global const dd_u32 *keys, __global const dd_u32 *counts,
                            __global const dd_u32 *values, __global dd_u32 *new_keys, __global dd_u32 *new_values) {
  __local unsigned char digits[DD_TEAM];
  const dd_u32 me = get_local_id(0), key = dd_thread() < count ? keys[dd_thread()] : 0, digit = key >> shift & 255;
  digits[me] = (unsigned char)digit;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (dd_thread() >= count) return;
  dd_u32 place = counts[digit * get_num_groups(0) + get_group_id(0)];
  for (dd_u32 earlier = 0; earlier < me; earlier++) place += digits[earlier] == digit;
  new_keys[place] = key;
  new_values[place] = values[dd_thread()];
}

// One level of a reduction's tree, over every `stride`-th word: each team folds its words into its first.
DD_TEAM_KERNEL dd_fold(dd_u32 count, dd_u32 stride, dd_u32 number, dd_u32 how, __global dd_u64 *words) {
  __local dd_u64 parts[DD_TEAM];
  const dd_u32 me = get_local_id(0), first = get_group_id(0) * DD_TEAM, mine = first + me;
  parts[me] = mine < count ? words[mine * stride] : 0;
  for (dd_u32 reach = 1; reach < DD_TEAM; reach *= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (me % (2 * reach) == 0 && mine + reach < count)
      parts[me] = dd_combine(number, how, parts[me], parts[me + reach]);
  }
  if (me == 0) words[first * stride] = parts[0];
}

#define DD_END_OF_TOOLKIT
