// The text of run-time errors.
#include "core/error.h"

#include <stdarg.h>
#include <stdio.h>

#include "include/types.h"

namespace dd {

void fail(const char *format, ...) {
  Error error;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(error.message, sizeof error.message, format, arguments);
  va_end(arguments);
  throw error;
}

static const char *describeFault(int fault) {
  switch (fault) {
    case DD_FAULT_INDEX: return "index out of range";
    case DD_FAULT_DIVISION: return "integer division by zero";
    case FaultMemory: return "out of memory";
    case FaultSequenceLength: return "a sequence grew past 2147483647 elements";
    default: return "unknown fault";
  }
}

static const char *describePlace(Place place) {
  switch (place) {
    case Place::Globals: return "the initialization of the globals";
    case Place::GlobalStart: return "the global start block";
    case Place::GlobalUpdate: return "the global update block";
    case Place::Creation: return "the creation of a strand";
    case Place::Start: return "the start method";
    case Place::Update: return "the update method";
    case Place::Stabilize: return "the stabilize method";
    default: return "a reduction over strands";
  }
}

void failWithFault(int fault, Place place, const char *source, int line) {
  if (line > 0 && source) fail("%s:%d: %s in %s", source, line, describeFault(fault), describePlace(place));
  fail("%s in %s", describeFault(fault), describePlace(place));
}

}  // namespace dd
