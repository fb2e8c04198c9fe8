// Passes halos between tiles, until every tile's trial of the step has found all its neighbours.
#include "mpi/gpu/neighbouring-tiles.h"

#include "gpu/host/population.h"
#include "mpi/boxes.h"

namespace dd {

// After so many trials of one step that fell short, a tile that does so again asks for all of space.
constexpr int MostShortfalls = 4;

Size NeighbouringTiles::run(Size limit) {
  fetchHalos(DD_TASK_STEP);
  return Tiles::run(limit);
}

void NeighbouringTiles::stabilizeAll() {
  if (program.hasStabilize) fetchHalos(DD_TASK_STABILIZE);
  Tiles::stabilizeAll();
}

void NeighbouringTiles::fetchHalos(dd_u32 task) {
  if (parts.size() == 1) return;
  while (wanted.size() < parts.size()) wanted.push({}), likely.push({});
  for (int shortfalls = 0;; shortfalls++) {
    List<Findings> own, gathered, all(parts.size());
    for (Size tile = 0; tile < parts.size(); tile++) {
      if (!parts[tile].strands) continue;
      Population &population = populationOf(*parts[tile].strands);
      population.halo.remove();
      if (population.counts().active == 0) wanted[tile] = {};
      own.push({tile, ranks.own(), population.halo.aroundLiving(), wanted[tile]});
    }
    ranks.gather(own.data(), own.size(), gathered);
    for (const Findings &each : gathered) all[each.tile] = each;
    exchange(all);
    bool sufficed = true;
    for (const Findings &each : own) sufficed &= tryStep(each.tile, task, shortfalls >= MostShortfalls);
    if (ranks.firstWith(!sufficed) == ranks.count()) return wanted.swap(likely);
  }
}

// Both sides go through the pairs of tiles in one order, so a message needs only its length before it.
void NeighbouringTiles::exchange(const List<Findings> &all) {
  const auto needs = [&](const Findings &to, const Findings &from) {
    return to.tile != from.tile && overlap(to.wanted, from.living, program.queryDimension);
  };
  for (const Findings &to : all) {
    for (const Findings &from : all) {
      if (from.owner != ranks.own() || !needs(to, from)) continue;
      MemorySink message;
      populationOf(*parts[from.tile].strands).halo.pack(to.wanted, message);
      put(ranks.outgoing()[to.owner], message.bytes.size());
      ranks.outgoing()[to.owner].append(message.bytes.data(), message.bytes.size());
    }
  }
  ranks.exchange();
  List<const char *> next, messages;
  for (const Bytes &bytes : ranks.incoming()) next.push(bytes.data());
  for (const Findings &to : all) {
    if (to.owner != ranks.own()) continue;
    messages.clear();
    for (const Findings &from : all) {
      if (!needs(to, from)) continue;
      const Size length = take<Size>(next[from.owner]);
      messages.push(next[from.owner]);
      next[from.owner] += length;
    }
    Population &population = populationOf(*parts[to.tile].strands);
    if (population.counts().active > 0) population.halo.add({messages.data(), messages.size()});
  }
}

// Its corners stay floats.
static void addWithMargin(Box &box, const Box &more, double margin) {
  for (int axis = 0; axis < 3; axis++) {
    box.add(axis, more.low[axis], more.high[axis]);
    box.add(axis, float(more.low[axis] - margin), float(more.high[axis] + margin));
  }
}

// Gives whether the halo sufficed.
bool NeighbouringTiles::tryStep(Size tile, dd_u32 task, bool isLastResort) {
  Population &population = populationOf(*parts[tile].strands);
  const Counts own = population.counts();
  if (own.active == 0) return true;
  partServices.elsewhere = {total.active - own.active, total.stable - own.stable};
  const Population::Trial trial = population.tryRound(task);
  // Strands seldom move by half a query's radius in a step.
  addWithMargin(likely[tile] = {}, trial.reach, trial.radius / 2);
  if (contains(wanted[tile], trial.reach, program.queryDimension)) return true;
  addWithMargin(wanted[tile], trial.reach, isLastResort ? __builtin_inf() : trial.radius / 2);
  return false;
}

}  // namespace dd
