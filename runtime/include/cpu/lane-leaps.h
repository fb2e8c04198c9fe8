// The loop around `dd_leap` in lanes.
#ifndef DD_INCLUDE_CPU_LANE_LEAPS_H
#define DD_INCLUDE_CPU_LANE_LEAPS_H

#include "include/cpu/lane-group.h"

namespace dd_lanes {

// Leaps until a quarter of the lanes wait for a whole step. Where no lane can leap, the next step is seldom different.
int dd_cross_empty_space(dd::Worker &worker, const dd_globals *__restrict g, dd_truth running,
                         dd_state *__restrict state, dd_uint &__restrict stepsLeft) {
  if (!DD_HAS_MAPS(g)) return dd::StepsPerCheck;
  const int busy = __builtin_popcount(dd_bits(running));
  for (bool hasLeapt = false;; hasLeapt = true) {
    const dd_int idle = dd_leap(&worker, g, running, state, DD_CONVERT(dd_real, DD_CONVERT(dd_i32s, stepsLeft - 1)));
    stepsLeft -= dd_uint(idle);
    running &= idle != 0;
    const int leaping = __builtin_popcount(dd_bits(running));
    if (leaping * 4 <= busy * 3) return leaping == 0 && !hasLeapt ? 1 : 0;
  }
}

}  // namespace dd_lanes

#endif
