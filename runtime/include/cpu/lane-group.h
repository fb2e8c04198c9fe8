// What joins a program's files of lane code. They are compiled apart, so that an edit pays for only one of them.
#ifndef DD_INCLUDE_CPU_LANE_GROUP_H
#define DD_INCLUDE_CPU_LANE_GROUP_H

namespace dd_lanes {

// The strands in the lanes.
struct LaneGroup {
  dd_state state;
  dd_int running, status;
  dd_uint stepsLeft;  // before each must pause
  dd_i64 patience;    // how many more steps of idle lanes are worth less than a refill
};

// Takes steps until it pays to refill the idle lanes, or at most StepsPerCheck. Gives whether it would have gone on.
bool dd_take_steps(dd::Worker &worker, const dd_globals *__restrict g, LaneGroup &group);

// Takes idle steps in empty space, but not the last that a lane has left. Gives how many steps to wait before trying again.
int dd_cross_empty_space(dd::Worker &worker, const dd_globals *__restrict g, dd_truth running,
                         dd_state *__restrict state, dd_uint &__restrict stepsLeft);

}  // namespace dd_lanes

#endif
