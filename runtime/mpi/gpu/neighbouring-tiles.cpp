// Passes halos between tiles, until every tile's trial of the step has found all its neighbours.
#include "mpi/gpu/neighbouring-tiles.h"

#include "gpu/host/population.h"
#include "mpi/boxes.h"

namespace dd {

// After so many trials of one step that fell short, a tile that does so again asks for all of space.
constexpr int MostShortfalls = 4;

void NeighbouringTiles::stabilizeAll() {
  if (program.hasStabilize) fetchHalos(DD_TASK_STABILIZE);
  Tiles::stabilizeAll();
}

void NeighbouringTiles::fetchHalos(dd_u32 task) {
  if (parts.size() == 1) return;
  for (int shortfalls = 0;; shortfalls++) {
    List<Findings> own, gathered, all(parts.size());
    for (Size tile = 0; tile < parts.size(); tile++) {
      if (!parts[tile].strands) continue;
      Population &population = populationOf(*parts[tile].strands);
      population.halo.remove();
      const Box living = population.halo.aroundLiving();
      const Lookout &wanted = population.halo.wanted;
      if (population.counts().active == 0) own.push({tile, ranks.own(), living, {}, {}});
      else own.push({tile, ranks.own(), living, widened(living, wanted.reach), wanted.elsewhere});
    }
    ranks.gather(own.data(), own.size(), gathered);
    for (const Findings &each : gathered) all[each.tile] = each;
    sendRequests(all);
    sendHalos(all);
    takeHalos(all);
    bool sufficed = true;
    for (const Findings &each : own) sufficed &= tryStep(each.tile, task, shortfalls >= MostShortfalls);
    if (ranks.firstWith(!sufficed) == ranks.count()) break;
  }
  for (const Part &part : parts) {
    if (part.strands) populationOf(*part.strands).halo.wanted = populationOf(*part.strands).halo.likely;
  }
}

bool NeighbouringTiles::needs(const Findings &to, const Findings &from) const {
  const int dimension = program.queryDimension;
  return to.tile != from.tile && (overlap(to.near, from.living, dimension) || overlap(to.elsewhere, from.living, dimension));
}

// Both sides go through the pairs of tiles in one order, so a message needs only its length before it.
static void post(Bytes &mailbox, const MemorySink &message) {
  put(mailbox, message.bytes.size());
  mailbox.append(message.bytes.data(), message.bytes.size());
}

class Mail {
 public:
  explicit Mail(Ranks &ranks) {
    for (const Bytes &bytes : ranks.incoming()) unread.push(bytes.data());
  }

  const char *nextFrom(int rank) {
    const Size length = take<Size>(unread[rank]);
    return (unread[rank] += length) - length;
  }

 private:
  List<const char *> unread;
};

void NeighbouringTiles::sendRequests(const List<Findings> &all) {
  for (const Findings &to : all) {
    if (to.owner != ranks.own()) continue;
    MemorySink request;
    for (const Findings &from : all) {
      if (!needs(to, from)) continue;
      if (request.bytes.size() == 0) populationOf(*parts[to.tile].strands).halo.request(to.living, request);
      post(ranks.outgoing()[from.owner], request);
    }
  }
  ranks.exchange();
}

void NeighbouringTiles::sendHalos(const List<Findings> &all) {
  Mail requests(ranks);
  for (const Findings &to : all) {
    for (const Findings &from : all) {
      if (from.owner != ranks.own() || !needs(to, from)) continue;
      MemorySink message;
      populationOf(*parts[from.tile].strands).halo.pack(requests.nextFrom(to.owner), message);
      post(ranks.outgoing()[to.owner], message);
    }
  }
  ranks.exchange();
}

void NeighbouringTiles::takeHalos(const List<Findings> &all) {
  Mail halos(ranks);
  for (const Findings &to : all) {
    if (to.owner != ranks.own()) continue;
    List<const char *> messages;
    for (const Findings &from : all) {
      if (needs(to, from)) messages.push(halos.nextFrom(from.owner));
    }
    Population &population = populationOf(*parts[to.tile].strands);
    if (population.counts().active > 0) population.halo.add({messages.data(), messages.size()});
  }
}

// Gives whether the halo sufficed.
bool NeighbouringTiles::tryStep(Size tile, dd_u32 task, bool isLastResort) {
  Population &population = populationOf(*parts[tile].strands);
  const Counts own = population.counts();
  if (own.active == 0) return true;
  partServices.elsewhere = {total.active - own.active, total.stable - own.stable};
  const double start = now();
  const Lookout seen = population.tryRound(task);
  charge(tile, start);
  Lookout &asked = population.halo.wanted, &likely = population.halo.likely;
  // From one step to the next, queries seldom grow by a tenth, or move by half their radius.
  likely = {1.1f * seen.reach, widened(seen.elsewhere, seen.reach / 2)};
  if (seen.reach <= asked.reach && contains(asked.elsewhere, seen.elsewhere, program.queryDimension)) return true;
  asked.reach = greater(asked.reach, likely.reach);
  const Box more = isLastResort ? widened({{}, {}}, __builtin_inf()) : likely.elsewhere;
  for (int axis = 0; axis < 3; axis++) asked.elsewhere.add(axis, more.low[axis], more.high[axis]);
  return false;
}

}  // namespace dd
