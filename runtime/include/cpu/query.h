// Sphere queries. Each row of cells is one run of neighbours, whose distances are tested a vector at a time; the hits
// are gathered without a branch, so the program's loop over them has only its end to mispredict.
#ifndef DD_INCLUDE_CPU_QUERY_H
#define DD_INCLUDE_CPU_QUERY_H

#if defined(__AVX512F__) && !DD_DOUBLE
#define DD_QUERY_LANES 16
#elif defined(__AVX2__) && !DD_DOUBLE
#define DD_QUERY_LANES 8
#else
#define DD_QUERY_LANES 4
#endif

typedef dd_real dd_query_reals __attribute__((vector_size(DD_QUERY_LANES * sizeof(dd_real))));
typedef int dd_query_ints __attribute__((vector_size(DD_QUERY_LANES * sizeof(int))));

typedef dd_u32 dd_four_numbers __attribute__((vector_size(16)));

constexpr int dd_query_room = 112, dd_query_runs = 24;

// A search goes on in rounds, each of which fills `found`.
struct dd_query {
  // A position times `scale`, plus `shift`, is its offset from the centre. `limit` is the squared radius at that scale.
  dd_real shift[3], limit, scale;
  dd_strand self;
  int next, count;  // among those found
  bool isOver;      // whether no round is left

  dd_four_numbers low, span;  // the cells on each axis
  dd_u32 y, z;                // the first of their rows that is not yet listed
  int run, runs;              // among those listed
  dd_u32 at[dd_query_runs + 2], end[dd_query_runs + 2];

  dd_strand found[dd_query_room + DD_QUERY_LANES];
};

// The first cell that a sphere touches and the number of them, for several axes or several spheres at once.
template <class Ints, class Reals, class Numbers>
DD_FN void dd_find_cells(const Reals &centre, const Reals &radius, const Reals &origin, dd_real scale, Numbers mask,
                         Numbers &low, Numbers &span) {
  Reals lowest = centre - radius, highest = centre + radius;
  dd::toCell(lowest, origin, scale);
  dd::toCell(highest, origin, scale);
  const Numbers first = Numbers(__builtin_convertvector(lowest, Ints));
  const Numbers reach = Numbers(__builtin_convertvector(highest, Ints)) - first;
  low = first & mask;
  span = (reach < mask ? reach : mask) + 1;
}

// Of a vector of neighbours from `first` on, the bits of those that come before `end` and are not the caller.
template <class Numbers> DD_FN Numbers dd_candidates(Numbers first, Numbers end, Numbers self) {
  const Numbers one = Numbers{} + 1, all = Numbers{} + DD_QUERY_LANES, left = end - first, own = self - first;
  return ((one << (left < all ? left : all)) - 1) & ~(one << (own < all ? own : all));
}

// The positions of the neighbours, axis by axis.
struct dd_positions {
  const dd_real *first;
  dd::Size pitch;
};

DD_FN dd_positions dd_positions_of(dd_context *cx) {
  const dd::Grid &grid = dd_worker(cx).view.grid;
  return {static_cast<const dd_real *>(grid.positions), grid.pitch};
}

// The product is exact, so fusing it changes nothing but the cost, which is then that of the addition alone.
DD_FN dd_query_reals dd_scaled_offset(dd_query_reals at, dd_real scale, dd_real shift) {
  const dd_query_reals zero = {};
#if DD_QUERY_LANES == 16 && !defined(__clang__)
  return __builtin_ia32_vfmaddps512_mask(at, scale - zero, shift - zero, -1, 4);
#elif DD_QUERY_LANES == 8 && defined(__FMA__) && !defined(__clang__)
  return __builtin_ia32_vfmaddps256(at, scale - zero, shift - zero);
#else
  return at * scale + (shift - zero);
#endif
}

// Writes the candidates whose squared distance is below `limit`, and gives their number. It overwrites a whole vector.
// x, y and z are the query's shift.
DD_FN int dd_gather_hits(dd_positions positions, dd_u32 first, dd_u32 others, dd_real x, dd_real y, dd_real z,
                         dd_real limit, dd_real scale, dd_strand *to) {
  dd_query_reals squares = {};
#pragma GCC unroll 3
  for (int axis = 0; axis < DD_QUERY_DIMENSION; axis++) {
    dd_query_reals along;
    __builtin_memcpy(&along, positions.first + axis * positions.pitch + first, sizeof along);
    along = dd_scaled_offset(along, scale, axis == 0 ? x : axis == 1 ? y : z);
    squares = axis == 0 ? along * along : squares + along * along;
  }
#if DD_QUERY_LANES == 16
  constexpr int LessThan = 1, CurrentRounding = 4;
  const dd_query_reals limits = limit - dd_query_reals{};
  const dd_u32 hits = __builtin_ia32_cmpps512_mask(squares, limits, LessThan, others, CurrentRounding);
  const dd_query_ints numbers = dd_query_ints{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15} + int(first);
  const dd_query_ints packed = __builtin_ia32_compresssi512_mask(numbers, numbers, hits);
  __builtin_memcpy(to, &packed, sizeof packed);
  return __builtin_popcount(hits);
#else
#if DD_QUERY_LANES == 8
  const dd_u32 hits = others & __builtin_ia32_movmskps256(dd_query_reals(squares < limit));
#else
  const auto isHit = squares < limit;
  const dd_u32 hits = others & ((isHit[0] & 1) | (isHit[1] & 2) | (isHit[2] & 4) | (isHit[3] & 8));
#endif
  typedef dd_four_numbers Four;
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

// Lists the runs of neighbours in the next rows, less the empty ones. A row that wraps around has two.
DD_FN void dd_list_runs(const dd::Grid &grid, dd_query *__restrict q) {
  const dd_u32 width = grid.mask[0] + 1, from = q->low[0], past = from + q->span[0], to = dd::lesser(past, width);
  const dd_u32 rows = DD_QUERY_DIMENSION < 2 ? 1 : q->span[1], planes = DD_QUERY_DIMENSION < 3 ? 1 : q->span[2];
  const dd_u32 lowY = q->low[1], maskY = grid.mask[1], shiftY = grid.shift[1];
  dd_u32 y = q->y, z = q->z;
  int runs = 0;
  auto list = [&](dd_u32 at, dd_u32 end) __attribute__((always_inline)) {
    q->at[runs] = at;
    q->end[runs] = end;
    runs += at < end;
  };
  for (; z < planes; z++, y = 0) {
    const dd_u32 *plane = grid.starts + (((q->low[2] + z) & grid.mask[2]) << grid.shift[2]);
    for (; y < rows && runs <= dd_query_runs; y++) {
      const dd_u32 *row = plane + (((lowY + y) & maskY) << shiftY);
      list(row[from], row[to]);
      if (__builtin_expect(past > width, 0)) list(row[0], row[past - width]);
    }
    if (y < rows) break;
  }
  q->y = y;
  q->z = z;
  q->run = 0;
  q->runs = runs;
}

// One round. It finds at least one neighbour, unless it is the last.
DD_OUTLINED void dd_search(dd_context *cx, dd_query *__restrict q) {
  const dd::Grid &grid = dd_worker(cx).view.grid;
  const dd_positions positions = dd_positions_of(cx);
  const dd_real x = q->shift[0], y = q->shift[1], z = q->shift[2], limit = q->limit, scale = q->scale;
  const dd_strand self = q->self;
  int count = 0;
  do {
    if (q->run == q->runs) dd_list_runs(grid, q);
    // One loop takes all vectors of all runs: a loop for each run would end in a mispredicted branch.
    int run = q->run;
    for (const int runs = q->runs; run < runs && count <= dd_query_room;) {
      const dd_u32 at = q->at[run], end = q->end[run];
      count += dd_gather_hits(positions, at, dd_candidates(at, end, self), x, y, z, limit, scale, q->found + count);
      q->at[run] = at + DD_QUERY_LANES;
      run += end - at <= DD_QUERY_LANES;
    }
    q->run = run;
    q->isOver = run == q->runs && q->z == q->span[2];
  } while (!q->isOver && count <= dd_query_room);
  q->next = 0;
  q->count = count;
}

DD_FN void dd_query_begin(dd_context *cx, dd_query *q, dd_real x, dd_real y, dd_real z, dd_real radius) {
  dd::Worker &worker = dd_worker(cx);
  const dd::Grid &grid = worker.view.grid;
  q->next = q->count = 0;
  // No strand is near a centre that is infinite or NaN.
  q->isOver = !(radius > 0 && (x - x) + (y - y) + (z - z) == 0);
  if (__builtin_expect(!grid.starts, 0)) {
    // A dry run, from which the index learns what size its cells should have.
    if (!q->isOver) worker.widestQuery = dd::greater<double>(worker.widestQuery, radius);
    q->isOver = true;
  }
  const dd_real scale = q->scale = DD_SPHERE_SCALE(radius, dd_abs(x) + dd_abs(y) + dd_abs(z), dd_real(1));
  q->shift[0] = -x * scale;
  q->shift[1] = -y * scale;
  q->shift[2] = -z * scale;
  q->limit = (radius * scale) * (radius * scale);
  q->self = q->isOver ? 0 : grid.places[worker.self];
  q->y = q->z = q->run = q->runs = 0;

  typedef dd_real Reals __attribute__((vector_size(4 * sizeof(dd_real))));
  typedef int Ints __attribute__((vector_size(16)));
  const Reals centre = {x, y, z}, origin = {dd_real(grid.origin[0]), dd_real(grid.origin[1]), dd_real(grid.origin[2])};
  const dd_four_numbers mask = {grid.mask[0], grid.mask[1], grid.mask[2]};
  dd_find_cells<Ints>(centre, radius - Reals{}, origin, dd_real(grid.scale), mask, q->low, q->span);
  if (__builtin_expect(grid.notesReach, 0) && !q->isOver) {
    const dd_positions all = dd_positions_of(cx);
    bool isCentred = q->self < grid.neighbours;
    for (int axis = 0; axis < DD_QUERY_DIMENSION; axis++) isCentred = isCentred && all.first[axis * all.pitch + q->self] == centre[axis];
    dd::noteQuery(worker, isCentred, x, y, z, radius, q->span[0], q->span[1], q->span[2]);
  }
}

DD_FN bool dd_query_next(dd_context *cx, dd_query *q, dd_strand *other) {
  if (__builtin_expect(q->next == q->count, 0)) {
    if (q->isOver) return false;
    dd_search(cx, q);
    if (q->count == 0) return false;
  }
  *other = q->found[q->next++];
  return true;
}

#endif
