// Puts the printed text and the failures of parallel tasks back in order.
#include "cpu/team.h"

namespace dd {

constexpr Size NoFailure = ~Size(0);

Team::Team(Services &services, Pool &pool)
    : workers(pool.size),
      threads(pool),
      services(services),
      program(services.program),
      busyTimes(pool.size),
      textsPerWorker(program.prints ? 1 + MaxBatch : 1),
      texts(pool.size * textsPerWorker) {
  for (unsigned thread = 0; thread < pool.size; thread++) {
    Worker &worker = workers[thread];
    worker.team = this;
    worker.firstFailure = &firstFailure;
    worker.cancellation = &services.cancellation;
    worker.owner = &program;
    worker.printed = &texts[thread * textsPerWorker];
    worker.strings = &services.strings;
  }
}

template <class Work> void Team::guard(Size task, Work work) {
  auto note = [&](const Error &error) {
    Locked locked(mutex);
    if (task >= firstFailure) return;
    failure = error;
    __atomic_store_n(&firstFailure, task, __ATOMIC_RELAXED);
  };
  try {
    work();
  } catch (const Error &error) {
    note(error);
  } catch (...) {
    note({"out of memory"});
  }
}

// The earliest unfinished task prints as it goes, so that the text of a strand that never ends still appears.
void Team::passOnText(Worker &worker) {
  worker.hasPrinted = false;
  if (worker.printed->size() == 0 || __atomic_load_n(&firstUnprinted, __ATOMIC_RELAXED) != worker.task) return;
  Locked locked(mutex);
  if (!worker.isAbandoned()) services.printer.print(*worker.printed);
}

void passOnText(Worker &worker) { worker.team->passOnText(worker); }

void releaseTexts(Worker &worker, int strands) {
  if (strands == 0) return;
  for (int index = worker.released; index < strands; index++) {
    Text &text = worker.printed[1 + index];
    if (text.size() > 0) worker.printed->add(text.string(), text.size());
    text.clear();
  }
  worker.released = strands - 1;
}

void markTexts(Worker &worker, dd_u32 occupied) {
  worker.failedLanes = occupied;
  for (int lane = 0; lane < MostLanes; lane++) {
    if (occupied >> lane & 1) worker.textMarks[lane] = worker.printed[worker.textSlots[lane]].size();
  }
}

int rewindTexts(Worker &worker, dd_u32 occupied) {
  const bool wasInSteps = worker.failedLanes != 0;
  int failed = wasInSteps ? MaxBatch : worker.textSlot;
  for (int lane = 0; lane < MostLanes; lane++) {
    if (worker.failedLanes >> lane & 1) failed = lesser(failed, worker.textSlots[lane]);
  }
  for (int lane = 0; wasInSteps && lane < MostLanes; lane++) {
    const bool repeats = (occupied >> lane & 1) && worker.textSlots[lane] < failed;
    if (repeats) worker.printed[worker.textSlots[lane]].truncate(worker.textMarks[lane]);
  }
  for (int slot = failed + 1; slot <= MaxBatch; slot++) worker.printed[slot].clear();
  worker.failedLanes = 0;
  return failed;
}

void Team::finishText(Worker &worker) {
  Locked locked(mutex);
  Held &own = held[worker.task];
  if (worker.printed->size() > 0) (own.text = new Text)->swap(*worker.printed);
  own.isFinished = true;
  for (Size task = firstUnprinted; task < held.size() && task <= firstFailure && held[task].isFinished; task++) {
    if (held[task].text && !services.cancellation.isForFailure()) services.printer.print(*held[task].text);
    delete held[task].text;
    held[task].text = nullptr;
    __atomic_store_n(&firstUnprinted, task + 1, __ATOMIC_RELAXED);
  }
}

void Team::share(const char *event, const StepView &view, Size tasks, void *closure, Function function) {
  firstFailure = NoFailure;
  firstUnprinted = 0;
  held.resize(program.prints ? tasks : 0);
  held.fillBytes(0);

  // Text waits for that of earlier tasks, and so would pile up if they began late.
  const Pool::Order order = program.stepped && !program.prints ? Pool::Order::ByThread : Pool::Order::Rising;
  const auto runTask = [&](unsigned thread, Size task) {
    Worker &worker = workers[thread];
    BusyTime &busy = busyTimes[thread];
    worker.task = task;
    if (worker.isAbandoned()) return;
    worker.view = view;
    if (program.runtimeLog && !busy.hasWorked) busy.began = now();
    guard(task, [&] { function(closure, worker, task); });
    if (worker.textSlot != 0) guard(task, [&] { releaseTexts(worker, MaxBatch); });
    worker.textSlot = 0;
    if (program.prints) guard(task, [&] { finishText(worker); });
    if (program.runtimeLog) busy.ended = now(), busy.hasWorked = true;
  };
  pool().run(tasks, runTask, order);

  for (Held &unprinted : held) delete unprinted.text;
  for (unsigned thread = 0; program.runtimeLog && thread < busyTimes.size(); thread++) {
    BusyTime &busy = busyTimes[thread];
    if (busy.hasWorked) services.log.record(event, thread, busy.began, busy.ended);
    busy.hasWorked = false;
  }
  services.cancellation.throwIfRequested();
  if (firstFailure != NoFailure) throw failure;
}

}  // namespace dd
