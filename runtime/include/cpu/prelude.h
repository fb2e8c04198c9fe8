// The services of strand code on the CPU that need no dd_state.
#ifndef DD_INCLUDE_CPU_PRELUDE_H
#define DD_INCLUDE_CPU_PRELUDE_H

#include "cpu/worker.h"

#define DD_GLOBALS_SPACE

// Whether strand code can throw an Error.
#define DD_MAY_THROW (DD_CAN_FAIL || DD_ALLOCATES || DD_SPAWNS || DD_PRINTS)

DD_FN dd::Worker &dd_worker(dd_context *cx) { return *static_cast<dd::Worker *>(cx); }

// Notes which part of the program is about to run, for the message of a fault.
DD_FN void dd_enter(dd::Worker &worker, dd::Place place) {
  if (DD_MAY_THROW) worker.place = place;
}

DD_FN dd_int dd_count(dd_context *cx, int set) {
  const dd::StepView &view = dd_worker(cx).view;
  return dd_int((set & DD_SET_ACTIVE ? view.active : 0) + (set & DD_SET_STABLE ? view.stable : 0));
}

#endif
