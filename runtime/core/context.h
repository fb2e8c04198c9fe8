// What generated code that runs on the host carries with it, and the services that global code and strands share.
// A failure here is thrown, through the generated code, which has nothing to clean up. Free of standard headers.
#ifndef DD_CORE_CONTEXT_H
#define DD_CORE_CONTEXT_H

#include "core/error.h"
#include "core/sequences.h"

namespace dd {
struct Program;
class Strings;
class Text;
}  // namespace dd

struct dd_context {
  dd::Scratch scratch;
  dd::List<char> windows;  // see copyWindows
  dd::Place place = dd::Place::Globals;
  dd::Text *printed = nullptr;  // an array, of which `print` adds to the text at `textSlot`
  int textSlot = 0;
  bool hasPrinted = false;  // since the text was last passed on
  int bounds_failures = 0, bounds_resting = 0;  // see include/skipping/scalar-bounds.h
  const dd::Strings *strings = nullptr;
  const dd::Program *owner = nullptr;  // of the code that is running
};

typedef dd::Scratch::Mark dd_mark;

void dd_print_bool(dd_context *cx, bool value);
void dd_print_int(dd_context *cx, dd_i64 value);
void dd_print_real(dd_context *cx, double value);
void dd_print_string(dd_context *cx, dd_string value);

// The slow path of dd_seq_extend: a copy in scratch memory, with room to grow.
dd_seq dd_seq_move(dd_context *cx, dd_seq s, int extra, int elementBytes);

[[noreturn]] __attribute__((cold)) void dd_fail(dd_context *cx, int fault, int line);

DD_FN char *dd_resolve(dd_context *, dd_address address) { return reinterpret_cast<char *>(address); }
DD_FN char *dd_seq_data(dd_context *, dd_seq s) { return dd::elementsOf(s); }
DD_FN dd_mark dd_scratch_mark(dd_context *cx) { return cx->scratch.mark(); }
DD_FN void dd_scratch_release(dd_context *cx, dd_mark mark) { cx->scratch.release(mark); }

// A loop that hands sequences on to its next iteration cannot release. It compacts, once it has used its allowance.
struct dd_survivor {
  dd_seq sequence;
  int elementBytes;
};
DD_FN dd_u64 dd_scratch_allowance(dd_context *cx) { return cx->scratch.heldBytes() + (1 << 20); }
DD_FN bool dd_scratch_exceeds(dd_context *cx, dd_u64 allowance) {
  return __builtin_expect(cx->scratch.heldBytes() > allowance, 0);
}
// Releases all since the mark but the survivors, which may move. Gives the next allowance.
dd_u64 dd_scratch_compact(dd_context *cx, dd_mark mark, dd_survivor *survivors, int count);

DD_FN dd_seq dd_seq_extend(dd_context *cx, dd_seq s, int extra, int elementBytes) {
  return dd::extendInPlace(s, extra) ? s : dd_seq_move(cx, s, extra, elementBytes);
}

DD_FN dd_seq dd_seq_concat(dd_context *cx, dd_seq a, dd_seq b, int elementBytes) {
  if (b.length == 0) return a;
  dd_seq both = dd_seq_extend(cx, a, b.length, elementBytes);
  dd::Size start = dd::Size(a.length) * elementBytes, bytes = dd::Size(b.length) * elementBytes;
  if (bytes > 0) __builtin_memcpy(dd::elementsOf(both) + start, dd::elementsOf(b), bytes);
  return both;
}

#endif
