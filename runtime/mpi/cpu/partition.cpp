// Chooses the ranks' ranges by the time that their steps took. Results do not depend on the choice.
#include "mpi/cpu/partition.h"

#include <string.h>

#include "mpi/cpu/packing.h"

namespace dd {

static void checkCount(Size strands) {
  if (strands > MaxStrands) fail("too many strands: a program can have at most %lu", MaxStrands);
}

void Partition::divide(Size strands) {
  checkCount(strands);
  for (int rank = 0; rank <= ranks.count(); rank++) bounds.push(strands * rank / ranks.count());
  seconds.resize(ranks.count());
  seconds.fillBytes(0);
}

int Partition::ownerOf(Size place) const {
  int rank = 0;
  while (bounds[rank + 1] <= place) rank++;
  return rank;
}

// Whether the ranks have lost more time in waiting for the slowest than a move would take.
bool Partition::isUneven(const List<Load> &loads) const {
  constexpr double Tolerance = 0.05, SecondsPerMove = 1e-3, SecondsPerByte = 1e-9;
  double mean = 0, most = 0;
  Size largest = 0;
  for (int rank = 0; rank < ranks.count(); rank++) {
    mean += seconds[rank] / ranks.count();
    most = greater(most, seconds[rank]);
    largest = greater(largest, loads[rank].old);
  }
  return most - mean > Tolerance * mean + SecondsPerMove + SecondsPerByte * double(largest * store.program.stateBytes);
}

// Work is taken to be even within a range, which later steps correct. Every strand also weighs a little for its memory.
void Partition::chooseBounds(const List<Load> &loads, Size old, Size born) {
  constexpr double MemoryShare = 0.1, LeastSecondsPerStrand = 2e-9;
  double work = 0;
  for (int rank = 0; rank < ranks.count(); rank++) work += loads[rank].old > 0 ? seconds[rank] : 0;
  const double average = work / double(greater<Size>(old, 1)), memory = MemoryShare * average + LeastSecondsPerStrand;
  const double share = (work + average * double(born) + memory * double(old + born)) / ranks.count();
  double before = 0;
  Size place = 0;
  int next = 1;
  for (int stretch = 0; stretch <= ranks.count(); stretch++) {
    const Size strands = stretch < ranks.count() ? loads[stretch].old : born;
    if (strands == 0) continue;
    const double each = memory + (stretch < ranks.count() ? seconds[stretch] / double(strands) : average);
    for (; next < ranks.count() && next * share < before + each * double(strands); next++) {
      bounds[next] = place + lesser(Size(greater(next * share - before, 0.0) / each + 0.5), strands);
    }
    before += each * double(strands);
    place += strands;
  }
  for (; next <= ranks.count(); next++) bounds[next] = place;
}

bool Partition::update(const List<Load> &loads, bool mayBalance) {
  Size old = 0, born = 0;
  for (int rank = 0; rank < ranks.count(); rank++) {
    bounds[rank + 1] = old += loads[rank].old;
    born += loads[rank].born;
    seconds[rank] += loads[rank].seconds;
  }
  checkCount(old + born);
  if (ranks.count() == 1) bounds[1] += born;
  if (ranks.count() == 1 || (born == 0 && !(mayBalance && isUneven(loads)))) return false;
  chooseBounds(loads, old, born);
  // Machines that round differently must still agree.
  List<Size> chosen;
  ranks.gather(bounds.data(), ranks.isFirst() ? bounds.size() : 0, chosen);
  bounds.swap(chosen);
  move(loads, old);
  seconds.fillBytes(0);
  return true;
}

// A message is a row of stretches: the place of the first strand, their number, and the packed strands.
void Partition::move(const List<Load> &loads, Size old) {
  const int own = ranks.own();
  Size oldPlace = 0, bornPlace = old;
  for (int rank = 0; rank < own; rank++) {
    oldPlace += loads[rank].old;
    bornPlace += loads[rank].born;
  }
  Size keptFrom = 0, keptTo = 0, kept = 0;
  auto send = [&](Size strand, Size place, Size count, bool mayStay) {
    for (int rank = 0; rank < ranks.count(); rank++) {
      const Size begin = greater(place, bounds[rank]), end = lesser(place + count, bounds[rank + 1]);
      if (begin >= end) continue;
      const Size from = strand + begin - place;
      if (rank == own && mayStay) {
        keptFrom = from, keptTo = begin - firstPlace(), kept = end - begin;
        continue;
      }
      Bytes &message = ranks.outgoing()[rank];
      put(message, begin);
      put(message, end - begin);
      packStrands(store, from, end - begin, message);
    }
  };
  send(0, oldPlace, loads[own].old, true);
  send(loads[own].old, bornPlace, loads[own].born, false);
  ranks.exchange();

  if (sizeOf(own) > store.size()) store.grow(sizeOf(own) - store.size());
  shiftStrands(store, keptFrom, keptTo, kept);
  store.truncate(sizeOf(own));
  for (Bytes &message : ranks.incoming()) {
    for (const char *next = message.begin(); next < message.end();) {
      const Size place = take<Size>(next), count = take<Size>(next);
      unpackStrands(store, place - firstPlace(), count, next);
    }
  }
}

}  // namespace dd
