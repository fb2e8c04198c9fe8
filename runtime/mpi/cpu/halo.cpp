// Predicts where a rank's queries will look, fetches the strands that lie there, and checks the prediction.
#include "mpi/cpu/halo.h"

#include <string.h>

#include "cpu/runner.h"
#include "mpi/boxes.h"
#include "mpi/cpu/footprint.h"
#include "mpi/cpu/packing.h"

namespace dd {

constexpr double Infinity = __builtin_inf();
constexpr Size StrandsPerStretch = 64;

// Adds the strands of one status to a box. A fixed dimension keeps the bounds in registers.
template <class Real, int Dimension> static void enclose(const Store &store, Size begin, Size end, int wanted, Box &box) {
  const unsigned char *status = store.status();
  if (!memchr(status + begin, wanted, end - begin)) return;
  const Real *at = reinterpret_cast<const Real *>(store.at(store.program.positionColumn, begin));
  Real low[Dimension], high[Dimension];
#pragma GCC unroll 3
  for (int axis = 0; axis < Dimension; axis++) low[axis] = -(high[axis] = -Infinity);
  for (Size strand = begin; strand < end; strand++, at += Dimension) {
    if (status[strand] != wanted) continue;
    // A NaN loses both comparisons.
#pragma GCC unroll 3
    for (int axis = 0; axis < Dimension; axis++) low[axis] = lesser(low[axis], at[axis]), high[axis] = greater(high[axis], at[axis]);
  }
#pragma GCC unroll 3
  for (int axis = 0; axis < Dimension; axis++) box.add(axis, low[axis], high[axis]);
}

template <class Real> void Halo::measure() {
  const int dimension = program.queryDimension;
  const auto add = dimension == 1 ? enclose<Real, 1> : dimension == 2 ? enclose<Real, 2> : enclose<Real, 3>;
  living = active = {};
  stretches.clear();
  for (Size begin = 0; begin < store.size(); begin += StrandsPerStretch) {
    const Size end = lesser(begin + StrandsPerStretch, store.size());
    Box box;
    add(store, begin, end, DD_ACTIVE, box);
    for (int axis = 0; axis < dimension; axis++) active.add(axis, box.low[axis], box.high[axis]);
    add(store, begin, end, DD_STABLE, box);
    for (int axis = 0; axis < dimension; axis++) living.add(axis, box.low[axis], box.high[axis]);
    stretches.push(box);
  }
}

Halo::Bounds Halo::predict(bool mayBeUndone, double radius) {
  constexpr double Allowance = 1.1;
  constexpr int MostShortfalls = 2;
  if (program.realBytes == 8) measure<double>();
  else measure<float>();
  isPredicted = mayBeUndone && !hasSequences && ranks.count() > 1;
  reach = Allowance * greater(margin, farthestFound(radius));
  if (!isPredicted || shortfalls >= MostShortfalls) reach = Infinity;
  wanted = {};
  const bool asks = memchr(store.status(), DD_ACTIVE, store.size());
  hasFootprint = asks && areCentred;
  for (int axis = 0; asks && axis < program.queryDimension; axis++) {
    if (reach < Infinity) wanted.add(axis, active.low[axis] - reach, active.high[axis] + reach);
    else wanted.add(axis, -Infinity, Infinity);
    hasFootprint &= -1e30 < wanted.low[axis] && wanted.low[axis] <= wanted.high[axis] && wanted.high[axis] < 1e30;
  }
  return {living, wanted};
}

bool Halo::sufficed(const Objects<Worker> &workers, const Index &index) {
  bool wasInside = true, wasNarrow = false;
  double beyond = 0;
  for (const Worker &worker : workers) {
    const Box &box = worker.reach.elsewhere;
    const double farthest = worker.reach.radius > 0 ? farthestFound(worker.reach.radius) : 0;
    beyond = greater(beyond, farthest);
    areCentred &= box.low[0] > box.high[0];
    wasInside &= farthest <= reach && contains(wanted, box, program.queryDimension) && (areCentred || !hasFootprint);
    for (int axis = 0; axis < program.queryDimension; axis++) {
      wasNarrow |= index.isNarrowed(axis) && worker.reach.spans[axis] >= index.cellsOn(axis);
      beyond = greater(greater(beyond, active.low[axis] - box.low[axis]), box.high[axis] - active.high[axis]);
    }
  }
  // The margin shrinks slowly, since a shortfall costs a whole step.
  margin = wasInside ? greater(beyond, margin < Infinity ? 0.95 * margin : 0) : 2 * beyond;
  shortfalls = wasInside ? 0 : shortfalls + 1;
  mayNarrow &= !wasNarrow;
  return wasInside && !wasNarrow;
}

void Halo::complete(Survey &survey) {
  struct Sample {
    int axis, number;
    double value;
  };
  List<Sample> own, all;
  for (int axis = 0; axis < 3; axis++) {
    for (int number = 0; number < int(Survey::Samples); number++) {
      if (!__builtin_isnan(survey.positions[axis][number])) own.push({axis, number, survey.positions[axis][number]});
    }
  }
  ranks.gather(own.data(), own.size(), all);
  for (const Sample &sample : all) survey.positions[sample.axis][sample.number] = sample.value;
}

template <class Real> void Halo::selectInBox(const Box &box, Size begin, Size end, List<dd_u32> &strands) const {
  const int dimension = program.queryDimension;
  const Real *at = reinterpret_cast<const Real *>(store.at(program.positionColumn, begin));
  const unsigned char *status = store.status();
  dd_u32 *next = strands.extend(end - begin);
  for (Size strand = begin; strand < end; strand++, at += dimension) {
    bool isWanted = status[strand] != DD_DEAD;
    for (int axis = 0; axis < dimension; axis++) isWanted &= (at[axis] >= box.low[axis]) & (at[axis] <= box.high[axis]);
    *next = dd_u32(strand);
    next += isWanted;
  }
  strands.resize(next - strands.data());
}

// The footprint is empty if the rank wants all of its box.
void Halo::select(const Box &box, const Bytes &footprint, List<dd_u32> &strands) const {
  strands.clear();
  for (Size stretch = 0; stretch < stretches.size(); stretch++) {
    if (!overlap(box, stretches[stretch], program.queryDimension)) continue;
    const Size begin = stretch * StrandsPerStretch, end = lesser(begin + StrandsPerStretch, store.size());
    if (footprint.size() > 0) selectInFootprint(footprint, store, begin, end, strands);
    else if (program.realBytes == 8) selectInBox<double>(box, begin, end, strands);
    else selectInBox<float>(box, begin, end, strands);
  }
}

// A message has the number of its strands, and then their shared columns.
void Halo::pack(const List<dd_u32> &strands, Bytes &message) const {
  put(message, strands.size());
  for (Size slot = 0; slot < program.columns.count; slot++) {
    const Column &column = program.columns[slot];
    if (!(column.bits & DD_COLUMN_SHARED)) continue;
    if (column.elementBytes) {
      for (dd_u32 strand : strands) packSequence(store.sequence(slot, strand), column.elementBytes, message);
      continue;
    }
    char *to = message.extend(strands.size() * column.bytes);
    withWidth(column.bytes, [&, from = store.at(slot, 0)](auto width) {
      for (Size index = 0; index < strands.size(); index++) memcpy(to + index * width, from + strands[index] * width, width);
    });
  }
}

void Halo::unpack(const Bytes &message) {
  const char *next = message.data();
  const Size first = seen.size(), count = take<Size>(next);
  seen.grow(count);
  memset(seen.status() + first, DD_STABLE, count);
  for (Size slot = 0; slot < program.columns.count; slot++) {
    const Column &column = program.columns[slot];
    if (!(column.bits & DD_COLUMN_SHARED)) continue;
    for (Size strand = first; column.elementBytes && strand < first + count; strand++) {
      seen.sequence(slot, strand) = unpackSequence(column.elementBytes, next);
    }
    if (column.elementBytes) continue;
    memcpy(seen.at(slot, first), next, count * column.bytes);
    next += count * column.bytes;
  }
}

void Halo::addOwn() {
  firstOwn = seen.size();
  seen.grow(store.size());
  memcpy(seen.status() + firstOwn, store.status(), store.size());
  for (Size slot = 0; slot < program.columns.count; slot++) {
    const Column &column = program.columns[slot];
    if (!(column.bits & DD_COLUMN_SHARED)) continue;
    if (!column.elementBytes) memcpy(seen.at(slot, firstOwn), store.at(slot, 0), store.size() * column.bytes);
    for (Size strand = 0; column.elementBytes && strand < store.size(); strand++) {
      seen.sequence(slot, firstOwn + strand) = borrow(store.sequence(slot, strand));
    }
  }
}

void Halo::exchange(const List<Bounds> &all) {
  const int dimension = program.queryDimension;
  Bytes footprint;
  if (hasFootprint) packFootprint(store, wanted, reach, footprint);
  for (int rank = 0; rank < ranks.count(); rank++) {
    if (rank == ranks.own() || !overlap(wanted, all[rank].living, dimension)) continue;
    ranks.outgoing()[rank].append(footprint.data(), footprint.size());
  }
  ranks.exchange();
  List<dd_u32> strands;
  for (int rank = 0; rank < ranks.count(); rank++) {
    if (rank == ranks.own() || !overlap(all[rank].wanted, living, dimension)) continue;
    select(all[rank].wanted, ranks.incoming()[rank], strands);
    if (strands.size() > 0) pack(strands, ranks.outgoing()[rank]);
  }
  ranks.exchange();
  for (Size strand = 0; hasSequences && strand < seen.size(); strand++) seen.kill(strand);
  seen.truncate(0);
  for (int rank = 0; rank < ranks.count(); rank++) {
    if (rank == ranks.own()) addOwn();
    else if (ranks.incoming()[rank].size() > 0) unpack(ranks.incoming()[rank]);
  }
}

Grid Halo::index(Index &index, const Survey &survey, Pool &pool) {
  if (store.size() == 0) return {};
  Grid grid = index.build(seen, survey, pool, isPredicted && mayNarrow);
  grid.places += firstOwn;
  grid.notesReach = isPredicted;
  byCell.clear();
  for (Size place = 0; store.size() > StrandsInCache && place < seen.size(); place++) {
    const Size strand = index.strandsByCell()[place] - firstOwn;
    if (strand < store.size()) byCell.push(dd_u32(strand));
  }
  return grid;
}

}  // namespace dd
