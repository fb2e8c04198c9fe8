// Decides whether a step is shared among threads. Handing a step out and waiting for its end takes microseconds, which
// may be more than the step itself. So the other way is tried now and then, and the faster one is kept.
// Results are the same on any number of threads, so the clock changes only the speed.
#ifndef DD_CPU_PACE_H
#define DD_CPU_PACE_H

#include "core/memory.h"

namespace dd {

class Pace {
 public:
  explicit Pace(unsigned threads) : threads(threads) {}

  // Called as each step begins.
  bool sharesStep(Size activeStrands) {
    if (unclocked >= WorkPerLook && threads > 1) look();
    unclocked += activeStrands + WorkPerStep;
    steps++;
    return isShared;
  }

 private:
  // Work counts strands that take a step. Reading the clock costs as much as a few of those.
  static constexpr Size WorkPerLook = 1024, WorkPerStep = 32;

  // The times over some steps in a row.
  struct Period {
    double seconds, perWork, perStep;
  };

  void look();
  void judge(const Period &period);

  const unsigned threads;
  bool isShared = true, isTrial = false;
  bool isWarm = false;  // whether threads have woken, and the state is in their caches, since the last change
  Size unclocked = 0, work = 0, steps = 0;
  double began = 0;
  Period usual = {};           // the last one before the trial
  double sinceTrial = 0;       // in seconds
  double patience = 1;         // grows with each trial in a row that is lost
  double stepAfterTrial = 0;   // in seconds
};

}  // namespace dd

#endif
