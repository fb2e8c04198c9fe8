// Spreads the chunks of one file over a few threads, which last only as long as that takes.
#ifndef DD_IO_PARALLEL_H
#define DD_IO_PARALLEL_H

#include "core/memory.h"

namespace dd {

// More gain little, since memory and the disk are shared.
constexpr int MostFileThreads = 8;

// Calls `work(index, thread)` for each index below `count`, with `thread` below `threads`. One thread goes in order.
// The first failure ends the work, and is thrown here.
void runInParallel(Size count, int threads, void (*work)(void *context, Size index, int thread), void *context);

template <class Work> void inParallel(Size count, int threads, Work work) {
  runInParallel(
      count, threads, [](void *context, Size index, int thread) { (*static_cast<Work *>(context))(index, thread); },
      &work);
}

}  // namespace dd

#endif
