// How much memory the process may use: the least that the machine, its container, its job and its own limits allow.
#ifndef DD_CORE_BUDGET_H
#define DD_CORE_BUDGET_H

#include "core/text.h"

namespace dd {

// Anything smaller is held without a look at the budget, which takes a dozen reads of the kernel's files.
constexpr Size SurelyFits = 1 << 20;

struct Budget {
  // As things stand now. Fails if DBUILD_MEMORY is not a size.
  static Budget measure();

  Size room;          // what the process can still take without harm to others
  Size limit;         // beyond which it would fail or be killed
  const char *cause;  // of the limit; it completes "the 2.0 GB that ..."
  Size ranks = 1;     // among which the limit was divided
};

// Says how many ranks of this process's MPI job are on this machine. What one of them must hold, all must.
void shareBudgetAmong(Size ranks);

// Fails unless the bytes are within the limit. The message says "SUBJECT need 9.1 GB", names the limit, and ends in the remedy.
void requireMemory(double bytes, const char *subject, const char *remedy);

// For an executable, before it starts threads. Under `ulimit -v` or `-d` their stacks and heaps count in full, so this
// makes them share heaps, and gives how many are affordable. Without such a limit it gives 0.
unsigned fitThreadsToLimits();

// The bytes that a variable of the environment names, as in "8G", or 0 if it is not set.
Size sizeInVariable(const char *name);

// Adds a size such as "1.5 GB".
Text &addBytes(Text &text, double bytes);

// The first number after `key` in one of the kernel's files; 0 if there is none.
Size numberInFile(const char *path, const char *key = "");

}  // namespace dd

#endif
