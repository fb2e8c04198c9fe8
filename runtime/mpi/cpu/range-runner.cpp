// The course of a step on many ranks.
#include "mpi/cpu/range-runner.h"

#include <string.h>

namespace dd {

RangeRunner::RangeRunner(Ranks &ranks, PartServices &services, Printer &printer, Pool &pool, Lending &lending)
    : Runner(services, pool), ranks(ranks), held(services), printer(printer), lending(lending) {}

template <class Work> void RangeRunner::attempt(Outcome &outcome, Work work) {
  const double start = now();
  try {
    work();
  } catch (const Error &error) {
    outcome.failure = error;
    outcome.hasFailed = true;
  }
  held.takeText(outcome.text);
  busySeconds += now() - start;
}

// Prints the ranks' text up to the first failure. The next collective call reports that failure to all.
void RangeRunner::publish(Outcome &outcome) {
  if (program.prints && ranks.firstWith(outcome.text.size() > 0) < ranks.count()) {
    if (ranks.own() <= ranks.firstWith(outcome.hasFailed)) ranks.outgoing()[0].swap(outcome.text);
    ranks.exchange();
    Text text;
    for (const Bytes &bytes : ranks.incoming()) printer.print(text.add(bytes.data(), bytes.size()));
  }
  if (outcome.hasFailed) throw outcome.failure;
}

template <class Work> void RangeRunner::inOrder(Work work) {
  Outcome outcome;
  attempt(outcome, work);
  publish(outcome);
}

void RangeRunner::create(const Domain &domain) {
  partition.divide(domain.strands);
  Domain own = domain;
  own.strands = partition.sizeOf(ranks.own());
  firstNumber = partition.firstPlace();
  inOrder([&] { Runner::create(own); });
  ranks.check();
  services.elsewhere = {domain.strands - own.strands, 0};
  busySeconds = 0;
}

void RangeRunner::indexNeighbours(const Phases &phases) {
  if (program.queryDimension == 0) return;
  struct Findings {
    Halo::Bounds bounds;
    Radii radii;
  } own;
  const bool usesCells = index.usesCells(partition.total());
  if (usesCells) own.radii = dryRun(phases, partition.firstPlace(), partition.total());
  double widest = queryRadius;
  for (double radius : own.radii.widest) widest = greater(widest, radius);
  own.bounds = halo.predict(usesCells && !phases.halt, widest);

  List<Findings> all;
  ranks.gather(&own, 1, all);
  List<Halo::Bounds> bounds;
  Radii radii;
  for (const Findings &each : all) {
    bounds.push(each.bounds);
    for (Size sample = 0; sample < Radii::Samples; sample++) {
      if (!radii.isTaken[sample]) radii.widest[sample] = each.radii.widest[sample];
      radii.isTaken[sample] |= each.radii.isTaken[sample];
    }
  }
  chooseRadius(radii);
  survey.reset(new Survey(store, partition.firstPlace(), partition.total(), queryRadius));
  if (usesCells) halo.complete(*survey);
  halo.exchange(bounds);
}

// It comes with the methods, so that guests can help with both.
void RangeRunner::buildIndex() {
  if (!survey) return;
  grid = halo.index(index, *survey, team.pool());
  survey.reset(nullptr);
  cellOrder = halo.ownByCell();
  for (Worker &worker : team.workers) worker.reach = {};
}

// Calls use(address, bytes) for each column that a step can change.
template <class Use> static void forEachChanging(const Store &store, Use use) {
  for (Size slot = 0; slot < store.program.columns.count; slot++) {
    const Column &column = store.program.columns[slot];
    if (column.bits & DD_COLUMN_CHANGES) use(store.at(slot, 0), store.size() * column.bytes);
  }
  use(reinterpret_cast<char *>(store.status()), store.size());
}

void RangeRunner::saveState() {
  saved.clear();
  forEachChanging(store, [&](const char *column, Size bytes) { saved.append(column, bytes); });
}

void RangeRunner::restoreState() {
  Size at = 0;
  forEachChanging(store, [&](char *column, Size bytes) {
    if (bytes > 0) memcpy(column, &saved[at], bytes);
    at += bytes;
  });
  for (Worker &worker : team.workers) discardWork(worker);
  spawnRanges.clear();
}

// Where a query looks is known only once it is made. So a step runs with the neighbours that it is likely to need, and
// is undone and run again with more if any query has looked beyond them.
void RangeRunner::runMethods(Size budget) {
  const Size unstarted = firstToStart;
  for (;;) {
    Outcome starts, updates;
    // A rank counts as busy while its core is lent, so strands move only where lending does not suffice.
    const double before = busySeconds - now();
    {
      const Lending::Work work(lending);
      if (halo.mayFallShort()) saveState();
      buildIndex();
      attempt(starts, [&] { runStarts(); });
      if (!starts.hasFailed) attempt(updates, [&] { Runner::runMethods(budget); });
    }
    busySeconds = before + now();
    if (!halo.mayFallShort() || ranks.firstWith(!halo.sufficed(team.workers, index)) == ranks.count()) {
      if (program.hasStart) publish(starts);
      return publish(updates);
    }
    restoreState();
    firstToStart = unstarted;
    indexNeighbours({false, firstToStart, false, 1, false});
  }
}

Size RangeRunner::run(Size limit) {
  const Size oldSize = store.size();
  return settle(oldSize, Runner::run(limit));
}

void RangeRunner::stabilizeAll() {
  if (countAll().active == 0) return;
  const Size oldSize = store.size();
  const Phases phases = {false, StartNone, true, 0, false};
  if (program.hasStabilize) indexNeighbours(phases);
  buildIndex();
  inOrder([&] { runActive("stabilize", phases); });
  settle(oldSize, endStep());
}

void RangeRunner::killAll() {
  Runner::killAll();
  settle(store.size(), 0);
}

// Ends a step for all ranks: counts, drops the dead when one Runner would, and moves strands. Gives the most steps.
Size RangeRunner::settle(Size oldSize, Size steps) {
  struct Tally {
    Counts living;
    Load load;
    Size steps;
  };
  const Tally own = {living, {oldSize, store.size() - oldSize, busySeconds}, steps};
  busySeconds = 0;
  List<Tally> all;
  ranks.gather(&own, 1, all);
  Counts everywhere = {};
  Size born = 0;
  for (const Tally &each : all) {
    everywhere = {everywhere.active + each.living.active, everywhere.stable + each.living.stable};
    born += each.load.born;
    steps = greater(steps, each.steps);
  }
  const Size dead = partition.total() + born - everywhere.of(DD_SET_ALL);
  const bool drops = mayDrop && dead * StrandsPerGap > partition.total();
  mayDrop = false;
  if (drops) store.dropDead(team.pool());
  List<Load> loads;
  for (const Tally &each : all) {
    loads.push(each.load);
    if (drops) loads.end()[-1].old = each.living.of(DD_SET_ALL) - each.load.born;
  }
  if (partition.update(loads, everywhere.active > 0)) {
    living = {};
    for (Size strand = 0; strand < store.size(); strand++) {
      living.active += store.status()[strand] == DD_ACTIVE;
      living.stable += store.status()[strand] == DD_STABLE;
    }
  }
  firstToStart = greater(partition.total() - born, partition.firstPlace()) - partition.firstPlace();
  services.elsewhere = {everywhere.active - living.active, everywhere.stable - living.stable};
  return steps;
}

// A leaf of the tree is a fold from left to right. Where a range begins inside a leaf, the terms up to its end go one
// by one to the rank that holds its beginning.
Number RangeRunner::reduce(const Reduction &reduction) {
  const Size first = partition.firstPlace();
  const Size loose = lesser(divideUp(first, StrandsPerLeaf) * StrandsPerLeaf - first, store.size());
  const Size leaves = divideUp(store.size() - loose, StrandsPerLeaf);
  const Size tasks = lesser<Size>(divideUp(leaves, 4), 4 * team.pool().size);
  List<Number> terms(loose), own(leaves);
  inOrder([&] {
    team.run("reduce", view(), 1 + tasks, [&](Worker &worker, Size task) {
      for (Size strand = 0; task == 0 && strand < loose; strand++) {
        terms[strand] = code.reduce(worker, reduction, strand, strand + 1);
      }
      for (Size leaf = task ? leaves * (task - 1) / tasks : 0; task && leaf < leaves * task / tasks; leaf++) {
        const Size begin = loose + leaf * StrandsPerLeaf;
        own[leaf] = code.reduce(worker, reduction, begin, lesser(begin + StrandsPerLeaf, store.size()));
      }
    });
  });
  if (loose > 0) {
    Bytes &message = ranks.outgoing()[partition.ownerOf(first / StrandsPerLeaf * StrandsPerLeaf)];
    message.append(reinterpret_cast<const char *>(terms.data()), loose * sizeof(Number));
  }
  ranks.exchange();
  for (const Bytes &message : ranks.incoming()) {
    for (const char *next = message.begin(); next < message.end();) {
      own[leaves - 1] = code.combine(reduction, own[leaves - 1], take<Number>(next));
    }
  }
  ranks.gather(own.data(), leaves, partials);
  if (partials.size() > 0) return combinePartials(reduction);
  Worker &worker = team.workers[0];
  worker.view = view();
  return code.reduce(worker, reduction, 0, 0);
}

}  // namespace dd
