// A step can take microseconds, so idle threads look for work for a moment before they sleep.
#include "cpu/pool.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <unistd.h>

#include "core/log.h"
#include "cpu/atomics.h"

namespace dd {

constexpr double SecondsBeforeSleep = 300e-6;
// A yield takes microseconds in a sandbox, and a job that comes meanwhile waits for it.
constexpr int LooksPerYield = 500;
// As much as a main thread usually has. The default would be 2 MiB under `ulimit -s unlimited`, as on many clusters.
constexpr Size StackBytes = 8 << 20;

unsigned countCores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return unsigned(greater(sysconf(_SC_NPROCESSORS_ONLN), 1L));
}

bool startWorker(pthread_t &thread, void *(*work)(void *), void *argument) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, StackBytes);
  const int problem = pthread_create(&thread, &attributes, work, argument);
  pthread_attr_destroy(&attributes);
  return (errno = problem) == 0;
}

Pool::~Pool() {
  store(closing, true);
  wake(offerSignal, offerSleepers);
  for (pthread_t thread : threads) pthread_join(thread, nullptr);
}

template <class Condition> void Pool::await(Condition isMet, pthread_cond_t &signal, unsigned &sleepers) {
  for (double deadline = now() + SecondsBeforeSleep; now() < deadline; sched_yield()) {
    for (int look = 0; look < LooksPerYield; look++) {
      if (isMet()) return;
      relax();
    }
  }
  Locked locked(mutex);
  add(sleepers, 1u);
  while (!isMet()) pthread_cond_wait(&signal, &mutex);
  add(sleepers, -1u);
}

void Pool::wake(pthread_cond_t &signal, unsigned &sleepers) {
  if (load(sleepers) == 0) return;
  Locked locked(mutex);
  pthread_cond_broadcast(&signal);
}

void Pool::takeTasks(unsigned thread) {
  Size done = 0;
  for (Size turn = 0, count = load(jobShares); turn < count; turn++) {
    Share &share = shares[(thread + turn) % count];
    for (Size next = load(share.taken); next < load(share.offered);) {
      if (!__atomic_compare_exchange_n(&share.taken, &next, next + 1, true, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)) continue;
      jobFunction(jobClosure, thread, next + share.toTask);
      done++;
      next = load(share.taken);
    }
  }
  if (done == 0) return;
  add(finished, done);
  wake(finishSignal, finishSleepers);
}

void Pool::serve() {
  // A host may have blocked all signals, but a paged image needs this one.
  sigset_t faults;
  sigemptyset(&faults);
  sigaddset(&faults, SIGSEGV);
  pthread_sigmask(SIG_UNBLOCK, &faults, nullptr);
  unsigned thread = add(numbered, 1u);
  while (!load(closing)) {
    const Size seen = load(jobs);
    takeTasks(thread);
    await([&] { return load(jobs) != seen || load(closing); }, offerSignal, offerSleepers);
  }
}

// Where the system refuses more threads, those that there are do the work.
void Pool::startThreads(Size wanted) {
  if (hasGuests || threads.size() + 1 >= wanted) return;
  threads.reserve(size);
  auto serveAsThread = [](void *pool) -> void * {
    static_cast<Pool *>(pool)->serve();
    return nullptr;
  };
  for (pthread_t thread; threads.size() + 1 < wanted && startWorker(thread, serveAsThread, this);) threads.push(thread);
}

void Pool::offer(Size tasks, Order order, void *closure, Function function) {
  if (size == 1 || tasks <= 1) {
    for (Size task = 0; task < tasks; task++) function(closure, 0, task);
    return;
  }
  startThreads(lesser<Size>(size, tasks));
  jobClosure = closure;
  jobFunction = function;
  offered += tasks;
  const Size count = order == Order::ByThread ? lesser<Size>(size, tasks) : 1;
  for (Size number = 0; number < count; number++) {
    Share &share = shares[number];
    const Size first = tasks * number / count, end = tasks * (number + 1) / count;
    share.toTask = first - share.offered;
    __atomic_store_n(&share.offered, share.offered + end - first, __ATOMIC_RELEASE);
  }
  __atomic_store_n(&jobShares, count, __ATOMIC_RELEASE);
  add(jobs, Size(1));
  wake(offerSignal, offerSleepers);
  takeTasks(0);
  await([&] { return load(finished) == offered; }, finishSignal, finishSleepers);
}

}  // namespace dd
