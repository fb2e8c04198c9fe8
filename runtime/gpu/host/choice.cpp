// Listing devices, and picking the one that the user asked for or else the best.
#include "gpu/host/choice.h"

#include <stdlib.h>
#include <string.h>

#include "core/error.h"

namespace dd {

static bool matches(const Candidate &candidate, Size number, const char *choice) {
  if (!choice || !*choice) return true;
  const Size digits = strspn(choice, "0123456789");
  // A longer number is a model's, as in "4090".
  if (!choice[digits] && digits <= 2) return Size(atoi(choice)) == number;
  return strcasecmp(candidate.kind, choice) == 0 || strcasestr(candidate.name, choice);
}

static bool isBetter(const Candidate &a, const Candidate &b) {
  const auto rank = [](const Candidate &c) {
    return 4 * !c.problem + 2 * (strcmp(c.kind, "gpu") == 0) + !c.integrated;
  };
  return rank(a) != rank(b) ? rank(a) > rank(b) : a.speed > b.speed;
}

static const Candidate *findBest(const List<Candidate> &candidates, const char *choice) {
  const Candidate *best = nullptr;
  for (Size number = 0; number < candidates.size(); number++) {
    const Candidate &candidate = candidates[number];
    if (matches(candidate, number, choice) && (!best || isBetter(candidate, *best))) best = &candidate;
  }
  return best;
}

void describeDevices(const List<Candidate> &candidates, Text &lines) {
  const Candidate *best = findBest(candidates, nullptr);
  for (Size number = 0; number < candidates.size(); number++) {
    const Candidate &candidate = candidates[number];
    lines.format("%lu: %s (%s, %lu MiB)", number, candidate.name, candidate.kind, candidate.memoryBytes >> 20);
    if (candidate.problem) lines.format(", which %s", candidate.problem);
    else if (&candidate == best) lines.add(", the default");
    lines.add("\n");
  }
}

Chosen chooseDevice(const List<Candidate> &candidates, const HardwareChoice &wish) {
  const char *choice = wish.device;
  const Candidate *best = findBest(candidates, choice);
  if (!best) fail("no device matches \"%s\"; --list-devices shows those that there are", choice);
  if (best->problem) fail("the device %s %s", best->name, best->problem);
  List<Size> equals;
  for (Size number = 0; number < candidates.size(); number++) {
    if (matches(candidates[number], number, choice) && !isBetter(*best, candidates[number])) equals.push(number);
  }
  return {equals[wish.turn % equals.size()], unsigned(divideUp(wish.turns, equals.size()))};
}

}  // namespace dd
