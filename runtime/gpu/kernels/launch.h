// What the host and the kernels tell each other. Valid as C++, CUDA and OpenCL C; no member needs padding.
#ifndef DD_GPU_KERNELS_LAUNCH_H
#define DD_GPU_KERNELS_LAUNCH_H

#include "include/types.h"

// A strand's status, as its byte of the `status` buffer holds it. A fresh strand has not yet run `start`.
enum { DD_IS_UNBORN, DD_IS_FRESH, DD_IS_ACTIVE, DD_IS_STABLE, DD_IS_DEAD, DD_IS_FAILED };

// Sets of statuses, one bit each.
enum {
  DD_ANY_ACTIVE = 1 << DD_IS_FRESH | 1 << DD_IS_ACTIVE,
  DD_ANY_STABLE = 1 << DD_IS_STABLE,
  DD_ANY_ALIVE = DD_ANY_ACTIVE | DD_ANY_STABLE,
};

// What `dd_run` does to each active strand, after creating it if need be.
enum { DD_TASK_CREATE, DD_TASK_STEP, DD_TASK_STABILIZE };

// Why a step is abandoned: a buffer has overflowed, or a brick is missing.
enum { DD_FULL_HEAP = 1, DD_FULL_RECORDS = 2, DD_FULL_SPAWN_BUFFER = 4, DD_FULL_BRICKS = 8 };

// The axes of a brick share so many bits of a voxel's number. A table has its place in units of so many scalars.
enum { DD_BRICK_BITS = 15, DD_BRICK_UNIT = 256 };
#define DD_BRICK_MISSING 0x80000000u

enum { DD_IN_CREATION, DD_IN_START, DD_IN_UPDATE, DD_IN_STABILIZE, DD_IN_TERM };
enum { DD_FAULT_LENGTH = 101 };

// A failed strand's word of `marks`: the fault, then the DD_IN_*, then the line.
enum { DD_MARK_PLACE_SHIFT = 7, DD_MARK_LINE_SHIFT = 10 };

// Text and failures are ordered by turn: a strand's number, plus this unless it is in its `start` method.
#define DD_AFTER_START 0x80000000u
#define DD_NOBODY 0xffffffffu

// Consecutive slots of this many go to one tile of neighbours; DD_GROUP of them stay together in a shuffle.
enum { DD_TILE_BITS = 7, DD_GROUP = 32 };

// A reduction has this many partial results on every device, so its rounding does not depend on the launch.
enum { DD_PARTIALS = 1 << 16 };
// The most reductions whose results come with a step's report.
enum { DD_PREFETCHED = 8 };
enum { DD_NUMBER_INT, DD_NUMBER_FLOAT, DD_NUMBER_DOUBLE };

// A cell of the index with more strands than this calls for a real sort.
enum { DD_CROWD = 256 };
// Of a place on the curve along which strands with queries run. The next bit puts those that are not active last.
enum { DD_CURVE_BITS = 30 };

// The threads that share the copying of one sequence in a helper kernel.
enum { DD_COPY_TEAM = 8 };
// The threads that share the adopting of one group's children.
enum { DD_ADOPTING_TEAM = 8 };

// The most neighbours that a query finds at a time.
enum { DD_QUERY_BATCH = 32 };

// Passed by value to each of a program's kernels.
typedef struct {
  dd_u64 heap_start, heap_end;  // the free bytes
  dd_u32 strands, capacity;     // of the store, the dead included
  dd_u32 active, stable;        // as the step or the reduction began

  dd_u32 task, limit;
  dd_u32 resumed;      // whether this goes on from an attempt that was cut short
  dd_u32 dry_run;    // whether to keep nothing but the radii and the reach of queries
  dd_u32 failed_turn;  // later turns no longer matter
  dd_u32 last_asking;  // later strands do not note the bricks that they miss
  dd_u32 spare;

  // A thread takes a slot, which stands for a strand or for padding.
  dd_u32 slots;
  dd_u32 shuffle;  // has no factor in common with the number of groups
  dd_u32 tiled, extent[3], tiles[2], tile_bits[2];

  dd_u32 indexed;  // whether slots follow `order`
  dd_u32 cell_bits, is_sorted;
  dd_u32 ordered;        // the strands that `order` has; 0 if it is about to be made anew
  dd_u32 sample_mask;    // a strand reports its radius if its number has none of these bits
  float cells_per_unit;  // 0 puts all strands in one cell

  dd_u32 record_capacity, child_start, child_capacity;
  dd_u32 term, how, number, set;
} dd_launch;

// A device takes atomic operations on one cache line in turn. So blocks count their strands in this many lines.
enum { DD_TALLIES = 16 };
typedef struct {
  dd_u32 paused, stabilized, born, rest_of_line[29];
} dd_tally;

// All zeros is an empty box. See extent.h.
typedef struct {
  dd_u32 not_low[3], high[3];
} dd_extent;

// What a launch reports. It is all zeros before, so a least value is kept as the greatest complement.
typedef struct {
  dd_u64 reduced[DD_PREFETCHED];

  // What was asked for, which may be more than there was.
  dd_u64 heap_bytes;
  dd_u32 records, children;  // those of the spawn buffer
  dd_u32 full;  // DD_FULL_*

  dd_u32 advanced;  // whether a strand that was cut short got anywhere first
  dd_u32 paused, stabilized, born;  // the host's sums of the tallies
  dd_u32 not_first_waiting;         // of the strands that have missed a brick
  dd_u32 steps;
  dd_u32 not_first_failed, not_first_paused;  // turns
  dd_u32 queue;                               // the slots that persistent threads have taken

  dd_u32 crowded;
  dd_u32 radius_sum, radius_count, radius_max;  // in the upper half of a float's bits, which is nearly a logarithm
  dd_extent elsewhere;                          // in a dry run with an index: of the queries not centred on their strands

  dd_tally tallies[DD_TALLIES];
} dd_report;

// The head of a sequence's elements in the heap. Only the owner appends in place, so that needs no atomics.
typedef struct {
  dd_u32 used, capacity;
  dd_u32 owner;
  dd_u32 forward;  // while the heap is collected: the new place, in units of this struct's size
} dd_block;

#define DD_PADDED_BYTES(count, element_bytes) (((dd_u64)(count) * (element_bytes) + 15) & ~(dd_u64)15)
#define DD_BLOCK_BYTES(capacity, element_bytes) (sizeof(dd_block) + DD_PADDED_BYTES(capacity, element_bytes))

// One printed scalar.
enum { DD_PRINT_NOTHING, DD_PRINT_BOOL, DD_PRINT_INT, DD_PRINT_REAL, DD_PRINT_STRING, DD_PRINT_KIND_BITS = 3 };
typedef struct {
  dd_u64 value;
  dd_u32 turn;
  dd_u32 kind;  // above DD_PRINT_KIND_BITS: one more than the number of the step's previous record
} dd_record;

// The head of a new strand's record, which goes on with its state less the blank columns. A strand's first child of a
// step has the parent's place in `firstborn`, so it needs no atomic operation. Later ones go to the spawn buffer.
typedef struct {
  dd_u32 children;  // of the parent; in the first child's record only
  dd_u32 previous;  // one more than the number of the previous child in the spawn buffer. The first child names the last
} dd_birth;

#define DD_CHILD_BYTES(held_bytes) DD_PADDED_BYTES(1, sizeof(dd_birth) + (held_bytes))

// What the kernels of halo.h are told of the strands' positions, and of where to look.
typedef struct {
  dd_u64 offset;
  dd_u32 dimension, real_bytes;
} dd_position_column;

typedef struct {
  float low[3], high[3];
} dd_float_box;

// All of space that a tile's queries may look at. In `near`, only the cells of its footprint count.
typedef struct {
  dd_float_box near, elsewhere;
  float scale;      // cells to the unit, from the low corner of `near` on
  dd_u32 cells[3];  // the outermost reach on for ever
} dd_region;

// One column for dd_compact to move.
typedef struct {
  dd_u64 from, to;  // where it starts in each buffer
  dd_u32 bytes;
  dd_u32 set;  // the statuses of the strands whose values matter
} dd_column_move;

// The buffers that a program's kernels take, in order, before one for each image. Those that the program has no use for
// are null.
#define DD_BUFFERS(X)                                                                          \
  X(char, state)           /* one column a state variable */                                   \
  X(unsigned char, status) /* by strand */                                                     \
  X(dd_u32, marks)         /* by strand: the steps taken so far in this round, or its fault */ \
  X(dd_report, report)                                                                         \
  X(const dd_i64, ranges) /* each creation iterator's first value and size, then the stride */ \
  X(char, heap)                                                                                \
  X(dd_record, records)                                                                        \
  X(char, firstborn)                                                                           \
  X(char, spawnBuffer)                                                                         \
  X(unsigned char, births) /* by strand: whether it has children in this step */               \
  X(dd_u32, census)        /* see census.h */                                                  \
  X(dd_u32, keys)    /* by strand: its cell, and then its place on a curve through space */    \
  X(dd_u32, tickets) /* by strand: a place within its cell, and then its entry */              \
  X(dd_u32, cells)   /* by cell: its first entry */                                            \
  X(dd_u32, members) /* by entry: the strand, in any order within a cell */                    \
  X(dd_u32, numbers) /* by strand: its number, for a sort to move */                           \
  X(dd_u32, order)   /* by slot: the strand */                                                 \
  X(char, seen)      /* by entry: what other strands read, as the step began */                \
  X(dd_u32, misses)  /* a bit for each brick */                                                \
  X(dd_u64, partials)

// What dd_filter is told of an image and of one pass over it.
typedef struct {
  dd_u32 scalars, components;
  dd_i32 size[3], step[3];
  dd_i32 reach, border, sample;
} dd_line_filter;

#endif
