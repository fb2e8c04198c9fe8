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

// A strand that a thread is running.
typedef struct {
  dd_state self, before;  // now, and as the present step began
  dd_u32 status;          // as this attempt began
  dd_u32 earlier, taken;  // the steps of this round: before this attempt, and with the present one
  int outcome;
} dd_running;

// Runs `update` once, and gives whether the strand goes on in this launch.
DD_FN bool dd_take_step(dd_context *cx, DD_G, dd_running *r) {
  if (r->outcome != DD_ACTIVE) return false;
#if DD_LEAPS
  while (DD_HAS_MAPS(g) && cx->course == DD_GOING) {
    const dd_u32 idle = (dd_u32)dd_leap(cx, g, &r->self, (dd_real)(cx->launch.limit - r->taken));
    if (idle == 0) break;
    r->taken += idle;
    dd_begin_step(cx);
    r->before = r->self;
  }
#endif
  r->outcome = dd_update(cx, g, &r->self);
  if (DD_STEPPED || r->outcome != DD_ACTIVE || cx->course != DD_GOING || r->taken == cx->launch.limit) return false;
  r->taken++;
  dd_begin_step(cx);
  r->before = r->self;
  return true;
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

// Loads or creates the strand, and runs its `start` method. Gives whether there is more to do.
DD_FN bool dd_take_up(dd_context *cx, DD_G, dd_u32 strand, dd_running *r) {
  const dd_u32 found = strand == DD_NOBODY ? (dd_u32)DD_IS_DEAD : cx->status[strand];
  if (found > DD_IS_ACTIVE) return false;
  r->status = found == DD_IS_UNBORN ? (dd_u32)DD_IS_FRESH : found;
  const dd_u32 task = cx->launch.task;
  const bool starts = DD_HAS_START && task == DD_TASK_STEP && r->status == DD_IS_FRESH;
  if ((DD_CAN_FAIL || DD_ALLOCATES) && (starts ? strand : strand | DD_AFTER_START) > cx->launch.failed_turn) return false;
  r->earlier = DD_CAN_OVERFLOW && cx->launch.resumed && found != DD_IS_UNBORN ? cx->marks[strand] : 0;
  if (found != DD_IS_UNBORN && r->earlier == cx->launch.limit) return false;

  dd_begin_strand(cx, strand);
  if (found != DD_IS_UNBORN) dd_load(cx, strand, &r->self);
  else if (!dd_give_birth(cx, g, &r->self)) return false;
  if (task == DD_TASK_CREATE) {
    dd_pause(cx, &r->self, DD_IS_FRESH, 0);
    return false;
  }

  r->before = r->self;
  if (DD_ALLOCATES && DD_IS_DRY(cx)) {
    DD_COLUMNS_WITH(DD_EACH_SEQUENCE, dd_note_end, cx, &r->before, )
  }
  r->taken = r->earlier + 1;
  r->outcome = task == DD_TASK_STEP ? DD_ACTIVE : DD_STABLE;
  if (starts) {
    cx->place = DD_IN_START;
    r->outcome = dd_start(cx, g, &r->self);
  }
  cx->place = DD_IN_UPDATE;
  return true;
}

// Comes after the strand's last step of this launch.
DD_FN void dd_put_down(dd_context *cx, DD_G, dd_running *r) {
  if (DD_HAS_STABILIZE && r->outcome == DD_STABLE) {
    cx->place = DD_IN_STABILIZE;
    dd_stabilize(cx, g, &r->self);
  }
  if (DD_IS_DRY(cx)) {
    dd_end_dry_step(cx, &r->before);
  } else if (cx->course == DD_GOING) {
    dd_commit(cx, &r->self, r->outcome, r->taken);
  } else if (cx->course == DD_FAILED) {
    dd_report_failure(cx);
  } else {
    const bool advanced = r->taken - 1 > r->earlier;
    dd_take_back_step(cx);
    dd_pause(cx, &r->before, advanced ? (dd_u32)DD_IS_ACTIVE : r->status, r->taken - 1);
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

#if DD_REFILLS && __CUDA_ARCH__ >= 700
// Taking up strands holds the warp's other threads up, so it waits until several can do it together.
enum { DD_MOST_BUSY_THREADS = 24 };

// The idle threads of a warp take new strands from the queue while the others are still in the midst of theirs.
DD_FN void dd_run_slots(dd_context *cx, DD_G) {
  dd_running r;
  bool is_busy = false, has_more = true;
  for (dd_u32 busy = 0; busy > 0 || dd_count_in_warp(has_more) > 0; busy = dd_count_in_warp(is_busy)) {
    if (busy <= DD_MOST_BUSY_THREADS && !is_busy && has_more) {
      const dd_u32 slot = dd_atomic_add(&cx->report->queue, 1);
      has_more = slot < cx->launch.slots;
      is_busy = has_more && dd_take_up(cx, g, dd_strand_in(cx, slot), &r);
    }
    dd_join_warp();
    if (is_busy && !dd_take_step(cx, g, &r)) {
      dd_put_down(cx, g, &r);
      is_busy = false;
    }
    if (!is_busy) dd_close_block(cx);
  }
}
#else
DD_FN void dd_run_slots(dd_context *cx, DD_G) {
  for (dd_u64 slot = dd_thread(); slot < cx->launch.slots;) {
    dd_running r;
    if (dd_take_up(cx, g, dd_strand_in(cx, (dd_u32)slot), &r)) {
      while (dd_take_step(cx, g, &r)) continue;
      dd_put_down(cx, g, &r);
    }
    dd_close_block(cx);
    if (DD_GLOBAL_QUEUE) slot = dd_threads() + dd_atomic_add(&cx->report->queue, 1);
    else if (DD_GRID_STRIDE) slot += dd_threads();
    else break;
  }
}
#endif

#endif
