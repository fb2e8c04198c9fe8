// The strands of one run on a device: super-steps, reductions and outputs, for CUDA and OpenCL alike.
//
// A round gives every active strand the same task. It takes one launch, and another attempt each time a buffer fills.
#include "gpu/host/population.h"

#include <stddef.h>

#include "core/paged-image.h"

namespace dd {

static_assert(int(DD_FAULT_LENGTH) == int(FaultSequenceLength), "both sides name the same fault");

static dd_u32 statusesOf(int set) {
  return (set & DD_SET_ACTIVE ? DD_ANY_ACTIVE : 0) | (set & DD_SET_STABLE ? DD_ANY_STABLE : 0);
}

// Whether a launch can overflow or fail, so that the host must see its report before it goes on.
bool Population::needsWatching() const { return program.prints || program.allocates || program.canFail || bricks.hasAny(); }

// Whether a step's strands are final as its launch ends, so that reductions can follow it without a wait. After a
// trial there is a halo among them.
bool Population::reducesWithStep() const { return program.stepped && !program.spawns && !needsWatching() && !isTried; }

// The globals or the numbers of strands have changed.
void Population::noteChangeForTerms() {
  if (tuning(program, Tuning::TermsSeeChanges)) prefetch.invalidate();
}

static void accumulate(dd_report &total, const dd_report &attempt) {
  total.paused += attempt.paused;
  total.stabilized += attempt.stabilized;
  total.steps = greater(total.steps, attempt.steps);
  total.not_first_paused = greater(total.not_first_paused, attempt.not_first_paused);
  total.crowded |= attempt.crowded;
  total.radius_sum += attempt.radius_sum;
  total.radius_count += attempt.radius_count;
  total.radius_max = greater(total.radius_max, attempt.radius_max);
  for (int axis = 0; axis < 3; axis++) {
    total.elsewhere.not_low[axis] = greater(total.elsewhere.not_low[axis], attempt.elsewhere.not_low[axis]);
    total.elsewhere.high[axis] = greater(total.elsewhere.high[axis], attempt.elsewhere.high[axis]);
  }
}

Population::Population(Services &services, Device &device, Kernels &kernels)
    : services(services), program(services.program), bound(program, device, kernels) {
  bound.report.reserve(sizeof(dd_report));
  bound.report.zero(sizeof(dd_report));
  bound.launch.failed_turn = DD_NOBODY;
}

void Population::setGlobals(const GlobalsView &view) {
  Logged logged(services.log, "copy globals");
  if (globals.set(view)) noteChangeForTerms();
}

void Population::create(const Domain &domain) {
  store.create(domain);
  scheduler.tile(domain);
  if (program.allocates && !program.stepped) heap.expect(domain.strands);
  living = {domain.strands, 0};
  unborn = true;
  // Otherwise a strand is created as it first runs, and may never leave the registers.
  if (!program.quietCreation || program.hasGlobalStart || program.stepped) finishCreation();
}

void Population::finishCreation() {
  if (!unborn) return;
  round(DD_TASK_CREATE, 1);
  // An output that is read before any step brings this about after the run's own check.
  for (PagedImage *image : services.pagedImages) image->check();
  conclude();
}

// A launch cannot run `start` apart from the first `update`. So this takes the whole step, and keeps the rest for `run`.
void Population::runStarts() {
  if (living.active == 0) return;
  spawnBuffer.beginStep();
  early = round(DD_TASK_STEP, 1);
  hasEarlyStep = true;
  conclude(DD_AFTER_START - 1);
}

Size Population::run(Size limit) {
  Size steps = 0;
  if (!hasEarlyStep) spawnBuffer.beginStep();
  while (steps < limit && living.active > 0) {
    const Size stepsPerLaunch = Size(tuning(program, Tuning::StepsPerLaunch));
    const dd_report report = hasEarlyStep ? early : round(DD_TASK_STEP, lesser(limit - steps, stepsPerLaunch));
    hasEarlyStep = false;
    steps += program.stepped ? 1 : report.steps;
    if (report.paused != living.active) noteChangeForTerms();
    living = {report.paused, living.stable + report.stabilized};
    if (program.stepped) continue;
    services.progress.reportStep(steps, living.active);
    printBuffer.deliverNowAndThen(lesser(~report.not_first_paused, bound.launch.failed_turn));
  }
  conclude();
  if (program.stepped) {
    Logged logged(services.log, "add new strands and drop dead ones", 1);
    living.active += spawnBuffer.adopt();
    const Size alive = living.of(DD_SET_ALL), dead = bound.launch.strands - alive;
    if (dead > alive / 2 && alive > 0 && !program.debugger) {
      store.dropDead(alive);
      index.forgetOrder();
      index.forgetAhead();
      prefetch.invalidate();
    }
  }
  if (program.stepped && !reducesWithStep() && tuning(program, Tuning::QuietTerms)) reduceAfterStep();
  return steps;
}

void Population::stabilizeAll() {
  if (living.active == 0) return;
  round(DD_TASK_STABILIZE, 1);
  conclude();
  living = {0, living.of(DD_SET_ALL)};
}

void Population::killAll() {
  index.forgetAhead();
  prefetch.invalidate();
  bound.device.runHelper(Kernel::kill, bound.launch.strands, bound.launch.strands, bound.status.handle());
  living.active = 0;
}

void Population::beginRound(dd_u32 task, Size limit) {
  dd_launch &launch = bound.launch;
  launch.task = task;
  launch.limit = dd_u32(limit);
  launch.active = task == DD_TASK_CREATE ? 0 : dd_u32(living.active + services.elsewhere.active);
  launch.stable = dd_u32(living.stable + services.elsewhere.stable);
  if (heap.isDue() && !launch.indexed) collectGarbage();
}

Lookout Population::tryRound(dd_u32 task) {
  isTried = true;
  bound.launch.indexed = false;
  spawnBuffer.beginStep();
  beginRound(task, 1);
  prepareQueries();
  const dd_report report = complete(Work::DryRun);
  wasCrowded = report.crowded;
  // The report rounds a radius down by less than a hundredth, and a query may find what is a thousandth too far.
  return {radiusOf(report.radius_max + 2), boxOf(report.elsewhere)};
}

dd_report Population::round(dd_u32 task, Size limit) {
  dd_launch &launch = bound.launch;
  beginRound(task, limit);
  const bool queries = task == DD_TASK_STEP || (task == DD_TASK_STABILIZE && program.hasStabilize);
  if (program.queryDimension > 0 && queries && !isTried) prepareQueries();

  index.forgetAhead();
  prefetch.invalidate();
  dd_report total = complete(Work::Strands);
  total.crowded |= wasCrowded;
  if (launch.indexed) index.learn(total);
  launch.indexed = false;
  unborn = false;
  halo.remove();
  return total;
}

// Launches until no strand has been cut short.
dd_report Population::complete(Work work) {
  dd_launch &launch = bound.launch;
  const bool prefetches = work == Work::Strands && launch.task == DD_TASK_STEP && reducesWithStep();
  const Size heapStart = launch.heap_start;
  dd_report total = {};
  launch.dry_run = work == Work::DryRun;
  bricks.beginRound();
  for (bool heapWasFull = false;; launch.resumed = true) {
    services.cancellation.throwIfRequested();
    Logged logged(services.log, launch.resumed ? "launch again" : work == Work::Strands ? "launch" : launch.dry_run ? "dry run" : "terms", 1);
    if (work == Work::Terms) bound.start(Kernel::terms, launch.slots);
    else scheduler.launch();
    if (prefetches) reduceAhead();
    const dd_report attempt = fetchReport(prefetches && program.queryDimension > 0 && !hasSequences(program));
    if (prefetches) prefetch.record(attempt);
    if (work != Work::Strands) launch.heap_start = heapStart;
    accumulate(total, attempt);
    if (attempt.full == 0) break;
    if (attempt.full & DD_FULL_BRICKS) {
      Logged loading(services.log, "load bricks", 1);
      bricks.serve(attempt);
    }
    if (attempt.full & DD_FULL_HEAP) {
      // The index and the spawn buffer hold sequences that the collector does not see.
      makeHeapRoom(attempt, heapWasFull, work == Work::Strands && !launch.indexed && spawnBuffer.isEmpty());
      heapWasFull = true;
    }
  }
  launch.resumed = launch.dry_run = false;
  return total;
}

// The right width for cells is the radius of the queries. Until that is known, a step is first run without effect.
void Population::prepareQueries() {
  Logged logged(services.log, "index", 1);
  if (index.takeAhead()) return;
  index.prepare();
  if (index.needsRadius()) index.learn(complete(Work::DryRun));
  index.build();
}

// Waits for the launch, takes in what it did to the buffers, and clears the report for the next.
dd_report Population::fetchReport(bool indexesAhead) {
  dd_report report;
  bound.device.startRead(&report, bound.report.handle(), sizeof report);
  bound.report.zero(sizeof report);
  if (indexesAhead) index.buildAhead();
  bound.device.finishRead(&report, sizeof report);
  for (const dd_tally &tally : report.tallies) {
    report.paused += tally.paused;
    report.stabilized += tally.stabilized;
    report.born += tally.born;
  }
  heap.account(report);
  printBuffer.account(report);
  spawnBuffer.account(report);
  bound.launch.failed_turn = lesser(bound.launch.failed_turn, ~report.not_first_failed);
  return report;
}

void Population::makeHeapRoom(const dd_report &attempt, bool again, bool mayCollect) {
  const bool progressed = attempt.advanced || attempt.paused > 0 || attempt.stabilized > 0;
  const Size larger = heap.largerSize(attempt.heap_bytes);
  if (mayCollect) collectGarbage(again && !(progressed && heap.isLarge()) ? larger : 0);
  else heap.resize(larger);
}

void Population::collectGarbage(Size leastBytes) {
  Logged logged(services.log, "collect sequences", 1);
  heap.collect(leastBytes);
  globals.addSequencesAgain();
  heap.leaveRoom();
}

// Delivers the text, and reports the failure that a run in strand order would have met first.
void Population::conclude(dd_u32 lastTurn) {
  const dd_u32 turn = bound.launch.failed_turn;
  printBuffer.deliver(lesser(turn, lastTurn));
  if (turn == DD_NOBODY || turn > lastTurn) return;
  constexpr Place places[] = {Place::Creation, Place::Start, Place::Update, Place::Stabilize, Place::Reduction};
  const dd_u32 mark = bound.marks.read<dd_u32>((turn & ~DD_AFTER_START) * sizeof(dd_u32));
  const dd_u32 fault = mark % (1 << DD_MARK_PLACE_SHIFT),
               place = mark % (1 << DD_MARK_LINE_SHIFT) >> DD_MARK_PLACE_SHIFT;
  failWithFault(int(fault), places[place], program.source, int(mark >> DD_MARK_LINE_SHIFT));
}

void Population::chooseTerms(const Reduction &reduction) {
  dd_launch &launch = bound.launch;
  launch.term = dd_u32(reduction.term);
  launch.how = dd_u32(reduction.how);
  launch.number = dd_u32(reduction.number);
  launch.set = statusesOf(reduction.set);
  launch.slots = greater(1u, lesser<dd_u32>(launch.strands, DD_PARTIALS));
  bound.partials.reserve(2 * DD_PARTIALS * sizeof(dd_u64));
}

// Leaves the result in the first of the partial ones.
void Population::foldTerms() {
  bound.device.reduce(bound.partials.handle(), bound.launch.slots, bound.launch.number, bound.launch.how);
}

void Population::reduceAhead() {
  Size offset = offsetof(dd_report, reduced);
  for (const Reduction &reduction : prefetch.expected()) {
    chooseTerms(reduction);
    bound.start(Kernel::terms, bound.launch.slots);
    foldTerms();
    bound.device.copy(bound.report.handle(), offset, bound.partials.handle(), 0, sizeof(dd_u64));
    offset += sizeof(dd_u64);
  }
}

void Population::reduceAfterStep() {
  Logged logged(services.log, "reduce", 1);
  bound.launch.active = dd_u32(living.active + services.elsewhere.active);
  bound.launch.stable = dd_u32(living.stable + services.elsewhere.stable);
  reduceAhead();
  prefetch.record(prefetch.expected().size() > 0 ? fetchReport() : dd_report{});
}

dd_u64 Population::reduce(const Reduction &reduction) {
  Logged logged(services.log, "reduce", 1);
  const Counts all = {living.active + services.elsewhere.active, living.stable + services.elsewhere.stable};
  if (all.active != bound.launch.active || all.stable != bound.launch.stable) noteChangeForTerms();
  if (const dd_u64 *known = prefetch.ask(reduction)) return *known;
  if (heap.isDue()) collectGarbage();
  bound.launch.active = dd_u32(all.active);
  bound.launch.stable = dd_u32(all.stable);
  chooseTerms(reduction);
  if (tuning(program, Tuning::QuietTerms)) bound.start(Kernel::terms, bound.launch.slots);
  else complete(Work::Terms);
  conclude();
  foldTerms();
  return bound.partials.read<dd_u64>();
}

void Population::readColumn(int column, int set, Sink &sink) {
  finishCreation();
  store.readColumn(program.columns[column], {statusesOf(living.active > 0 ? set : set & DD_SET_STABLE), living.of(set)}, sink);
}

void Population::readElements(int column, int set, Sink &sink) {
  finishCreation();
  store.readElements(program.columns[column], bound.status, statusesOf(set), sink);
}

int Population::status(Size strand) {
  const unsigned char status = bound.status.read<unsigned char>(strand);
  return status <= DD_IS_ACTIVE ? DD_ACTIVE : status == DD_IS_STABLE ? DD_STABLE : DD_DEAD;
}

Size Population::addressOf(Size strand, const Column &column) {
  finishCreation();
  return store.offsetOf(column) + strand * Size(column.bytes);
}

void Population::readState(Size strand, int number, Sink &sink) {
  const Column &column = program.columns[number];
  const Size address = addressOf(strand, column);
  if (column.elementBytes == 0) return bound.state.readInto(address, 1, Size(column.bytes), sink);
  const dd_seq sequence = bound.state.read<dd_seq>(address);
  bound.heap.readInto(sequence.data, Size(sequence.length), Size(column.elementBytes), sink);
}

void Population::writeState(Size strand, int number, const void *bytes, Size count) {
  prefetch.invalidate();
  index.forgetAhead();
  const Column &column = program.columns[number];
  const Size address = addressOf(strand, column);
  if (column.elementBytes == 0) return bound.state.write(address, bytes, count);
  const dd_seq sequence = heap.add(bytes, count / Size(column.elementBytes), column.elementBytes);
  bound.state.write(address, &sequence, sizeof sequence);
}

}  // namespace dd
