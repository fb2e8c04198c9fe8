// Predicts where a rank's queries will look, fetches the strands that lie there, and checks the prediction.
#include "mpi/cpu/halo.h"

#include <string.h>

#include "cpu/runner.h"
#include "mpi/cpu/packing.h"

namespace dd {

constexpr double Infinity = __builtin_inf();

Halo::Halo(Ranks &ranks, const Store &store) : ranks(ranks), store(store) {
  for (const Column &column : program.columns) hasSequences |= column.elementBytes > 0;
}

// Adds the strands of one status to a box. A fixed dimension keeps the bounds in registers.
template <class Real, int Dimension> static void enclose(const Store &store, int wanted, Box &box) {
  const unsigned char *status = store.status();
  if (!memchr(status, wanted, store.size())) return;
  const Real *at = reinterpret_cast<const Real *>(store.at(store.program.positionColumn, 0));
  Real low[Dimension], high[Dimension];
#pragma GCC unroll 3
  for (int axis = 0; axis < Dimension; axis++) low[axis] = -(high[axis] = -Infinity);
  for (Size strand = 0, count = store.size(); strand < count; strand++, at += Dimension) {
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
  add(store, DD_ACTIVE, active = {});
  add(store, DD_STABLE, living = active);
}

Box Halo::predict(bool mayBeUndone, double radius) {
  constexpr double Allowance = 1.1;
  constexpr int MostShortfalls = 2;
  if (program.realBytes == 8) measure<double>();
  else measure<float>();
  isPredicted = mayBeUndone && !hasSequences && ranks.count() > 1;
  const double reach = Allowance * greater(margin, radius);
  const bool wantsAll = !isPredicted || shortfalls >= MostShortfalls || !(reach < Infinity);
  wanted = {};
  if (!memchr(store.status(), DD_ACTIVE, store.size())) return wanted;
  for (int axis = 0; axis < program.queryDimension; axis++) {
    if (wantsAll) wanted.add(axis, -Infinity, Infinity);
    else wanted.add(axis, active.low[axis] - reach, active.high[axis] + reach);
  }
  return wanted;
}

bool Halo::sufficed(const Objects<Worker> &workers, const Index &index) {
  bool wasInside = true, wasNarrow = false;
  double beyond = 0;
  for (const Worker &worker : workers) {
    const Box &box = worker.reach.box;
    for (int axis = 0; axis < program.queryDimension; axis++) {
      wasInside &= box.low[axis] >= wanted.low[axis] && box.high[axis] <= wanted.high[axis];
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

template <class Real> void Halo::select(const Box &box, List<dd_u32> &strands) const {
  const int dimension = program.queryDimension;
  // Only the sides of the box that cut through the own strands need a test.
  int cutting[3], cuts = 0;
  strands.clear();
  for (int axis = 0; axis < dimension; axis++) {
    if (!(box.low[axis] <= living.high[axis] && living.low[axis] <= box.high[axis])) return;
    if (box.low[axis] > living.low[axis] || box.high[axis] < living.high[axis]) cutting[cuts++] = axis;
  }
  strands.resize(store.size());
  const unsigned char *status = store.status();
  Size count = 0;
  for (Size strand = 0, end = store.size(); strand < end; strand++) {
    strands[count] = dd_u32(strand);
    count += status[strand] != DD_DEAD;
  }
  // The axis that cuts most off goes first.
  auto shareKept = [&](int axis) {
    return (lesser(box.high[axis], living.high[axis]) - greater(box.low[axis], living.low[axis])) / (living.high[axis] - living.low[axis]);
  };
  for (int cut = 1; cut < cuts; cut++) {
    if (shareKept(cutting[cut]) < shareKept(cutting[0])) dd::exchange(cutting[cut], cutting[0]);
  }
  for (int cut = 0; cut < cuts; cut++) {
    const Real *positions = reinterpret_cast<const Real *>(store.at(program.positionColumn, 0)) + cutting[cut];
    const double low = box.low[cutting[cut]], high = box.high[cutting[cut]];
    Size kept = 0;
    for (Size index = 0; index < count; index++) {
      const double at = positions[Size(strands[kept] = strands[index]) * dimension];
      kept += (at >= low) & (at <= high);
    }
    count = kept;
  }
  strands.resize(count);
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

void Halo::exchange(const List<Box> &boxes) {
  List<dd_u32> strands;
  for (int rank = 0; rank < ranks.count(); rank++) {
    if (rank == ranks.own()) continue;
    if (program.realBytes == 8) select<double>(boxes[rank], strands);
    else select<float>(boxes[rank], strands);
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
