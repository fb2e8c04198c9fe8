// A thread's context on a GPU, and the services that need no dd_state.
//
// A step is a transaction. One that finds a buffer full runs on to its end without effect, and is then abandoned:
// the strand keeps its earlier state, and the host launches again when it has made room.
#ifndef DD_GPU_KERNELS_PRELUDE_H
#define DD_GPU_KERNELS_PRELUDE_H

#include "gpu/kernels/dialect.h"
#include "gpu/kernels/extent.h"
#include "gpu/kernels/launch.h"

#define DD_CAN_OVERFLOW (DD_PRINTS || DD_ALLOCATES || DD_SPAWNS_SEVERAL || DD_BRICKS)
#define DD_IS_DRY(cx) (DD_QUERY_DIMENSION && (cx)->launch.dry_run)

// Small globals are a kernel parameter, which instructions read without a load.
#if DD_GLOBALS_BY_VALUE
#define DD_GLOBALS_SPACE
#else
#define DD_GLOBALS_SPACE DD_MEMORY
#endif

enum { DD_GOING, DD_FAILED, DD_ABANDONED };

#define DD_MEMBER(type, name) DD_MEMORY type *name;
#define DD_IMAGE_MEMBER(number) DD_MEMBER(const char, image##number)
typedef struct {
  dd_launch launch;
  DD_BUFFERS(DD_MEMBER)
  DD_IMAGES(DD_IMAGE_MEMBER)

  dd_u32 strand;
  dd_u32 entry;   // the strand's place in the index
  dd_u32 place;   // DD_IN_*
  dd_u32 course;  // DD_GOING, until the first thing goes wrong
  dd_u32 mark, failed_turn;

  // What the step has done so far.
  dd_u32 last_record, last_child, children;
  dd_u32 wasted_iterations;  // see bricks.h
  float radius;

  // The thread's own piece of the heap.
  dd_u64 chunk, cursor, chunk_end, next_chunk_bytes;
  // The sequence that it last appended to. Its block's `used` is out of date until dd_close_block.
  dd_u64 open;
  dd_u32 open_used, open_capacity;

  int bounds_failures, bounds_resting;  // see include/skipping/scalar-bounds.h

#if DD_BATCH_IN_BLOCK
  DD_IN_BLOCK dd_strand *found;  // a batch of neighbours for each thread of the block
#endif

#ifdef DD_KEPT_IMAGE
  // The last window of 4 x 4 x 4 samples that the thread read from that image; see include/probes/gpu.h.
  dd_u32 kept_cells[3];
  dd_real kept[4][4][4];
#endif
} dd_context;

DD_FN dd_u32 dd_turn(const dd_context *cx) {
  return cx->place == DD_IN_START ? cx->strand : cx->strand | DD_AFTER_START;
}

DD_FN void dd_fail(dd_context *cx, int fault, int line) {
  if (cx->course != DD_GOING) return;
  cx->course = DD_FAILED;
  cx->mark = (dd_u32)fault | cx->place << DD_MARK_PLACE_SHIFT | (dd_u32)line << DD_MARK_LINE_SHIFT;
  cx->failed_turn = dd_turn(cx);
}

DD_FN void dd_abandon(dd_context *cx, dd_u32 full) {
  cx->course = DD_ABANDONED;
  if ((cx->report->full & full) == 0) dd_atomic_or(&cx->report->full, full);
}

// OpenCL 1.2 has no pointers to buffers in memory, so each image is a kernel parameter, and its address is its number.
// Indexing an array of them would push the whole context out of the registers.
DD_FN DD_MEMORY char *dd_resolve(const dd_context *cx, dd_address samples) {
  DD_MEMORY const char *buffer = 0;
#define DD_PICK_IMAGE(number) buffer = number == 0 || (dd_u32)samples == number ? cx->image##number : buffer;
  DD_IMAGES(DD_PICK_IMAGE)
  return (DD_MEMORY char *)buffer;
}

DD_FN dd_int dd_count(const dd_context *cx, int set) {
  return (set & DD_SET_ACTIVE ? cx->launch.active : 0) + (set & DD_SET_STABLE ? cx->launch.stable : 0);
}

#if DD_DOUBLE
#define dd_real_bits dd_double_bits
#define dd_bits_real dd_bits_double
#else
#define dd_real_bits dd_float_bits
#define dd_bits_real(word) dd_bits_float((dd_u32)(word))
#endif

#include "gpu/kernels/bricks.h"
#include "gpu/kernels/moderate.h"
#include "gpu/kernels/print.h"
#include "gpu/kernels/sequences.h"

#endif
