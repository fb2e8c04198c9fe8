// The course of a step on the CPU.
#include "cpu/runner.h"

#include <string.h>

#include "core/paged-image.h"
#include "cpu/batches.h"
#include "cpu/processor.h"

namespace dd {

constexpr Size ManyChildBytes = 16 << 20;

Runner::Runner(Services &services, Pool &pool)
    : program(services.program), code(*program.strandCode), services(services), pace(pool.size), team(services, pool) {
  checkProcessor(code.processorFeatures);
}

StepView Runner::view() const {
  return {globals.data(), store.columns(), store.status(), first.data(), sizes.data(), stride,
          living.active + services.elsewhere.active, living.stable + services.elsewhere.stable, grid, firstNumber};
}

void Runner::setGlobals(const GlobalsView &view) {
  globals.clear();
  globals.append(view.bytes, program.globalBytes);
  for (const GlobalSequence &sequence : program.globalSequences) {
    dd_seq &value = *reinterpret_cast<dd_seq *>(&globals[sequence.offset]);
    value = borrow(value);
  }
}

void Runner::create(const Domain &domain) {
  first.append(domain.first, program.axes);
  sizes.append(domain.sizes, program.axes);
  stride = domain.stride;
  store.grow(domain.strands);
  // An independent strand that is made when it first runs may never need its state in memory.
  bool putOff = program.quietCreation && !program.hasGlobalStart && !program.stepped;
  if (!putOff) materialize();
  living.active = domain.strands;
}

void Runner::materialize() {
  if (isCreated) return;
  const PageAccess access(services.pagedImages, services.cancellation);
  runActive("create", {true, StartNone, false, 0, false});
  access.check();
  spawnRanges.clear();
}

void Runner::runActive(const char *event, Phases phases) {
  const PageAccess access(services.pagedImages, services.cancellation);
  phases.create = !isCreated;
  if (phases.halt) store.fillBlanks();
  bool mayTile = !program.stepped && !program.prints && program.axes > 1 && store.size() > 0 &&
                 store.size() % sizes[program.axes - 1] == 0;
  Batches batches(program, store.size(), isCreated ? living.active : store.size(),
                  mayTile ? sizes[program.axes - 1] : 0, team.pool().size);
  // Strands of one cell read the same neighbours. But printed text and new strands come in the order of running.
  bool byCell = phases.budget > 0 && program.queryDimension > 0 && !program.prints && !program.spawns;
  const dd_u32 *order = byCell && store.size() > StrandsInCache ? cellOrder : nullptr;
  runTasks(event, batches.count(), [&](Worker &worker, Size task) {
    Batch batch;
    batches.fill(task, phases.create ? nullptr : store.status(), order, batch);
    code.run(worker, batch, phases);
    bool reports = !program.stepped && phases.budget > 0 && &worker == team.workers.begin();
    if (reports) services.progress.reportShare(store.size() * task / batches.count(), store.size());
  });
  isCreated = true;
}

void Runner::runStarts() {
  // All `start` methods run before any `update`, but only printed text can show that, so only then do they get a pass of
  // their own. Not if `start` has a `new`, though, since new strands must stay in the order of their parents.
  if (program.hasStart && program.prints && !program.startSpawns && firstToStart < store.size()) {
    runActive("start", {false, firstToStart, false, 0, false});
    firstToStart = StartNone;
  }
}

void Runner::runMethods(Size budget) {
  runStarts();
  runActive("update", {false, firstToStart, false, budget, false});
}

Size Runner::run(Size limit) {
  if (program.stepped) team.workAlone(!pace.sharesStep(living.active));
  indexNeighbours({false, firstToStart, false, 1, false});
  runMethods(limit);
  return endStep();
}

void Runner::stabilizeAll() {
  if (living.active == 0) return;
  Phases phases = {false, StartNone, true, 0, false};
  if (program.hasStabilize) indexNeighbours(phases);
  runActive("stabilize", phases);
  endStep();
}

void Runner::killAll() {
  for (Size strand = 0; strand < store.size(); strand++) {
    if (store.status()[strand] == DD_ACTIVE) store.kill(strand);
  }
  living.active = 0;
  dropDead();
}

Size Runner::endStep() {
  Size steps = 1;
  for (Worker &worker : Span<Worker>{team.workers.begin(), team.pool().size}) {
    living.active -= worker.stabilized + worker.died;
    living.stable += worker.stabilized;
    steps = greater(steps, worker.mostSteps);
    worker.stabilized = worker.died = worker.mostSteps = 0;
    for (dd_seq &sequence : worker.retired) freeSequence(sequence);
    worker.retired.clear();
  }
  if (program.stepped) dropDead();
  firstToStart = store.size();
  if (program.spawns) adoptChildren();
  return steps;
}

void Runner::dropDead() {
  if ((store.size() - living.of(DD_SET_ALL)) * StrandsPerGap <= store.size()) return;
  Logged logged(services.log, "drop dead strands");
  store.dropDead(team.pool());
}

void Runner::unpack(Span<SpawnRange> some, Size mostTasks) {
  Size tasks = lesser(some.count, greater<Size>(mostTasks, 1));
  team.pool().runByThread(tasks, [&](unsigned, Size task) {
    for (Size number = some.count * task / tasks; number < some.count * (task + 1) / tasks; number++) {
      const SpawnRange &range = some[number];
      Size count = (range.end - range.begin) / program.stateBytes;
      store.unpack(&range.worker->children[range.begin], count, range.firstStrand);
    }
  });
}

// Ranges that lie together in a worker's memory are discarded as one, since only whole pages can go.
void Runner::discardRecords(Span<SpawnRange> unpacked) {
  for (Worker &worker : team.workers) {
    Size begin = 0, end = 0;
    for (const SpawnRange &range : unpacked) {
      if (range.worker != &worker) continue;
      if (range.begin != end) {
        discardPages(worker.children.data() + begin, end - begin);
        begin = range.begin;
      }
      end = range.end;
    }
    discardPages(worker.children.data() + begin, end - begin);
  }
}

void Runner::adoptChildren() {
  Size next = store.size(), kept = 0;
  for (SpawnRange range : spawnRanges) {
    if (range.begin == range.end) continue;
    range.firstStrand = next;
    next += (range.end - range.begin) / program.stateBytes;
    spawnRanges[kept++] = range;
  }
  if (kept > 0) {
    Logged logged(services.log, "add new strands");
    Size born = next - store.size();
    store.grow(born);
    living.active += born;
    // Many new strands are moved in parts, and each part's records are then freed, so that no state is in memory twice.
    Size parts = born * program.stateBytes > ManyChildBytes ? 16 : 1;
    for (Size part = 0; part < parts; part++) {
      Span<SpawnRange> some = {&spawnRanges[kept * part / parts], kept * (part + 1) / parts - kept * part / parts};
      unpack(some, divideUp(born / parts, MaxBatch));
      if (parts > 1) discardRecords(some);
    }
  }
  spawnRanges.clear();
  for (Worker &worker : team.workers) worker.children.clear();
}

void Runner::indexNeighbours(const Phases &phases) {
  if (program.queryDimension == 0) return;
  Logged logged(services.log, "build index");
  if (index.usesCells(store.size())) chooseRadius(dryRun(phases, 0, store.size()));
  grid = index.build(store, Survey(store, 0, store.size(), queryRadius), team.pool());
  cellOrder = index.strandsByCell();
}

// The best cell is as wide as a query, but a radius is known only once a strand asks. So a few strands first go
// through the step without neighbours, and all that they do is undone. A method has no loop that could fail to end.
Runner::Radii Runner::dryRun(Phases phases, Size firstPlace, Size strands) {
  constexpr Size StrandsPerSample = 256;
  Worker &worker = team.workers[0];
  worker.view = view();
  worker.view.grid = index.forDryRun(store);
  phases.isDryRun = true;
  const Size samples = lesser(divideUp(strands, StrandsPerSample), Radii::Samples);
  auto boundary = [&](Size sample) {
    return lesser(greater(strands * sample / samples, firstPlace) - firstPlace, store.size());
  };
  Radii radii;
  Batch batch;
  batch.count = 1;
  for (Size sample = 0; sample < samples; sample++) {
    Size begin = boundary(sample), end = boundary(sample + 1);
    const void *active = begin < end ? memchr(store.status() + begin, DD_ACTIVE, end - begin) : nullptr;
    if (!active) continue;
    dd_u32 strand = batch.strands[0] = dd_u32(static_cast<const unsigned char *>(active) - store.status());
    worker.widestQuery = 0;
    try {
      code.run(worker, batch, phases);
    } catch (const Error &) {
      // A dry run has no neighbours, which can cause a fault. A real fault happens again in the step itself.
    }
    for (Size slot = 0; slot < program.columns.count; slot++) {
      if (program.columns[slot].elementBytes) forgetAppends(store.sequence(slot, strand));
    }
    radii.isTaken[sample] = true;
    radii.widest[sample] = worker.widestQuery;
  }
  discardWork(worker);
  return radii;
}

void Runner::discardWork(Worker &worker) {
  freeChildren(worker);
  if (program.prints) releaseTexts(worker, 1);
  worker.textSlot = 0;
  worker.printed->clear();
  worker.scratch.reset();
  for (Scratch &scratch : worker.laneScratch) scratch.reset();
  worker.stabilized = worker.died = 0;
}

void Runner::chooseRadius(const Radii &radii) {
  double sorted[Radii::Samples];
  Size found = 0;
  for (double radius : radii.widest) {
    if (radius == 0) continue;
    Size place = found++;
    for (; place > 0 && sorted[place - 1] > radius; place--) sorted[place] = sorted[place - 1];
    sorted[place] = radius;
  }
  if (found > 0) queryRadius = sorted[found / 2];
}

Number Runner::reduce(const Reduction &reduction) {
  Size leaves = greater<Size>(divideUp(store.size(), StrandsPerLeaf), 1);
  // One leaf of the tree is too little work for a task, so a task takes several.
  Size tasks = lesser<Size>(divideUp(leaves, 4), 4 * team.pool().size);
  partials.resize(leaves);
  team.run("reduce", view(), tasks, [&](Worker &worker, Size task) {
    for (Size leaf = leaves * task / tasks; leaf < leaves * (task + 1) / tasks; leaf++) {
      Size begin = leaf * StrandsPerLeaf;
      partials[leaf] = code.reduce(worker, reduction, begin, lesser(begin + StrandsPerLeaf, store.size()));
    }
  });
  return combinePartials(reduction);
}

Number Runner::combinePartials(const Reduction &reduction) {
  const Size leaves = partials.size();
  for (Size gap = 1; gap < leaves; gap *= 2) {
    for (Size left = 0; left + gap < leaves; left += 2 * gap) {
      partials[left] = code.combine(reduction, partials[left], partials[left + gap]);
    }
  }
  return partials[0];
}

void Runner::readColumn(int column, int set, Sink &sink) {
  team.workAlone(false);
  materialize();
  if (living.active > 0 && (set & DD_SET_ACTIVE)) store.fillBlanks();
  store.readColumn(column, set, sink, team.pool());
}

// Strands whose creation is put off are independent, so their columns never grow or move.
void Runner::lendColumn(int column, char *memory) {
  if (!isCreated) store.borrow(column, memory);
}

void Runner::readElements(int column, int set, Sink &sink) {
  team.workAlone(false);
  materialize();
  store.readElements(column, set, sink, team.pool());
}

int Runner::status(Size strand) {
  materialize();
  dd_u32 place = store.placeOf(strand);
  return place == Store::Nowhere ? int(DD_DEAD) : store.status()[place];
}

void Runner::readState(Size strand, int column, Sink &sink) {
  const Column &layout = program.columns[column];
  if (layout.elementBytes == 0) return sink.write(store.at(column, store.placeOf(strand)), layout.bytes);
  dd_seq value = store.sequence(column, store.placeOf(strand));
  sink.write(elementsOf(value), Size(value.length) * layout.elementBytes);
}

void Runner::writeState(Size strand, int column, const void *bytes, Size count) {
  char *to = store.at(column, store.placeOf(strand));
  if (int elementBytes = program.columns[column].elementBytes) {
    dd_seq fresh = allocateSequence(count / elementBytes, elementBytes), &stored = *reinterpret_cast<dd_seq *>(to);
    freeSequence(stored);
    to = elementsOf(stored = fresh);
  }
  if (count > 0) memcpy(to, bytes, count);
}

}  // namespace dd
