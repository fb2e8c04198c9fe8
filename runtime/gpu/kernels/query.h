// `sphere` on a GPU. Space is cut into cubes about one radius wide. Each row of cubes along x starts at a hashed place
// in one circular table of cells, so no bounding box is needed and a stray strand costs nothing. Strands are sorted by
// cell and then by number, so a query reads one run of entries a row, in an order that never depends on timing.
#ifndef DD_GPU_KERNELS_QUERY_H
#define DD_GPU_KERNELS_QUERY_H

#include "gpu/kernels/extent.h"

// `seen` begins with a column of these, and goes on with the other columns that strands read of each other.
typedef struct __attribute__((aligned(16))) {
  dd_real at[3];
  dd_u32 row;  // tells apart the rows that share cells
} dd_point;
DD_ASSERT(point_has_four_reals, sizeof(dd_point) == 4 * sizeof(dd_real));

#define DD_POINTS(cx) ((DD_MEMORY dd_point *)(cx)->seen)
#define DD_IS_POSITION(member) (&((dd_state *)0)->member[0] == (void *)&((dd_state *)0)->DD_POSITION[0])

DD_FN dd_u32 dd_seen_offset(dd_u32 state_offset) {
#define DD_ADD_EARLIER(end, b, c, d, member, type, count, offset, bits, element_bytes) \
  +(((bits) & DD_COLUMN_SHARED) && !DD_IS_POSITION(member) && offset < (dd_i64)end ? sizeof(type) * count : 0)
  return sizeof(dd_point) DD_COLUMNS_WITH(DD_ADD_EARLIER, state_offset, , , );
}

#define DD_NEIGHBOUR(cx, entry, member, type, count, offset, component)                                               \
  (DD_IS_POSITION(member) ? (DD_MEMORY type *)(DD_POINTS(cx) + (entry))                                               \
                          : (DD_MEMORY type *)((cx)->seen + (dd_u64)(cx)->launch.capacity * dd_seen_offset(offset)) + \
                                (dd_u64)(entry) * (count))[component]

DD_FN dd_u32 dd_cube(const dd_context *cx, dd_real coordinate) {
  return (dd_u32)dd_floor_to_int(coordinate * cx->launch.cells_per_unit);
}

DD_FN dd_u32 dd_row(dd_u32 y, dd_u32 z) { return (y & 0xffff) | z << 16; }

// The multipliers are those of a low-discrepancy sequence in the plane, which keeps nearby rows far apart.
DD_FN dd_u32 dd_cell(const dd_context *cx, dd_u32 x, dd_u32 y, dd_u32 z) {
  const dd_u32 bits = cx->launch.cell_bits;
  return (((y * 0xc13fa9a9u + z * 0x91e10da5u) >> (32 - bits)) + x) & ((1u << bits) - 1);
}

// A strand's place on a Z-shaped curve through cubes half as wide as the cells. It wraps around, which only costs time.
DD_FN dd_u32 dd_place_on_curve(const dd_context *cx, const dd_point *point) {
  dd_u32 place = 0;
  for (int axis = 0; axis < DD_QUERY_DIMENSION; axis++) {
    const dd_u32 cube = dd_cube(cx, 2 * point->at[axis]);
#pragma unroll 1
    for (int bit = 0; bit < DD_CURVE_BITS / DD_QUERY_DIMENSION; bit++) {
      place |= (cube >> bit & 1) << (bit * DD_QUERY_DIMENSION + axis);
    }
  }
  return place;
}

// Searching and using neighbours take turns, a batch at a time, so that the threads of a warp do the same thing at
// once. The search tests DD_QUERY_STRIDE entries at a time, so that their loads overlap.
enum { DD_QUERY_STRIDE = 4 };

#if DD_BATCH_IN_BLOCK
#define DD_BATCH(cx, q) (cx)->found
#define DD_BATCH_FIRST dd_lane()
#define DD_BATCH_STEP DD_BLOCK_BOUND
#else
#define DD_BATCH(cx, q) (q)->found
#define DD_BATCH_FIRST 0
#define DD_BATCH_STEP 1
#endif

typedef struct {
  dd_real centre[3], squared_radius, scale;  // the first two after scaling by DD_SPHERE_SCALE
  dd_u32 low[3], span[3];  // in cubes; a span of 0 is one cube
  dd_u32 rows_left, y, z;  // the next row, from `low`
  dd_u32 at, end;          // the rest of this row's entries
  dd_u32 wrapped_end;      // a row that passes the end of the table goes on from the first entry to here
  dd_u32 row, row_mask;
  dd_u32 next, last;  // what is left of the batch; `last` is just past it
#if !DD_BATCH_IN_BLOCK
  dd_strand found[DD_QUERY_BATCH];
#endif
} dd_query;

DD_FN dd_u32 dd_entries(const dd_context *cx) { return cx->cells[1u << cx->launch.cell_bits]; }

// For a query around its strand's own position, the radius says enough.
DD_FN void dd_note_reach(dd_context *cx, const dd_real *centre, dd_real radius, dd_real reach) {
  bool is_centred = radius < 1e30f;
#pragma unroll
  for (int i = 0; i < DD_QUERY_DIMENSION; i++) is_centred &= centre[i] == DD_POINTS(cx)[cx->entry].at[i];
  if (is_centred) return;
#pragma unroll
  for (int i = 0; i < DD_QUERY_DIMENSION; i++) dd_widen(&cx->report->elsewhere, i, (float)(centre[i] - reach), (float)(centre[i] + reach));
}

DD_FN void dd_query_begin(dd_context *cx, dd_query *q, dd_real x, dd_real y, dd_real z, dd_real radius) {
  const dd_real centre[3] = {x, y, z}, reach = radius * 1.001f;  // past any rounding of the distance
  q->scale = DD_SPHERE_SCALE(radius, dd_abs(x) + dd_abs(y) + dd_abs(z), (dd_real)1);
  bool narrow = cx->launch.cells_per_unit > 0;
#pragma unroll
  for (int i = 0; i < 3; i++) {
    q->centre[i] = centre[i] * q->scale;
    q->low[i] = i < DD_QUERY_DIMENSION ? dd_cube(cx, centre[i] - reach) : 0;
    q->span[i] = i < DD_QUERY_DIMENSION ? dd_cube(cx, centre[i] + reach) - q->low[i] : 0;
    narrow &= q->span[i] < (i == 0 ? 1u << cx->launch.cell_bits : 0xffffu);
  }
  q->squared_radius = (radius * q->scale) * (radius * q->scale);
  q->rows_left = q->y = q->z = q->at = q->end = q->wrapped_end = q->row = q->row_mask = q->next = q->last = 0;
  // Once a step has gone wrong, its queries may not be the program's.
  const bool is_real = !(DD_CAN_OVERFLOW || DD_CAN_FAIL) || cx->course == DD_GOING;
  if (is_real && radius > cx->radius && radius < 1e30f) cx->radius = (float)radius;
  if (!(radius > 0) || !cx->launch.indexed) return;
  cx->entry = cx->tickets[cx->strand];
  if (is_real && cx->launch.dry_run) dd_note_reach(cx, centre, radius, reach);

  // Where rows would be more work than strands, all entries are tested.
  const dd_u32 rows = (q->span[1] + 1) * (q->span[2] + 1);
  if (narrow && rows < cx->launch.strands) {
    q->rows_left = rows;
    q->row_mask = ~0u;
  } else {
    q->end = dd_entries(cx);
  }
}

// Moves on to the next run of entries, and says whether there was one.
DD_FN bool dd_next_run(const dd_context *cx, dd_query *q) {
  if (q->wrapped_end > 0) {
    q->at = 0;
    q->end = q->wrapped_end;
    q->wrapped_end = 0;
    return true;
  }
  if (q->rows_left == 0) return false;
  const dd_u32 y = q->low[1] + q->y, z = q->low[2] + q->z, cells = 1u << cx->launch.cell_bits;
  const dd_u32 first = dd_cell(cx, q->low[0], y, z), end = first + q->span[0] + 1;
  q->at = cx->cells[first];
  q->end = cx->cells[end < cells ? end : cells];
  if (end > cells) q->wrapped_end = cx->cells[end - cells];
  q->row = dd_row(y, z);
  q->rows_left--;
  q->z += q->y == q->span[1];
  q->y = q->y == q->span[1] ? 0 : q->y + 1;
  return true;
}

// It may read a few points past the last, for which the host leaves room.
DD_FN void dd_find_batch(const dd_context *cx, dd_query *q) {
  const dd_u32 full = (DD_QUERY_BATCH - DD_QUERY_STRIDE + 1) * DD_BATCH_STEP;
  dd_u32 last = DD_BATCH_FIRST;
  do {
    for (; q->at < q->end && last < full; q->at += DD_QUERY_STRIDE) {
      DD_MEMORY const dd_point *points = DD_POINTS(cx) + q->at;
#pragma unroll
      for (dd_u32 k = 0; k < DD_QUERY_STRIDE; k++) {
        const dd_point point = points[k];
        const dd_real x = dd_fma(point.at[0], q->scale, -q->centre[0]), y = dd_fma(point.at[1], q->scale, -q->centre[1]),
                      z = dd_fma(point.at[2], q->scale, -q->centre[2]);
        const dd_real squared = DD_QUERY_DIMENSION == 1   ? x * x
                                : DD_QUERY_DIMENSION == 2 ? x * x + y * y
                                                          : x * x + y * y + z * z;
        const dd_u32 entry = q->at + k;
        const bool counts = (entry < q->end) & (entry != cx->entry) & (((point.row ^ q->row) & q->row_mask) == 0);
        DD_BATCH(cx, q)[last] = entry;
        if (counts & (squared < q->squared_radius)) last += DD_BATCH_STEP;
      }
    }
  } while (q->at >= q->end && dd_next_run(cx, q));
  q->next = DD_BATCH_FIRST;
  q->last = last;
}

DD_FN bool dd_query_next(const dd_context *cx, dd_query *q, dd_strand *other) {
  if (q->next == q->last) {
    dd_find_batch(cx, q);
    if (q->next == q->last) return false;
  }
  *other = DD_BATCH(cx, q)[q->next];
  q->next += DD_BATCH_STEP;
  return true;
}

#endif
