// One `update` of each strand of a batch, in lanes, straight from the columns and back.
#ifndef DD_INCLUDE_CPU_LANE_SWEEP_H
#define DD_INCLUDE_CPU_LANE_SWEEP_H

#include "include/cpu/lane-columns.h"
#include "include/cpu/lane-group.h"

namespace dd_lanes {

DD_FN void dd_prefetch(const dd::StepView &view, dd_u32 strand) {
#define DD_PREFETCH(view, strand, c, d, member, type, count, offset, bits, ...) \
  if (!((bits) & DD_COLUMN_BLANK)) __builtin_prefetch(DD_IN_COLUMN(view, strand, member, ::type, count));
  DD_LANE_COLUMNS_WITH(DD_PREFETCH, view, strand, , )
  __builtin_prefetch(view.grid.places + strand);
}

// Blank variables are not moved, but for the strands that stabilize.
#define DD_LOAD_ONE(view, strand, state, lane, member, type, count, offset, bits, ...) \
  if constexpr (!((bits) & DD_COLUMN_BLANK))                                           \
    dd_load_one<count>(state.member, DD_IN_COLUMN(view, strand, member, ::type, count), lane);
#define DD_LOAD_ALL(view, strand, state, d, member, type, count, offset, bits, ...) \
  if constexpr (!((bits) & DD_COLUMN_BLANK))                                        \
    dd_load_all<count>(state.member, DD_IN_COLUMN(view, strand, member, ::type, count));
#define DD_STORE_ONE(view, strand, state, lane, member, type, count, offset, bits, ...) \
  if constexpr (((bits) & (DD_COLUMN_CHANGES | DD_COLUMN_BLANK)) == DD_COLUMN_CHANGES)  \
    dd_store_one<count>(DD_IN_COLUMN(view, strand, member, ::type, count), state.member, lane);
#define DD_STORE_ALL(view, strand, state, d, member, type, count, offset, bits, ...)   \
  if constexpr (((bits) & (DD_COLUMN_CHANGES | DD_COLUMN_BLANK)) == DD_COLUMN_CHANGES) \
    dd_store_all<count>(DD_IN_COLUMN(view, strand, member, ::type, count), state.member);
#define DD_CLEAR_IN_LANES(state, b, c, d, member, type, count, offset, bits, ...) \
  if constexpr ((bits) & DD_COLUMN_BLANK) __builtin_memset(static_cast<void *>(state.member), 0, sizeof state.member);
#define DD_CLEAR_IN_COLUMN(view, strand, c, d, member, type, count, offset, bits, ...) \
  if constexpr ((bits) & DD_COLUMN_BLANK)                                              \
    __builtin_memset(DD_IN_COLUMN(view, strand, member, ::type, count), 0, count * sizeof(::type));
#define DD_STORE_BLANK(view, strand, state, lane, member, type, count, offset, bits, ...) \
  if constexpr ((bits) & DD_COLUMN_BLANK)                                                 \
    dd_store_one<count>(DD_IN_COLUMN(view, strand, member, ::type, count), state.member, lane);

// Whether the batch's strands from `first` on nearly fill the next places in the columns, and no other batch has one
// of those. Moving all the places at once then saves more than the idle lanes cost.
DD_FN bool dd_is_dense(const dd::Batch &batch, int first) {
  constexpr int Enough = DD_LANES - DD_LANES / 4;
  return batch.isInOrder && first + DD_LANES <= batch.count &&
         batch.strands[first + Enough - 1] < batch.strands[first] + DD_LANES;
}

// Those that stabilize go to `halting`, still active.
DD_FN void dd_sweep(dd::Worker &worker, const dd_globals *__restrict g, const dd::Batch &batch, dd::Batch &halting) {
  const dd::StepView view = worker.view;
  LaneGroup group = {};
  dd_state &state = group.state;
  dd_u32 strands[DD_LANES] = {};
  worker.selves = strands;
  dd_enter(worker, dd::Place::Update);
  for (int first = 0, busy; first < batch.count && !worker.isAbandoned(); first += busy) {
    const bool isDense = dd_is_dense(batch, first);
    group.status = group.running = dd_int{};
    DD_LANE_COLUMNS_WITH(DD_CLEAR_IN_LANES, state, , , )
    DD_VECTOR_OF(unsigned char) statuses = {};
    if (isDense) {
      const dd_u32 strand = batch.strands[first];
      for (int lane = 0; lane < DD_LANES; lane++) strands[lane] = strand + lane;
      __builtin_memcpy(&statuses, view.status + strand, sizeof statuses);
      group.running = DD_CONVERT(dd_int, statuses) == int(DD_ACTIVE);
      busy = __builtin_popcount(dd_bits(group.running));
      DD_LANE_COLUMNS_WITH(DD_LOAD_ALL, view, strand, state, )
    } else {
      busy = dd::lesser(batch.count - first, DD_LANES);
      for (int lane = 0; lane < busy; lane++) {
        const dd_u32 strand = strands[lane] = batch.strands[first + lane];
        DD_LANE_COLUMNS_WITH(DD_LOAD_ONE, view, strand, state, lane)
        group.running[lane] = -1;
        // Strands that run cell by cell lie all over the columns.
        if (DD_QUERY_DIMENSION) dd_prefetch(view, batch.strands[dd::lesser(first + lane + DD_LANES, batch.count - 1)]);
      }
    }

    dd_take_steps(worker, g, group);

    const dd_truth halts = group.status == int(DD_STABLE), dies = (group.status != int(DD_ACTIVE)) & ~halts;
    if (isDense) {
      const dd_u32 strand = strands[0];
      DD_LANE_COLUMNS_WITH(DD_STORE_ALL, view, strand, state, )
      statuses |= DD_CONVERT(decltype(statuses), dies & int(DD_DEAD));
      __builtin_memcpy(view.status + strand, &statuses, sizeof statuses);
    } else {
      for (int lane = 0; lane < busy; lane++) {
        const dd_u32 strand = strands[lane];
        DD_LANE_COLUMNS_WITH(DD_STORE_ONE, view, strand, state, lane)
      }
      DD_FOR_LANES(lane, dies) view.status[strands[lane]] = DD_DEAD;
    }
    DD_FOR_LANES(lane, halts) {
      const dd_u32 strand = halting.strands[halting.count++] = strands[lane];
      DD_COLUMNS_WITH(DD_CLEAR_IN_COLUMN, view, strand, , )
      DD_LANE_COLUMNS_WITH(DD_STORE_BLANK, view, strand, state, lane)
    }
    worker.died += __builtin_popcount(dd_bits(dies));
  }
}

}  // namespace dd_lanes

#endif
