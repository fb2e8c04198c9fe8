// The reductions that the global code is expected to ask for after a step: those that it asked for after the last.
// They are launched together behind the step and come back in one report, which saves a wait for the device on each.
#ifndef DD_GPU_HOST_REDUCTION_PREFETCH_H
#define DD_GPU_HOST_REDUCTION_PREFETCH_H

#include <string.h>

#include "gpu/kernels/launch.h"
#include "core/memory.h"

namespace dd {

struct Reduction {
  int number, term, how, set;
};

class ReductionPrefetch {
 public:
  const List<Reduction> &expected() const { return asked; }

  // After a step whose report holds the results of `expected`.
  void record(const dd_report &report) {
    known.swap(asked);
    asked.clear();
    memcpy(results, report.reduced, sizeof results);
    holds = true;
  }

  // The strands or the globals are no longer as the step left them. Later reductions must be launched anew.
  void invalidate() { holds = false; }

  // Notes the reduction for the next step, and gives its result if that came with this one.
  const dd_u64 *ask(const Reduction &reduction) {
    if (!holds) return nullptr;
    if (placeIn(asked, reduction) == asked.size() && asked.size() < DD_PREFETCHED) asked.push(reduction);
    const Size place = placeIn(known, reduction);
    return place < known.size() ? &results[place] : nullptr;
  }

 private:
  static Size placeIn(const List<Reduction> &list, const Reduction &reduction) {
    Size place = 0;
    while (place < list.size() && memcmp(&list[place], &reduction, sizeof reduction) != 0) place++;
    return place;
  }

  List<Reduction> asked, known;
  dd_u64 results[DD_PREFETCHED] = {};
  bool holds = false;
};

}  // namespace dd

#endif
