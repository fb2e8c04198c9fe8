// The OpenCL kernels that are the same for every program: the helper kernels, and a scan, a sort and a reduction.
// A program's source begins with this file. The host builds the two parts apart, so this one is compiled once a device.
#include "gpu/kernels/helpers.h"
#include "gpu/kernels/combine.h"

// A work-group takes DD_ITEMS items. It has a thread for each where the device allows that, and otherwise fewer threads
// that take several in turn. So the results do not depend on the device's limit.
#define DD_ITEMS 256
#define DD_GROUP_KERNEL __kernel __attribute__((work_group_size_hint(DD_ITEMS, 1, 1))) void
#define DD_EACH_ITEM(item) for (dd_u32 item = get_local_id(0); item < DD_ITEMS; item += get_local_size(0))
#define DD_RUN 16  // the words in one item of a scan, and the items that one thread then sums

// An item's index among those of all work-groups.
DD_FN dd_u64 dd_item_index(dd_u32 item) { return (dd_u64)get_group_id(0) * DD_ITEMS + item; }

// Fills `run` with the sums of the item's earlier words, and gives the sum of them all.
DD_FN dd_u32 dd_sum_run(__global const dd_u32 *words, dd_u32 count, dd_u32 item, dd_u32 *run) {
  const dd_u64 first = dd_item_index(item) * DD_RUN;
  dd_u32 total = 0;
  if (first + DD_RUN <= count) {
    vstore16(((__global const uint16 *)words)[dd_item_index(item)], 0, run);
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

// Sums the work-group's items in rows of DD_RUN. Each item of `sums` gets the sum of the earlier items of its row, and
// the totals of the rows follow the items.
DD_FN void dd_sum_rows(__global const dd_u32 *words, dd_u32 count, __local dd_u32 *sums) {
  dd_u32 run[DD_RUN];
  DD_EACH_ITEM(item) sums[item] = dd_sum_run(words, count, item, run);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (dd_u32 row = get_local_id(0); row < DD_ITEMS / DD_RUN; row += get_local_size(0)) {
    dd_u32 total = 0;
    for (dd_u32 i = row * DD_RUN; i < (row + 1) * DD_RUN; i++) {
      const dd_u32 next = sums[i];
      sums[i] = total;
      total += next;
    }
    sums[DD_ITEMS + row] = total;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}

DD_FN dd_u32 dd_rows_before(__local const dd_u32 *sums, dd_u32 rows) {
  dd_u32 total = 0;
  for (dd_u32 row = 0; row < rows; row++) total += sums[DD_ITEMS + row];
  return total;
}

// A scan takes three steps: each work-group sums its DD_ITEMS * DD_RUN words, the host has those sums scanned in the
// same way, and each work-group scans its words from there.
DD_GROUP_KERNEL dd_scan_sum(dd_u32 count, __global const dd_u32 *words, __global dd_u32 *totals) {
  __local dd_u32 sums[DD_ITEMS + DD_RUN];
  dd_sum_rows(words, count, sums);
  if (get_local_id(0) == 0) totals[get_group_id(0)] = dd_rows_before(sums, DD_ITEMS / DD_RUN);
}

DD_GROUP_KERNEL dd_scan_spread(dd_u32 count, __global dd_u32 *words, __global const dd_u32 *totals) {
  __local dd_u32 sums[DD_ITEMS + DD_RUN];
  dd_sum_rows(words, count, sums);
  const dd_u32 earlier_groups = get_group_id(0) == 0 ? 0 : totals[get_group_id(0)];
  DD_EACH_ITEM(item) {
    dd_u32 run[DD_RUN];
    dd_sum_run(words, count, item, run);
    const dd_u32 before = earlier_groups + dd_rows_before(sums, item / DD_RUN) + sums[item];
    const dd_u64 first = dd_item_index(item) * DD_RUN;
    if (first + DD_RUN <= count) {
      ((__global uint16 *)words)[dd_item_index(item)] = vload16(0, run) + before;
    } else {
      for (int i = 0; i < DD_RUN; i++) {
        if (first + i < count) words[first + i] = before + run[i];
      }
    }
  }
}

// One pass of a radix sort by a byte of the keys. `counts` is by digit and then by work-group, and is scanned in between.
DD_GROUP_KERNEL dd_sort_count(dd_u32 count, dd_u32 shift, __global const dd_u32 *keys, __global dd_u32 *counts) {
  __local dd_u32 tally[DD_ITEMS];
  DD_EACH_ITEM(digit) tally[digit] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  DD_EACH_ITEM(item) {
    if (dd_item_index(item) < count) atomic_inc(tally + (keys[dd_item_index(item)] >> shift & 255));
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  DD_EACH_ITEM(digit) counts[digit * get_num_groups(0) + get_group_id(0)] = tally[digit];
}

DD_GROUP_KERNEL dd_sort_move(dd_u32 count, dd_u32 shift, __global const dd_u32 *keys, __global const dd_u32 *counts,
                             __global const dd_u32 *values, __global dd_u32 *new_keys, __global dd_u32 *new_values) {
  __local unsigned char digits[DD_ITEMS];
  DD_EACH_ITEM(item) digits[item] = dd_item_index(item) < count ? keys[dd_item_index(item)] >> shift & 255 : 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  DD_EACH_ITEM(item) {
    const dd_u64 index = dd_item_index(item);
    if (index >= count) break;
    const dd_u32 digit = digits[item];
    dd_u32 place = counts[digit * get_num_groups(0) + get_group_id(0)];
    for (dd_u32 earlier = 0; earlier < item; earlier++) place += digits[earlier] == digit;
    new_keys[place] = keys[index];
    new_values[place] = values[index];
  }
}

// One level of a reduction's tree, over every `stride`-th word: each work-group folds its words into its first.
DD_GROUP_KERNEL dd_fold(dd_u32 count, dd_u32 stride, dd_u32 number, dd_u32 how, __global dd_u64 *words) {
  __local dd_u64 parts[DD_ITEMS];
  const dd_u32 first = get_group_id(0) * DD_ITEMS;
  DD_EACH_ITEM(item) parts[item] = first + item < count ? words[(first + item) * stride] : 0;
  for (dd_u32 reach = 1; reach < DD_ITEMS; reach *= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    DD_EACH_ITEM(item) {
      if (item % (2 * reach) == 0 && first + item + reach < count)
        parts[item] = dd_combine(number, how, parts[item], parts[item + reach]);
    }
  }
  if (get_local_id(0) == 0) words[first * stride] = parts[0];
}

#define DD_END_OF_TOOLKIT
