// Runs a map: a program whose strands all end in their first step. No lane waits for another, so the whole life of a
// strand, from its creation to `stabilize`, is spent in lanes.
#ifndef DD_INCLUDE_CPU_LANE_MAPS_H
#define DD_INCLUDE_CPU_LANE_MAPS_H

#include "cpu/processor.h"
#include "include/cpu/lane-creation.h"

namespace dd_lanes {

DD_FN bool dd_is_one_run(const NextStrands &next) {
  dd_u32s run = {};
  for (int lane = 0; lane < DD_LANES; lane++) run[lane] = lane;
  return next.count == DD_LANES && !dd_any(DD_CONVERT(dd_truth, next.places != run + next.places[0]));
}

DD_FN void dd_load_group(const dd::StepView &view, const NextStrands &next, dd_state &state) {
#define DD_FETCH_ONE(view, strand, state, lane, member, type, count, ...) \
  dd_load_one<count>(state.member, DD_IN_COLUMN(view, strand, member, ::type, count), lane);
  DD_EVERY_LANE(lane) {
    const dd_u32 strand = next.places[lane];
    DD_LANE_COLUMNS_WITH(DD_FETCH_ONE, view, strand, state, lane)
  }
}

// Strands that have ended keep only the columns that last.
DD_FN void dd_store_group(const dd::StepView &view, const NextStrands &next, const dd_state &state, dd_int status) {
  const bool keepsAll = dd_any(next.running & (status == int(DD_ACTIVE)));
#define DD_KEEP_ALL(view, strand, state, keepsAll, member, type, count, offset, bits, ...) \
  if (keepsAll || (bits) & dd::LastingColumns)                                              \
    dd_store_all<count>(DD_IN_COLUMN(view, strand, member, ::type, count), state.member);
#define DD_KEEP_ONE(view, strand, state, keepsAll, member, type, count, offset, bits, ...) \
  if (keepsAll || (bits) & dd::LastingColumns)                                              \
    dd_store_one<count>(DD_IN_COLUMN(view, strand, member, ::type, count), state.member, lane);
  if (dd_is_one_run(next)) {
    const dd_u32 strand = next.places[0];
    DD_LANE_COLUMNS_WITH(DD_KEEP_ALL, view, strand, state, keepsAll)
    const auto statuses = DD_CONVERT(DD_VECTOR_OF(unsigned char), status);
    __builtin_memcpy(view.status + strand, &statuses, sizeof statuses);
    return;
  }
  for (int lane = 0; lane < next.count; lane++) {
    const dd_u32 strand = next.places[lane];
    DD_LANE_COLUMNS_WITH(DD_KEEP_ONE, view, strand, state, keepsAll)
    view.status[strand] = static_cast<unsigned char>(status[lane]);
  }
}

static void dd_run_map(dd::Worker &worker, const dd::Batch &batch, const dd::Phases &phases) {
  const dd_globals *__restrict g = static_cast<const dd_globals *>(worker.view.globals);
  for (int first = 0; first < batch.count && !worker.isAbandoned(); first += DD_LANES) {
    const NextStrands next(batch, first);
    dd_state state = {};
    if (phases.create) dd_create_all(worker, g, next, state);
    else dd_load_group(worker.view, next, state);

    dd_int status = dd_each_word(phases.halt ? DD_STABLE : DD_ACTIVE) & next.running;
    // No strand is born later, so all start together.
    if (DD_HAS_START && phases.firstToStart == 0) {
      dd_enter(worker, dd::Place::Start);
      status = dd_start(&worker, g, next.running, &state) & next.running;
    }
    const dd_truth active = next.running & (status == int(DD_ACTIVE));
    if (phases.budget > 0 && dd_any(active)) {
      dd_enter(worker, dd::Place::Update);
      status |= dd_update(&worker, g, active, &state) & active;
    }
    const dd_truth stable = status == int(DD_STABLE), dead = (status != int(DD_ACTIVE)) & ~stable;
    if (DD_HAS_STABILIZE && dd_any(stable)) {
      dd_enter(worker, dd::Place::Stabilize);
      dd_stabilize(&worker, g, stable, &state);
    }
    dd_store_group(worker.view, next, state, (stable & int(DD_STABLE)) | (dead & int(DD_DEAD)));
    worker.stabilized += __builtin_popcount(dd_bits(stable));
    worker.died += __builtin_popcount(dd_bits(dead));
  }
}

}  // namespace dd_lanes

extern const dd::StrandCode dd_strand_code = {dd_lanes::dd_run_map, nullptr, nullptr, DD_LANES, dd::compiledFeatures(),
                                              !DD_HAS_LOOPS};

#endif
