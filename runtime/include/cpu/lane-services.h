// The state, and the services that need the runtime, for code with one strand in each lane.
#ifndef DD_INCLUDE_CPU_LANE_SERVICES_H
#define DD_INCLUDE_CPU_LANE_SERVICES_H

#define DD_UNROLLED _Pragma("GCC unroll 16")

// Runs what follows for each lane of the mask, with its number in a variable of the given name.
#define DD_FOR_LANES(lane, mask) \
  for (dd_u32 dd_rest = dd_bits(mask), lane; dd_rest != 0 && (lane = __builtin_ctz(dd_rest), true); dd_rest &= dd_rest - 1)

namespace dd_lanes {

// Each lane's own sequence. A global's, which all share, stays a ::dd_seq until it is assigned.
struct dd_seq {
  dd_seq() = default;
  __attribute__((always_inline)) dd_seq(::dd_seq shared)
      : low(dd_each_int(shared.data)), high(dd_each_int(shared.data >> 32)), length(dd_each_int(shared.length)),
        tag(dd_each_int(shared.tag)) {}

  dd_int low, high, length, tag;
};

template <class Scalar> struct dd_in_lanes { typedef dd_int type; };
template <> struct dd_in_lanes<::dd_real> { typedef dd_real type; };
template <> struct dd_in_lanes<dd_i64> { typedef dd_long type; };
template <> struct dd_in_lanes<::dd_seq> { typedef dd_seq type; };

template <class Vector, class Scalar> DD_FN void dd_set_lane(Vector &to, int lane, Scalar value) {
  to[lane] = dd_to_lane(value);
}
DD_FN void dd_set_lane(dd_seq &to, int lane, ::dd_seq value) {
  to.low[lane] = dd_i32(value.data);
  to.high[lane] = dd_i32(value.data >> 32);
  to.length[lane] = value.length;
  to.tag[lane] = dd_i32(value.tag);
}

template <class Scalar, class Vector> DD_FN void dd_get_lane(Scalar &to, const Vector &from, int lane) {
  to = from[lane];
}
DD_FN void dd_get_lane(::dd_bool &to, const dd_truth &from, int lane) { to = from[lane] & 1; }
DD_FN void dd_get_lane(::dd_seq &to, const ::dd_seq &shared, int) { to = shared; }
DD_FN void dd_get_lane(::dd_seq &to, const dd_seq &from, int lane) {
  const dd_address data = dd_u32(from.low[lane]) | dd_address(dd_u32(from.high[lane])) << 32;
  to = {data, dd_i32(from.length[lane]), dd_u32(from.tag[lane])};
}

#define DD_LANE_MEMBER(member, scalar, count, ...) dd_in_lanes<::scalar>::type member[count];
struct dd_state {
  DD_LANE_COLUMNS(DD_LANE_MEMBER)
};

DD_FN dd_seq dd_choose(dd_truth condition, dd_seq yes, const dd_seq &no) {
  yes.low = DD_SELECT(condition, yes.low, no.low);
  yes.high = DD_SELECT(condition, yes.high, no.high);
  yes.length = DD_SELECT(condition, yes.length, no.length);
  yes.tag = DD_SELECT(condition, yes.tag, no.tag);
  return yes;
}
#undef DD_SELECT_WHOLE
#define DD_SELECT_WHOLE dd_choose

template <class Scalar> DD_FN auto dd_element(const ::dd_seq &shared, dd_int index, int width, int part) {
  typedef typename dd_in_lanes<Scalar>::type Vector;
  const Scalar *elements = reinterpret_cast<const Scalar *>(shared.data);
  return shared.length > 0 ? dd_gather(elements + part, index, shared.length, width) : Vector{};
}

template <class Scalar> DD_FN auto dd_element(const dd_seq &sequences, dd_int index, int width, int part) {
  typename dd_in_lanes<Scalar>::type result = {};
  DD_FOR_LANES(lane, dd_truth(dd_uint(index) < dd_uint(sequences.length))) {
    ::dd_seq own;
    dd_get_lane(own, sequences, lane);
    dd_set_lane(result, lane, reinterpret_cast<const Scalar *>(own.data)[dd_i64(index[lane]) * width + part]);
  }
  return result;
}
#undef DD_ELEMENT
#define DD_ELEMENT(cx, type, sequence, index, width, part) dd_element<::type>(sequence, index, width, part)

// While one exists, sequences are built in a lane's own scratch memory, which lasts as long as the strand there.
class dd_lane_scratch {
 public:
  __attribute__((always_inline)) dd_lane_scratch(dd_context *cx, int lane) : worker(dd_worker(cx)), lane(lane) {
    if (DD_ALLOCATES) worker.scratch.swap(worker.laneScratch[lane]);
  }
  __attribute__((always_inline)) ~dd_lane_scratch() {
    if (!DD_ALLOCATES) return;
    worker.crowdedLanes |= dd_u32(worker.scratch.isLarge()) << lane;
    worker.scratch.swap(worker.laneScratch[lane]);
  }

 private:
  dd::Worker &worker;
  int lane;
};

// Replaces a lane's sequence by one that also has the elements of `more`, and `extra` unset ones.
DD_OUTLINED ::dd_seq dd_lengthen(dd_context *cx, dd_seq &sequences, int lane, ::dd_seq more, int extra,
                                 int elementBytes) {
  dd_lane_scratch scratch(cx, lane);
  ::dd_seq own;
  dd_get_lane(own, sequences, lane);
  own = extra > 0 ? dd_seq_move(cx, own, extra, elementBytes) : dd_seq_concat(cx, own, more, elementBytes);
  dd_set_lane(sequences, lane, own);
  return own;
}

template <class Scalar, int Width>
DD_OUTLINED void dd_append(dd_context *cx, dd_truth running, dd_seq &sequences,
                           const typename dd_in_lanes<Scalar>::type *parts) {
  const dd_int lengths = sequences.length;
  DD_FOR_LANES(lane, running) {
    ::dd_seq own;
    dd_get_lane(own, sequences, lane);
    if (!dd::extendInPlace(own, 1)) own = dd_lengthen(cx, sequences, lane, {}, 1, Width * sizeof(Scalar));
    Scalar *last = reinterpret_cast<Scalar *>(own.data) + dd_i64(own.length - 1) * Width;
    DD_UNROLLED for (int part = 0; part < Width; part++) dd_get_lane(last[part], parts[part], lane);
  }
  sequences.length = lengths - running;
}

DD_FN dd_seq dd_concat(dd_context *cx, dd_truth running, dd_seq sequences, const dd_seq &others, int elementBytes) {
  DD_FOR_LANES(lane, running) {
    ::dd_seq more;
    dd_get_lane(more, others, lane);
    dd_lengthen(cx, sequences, lane, more, 0, elementBytes);
  }
  return sequences;
}

// Gives one lane's value, and directs the next printed text to that lane's buffer.
template <class Scalar>
DD_FN Scalar dd_value_to_print(dd_context *cx, const typename dd_in_lanes<Scalar>::type &value, int lane) {
  cx->textSlot = dd_worker(cx).textSlots[lane];
  Scalar own;
  dd_get_lane(own, value, lane);
  return own;
}

// Whether a check fails in any lane. The lanes are noted, so that the strands before them can still print their text.
DD_FN bool dd_any_fails(dd_context *cx, dd_truth failing) {
  if (__builtin_expect(!dd_any(failing), 1)) return false;
  dd_worker(cx).failedLanes = dd_bits(failing);
  return true;
}

DD_FN void dd_spawn(dd_context *cx, int lane, const ::dd_state *child) {
  dd_worker(cx).self = dd_worker(cx).selves[lane];
  ::dd_spawn(cx, child);
}

}  // namespace dd_lanes

#if DD_QUERY_DIMENSION
#include "include/cpu/lane-query.h"
#endif
#if DD_SPLITS_INTS
#include "include/cpu/lane-long-ints.h"
#endif

#endif
