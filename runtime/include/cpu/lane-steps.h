// The loop around `update` in lanes.
#ifndef DD_INCLUDE_CPU_LANE_STEPS_H
#define DD_INCLUDE_CPU_LANE_STEPS_H

#include "include/cpu/lane-group.h"

namespace dd_lanes {

// Strands that began together tend to branch together and to read the same samples, so the longer they have run, the
// longer they may keep lanes waiting.
bool dd_take_steps(dd::Worker &worker, const dd_globals *__restrict g, LaneGroup &group) {
  dd_state state = group.state;
  dd_int running = group.running, status = group.status;
  dd_uint stepsLeft = group.stepsLeft;
  dd_i64 patience = group.patience;
  int untilCheck = dd::StepsPerCheck, untilLeap = 0;
  do {
    if (DD_LEAPS && untilLeap-- == 0) untilLeap = dd_cross_empty_space(worker, g, running, &state, stepsLeft);
    const dd_int asked = dd_update(&worker, g, running, &state);
    status |= asked & running;
    stepsLeft += dd_uint(running);
    running &= (asked == int(DD_ACTIVE)) & dd_int(stepsLeft != 0);
    const int busy = __builtin_popcount(dd_bits(running));
    patience += busy == DD_LANES ? DD_LANES / 4 : busy - DD_LANES;
    if (DD_STEPPED || busy == 0 || patience <= 0) break;
    if ((DD_ALLOCATES && worker.crowdedLanes != 0) || (DD_PRINTS && worker.hasPrinted)) break;
  } while (--untilCheck > 0);
  group = {state, running, status, stepsLeft, patience};
  return untilCheck == 0;
}

}  // namespace dd_lanes

#endif
