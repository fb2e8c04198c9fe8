// The two-way interface between a run and its program's global code. Free of standard headers.
#ifndef DD_CORE_GLOBAL_CODE_H
#define DD_CORE_GLOBAL_CODE_H

#include "core/context.h"

namespace dd {

struct GlobalCode {
  void (*initialize)(dd_context *cx, void *globals, dd_i64 *first, dd_i64 *last);
  void (*start)(dd_context *cx, void *globals);
  void (*update)(dd_context *cx, void *globals);
};

// The run defines these.
Size countStrands(dd_context *cx, int set);
double reduceReal(dd_context *cx, int term, int how, int set);
dd_i64 reduceInt(dd_context *cx, int term, int how, int set);
// Fills the image `number`. `fills` has a value for each component if the border is DD_CONSTANT.
void smoothImage(dd_context *cx, int number, int source, int border, double deviation, const double *fills);
void stabilizeAll(dd_context *cx);
void killAll(dd_context *cx);

}  // namespace dd

#endif
