// The services of global code, which runs on the host for every target.
#ifndef DD_INCLUDE_GLOBAL_PRELUDE_H
#define DD_INCLUDE_GLOBAL_PRELUDE_H

// Global code is compiled without the optimiser, which pays only if there are loops. Before GCC 12 the pragma would drop
// the command line's other options.
#if DD_OPTIMIZE && __GNUC__ >= 12 && !defined(__clang__)
#pragma GCC optimize("O1")
#endif

#include "core/global-code.h"

#define DD_GLOBALS_SPACE

DD_FN dd_int dd_count(dd_context *cx, int set) { return dd_int(dd::countStrands(cx, set)); }

DD_FN dd_real dd_reduce_real(dd_context *cx, int term, int how, int set) {
  return dd_real(dd::reduceReal(cx, term, how, set));
}

DD_FN dd_int dd_reduce_int(dd_context *cx, int term, int how, int set) {
  return dd_int(dd::reduceInt(cx, term, how, set));
}

DD_FN void dd_stabilize_all(dd_context *cx) { dd::stabilizeAll(cx); }
DD_FN void dd_kill_all(dd_context *cx) { dd::killAll(cx); }

#endif
