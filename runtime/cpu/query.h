// Sphere queries. Each row of cells is one run of neighbours, whose distances are tested a vector at a time; the hits
// are gathered without a branch, so the program's loop over them has only its end to mispredict.
#ifndef DD_CPU_QUERY_H
#define DD_CPU_QUERY_H

#if defined(__AVX512F__) && !DD_DOUBLE
#define DD_QUERY_LANES 16
#elif defined(__AVX2__) && !DD_DOUBLE
#define DD_QUERY_LANES 8
#else
#define DD_QUERY_LANES 4
#endif

typedef dd_real dd_query_reals __attribute__((vector_size(DD_QUERY_LANES * sizeof(dd_real))));
typedef int dd_query_ints __attribute__((vector_size(DD_QUERY_LANES * sizeof(int))));

constexpr int dd_query_room = 128;

struct dd_query {
  dd_real centre[3], radius;
  int next, count;  // among those found
  // How far the search has come: the runs that it has begun, and where the last goes on. `begun` is -1 at the end.
  dd_i64 begun;
  dd_u32 at;
  dd_strand found[dd_query_room + DD_QUERY_LANES];
};

// Writes those of `first`, `first` + 1, ... that lie within the sphere, come before `end` and are not the caller.
DD_FN int dd_gather_hits(const dd_query_reals &squares, dd_real limit, const dd_u32 *strands, dd_u32 self, dd_u32 first,
                         dd_u32 end, dd_strand *to) {
  dd_query_ints others;
  __builtin_memcpy(&others, strands + first, sizeof others);
  dd_u32 within = (1u << dd::lesser<dd_u32>(end - first, DD_QUERY_LANES)) - 1;
#if DD_QUERY_LANES == 16
  constexpr int LessThan = 1, NotEqual = 4, CurrentRounding = 4;
  unsigned short hits = __builtin_ia32_cmpps512_mask(squares, dd_query_reals{} + limit, LessThan, within, CurrentRounding);
  hits = __builtin_ia32_cmpd512_mask(others, dd_query_ints{} + int(self), NotEqual, hits);
  typedef dd_u32 Numbers __attribute__((vector_size(64)));
  Numbers numbers = Numbers{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15} + first;
  dd_query_ints packed = __builtin_ia32_compresssi512_mask(dd_query_ints(numbers), dd_query_ints(numbers), hits);
  __builtin_memcpy(to, &packed, sizeof packed);
  return __builtin_popcount(hits);
#else
  dd_query_ints isHit = __builtin_convertvector(squares < limit, dd_query_ints) & (others != int(self));
#if DD_QUERY_LANES == 8
  dd_u32 hits = within & __builtin_ia32_movmskps256(dd_query_reals(isHit));
#else
  dd_u32 hits = within & ((isHit[0] & 1) | (isHit[1] & 2) | (isHit[2] & 4) | (isHit[3] & 8));
#endif
  typedef dd_u32 Four __attribute__((vector_size(16)));
  static constexpr Four setBits[16] = {{},  {0},    {1},    {0, 1},    {2},    {0, 2},    {1, 2},    {0, 1, 2},
                                       {3}, {0, 3}, {1, 3}, {0, 1, 3}, {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3}};
  int count = 0;
  for (int lane = 0; lane < DD_QUERY_LANES; lane += 4) {
    Four packed = setBits[hits >> lane & 15] + (first + lane);
    __builtin_memcpy(to + count, &packed, sizeof packed);
    count += __builtin_popcount(hits >> lane & 15);
  }
  return count;
#endif
}

// Finds the next neighbours, as many as there is room for.
DD_OUTLINED void dd_query_search(dd_context *cx, dd_query *__restrict q) {
  const dd::Grid &grid = dd_worker(cx).scene.grid;
  dd_u32 low[3] = {}, span[3] = {1, 1, 1};
  const dd_real *positions[DD_QUERY_DIMENSION];
#pragma GCC unroll 3
  for (int axis = 0; axis < DD_QUERY_DIMENSION; axis++) {
    int from = dd::cellOf<dd_real>(q->centre[axis] - q->radius, grid.origin[axis], grid.scale);
    int to = dd::cellOf<dd_real>(q->centre[axis] + q->radius, grid.origin[axis], grid.scale);
    low[axis] = dd_u32(from) & grid.mask[axis];
    span[axis] = dd::lesser(dd_u32(to - from), grid.mask[axis]) + 1;
    positions[axis] = dd_shared<dd_real>(cx, DD_SLOT(DD_POSITION), axis);
  }
  const dd_u32 *starts = grid.starts, *strands = grid.strands, self = dd_worker(cx).self;
  const dd_real limit = q->radius * q->radius;
  int count = 0;
  // Gives whether it ran out of room.
  auto search = [&](dd_u32 at, dd_u32 end) __attribute__((always_inline)) {
    for (;; at += DD_QUERY_LANES) {
      if (__builtin_expect(count > dd_query_room, 0)) {
        q->at = at;
        return true;
      }
      dd_query_reals squares = {};
#pragma GCC unroll 3
      for (int axis = 0; axis < DD_QUERY_DIMENSION; axis++) {
        dd_query_reals along;
        __builtin_memcpy(&along, positions[axis] + at, sizeof along);
        along -= q->centre[axis];
        squares = axis == 0 ? along * along : squares + along * along;
      }
      count += dd_gather_hits(squares, limit, strands, self, at, end, q->found + count);
      if (__builtin_expect(end - at <= DD_QUERY_LANES, 1)) return false;
    }
  };
  // A row that wraps around is two runs.
  const dd_u32 width = grid.mask[0] + 1, past = low[0] + span[0];
  dd_i64 run = 0;
  const dd_i64 begun = q->begun;
  q->next = 0;
  for (dd_u32 from = low[0], to = dd::lesser(past, width);; from = 0, to = past - width) {
    for (dd_u32 z = low[2]; z < low[2] + span[2]; z++) {
      const dd_u32 *plane = DD_QUERY_DIMENSION < 3 ? starts : starts + ((z & grid.mask[2]) << grid.shift[2]);
      for (dd_u32 y = low[1]; y < low[1] + span[1]; y++) {
        const dd_u32 *row = DD_QUERY_DIMENSION < 2 ? plane : plane + ((y & grid.mask[1]) << grid.shift[1]);
        dd_u32 at = row[from], end = row[to];
        if (__builtin_expect(++run <= begun, 0)) {
          if (run < begun) continue;
          at = q->at;
        }
        if (!search(at, end)) continue;
        q->begun = run;
        q->count = count;
        return;
      }
    }
    if (past <= width || from == 0) break;
  }
  q->begun = -1;
  q->count = count;
}

DD_FN void dd_query_begin(dd_context *cx, dd_query *q, dd_real x, dd_real y, dd_real z, dd_real radius) {
  q->centre[0] = x;
  q->centre[1] = y;
  q->centre[2] = z;
  q->radius = radius;
  q->next = q->count = 0;
  // No strand is near a centre that is infinite or NaN.
  bool isEmpty = !(radius > 0 && (x - x) + (y - y) + (z - z) == 0);
  q->begun = isEmpty ? -1 : 0;
  dd::Worker &worker = dd_worker(cx);
  if (__builtin_expect(!worker.scene.grid.starts, 0)) {
    // A rehearsal, from which the index learns what size its cells should have.
    if (!isEmpty) worker.widestQuery = dd::greater<double>(worker.widestQuery, radius);
    q->begun = -1;
  }
}

DD_FN bool dd_query_next(dd_context *cx, dd_query *q, dd_strand *other) {
  if (__builtin_expect(q->next == q->count, 0)) {
    if (q->begun < 0) return false;
    dd_query_search(cx, q);
    if (q->count == 0) return false;
  }
  *other = q->found[q->next++];
  return true;
}

#endif
