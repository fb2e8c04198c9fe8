// The services of strand code on the CPU that need no dd_state.
#ifndef DD_CPU_PRELUDE_H
#define DD_CPU_PRELUDE_H

#include "cpu/worker.h"

#define DD_GLOBALS_SPACE

DD_FN dd::Worker &dd_worker(dd_context *cx) { return *static_cast<dd::Worker *>(cx); }

DD_FN dd_int dd_count(dd_context *cx, int set) {
  const dd::Scene &scene = dd_worker(cx).scene;
  return dd_int((set & DD_SET_ACTIVE ? scene.active : 0) + (set & DD_SET_STABLE ? scene.stable : 0));
}

#endif
