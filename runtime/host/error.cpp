// The text of run-time errors, and the one place where memory is asked for.
#include "host/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "host/memory.h"
#include "host/table.h"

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

void failWithFault(int fault, Place place, int line) {
  if (line > 0 && table.source) fail("%s:%d: %s in %s", table.source, line, describeFault(fault), describePlace(place));
  fail("%s in %s", describeFault(fault), describePlace(place));
}

// Huge pages make first touches, and probes all over a volume, much cheaper.
static void preferHugePages(void *memory, Size bytes) {
  constexpr Size Worthwhile = 4 << 20, Page = 4096;
  if (bytes < Worthwhile) return;
  // Advice on only part of a mapping would split it, and then realloc would have to copy.
  Size lead = reinterpret_cast<Size>(memory) % Page;
  madvise(static_cast<char *>(memory) - lead, lead + bytes, MADV_HUGEPAGE);
}

void *reallocate(void *memory, Size count, Size itemBytes) {
  Size bytes;
  void *moved = __builtin_mul_overflow(count, itemBytes, &bytes) ? nullptr : realloc(memory, greater<Size>(bytes, 1));
  if (!moved) fail("out of memory: could not get %.0f bytes", double(count) * double(itemBytes));
  preferHugePages(moved, bytes);
  return moved;
}

}  // namespace dd
