// Moves state between the columns and the lanes.
#ifndef DD_INCLUDE_CPU_LANE_COLUMNS_H
#define DD_INCLUDE_CPU_LANE_COLUMNS_H

namespace dd_lanes {

// Each of these moves one variable, of one strand or of a strand for each lane.
template <int Count, class Vector, class Scalar> DD_FN void dd_load_one(Vector *to, const Scalar *from, int lane) {
  DD_UNROLLED for (int index = 0; index < Count; index++) dd_set_lane(to[index], lane, from[index]);
}

template <int Count, class Vector, class Scalar> DD_FN void dd_store_one(Scalar *to, const Vector *from, int lane) {
  DD_UNROLLED for (int index = 0; index < Count; index++) dd_get_lane(to[index], from[index], lane);
}

// The compiler turns loops over plain arrays into shuffles. For a wider variable, that takes it too long.
template <int Count, class Scalar>
constexpr bool dd_shuffles = Count <= 4 && (sizeof(Scalar) == 4 || sizeof(Scalar) == DD_LANE_BYTES);
#define DD_EVERY_LANE(lane) _Pragma("GCC unroll 1") for (int lane = 0; lane < DD_LANES; lane++)

template <int Count, class Vector, class Scalar> DD_FN void dd_load_all(Vector *to, const Scalar *from) {
  if constexpr (dd_shuffles<Count, Scalar>) {
    Scalar lanes[Count][DD_LANES];
    DD_UNROLLED for (int index = 0; index < Count; index++) __builtin_prefetch(from + (4 * Count + index) * DD_LANES);
    if constexpr (Count == 1) __builtin_memcpy(lanes, from, sizeof lanes);
    else DD_EVERY_LANE(lane) {
      DD_UNROLLED for (int index = 0; index < Count; index++) lanes[index][lane] = from[lane * Count + index];
    }
    DD_UNROLLED for (int index = 0; index < Count; index++) {
      typedef DD_VECTOR_OF(Scalar) Packed;
      Packed packed;
      __builtin_memcpy(&packed, lanes[index], sizeof packed);
      to[index] = DD_CONVERT(Vector, packed);
    }
  } else {
    DD_EVERY_LANE(lane) dd_load_one<Count>(to, from + lane * Count, lane);
  }
}

template <int Count, class Vector, class Scalar> DD_FN void dd_store_all(Scalar *to, const Vector *from) {
  if constexpr (dd_shuffles<Count, Scalar>) {
    Scalar lanes[Count][DD_LANES];
    DD_UNROLLED for (int index = 0; index < Count; index++) {
      typedef DD_VECTOR_OF(Scalar) Packed;
      const Packed packed = DD_CONVERT(Packed, from[index]);
      __builtin_memcpy(lanes[index], &packed, sizeof packed);
    }
    if constexpr (Count == 1) __builtin_memcpy(to, lanes, sizeof lanes);
    else DD_EVERY_LANE(lane) {
      DD_UNROLLED for (int index = 0; index < Count; index++) to[lane * Count + index] = lanes[index][lane];
    }
  } else {
    DD_EVERY_LANE(lane) dd_store_one<Count>(to + lane * Count, from, lane);
  }
}

}  // namespace dd_lanes

#endif
