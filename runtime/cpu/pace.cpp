// Times periods of steps, and spends a small share of the run on trying the other way.
#include "cpu/pace.h"

#include "core/log.h"

namespace dd {

constexpr double PeriodSeconds = 500e-6;
// Sharing a step costs far less than the first of these, and more than the second.
constexpr double LongStepSeconds = 1e-3, ShortStepSeconds = 2e-6;
// A shared step that is shorter than this is mostly waiting, so the first trial does not wait.
constexpr double SuspectStepSeconds = 20e-6;
// A trial waits until the run has taken this many times what the trial can lose.
constexpr double RunPerTrial = 16, MostPatience = 16;

void Pace::look() {
  const double time = now(), seconds = time - began;
  work += unclocked;
  unclocked = 0;
  if (isWarm && seconds < PeriodSeconds) return;
  const bool counts = isWarm;
  isWarm = true;
  if (counts) judge({seconds, seconds / double(work), seconds / double(steps)});
  began = time;
  work = steps = 0;
}

void Pace::judge(const Period &period) {
  bool changes;
  if (isTrial) {
    changes = period.perWork > usual.perWork;
    patience = changes ? lesser(4 * patience, MostPatience) : 1;
    stepAfterTrial = (changes ? usual : period).perStep;
    sinceTrial = 0;
    isTrial = false;
  } else {
    usual = period;
    sinceTrial += period.seconds;
    const double mostLost = greater(PeriodSeconds, isShared ? 2 * threads * period.perStep : 0);
    const bool isSuspect = stepAfterTrial == 0 && period.perStep < SuspectStepSeconds;
    const bool isDue = isSuspect || sinceTrial > RunPerTrial * patience * mostLost;
    changes = isTrial = isShared ? isDue && period.perStep < LongStepSeconds
                                 : period.perStep > ShortStepSeconds && (isDue || period.perStep > 2 * stepAfterTrial);
  }
  if (!changes) return;
  isShared = !isShared;
  isWarm = false;
}

}  // namespace dd
