// Queries for code with one strand in each lane. Each lane searches by itself; then all go through their neighbours
// together, each in the order that it would have alone.
#ifndef DD_CPU_LANE_SERVICES_H
#define DD_CPU_LANE_SERVICES_H

namespace dd_lanes {

#if DD_QUERY_DIMENSION

typedef dd_int dd_strand;

struct dd_query {
  ::dd_query each[DD_LANES];
  dd_int counts;
  dd_truth goesOn;  // to another round
};

// A round of search in the lanes that are still looking. `sphere` starts the queries, unless it is null.
DD_OUTLINED void dd_search_lanes(dd_context *cx, dd_query *q, dd_u32 looking, const dd_real *sphere) {
  q->counts = q->goesOn = dd_int{};
  for (dd_u32 rest = sphere ? looking : 0; rest != 0; rest &= rest - 1) {
    const int lane = __builtin_ctz(rest);
    dd_aim_query(cx, &q->each[lane], dd_worker(cx).selves[lane], sphere[0][lane], sphere[1][lane], sphere[2][lane],
                 sphere[3][lane]);
  }
  for (dd_u32 rest = looking; rest != 0; rest &= rest - 1) {
    const int lane = __builtin_ctz(rest);
    if (q->each[lane].isOver) continue;
    dd_search(cx, &q->each[lane]);
    q->counts[lane] = q->each[lane].count;
    q->goesOn[lane] = -!q->each[lane].isOver;
  }
}

DD_FN dd_int dd_load_lanes(const void *table, dd_int index) {
#if DD_LANES == 16
  return __builtin_ia32_gathersiv16si(dd_int{}, table, index, -1, 4);
#else
  typedef dd_i32 Word __attribute__((may_alias));
  DD_EACH_LANE(dd_int, static_cast<const Word *>(table)[index[lane]]);
#endif
}

// Where the loop over a query has come to. It is apart from the query so that it can stay in registers.
struct dd_cursor {
  dd_int places;  // of the next neighbours among all lanes' queries, in words
  int next;
};

DD_FN dd_cursor dd_first_found() {
  dd_int places = {};
  for (int lane = 0; lane < DD_LANES; lane++) places[lane] = lane * int(sizeof(::dd_query) / 4);
  return {places, 0};
}

DD_FN dd_cursor dd_query_begin(dd_context *cx, dd_query *q, dd_truth running, dd_real x, dd_real y, dd_real z,
                               dd_real radius) {
  const dd_real sphere[] = {x, y, z, radius};
  dd_search_lanes(cx, q, dd_bits(running), sphere);
  return dd_first_found();
}

// Gives the lanes that have a next neighbour, among those that have not left the loop. The others get strand 0.
DD_FN bool dd_query_next(dd_context *cx, dd_query *q, dd_cursor &cursor, dd_truth looking, dd_truth &having,
                         dd_strand &other) {
  while (!dd_any(having = looking & (q->counts > cursor.next))) {
    if (__builtin_expect(!dd_any(looking & q->goesOn), 1)) return false;
    dd_search_lanes(cx, q, dd_bits(looking & q->goesOn), nullptr);
    cursor.next = 0;
  }
  other = having & dd_load_lanes(q->each[0].found + cursor.next++, cursor.places);
  return true;
}

DD_FN dd_real dd_of_neighbours(const float *column, dd_strand other) { return dd_real(dd_load_lanes(column, other)); }
DD_FN dd_int dd_of_neighbours(const dd_i32 *column, dd_strand other) { return dd_load_lanes(column, other); }
DD_FN dd_truth dd_of_neighbours(const ::dd_bool *column, dd_strand other) {
  DD_EACH_LANE(dd_truth, dd_to_lane(column[other[lane]]));
}

#undef DD_NEIGHBOUR
#define DD_NEIGHBOUR(cx, strand, member, type, count, offset, component) \
  dd_of_neighbours(dd_shared<::type>(cx, DD_SLOT(member), component), strand)

#endif

}  // namespace dd_lanes

#endif
