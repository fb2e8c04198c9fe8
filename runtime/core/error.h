// How the runtime fails: it throws one line of text, which `main` prints and the C API records.
#ifndef DD_CORE_ERROR_H
#define DD_CORE_ERROR_H

namespace dd {

// Holds its text in place, so that it can also report a lack of memory.
struct Error {
  char message[1024];
  bool isCancellation = false;
};

[[noreturn]] void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

// The parts of a program that can run into a DD_FAULT_*.
enum class Place { Globals, GlobalStart, GlobalUpdate, Creation, Start, Update, Stabilize, Reduction };

// The runtime's own faults, beside the DD_FAULT_* of generated code.
enum { FaultMemory = 100, FaultSequenceLength };

// `source` is null, and `line` 0, unless the program was built with -g.
[[noreturn]] void failWithFault(int fault, Place place, const char *source, int line);

}  // namespace dd

#endif
