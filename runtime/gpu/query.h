// `sphere` on a GPU. Space is cut into cubes about one radius wide. Each row of cubes along x starts at a hashed place
// in one circular table of cells, so no bounding box is needed and a stray strand costs nothing. Strands are sorted by
// cell and then by number, so a query reads one run of entries a row, in an order that never depends on timing.
#ifndef DD_GPU_QUERY_H
#define DD_GPU_QUERY_H

// `seen` begins with a column of these, and goes on with the other columns that strands read of each other.
typedef struct __attribute__((aligned(16))) {
  dd_real at[3];
  dd_u32 row;  // tells apart the rows that share cells
} dd_point;
DD_ASSERT(point_has_four_reals, sizeof(dd_point) == 4 * sizeof(dd_real));

#define DD_POINTS(cx) ((DD_MEMORY dd_point *)(cx)->seen)
#define DD_IS_POSITION(member) (&((dd_state *)0)->member[0] == (void *)&((dd_state *)0)->DD_POSITION[0])

DD_FN dd_u32 dd_seen_offset(dd_u32 state_offset) {
  dd_u32 total = sizeof(dd_point);
#define DD_ADD_EARLIER(member, type, count, offset, bits, element_bytes) \
  if (((bits) & DD_COLUMN_SHARED) && !DD_IS_POSITION(member) && offset < (dd_i64)state_offset) total += sizeof(type) * count;
  DD_COLUMNS(DD_ADD_EARLIER)
  return total;
}

#define DD_NEIGHBOUR(cx, entry, member, type, count, offset, component)                                         \
  (DD_IS_POSITION(member) ? (DD_MEMORY type *)(DD_POINTS(cx) + (entry))                                         \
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

// Searching and using neighbours take turns, a batch at a time, so that the threads of a warp do the same thing at once.
enum { DD_QUERY_BATCH = 32 };

typedef struct {
  dd_real centre[3], squared_radius;
  dd_u32 low[3], span[3];  // in cubes; a span of 0 is one cube
  dd_u32 rows_left, y, z;  // the next row, from `low`
  dd_u32 at, end;          // the rest of this row's entries, which may run once around the table
  dd_u32 row, row_mask;
} dd_search;

typedef struct {
  dd_search search;
  dd_u32 count, taken;
  dd_strand found[DD_QUERY_BATCH];
} dd_query;

DD_FN dd_u32 dd_entries(const dd_context *cx) { return cx->cells[1u << cx->launch.cell_bits]; }

DD_FN void dd_query_begin(dd_context *cx, dd_query *q, dd_real x, dd_real y, dd_real z, dd_real radius) {
  dd_search s = {{x, y, z}, radius * radius, {0, 0, 0}, {0, 0, 0}, 0, 0, 0, 0, 0, 0, 0};
  if (radius > cx->radius && radius < 1e30f) cx->radius = (float)radius;
  if (radius > 0 && cx->launch.indexed) {
    const dd_real reach = radius * 1.001f;  // past any rounding of the distance
    bool narrow = cx->launch.cells_per_unit > 0;
    for (int i = 0; i < DD_QUERY_DIMENSION; i++) {
      s.low[i] = dd_cube(cx, s.centre[i] - reach);
      s.span[i] = dd_cube(cx, s.centre[i] + reach) - s.low[i];
      narrow = narrow && s.span[i] < (i == 0 ? 1u << cx->launch.cell_bits : 0xffffu);
    }
    const dd_u32 rows = (s.span[1] + 1) * (s.span[2] + 1);
    if (narrow && rows < cx->launch.strands) {
      s.rows_left = rows;
      s.row_mask = ~0u;
    } else {
      s.end = dd_entries(cx);
    }
  }
  q->search = s;
  q->count = q->taken = DD_QUERY_BATCH;
}

DD_FN void dd_next_row(const dd_context *cx, dd_search *s, dd_u32 entries) {
  const dd_u32 y = s->low[1] + s->y, z = s->low[2] + s->z;
  const dd_u32 first = dd_cell(cx, s->low[0], y, z), last = dd_cell(cx, s->low[0] + s->span[0], y, z);
  s->at = cx->cells[first];
  s->end = cx->cells[last + 1] + (last < first ? entries : 0);
  s->row = dd_row(y, z);
  s->rows_left--;
  s->z += s->y == s->span[1];
  s->y = s->y == s->span[1] ? 0 : s->y + 1;
}

DD_FN void dd_find_batch(const dd_context *cx, dd_query *q) {
  dd_search s = q->search;
  const dd_u32 entries = dd_entries(cx);
  dd_u32 count = 0;
  for (;;) {
    for (; s.at < s.end && count < DD_QUERY_BATCH; s.at++) {
      const dd_u32 entry = s.at < entries ? s.at : s.at - entries;
      const dd_point point = DD_POINTS(cx)[entry];
      dd_real squared = 0;
      for (int i = 0; i < DD_QUERY_DIMENSION; i++) squared += (point.at[i] - s.centre[i]) * (point.at[i] - s.centre[i]);
      if ((squared < s.squared_radius) & (((point.row ^ s.row) & s.row_mask) == 0) & (entry != cx->entry)) {
        q->found[count++] = entry;
      }
    }
    if (s.rows_left == 0 || count == DD_QUERY_BATCH) break;
    dd_next_row(cx, &s, entries);
  }
  q->search = s;
  q->count = count;
  q->taken = 0;
}

DD_FN bool dd_query_next(const dd_context *cx, dd_query *q, dd_strand *other) {
  if (q->taken == DD_QUERY_BATCH) dd_find_batch(cx, q);
  if (q->taken == q->count) return false;
  *other = q->found[q->taken++];
  return true;
}

#endif
