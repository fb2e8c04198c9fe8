// Queries for code with one strand in each lane. Each lane meets its neighbours in the order that it would alone.
#ifndef DD_INCLUDE_CPU_LANE_QUERY_H
#define DD_INCLUDE_CPU_LANE_QUERY_H

namespace dd_lanes {

// Not a vector, since each lane's neighbour is loaded by itself.
struct dd_strand {
  ::dd_strand each[DD_LANES];
};
#define dd_each_strand(nobody) dd_strand{}

DD_FN dd_strand dd_choose(dd_truth condition, dd_strand yes, const dd_strand &no) {
  for (int lane = 0; lane < DD_LANES; lane++) yes.each[lane] = condition[lane] ? yes.each[lane] : no.each[lane];
  return yes;
}

// AMD's processors, which alone have SSE4A, gather slowly. The plain loads are kept from becoming a vector at once.
DD_FN void dd_load_lanes(dd_uint *to, const dd_u32 *table, dd_int indices) {
#if DD_LANES == 16 && !defined(__SSE4A__)
  *to = dd_uint(__builtin_ia32_gathersiv16si(dd_int{}, table, indices, -1, 4));
#else
  dd_unsigned_word places[DD_LANES];
  __builtin_memcpy(places, &indices, sizeof places);
  asm("" : "+m"(places));
  DD_UNROLLED for (int lane = 0; lane < DD_LANES; lane++) {
    reinterpret_cast<volatile dd_unsigned_word *>(to)[lane] = table[places[lane]];
  }
#endif
}

// All lanes go through their rows of cells together, in rounds that end when one has no more room in `found`.
struct dd_query {
  dd_real shift[3], limit, scale;  // as in the scalar dd_query
  dd_uint self, low[3], span[3];
  dd_uint at, end;   // what is left of each lane's present run
  dd_u32 y, z;       // the row of the next runs
  bool wrapped;      // whether those are the parts of the rows that wrap around
  dd_truth looking;  // the lanes that may find more
  dd_int counts;
  ::dd_strand found[DD_LANES][dd_query_room + 2 * DD_QUERY_LANES];
};

// Gives false if no lane has another row.
DD_FN bool dd_next_runs(const dd::Grid &grid, dd_query *__restrict q) {
  auto hasRow = [&]() __attribute__((always_inline)) { return q->looking & (q->y < q->span[1]) & (q->z < q->span[2]); };
  if (!dd_any(hasRow())) {
    q->y = 0;
    q->z++;
    q->wrapped = false;
    if (!dd_any(hasRow())) return false;
  }
  const dd_uint width = dd_uint{} + grid.mask[0] + 1, past = q->low[0] + q->span[0];
  const dd_truth wraps = hasRow() & (past > width), wanted = q->wrapped ? wraps : hasRow();
  const dd_uint row = (((q->low[1] + q->y) & grid.mask[1]) << grid.shift[1]) +
                      (((q->low[2] + q->z) & grid.mask[2]) << grid.shift[2]);
  const dd_uint from = q->wrapped ? row : row + q->low[0];
  const dd_uint to = row + (q->wrapped ? past - width : past < width ? past : width);
  dd_load_lanes(&q->at, grid.starts, wanted & dd_int(from));
  dd_load_lanes(&q->end, grid.starts, wanted & dd_int(to));
  q->wrapped = !q->wrapped && dd_any(wraps);
  q->y += !q->wrapped;
  return true;
}

DD_OUTLINED void dd_search(dd_context *cx, dd_query *__restrict q) {
  const dd_positions positions = dd_positions_of(cx);
  dd_word counts[DD_LANES] = {}, highest = 0;
  while (highest <= dd_query_room) {
    const dd_uint at = q->at, others = dd_candidates(at, q->end, q->self);
    const dd_truth isBusy = q->looking & (at < q->end);
    q->at = at + DD_QUERY_LANES;
    // The next rows are fetched first, which hides the wait for them.
    const bool goesOn = dd_any(isBusy & (q->at < q->end)) || dd_next_runs(dd_worker(cx).view.grid, q);
    DD_FOR_LANES(lane, isBusy) {
      counts[lane] += dd_gather_hits(positions, at[lane], others[lane], q->shift[0][lane], q->shift[1][lane],
                                     q->shift[2][lane], q->limit[lane], q->scale[lane], q->found[lane] + counts[lane]);
      highest = dd::greater(highest, counts[lane]);
    }
    if (goesOn) continue;
    q->looking = dd_truth{};
    break;
  }
  // A lane that has run out of neighbours reads strand 0.
  for (int lane = 0; lane < DD_LANES; lane++) {
    ::dd_strand *rest = q->found[lane] + counts[lane];
    do __builtin_memset(rest, 0, sizeof(dd_query_ints));
    while ((rest += DD_QUERY_LANES) < q->found[lane] + highest);
  }
  __builtin_memcpy(&q->counts, counts, sizeof counts);
}

DD_OUTLINED void dd_note_queries(dd::Worker &worker, const dd_query *q, dd_real x, dd_real y, dd_real z, dd_real radius) {
  const dd_positions all = dd_positions_of(&worker);
  dd_truth isCentred = q->looking & dd_truth(q->self < worker.view.grid.neighbours);
  dd_truth isWider = radius > ::dd_real(worker.reach.radius);
  const dd_uint places = q->self & dd_uint(isCentred);
#pragma GCC unroll 3
  for (int axis = 0; axis < DD_QUERY_DIMENSION; axis++) {
    dd_real own = {};
    DD_UNROLLED for (int lane = 0; lane < DD_LANES; lane++) own[lane] = all.first[axis * all.pitch + places[lane]];
    isCentred &= own == (axis == 0 ? x : axis == 1 ? y : z);
    isWider |= dd_truth(q->span[axis] > worker.reach.spans[axis]);
  }
  DD_FOR_LANES(lane, q->looking & (isWider | ~isCentred)) {
    dd::noteQuery(worker, isCentred[lane], x[lane], y[lane], z[lane], radius[lane], q->span[0][lane], q->span[1][lane],
                  q->span[2][lane]);
  }
}

DD_FN void dd_query_begin(dd_context *cx, dd_query *q, dd_truth running, dd_real x, dd_real y, dd_real z,
                          dd_real radius) {
  dd::Worker &worker = dd_worker(cx);
  const dd::Grid &grid = worker.view.grid;
  q->looking = running & (radius > 0) & ((x - x) + (y - y) + (z - z) == 0);
  if (__builtin_expect(!grid.starts, 0)) {
    // A dry run has one strand, in the first lane.
    if (q->looking[0]) worker.widestQuery = dd::greater<double>(worker.widestQuery, radius[0]);
    q->looking = dd_truth{};
    return;
  }
  dd_i32s selves;
  __builtin_memcpy(&selves, worker.selves, sizeof selves);
  dd_load_lanes(&q->self, grid.places, running & DD_CONVERT(dd_int, selves));
  const dd_real scale = q->scale = DD_SPHERE_SCALE(radius, dd_abs(x) + dd_abs(y) + dd_abs(z), dd_each_real(1));
  q->limit = (radius * scale) * (radius * scale);
  q->at = q->end = dd_uint{};
  q->y = q->z = 0;
  q->wrapped = false;
#pragma GCC unroll 3
  for (int axis = 0; axis < 3; axis++) {
    const dd_real centre = axis == 0 ? x : axis == 1 ? y : z;
    q->shift[axis] = -centre * scale;
    dd_find_cells<dd_int>(centre, radius, dd_real{} + ::dd_real(grid.origin[axis]), ::dd_real(grid.scale),
                          dd_uint{} + grid.mask[axis], q->low[axis], q->span[axis]);
  }
  if (__builtin_expect(grid.notesReach, 0)) dd_note_queries(worker, q, x, y, z, radius);
}

// Searches on for the lanes that have not left the loop. Gives false if none has anything left to find.
DD_FN bool dd_query_round(dd_context *cx, dd_query *q, dd_truth looping) {
  if (!dd_any(q->looking &= looping)) return false;
  dd_search(cx, q);
  return true;
}

// Gives the lanes that have a neighbour of this number in the round, and those neighbours. The others get strand 0.
DD_FN bool dd_query_next(const dd_query *q, int next, dd_truth looping, dd_truth &having, dd_strand &other) {
  if (!dd_any(having = looping & (q->counts > next))) return false;
  DD_UNROLLED for (int lane = 0; lane < DD_LANES; lane++) other.each[lane] = q->found[lane][next];
  return true;
}

// Loading four words of each neighbour and transposing them is quicker than a gather. All reads of the same four
// words come to the same instructions, which the compiler shares.
DD_FN dd_real dd_word_of_neighbours(dd_context *cx, const dd_strand &other, dd::Size offset) {
  const char *records = dd_worker(cx).view.grid.records + offset / (4 * DD_LANE_BYTES) * (4 * DD_LANE_BYTES);
  dd_line line;
  const auto recordOf = [&](int lane) __attribute__((always_inline)) {
    return records + other.each[lane] * dd_record_bytes;
  };
  DD_EACH_ROUND(k, 4) {
    const dd_rows rows = {recordOf(DD_IN_ROUND(k, 0)), recordOf(DD_IN_ROUND(k, 1)), recordOf(DD_IN_ROUND(k, 2)),
                          recordOf(DD_IN_ROUND(k, 3)), 0};
    line[k] = DD_JOIN_ROW(rows, quad, real, 0);
  }
  dd_transpose(line);
  return line[offset / DD_LANE_BYTES % 4];
}

template <class Scalar> DD_FN auto dd_of_neighbour(dd_context *cx, const dd_strand &other, dd::Size offset) {
  typedef typename dd_in_lanes<Scalar>::type Vector;
  if constexpr (sizeof(Scalar) == DD_LANE_BYTES) {
    return Vector(dd_word_of_neighbours(cx, other, offset));
  } else {
    Vector result = {};
    for (int lane = 0; lane < DD_LANES; lane++) {
      dd_set_lane(result, lane, ::dd_of_neighbour<Scalar>(cx, other.each[lane], offset));
    }
    return result;
  }
}

}  // namespace dd_lanes

#endif
