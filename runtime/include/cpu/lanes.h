// Runs a batch with one strand in each lane of a vector. Strands enter and leave the lanes one at a time, and are
// started and stabilized outside them.
#ifndef DD_INCLUDE_CPU_LANES_H
#define DD_INCLUDE_CPU_LANES_H

#include "include/cpu/lane-group.h"
#if DD_STEPPED
#include "include/cpu/lane-sweep.h"
#endif

namespace dd_lanes {

constexpr bool dd_defers_failures = DD_PRINTS && DD_CAN_FAIL;

DD_FN void dd_move_in(const ::dd_state &from, dd_state &to, int lane) {
#define DD_MOVE_IN(from, to, lane, d, member, type, count, ...) \
  DD_UNROLLED for (int index = 0; index < count; index++) dd_set_lane(to.member[index], lane, from.member[index]);
  DD_LANE_COLUMNS_WITH(DD_MOVE_IN, from, to, lane, )
}

// An idle lane still reads its sequences, so it is left with empty ones.
DD_FN void dd_move_out(dd_state &from, ::dd_state &to, int lane) {
#define DD_MOVE_OUT(from, to, lane, d, member, type, count, offset, bits, elementBytes)      \
  DD_UNROLLED for (int index = 0; index < count; index++) {                                  \
    if ((bits) & DD_COLUMN_CHANGES) dd_get_lane(to.member[index], from.member[index], lane); \
    if (elementBytes > 0) dd_set_lane(from.member[index], lane, ::type{});                   \
  }
  DD_LANE_COLUMNS_WITH(DD_MOVE_OUT, from, to, lane, )
}

// Passes on what has been printed by the earliest strand that still runs, and by all before it.
DD_FN void dd_release_texts(dd::Worker &worker, dd_u32 occupied, int begun) {
  for (int lane = 0; lane < DD_LANES; lane++) {
    if (occupied >> lane & 1) begun = dd::lesser(begun, worker.textSlots[lane]);
  }
  dd::releaseTexts(worker, begun);
  dd::passOnText(worker);
  if (occupied == 0) worker.textSlot = 0;
}

// A lane is too narrow to count a long life, so a strand gets its steps in portions. Gives false if none is left.
DD_FN bool dd_grant_steps(LaneGroup &group, int lane, dd::Size &granted, dd::Size budget) {
  constexpr dd::Size Portion = 1 << 16;
  const dd::Size more = dd::lesser(budget - granted, Portion);
  granted += more;
  group.stepsLeft[lane] = more;
  group.running[lane] = -(more > 0);
  return more > 0;
}

// How far a batch has come on its way through the lanes.
struct BatchProgress {
  dd_u32 occupied;  // a bit for each lane that holds a strand
  int next, end;    // the strands of the batch that are still to begin
};

// Fills each lane as it falls idle.
DD_FN void dd_refill_and_step(dd::Worker &worker, const dd_globals *__restrict g, const dd::Batch &batch,
                              const dd::Phases phases, LaneGroup &group, BatchProgress &progress, ::dd_state *whole,
                              dd_u32 *strands, dd::Size *granted) {
  auto &[occupied, next, end] = progress;
  dd_creator creator;
  for (;;) {
    worker.crowdedLanes = 0;
    for (int lane = 0; lane < DD_LANES; lane++) {
      dd_lane_scratch scratch(&worker, lane);
      if (DD_PRINTS && (occupied >> lane & 1)) worker.textSlot = worker.textSlots[lane];
      if (DD_ALLOCATES && group.running[lane] && worker.scratch.isLarge()) {
        dd_move_out(group.state, whole[lane], lane);
        dd_keep_sequences(worker, strands[lane], &whole[lane], DD_ACTIVE);
        dd_move_in(whole[lane], group.state, lane);
      }
      while (!group.running[lane]) {
        if (occupied >> lane & 1) {
          const int status = ::dd_status(group.status[lane]);
          const dd::Size steps = granted[lane] - group.stepsLeft[lane];
          if (status == DD_ACTIVE && dd_grant_steps(group, lane, granted[lane], phases.budget)) break;
          dd_move_out(group.state, whole[lane], lane);
          worker.mostSteps = dd::greater(worker.mostSteps, steps);
          dd_end_strand(worker, g, phases, strands[lane], &whole[lane], status);
          occupied &= ~(1u << lane);
        }
        if (next == end) break;
        occupied |= 1u << lane;
        strands[lane] = batch.strands[next++];
        if (DD_PRINTS) worker.textSlot = worker.textSlots[lane] = next;
        const int status = dd_begin_strand(worker, g, phases, batch, next - 1, creator, &whole[lane]);
        dd_move_in(whole[lane], group.state, lane);
        group.status[lane] = status;
        granted[lane] = 0;
        dd_grant_steps(group, lane, granted[lane], status == DD_ACTIVE ? phases.budget : 0);
      }
    }
    if (DD_PRINTS && !phases.isDryRun) dd_release_texts(worker, occupied, next);
    if (occupied == 0 || worker.isAbandoned()) return;
    dd_enter(worker, dd::Place::Update);
    group.patience = next < end ? DD_LANES / 2 : ~0ul >> 2;
    if (dd_defers_failures) dd::markTexts(worker, occupied);
    while (dd_take_steps(worker, g, group) && !worker.isAbandoned()) continue;
    if (dd_defers_failures) worker.failedLanes = 0;
  }
}

DD_OUTLINED void dd_run_lanes_to_end(dd::Worker &worker, const dd_globals *__restrict g, const dd::Batch &batch,
                                     const dd::Phases phases) {
  LaneGroup group = {};
  BatchProgress progress = {0, 0, batch.count};
  ::dd_state whole[DD_LANES];
  dd_u32 strands[DD_LANES] = {};
  dd::Size granted[DD_LANES];
  worker.selves = strands;
  worker.released = 0;
  if constexpr (!dd_defers_failures) {
    dd_refill_and_step(worker, g, batch, phases, group, progress, whole, strands, granted);
  } else {
    // A failure ends its strand and the later ones. The earlier ones go on, from where `group` has them before the
    // steps that failed, so that the text and the message are those of strands that run one after another.
    dd::Error failure;
    for (bool hasFailed = false;; hasFailed = true) {
      try {
        dd_refill_and_step(worker, g, batch, phases, group, progress, whole, strands, granted);
      } catch (const dd::Error &error) {
        failure = error;
        progress.next = progress.end = dd::rewindTexts(worker, progress.occupied);
        for (int lane = 0; lane < DD_LANES; lane++) {
          if (!(progress.occupied >> lane & 1) || worker.textSlots[lane] < progress.end) continue;
          progress.occupied &= ~(1u << lane);
          group.running[lane] = 0;
        }
        continue;
      }
      if (hasFailed) throw failure;
      return;
    }
  }
}

DD_FN void dd_run_in_lanes(dd::Worker &worker, const dd_globals *g, const dd::Batch &batch, const dd::Phases &phases) {
#if DD_STEPPED
  if constexpr (!DD_PRINTS && !DD_ALLOCATES && dd_sequence_slots == 0) {
    const bool starts = DD_HAS_START && batch.count > 0 && batch.strands[batch.count - 1] >= phases.firstToStart;
    if (phases.budget > 0 && !phases.create && !phases.isDryRun && !starts) {
      dd::Batch halting;
      halting.count = 0;
      dd_sweep(worker, g, batch, halting);
      if (halting.count > 0) dd_run_lanes_to_end(worker, g, halting, {false, dd::StartNone, true, 0, false});
      return;
    }
  }
#endif
  dd_run_lanes_to_end(worker, g, batch, phases);
}

}  // namespace dd_lanes

#endif
