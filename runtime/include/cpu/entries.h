// What the CPU runtime calls in a program: the loop over a batch of strands, and reductions.
#ifndef DD_INCLUDE_CPU_ENTRIES_H
#define DD_INCLUDE_CPU_ENTRIES_H

#include "cpu/processor.h"

DD_FN void dd_pass_on_text(dd::Worker &worker) {
  if (DD_PRINTS && worker.hasPrinted) dd::passOnText(worker);
}

#if DD_CREATES_IN_LANES
namespace dd_lanes {
// Creates the next MostLanes strands of the batch, or as many as it has left.
void dd_supply(dd::Worker &worker, const dd_globals *g, const dd::Batch &batch, int first, ::dd_state *states);
}
#endif

// Creates a batch's strands, which must be asked for in order.
struct dd_creator {
#if DD_CREATES_IN_LANES
  dd_state made[dd::MostLanes];

  __attribute__((always_inline)) void create(dd::Worker &worker, const dd_globals *g, const dd::Batch &batch, int index,
                                             dd_state *state) {
    if (index % dd::MostLanes == 0) dd_lanes::dd_supply(worker, g, batch, index, made);
    *state = made[index % dd::MostLanes];
  }
#else
  __attribute__((always_inline)) void create(dd::Worker &worker, const dd_globals *g, const dd::Batch &batch, int index,
                                             dd_state *state) {
    const dd::StepView &view = worker.view;
    dd_int at[DD_AXES];
    dd_u32 rest = dd_u32(view.firstNumber) + batch.strands[index];
    for (int axis = DD_AXES - 1; axis > 0; axis--) {
      at[axis] = dd_int(view.first[axis] + rest % dd_u32(view.sizes[axis]) * view.stride);
      rest /= dd_u32(view.sizes[axis]);
    }
    at[0] = dd_int(view.first[0] + rest * view.stride);
    dd_enter(worker, dd::Place::Creation);
    dd_create(&worker, g, at, state);
  }
#endif
};

// Brings a strand of a batch into registers, and through its `start` method if that is due. Gives its status.
DD_FN int dd_begin_strand(dd::Worker &worker, const dd_globals *g, const dd::Phases &phases, const dd::Batch &batch,
                          int index, dd_creator &creator, dd_state *state) {
  const dd_u32 strand = batch.strands[index];
  if (DD_QUERY_DIMENSION || DD_SPAWNS) worker.self = strand;
  if (phases.create) {
    creator.create(worker, g, batch, index, state);
  } else {
    dd_load_state(worker.view, strand, state, -1);
    if (!phases.halt) dd_clear_blanks(state);
  }
  if (DD_HAS_START && strand >= phases.firstToStart) {
    dd_enter(worker, dd::Place::Start);
    return dd_start(&worker, g, state);
  }
  return phases.halt ? DD_STABLE : DD_ACTIVE;
}

// Runs the `stabilize` method if that is due, and stores the strand.
DD_FN void dd_end_strand(dd::Worker &worker, const dd_globals *g, const dd::Phases &phases, dd_u32 strand,
                         dd_state *state, int status) {
  if (DD_HAS_STABILIZE && status == DD_STABLE) {
    worker.self = strand;
    dd_enter(worker, dd::Place::Stabilize);
    dd_stabilize(&worker, g, state);
  }
  if (DD_QUERY_DIMENSION && phases.isDryRun) return;
  if (!DD_IN_LANES) dd_pass_on_text(worker);
  dd_keep_sequences(worker, strand, state, status);
  dd_store_state(worker.view, strand, state, status, phases.create);
  worker.view.status[strand] = static_cast<unsigned char>(status);
  worker.stabilized += status == DD_STABLE;
  worker.died += status == DD_DEAD;
}

#if DD_IN_LANES
#include "include/cpu/lanes.h"
#define dd_run_strands dd_lanes::dd_run_in_lanes
constexpr int dd_at_once = DD_LANES;
#else
constexpr int dd_at_once = 1;

// One strand after another, each in registers for all of its steps. Every method is inlined here once, and only here.
static void dd_run_strands(dd::Worker &worker, const dd_globals *__restrict g, const dd::Batch &batch,
                           const dd::Phases phases) {
  dd_creator creator;
  for (int index = 0; index < batch.count && !worker.isAbandoned(); index++) {
    dd_u32 strand = batch.strands[index];
    dd_state state;
    int status = dd_begin_strand(worker, g, phases, batch, index, creator, &state);
    dd::Size steps = 0;
    dd_enter(worker, dd::Place::Update);
    while (status == DD_ACTIVE && steps < phases.budget) {
      const dd::Size nextCheck = dd::lesser(phases.budget, steps + dd::StepsPerCheck);
      do {
#if DD_LEAPS
        while (DD_HAS_MAPS(g)) {
          const dd_int idle = dd_leap(&worker, g, &state, dd_real(nextCheck - steps - 1));
          if (idle == 0) break;
          steps += idle;
        }
#endif
        status = dd_update(&worker, g, &state);
        steps++;
        if (DD_STEPPED) break;
        dd_pass_on_text(worker);
        if (DD_ALLOCATES && worker.scratch.isLarge()) dd_keep_sequences(worker, strand, &state, DD_ACTIVE);
      } while (status == DD_ACTIVE && steps < nextCheck);
      if (DD_STEPPED) break;
      if (steps == nextCheck && worker.isAbandoned()) return;
    }
    worker.mostSteps = dd::greater(worker.mostSteps, steps);
    dd_end_strand(worker, g, phases, strand, &state, status);
  }
}
#endif

static void dd_run_batch(dd::Worker &worker, const dd::Batch &batch, const dd::Phases &phases) {
  worker.parents.clear();
  dd_run_strands(worker, static_cast<const dd_globals *>(worker.view.globals), batch, phases);
  if (DD_IN_LANES && DD_SPAWNS) dd::sortChildren(worker, batch);
}

#if DD_TERMS
#include "include/cpu/reduce.h"
extern const dd::StrandCode dd_strand_code = {dd_run_batch, dd_reduce, dd_combine, dd_at_once, dd::compiledFeatures()};
#else
extern const dd::StrandCode dd_strand_code = {dd_run_batch, nullptr, nullptr, dd_at_once, dd::compiledFeatures()};
#endif

#endif
