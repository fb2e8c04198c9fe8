// Creates strands in lanes for a loop that takes them one at a time.
#ifndef DD_INCLUDE_CPU_LANE_SUPPLY_H
#define DD_INCLUDE_CPU_LANE_SUPPLY_H

#include "include/cpu/lane-creation.h"

namespace dd_lanes {

void dd_supply(dd::Worker &worker, const dd_globals *g, const dd::Batch &batch, int first, ::dd_state *states) {
  for (int done = 0; done < dd::MostLanes && first + done < batch.count; done += DD_LANES) {
    const NextStrands next(batch, first + done);
    dd_state state;
    dd_create_all(worker, g, next, state);
#define DD_HAND_OVER(to, state, lane, d, member, type, count, ...) dd_store_one<count>(to.member, state.member, lane);
    for (int lane = 0; lane < next.count; lane++) {
      DD_LANE_COLUMNS_WITH(DD_HAND_OVER, states[done + lane], state, lane, )
    }
  }
}

}  // namespace dd_lanes

#endif
