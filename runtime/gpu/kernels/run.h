// One thread's work on one strand: creating it, and taking its steps with the state in registers.
#ifndef DD_GPU_KERNELS_RUN_H
#define DD_GPU_KERNELS_RUN_H

#include "gpu/kernels/extent.h"

#define DD_G DD_GLOBALS_SPACE const dd_globals *g

DD_FN void dd_begin_step(dd_context *cx) { cx->last_record = cx->last_child = cx->children = 0; }

DD_FN void dd_begin_strand(dd_context *cx, dd_u32 strand) {
  cx->strand = strand;
  cx->course = DD_GOING;
  cx->radius = 0;
  cx->wasted_iterations = 0;
  dd_begin_step(cx);
}

DD_FN void dd_note_fault(dd_context *cx) {
  cx->marks[cx->strand] = cx->mark;
  dd_raise(&cx->report->not_first_failed, ~cx->failed_turn);
}

DD_FN void dd_report_failure(dd_context *cx) {
  cx->status[cx->strand] = DD_IS_FAILED;
  dd_note_fault(cx);
}

// The host sizes the next step's cells by a sample of this step's radii.
DD_FN void dd_report_radius(dd_context *cx) {
  if (!DD_QUERY_DIMENSION || !(cx->radius > 0)) return;
  const dd_u32 radius = dd_float_bits(cx->radius) >> 16;
  dd_raise(&cx->report->radius_max, radius);
  if ((cx->strand & cx->launch.sample_mask) != 0) return;
  dd_atomic_add(&cx->report->radius_sum, radius);
  dd_atomic_add(&cx->report->radius_count, 1);
}

DD_FN void dd_take_back_step(dd_context *cx) {
  if (DD_PRINTS) dd_take_back_text(cx);
}

// Says whether the strand now exists.
DD_FN bool dd_give_birth(dd_context *cx, DD_G, dd_state *self) {
  dd_int at[DD_AXES];
  dd_u32 rest = cx->strand;
  for (int axis = DD_AXES - 1; axis >= 0; axis--) {
    const dd_u32 size = (dd_u32)cx->ranges[2 * axis + 1];
    at[axis] = (dd_int)(cx->ranges[2 * axis] + (axis == 0 ? rest : rest % size) * cx->ranges[2 * DD_AXES]);
    rest /= size;
  }
  cx->place = DD_IN_CREATION;
  dd_create(cx, g, at, self);
  if (cx->course == DD_FAILED) dd_report_failure(cx);
  if (cx->course == DD_ABANDONED) dd_take_back_step(cx);
  if (cx->course != DD_GOING) return false;
  dd_store(cx, cx->strand, self, DD_STORE_CONSTANT);
  return true;
}

// Takes steps from `*taken` up to the limit, and gives what the last asked for. `before` is the state as that one
// began.
DD_FN int dd_take_steps(dd_context *cx, DD_G, dd_state *self, dd_state *before, dd_u32 status, dd_u32 *taken) {
  int outcome = DD_ACTIVE;
  if (DD_HAS_START && status == DD_IS_FRESH) {
    cx->place = DD_IN_START;
    outcome = dd_start(cx, g, self);
  }
  cx->place = DD_IN_UPDATE;
  ++*taken;
  while (outcome == DD_ACTIVE) {
#if DD_LEAPS
    while (DD_HAS_MAPS(g) && cx->course == DD_GOING) {
      const dd_u32 idle = (dd_u32)dd_leap(cx, g, self, (dd_real)(cx->launch.limit - *taken));
      if (idle == 0) break;
      *taken += idle;
      dd_begin_step(cx);
      *before = *self;
    }
#endif
    outcome = dd_update(cx, g, self);
    if (DD_STEPPED || outcome != DD_ACTIVE || cx->course != DD_GOING || *taken == cx->launch.limit) break;
    ++*taken;
    dd_begin_step(cx);
    *before = *self;
  }
  return outcome;
}

DD_FN void dd_pause(dd_context *cx, const dd_state *self, dd_u32 status, dd_u32 taken) {
  dd_store(cx, cx->strand, self, DD_STORE_CHANGING);
  cx->status[cx->strand] = (unsigned char)status;
  if (DD_CAN_OVERFLOW) cx->marks[cx->strand] = taken;
}

DD_FN DD_MEMORY dd_tally *dd_tally_of_block(const dd_context *cx) {
  return cx->report->tallies + dd_block_number() % DD_TALLIES;
}

DD_FN void dd_commit(dd_context *cx, const dd_state *self, int outcome, dd_u32 taken) {
  if (outcome == DD_ACTIVE) {
    dd_pause(cx, self, DD_IS_ACTIVE, taken);
    dd_atomic_add(&dd_tally_of_block(cx)->paused, 1);
    if (DD_PRINTS && !DD_STEPPED) dd_raise(&cx->report->not_first_paused, ~dd_turn(cx));
  } else if (outcome == DD_STABLE) {
    dd_store(cx, cx->strand, self, DD_STORE_VISIBLE);
    cx->status[cx->strand] = DD_IS_STABLE;
    dd_atomic_add(&dd_tally_of_block(cx)->stabilized, 1);
  } else {
    cx->status[cx->strand] = DD_IS_DEAD;
  }
#if DD_SPAWNS
  dd_commit_children(cx, dd_tally_of_block(cx));
#endif
  if (!DD_STEPPED) dd_raise(&cx->report->steps, taken);
  dd_report_radius(cx);
}

#define DD_EACH_SEQUENCE(visit, cx, state, d, member, type, count, offset, bits, element_bytes) \
  if ((element_bytes) != 0) visit(cx, (dd_seq *)(state)->member);

DD_FN void dd_end_dry_step(dd_context *cx, dd_state *before) {
  if (DD_ALLOCATES) {
    dd_close_block(cx);
    DD_COLUMNS_WITH(DD_EACH_SEQUENCE, dd_restore_end, cx, before, )
  }
  if (DD_CAN_OVERFLOW) cx->marks[cx->strand] = cx->course != DD_ABANDONED;
  if (cx->course != DD_ABANDONED) dd_report_radius(cx);
}

DD_FN void dd_run_strand(dd_context *cx, DD_G, dd_u32 strand) {
  const dd_u32 found = cx->status[strand];
  if (found > DD_IS_ACTIVE) return;
  const dd_u32 status = found == DD_IS_UNBORN ? (dd_u32)DD_IS_FRESH : found;
  const dd_u32 task = cx->launch.task;
  const bool starts = DD_HAS_START && task == DD_TASK_STEP && status == DD_IS_FRESH;
  if ((DD_CAN_FAIL || DD_ALLOCATES) && (starts ? strand : strand | DD_AFTER_START) > cx->launch.failed_turn) return;
  const dd_u32 earlier = DD_CAN_OVERFLOW && cx->launch.resumed && found != DD_IS_UNBORN ? cx->marks[strand] : 0;
  if (found != DD_IS_UNBORN && earlier == cx->launch.limit) return;

  dd_state self;
  dd_begin_strand(cx, strand);
  if (found != DD_IS_UNBORN) dd_load(cx, strand, &self);
  else if (!dd_give_birth(cx, g, &self)) return;
  if (task == DD_TASK_CREATE) {
    dd_pause(cx, &self, DD_IS_FRESH, 0);
    return;
  }

  dd_state before = self;
  if (DD_ALLOCATES && DD_IS_DRY(cx)) {
    DD_COLUMNS_WITH(DD_EACH_SEQUENCE, dd_note_end, cx, &before, )
  }
  dd_u32 taken = earlier;
  int outcome = DD_STABLE;
  if (task == DD_TASK_STEP) outcome = dd_take_steps(cx, g, &self, &before, status, &taken);
  else taken++;
  if (DD_HAS_STABILIZE && outcome == DD_STABLE) {
    cx->place = DD_IN_STABILIZE;
    dd_stabilize(cx, g, &self);
  }

  if (DD_IS_DRY(cx)) {
    dd_end_dry_step(cx, &before);
  } else if (cx->course == DD_GOING) {
    dd_commit(cx, &self, outcome, taken);
  } else if (cx->course == DD_FAILED) {
    dd_report_failure(cx);
  } else {
    const bool advanced = taken - 1 > earlier;
    dd_take_back_step(cx);
    dd_pause(cx, &before, advanced ? (dd_u32)DD_IS_ACTIVE : status, taken - 1);
    if (advanced) dd_raise(&cx->report->advanced, 1);
  }
}

// The strand that a slot stands for, or DD_NOBODY.
DD_FN dd_u32 dd_strand_in(dd_context *cx, dd_u32 slot) {
  const dd_launch *launch = &cx->launch;
  if (DD_PERMUTE) {
    const dd_u32 group = (dd_u32)((dd_u64)(slot / DD_GROUP) * launch->shuffle % (launch->slots / DD_GROUP));
    slot = group * DD_GROUP + slot % DD_GROUP;
  }
  if (DD_AXES == 1 || !launch->tiled) {
    if (slot >= launch->strands) return DD_NOBODY;
    return DD_QUERY_DIMENSION && launch->indexed ? cx->order[slot] : slot;
  }
  const dd_u32 x_bits = launch->tile_bits[0], y_bits = launch->tile_bits[1], z_bits = DD_TILE_BITS - x_bits - y_bits;
  const dd_u32 tile = slot >> DD_TILE_BITS, tile_row = tile / launch->tiles[0];
  const dd_u32 x = (tile % launch->tiles[0]) << x_bits | (slot & ((1u << x_bits) - 1));
  const dd_u32 y = (tile_row % launch->tiles[1]) << y_bits | (slot >> x_bits & ((1u << y_bits) - 1));
  const dd_u32 z = (tile_row / launch->tiles[1]) << z_bits | (slot >> (x_bits + y_bits) & ((1u << z_bits) - 1));
  if (x >= launch->extent[0] || y >= launch->extent[1] || z >= launch->extent[2]) return DD_NOBODY;
  return (z * launch->extent[1] + y) * launch->extent[0] + x;
}

#endif
