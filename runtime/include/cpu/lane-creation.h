// Creates a strand in each lane.
#ifndef DD_INCLUDE_CPU_LANE_CREATION_H
#define DD_INCLUDE_CPU_LANE_CREATION_H

#include "include/cpu/lane-columns.h"

namespace dd_lanes {

// The strands of a batch that take the lanes together. An idle lane repeats the last of them.
struct NextStrands {
  __attribute__((always_inline)) NextStrands(const dd::Batch &batch, int first)
      : count(dd::lesser(batch.count - first, DD_LANES)), running(~dd_truth{}) {
    if (count == DD_LANES) {
      __builtin_memcpy(&places, batch.strands + first, sizeof places);
      return;
    }
    DD_EVERY_LANE(lane) {
      places[lane] = batch.strands[first + dd::lesser(lane, count - 1)];
      running[lane] = -(lane < count);
    }
  }

  int count;
  dd_truth running;
  dd_u32s places = {};
};

DD_FN void dd_create_all(dd::Worker &worker, const dd_globals *__restrict g, const NextStrands &next, dd_state &state) {
  typedef DD_VECTOR_OF(double) Doubles;
  typedef DD_VECTOR_OF(::dd_uint) Values;
  const dd::StepView &view = worker.view;
  dd_in_lanes<::dd_int>::type at[DD_AXES];
  dd_u32s rest = next.places + dd_u32(view.firstNumber);
  DD_UNROLLED for (int axis = DD_AXES - 1; axis >= 0; axis--) {
    // Vectors cannot divide ints, but doubles hold every quotient of 32-bit ones exactly enough.
    const dd_u32s rows = axis == 0 ? dd_u32s{} : DD_CONVERT(dd_u32s, DD_CONVERT(Doubles, rest) / double(view.sizes[axis]));
    const Values steps = DD_CONVERT(Values, rest - rows * dd_u32(view.sizes[axis]));
    const Values wrapped = steps * ::dd_uint(view.stride) + ::dd_uint(view.first[axis]);
    ::dd_int values[DD_LANES];
    __builtin_memcpy(values, &wrapped, sizeof values);
    dd_load_all<1>(at + axis, values);
    rest = rows;
  }
  dd_enter(worker, dd::Place::Creation);
  dd_create(&worker, g, next.running, at, &state);
}

}  // namespace dd_lanes

#endif
