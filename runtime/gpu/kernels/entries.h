// A program's kernels. They all take the same parameters. One holds all the methods, so that each is compiled once.
#ifndef DD_GPU_KERNELS_ENTRIES_H
#define DD_GPU_KERNELS_ENTRIES_H

#include "gpu/kernels/run.h"

// OpenCL code is compiled as the program starts, and the host then passes in the sizes that it knows.
#ifdef DD_HOST_GLOBAL_BYTES
DD_ASSERT(globals_as_on_the_host, sizeof(dd_globals) == DD_HOST_GLOBAL_BYTES);
DD_ASSERT(launch_as_on_the_host, sizeof(dd_launch) == DD_HOST_LAUNCH_BYTES);
DD_ASSERT(report_as_on_the_host, sizeof(dd_report) == DD_HOST_REPORT_BYTES);
#define DD_ADD_BYTES(member, type, count, offset, bits, element_bytes) +sizeof(type) * count
DD_ASSERT(state_as_on_the_host, 0 DD_COLUMNS(DD_ADD_BYTES) == DD_HOST_STATE_BYTES);
#endif

#if DD_GLOBALS_BY_VALUE
#define DD_GLOBALS_PARAMETER DD_BY_VALUE dd_globals globals
#define DD_GLOBALS(parameter) (&parameter)
#else
#define DD_GLOBALS_PARAMETER DD_MEMORY const dd_globals *__restrict globals
#define DD_GLOBALS(parameter) parameter
#endif

#define DD_PARAMETER(type, name) , DD_MEMORY type *__restrict name
#define DD_IMAGE_PARAMETER(number) DD_PARAMETER(const char, image##number)
#define DD_PARAMETERS \
  const dd_launch launch, DD_GLOBALS_PARAMETER DD_BUFFERS(DD_PARAMETER) DD_IMAGES(DD_IMAGE_PARAMETER)

// The names of the buffers among those parameters, in the order in which a dd_context begins with them.
#define DD_ARGUMENT(type, name) , name
#define DD_IMAGE_ARGUMENT(number) , image##number
#define DD_ARGUMENTS DD_BUFFERS(DD_ARGUMENT) DD_IMAGES(DD_IMAGE_ARGUMENT)

DD_BOUNDED_KERNEL(DD_BLOCK_BOUND) dd_run(DD_PARAMETERS) {
  dd_context context = {launch DD_ARGUMENTS}, *cx = &context;
#ifdef DD_KEPT_IMAGE
  cx->kept_cells[0] = dd_float_bits(0.5f);  // no cell's
#endif
#if DD_BATCH_IN_BLOCK
  DD_BLOCK_ARRAY dd_strand found[DD_QUERY_BATCH * DD_BLOCK_BOUND];
  cx->found = found;
#endif
  dd_run_slots(cx, DD_GLOBALS(globals));
}

#if DD_TERMS
#include "gpu/kernels/combine.h"

#define DD_NEUTRAL(how, least, most) (how == DD_REDUCE_MIN ? most : how == DD_REDUCE_MAX ? least : how == DD_REDUCE_PRODUCT)

// Each thread folds every DD_PARTIALS-th strand into one partial result. Where it is cut short, it notes the strand after
// all those results, and goes on from there in the next launch.
DD_KERNEL dd_terms(DD_PARAMETERS) {
  dd_context context = {launch DD_ARGUMENTS}, *cx = &context;
  const dd_u32 how = launch.how;
  const dd_i64 greatest = (dd_i64)((dd_uint)-1 >> 1);
  dd_real real = DD_NEUTRAL(how, -DD_INFINITY, DD_INFINITY);
  dd_u64 whole = (dd_u64)DD_NEUTRAL(how, -greatest - 1, greatest);
  if (dd_thread() >= launch.slots) return;
  dd_u32 strand = (dd_u32)dd_thread();
  if (DD_CAN_OVERFLOW && launch.resumed) {
    whole = partials[dd_thread()];
    real = dd_bits_real(whole);
    strand = (dd_u32)partials[DD_PARTIALS + dd_thread()];
  }
  cx->place = DD_IN_TERM;
  for (; strand < launch.strands; strand += DD_PARTIALS) {
    if (!dd_is_in(launch.set, status[strand])) continue;
    const dd_mark mark = dd_scratch_mark(cx);
    dd_state self;
    dd_begin_strand(cx, strand);
    dd_load(cx, strand, &self);
    if (launch.number == DD_NUMBER_INT) {
      const dd_i64 term = dd_int_term(cx, DD_GLOBALS(globals), (int)launch.term, &self);
      if (cx->course == DD_GOING) whole = dd_combine(DD_NUMBER_INT, how, whole, (dd_u64)term);
    } else {
      const dd_real term = dd_real_term(cx, DD_GLOBALS(globals), (int)launch.term, &self);
      if (cx->course == DD_GOING) real = DD_COMBINED(how, real, term);
    }
    dd_close_block(cx);
    if (cx->course == DD_FAILED) dd_note_fault(cx);
    if (cx->course == DD_ABANDONED) dd_take_back_step(cx);
    if (cx->course != DD_GOING) break;
    dd_scratch_release(cx, mark);
  }
  partials[dd_thread()] = launch.number == DD_NUMBER_INT ? whole : dd_real_bits(real);
  if (DD_CAN_OVERFLOW) partials[DD_PARTIALS + dd_thread()] = cx->course == DD_ABANDONED ? strand : DD_NOBODY;
}
#endif

#if DD_SPAWNS
// A team of threads shares the parents of each group.
DD_KERNEL dd_adopt(DD_PARAMETERS) {
  dd_context context = {launch DD_ARGUMENTS}, *cx = &context;
  const dd_u32 group = (dd_u32)(dd_thread() / DD_ADOPTING_TEAM);
  if (group >= dd_groups(launch.strands)) return;
  dd_u32 parents = dd_members(census, launch.strands, group);
  for (dd_u32 others = dd_thread() % DD_ADOPTING_TEAM;; others = DD_ADOPTING_TEAM) {
    for (dd_u32 i = 0; i < others; i++) parents &= parents - 1;
    if (parents == 0) break;
    dd_adopt_children(cx, dd_first_member(group, parents));
  }
}
#endif

#if DD_QUERY_DIMENSION
DD_FN dd_point dd_point_of(const dd_context *cx, const dd_state *self) {
  dd_point point = {{0, 0, 0}, 0};
  for (int i = 0; i < DD_QUERY_DIMENSION; i++) point.at[i] = self->DD_POSITION[i];
  point.row = dd_row(dd_cube(cx, point.at[1]), dd_cube(cx, point.at[2]));
  return point;
}

// Counts the strands of each cell. Those that no query can find go in one more cell, after the table.
DD_KERNEL dd_bin(DD_PARAMETERS) {
  dd_context context = {launch DD_ARGUMENTS}, *cx = &context;
  if (dd_thread() >= launch.strands) return;
  const dd_u32 strand = (dd_u32)dd_thread();
  dd_state self;
  dd_load(cx, strand, &self);
  const dd_point point = dd_point_of(cx, &self);
  const dd_real x = point.at[0], y = point.at[1], z = point.at[2];
  const bool findable = dd_is_in(DD_ANY_ALIVE, status[strand]) && (x - x) + (y - y) + (z - z) == 0;
  const dd_u32 key = findable ? dd_cell(cx, dd_cube(cx, x), dd_cube(cx, y), dd_cube(cx, z)) : 1u << launch.cell_bits;
  const dd_u32 ticket = dd_atomic_add(cells + key, 1);
  if (findable && ticket == DD_CROWD) dd_raise(&report->crowded, 1);
  keys[strand] = key;
  tickets[strand] = ticket;
  if (launch.is_sorted) numbers[strand] = strand;
}

// Puts each cell's strands in order, unless a sort has, and copies what others read of them.
DD_KERNEL dd_gather(DD_PARAMETERS) {
  dd_context context = {launch DD_ARGUMENTS}, *cx = &context;
  if (dd_thread() >= launch.strands) return;
  dd_u32 entry = (dd_u32)dd_thread();
  const dd_u32 strand = members[entry];
  if (!launch.is_sorted && entry < dd_entries(cx)) {
    const dd_u32 first = cells[keys[strand]], end = cells[keys[strand] + 1];
    entry = first;
    for (dd_u32 i = first; i < end; i++) entry += members[i] < strand;
  }
  dd_state self;
  dd_load(cx, strand, &self);
  const dd_point point = DD_POINTS(cx)[entry] = dd_point_of(cx, &self);
  tickets[strand] = entry;
  if (strand >= launch.ordered) order[strand] = strand;
  if (launch.ordered == 0) {
    numbers[strand] = strand;
    keys[strand] = dd_is_in(DD_ANY_ACTIVE, status[strand]) ? dd_place_on_curve(cx, &point) : 1u << DD_CURVE_BITS;
  }
#define DD_SHOW(cx, entry, self, d, member, type, count, offset, bits, element_bytes) \
  if (((bits) & DD_COLUMN_SHARED) && !DD_IS_POSITION(member))                         \
    for (int i = 0; i < count; i++) DD_NEIGHBOUR(cx, entry, member, type, count, offset, i) = self.member[i];
  DD_COLUMNS_WITH(DD_SHOW, cx, entry, self, )
}
#endif

#endif
