// Starts the threads, and joins them.
#include "io/parallel.h"

#include <pthread.h>
#include <sched.h>

#include "core/error.h"

namespace dd {

namespace {

struct Job {
  void run() {
    int thread = __atomic_fetch_add(&joined, 1, __ATOMIC_RELAXED);
    try {
      // Neighbours often share pages of the result, for which two threads would wait on each other.
      for (Size first; (first = __atomic_fetch_add(&next, batch, __ATOMIC_RELAXED)) < count;) {
        for (Size index = first; index < lesser(first + batch, count); index++) work(context, index, thread);
      }
    } catch (const Error &caught) {
      stop(caught);
    } catch (...) {
      stop({"out of memory"});
    }
  }

  void stop(const Error &cause) {
    __atomic_store_n(&next, count, __ATOMIC_RELAXED);
    if (!__atomic_exchange_n(&failed, true, __ATOMIC_RELAXED)) error = cause;
  }

  Size count, batch;
  void (*work)(void *, Size, int);
  void *context;
  Size next = 0;
  int joined = 0;
  bool failed = false;
  Error error = {};
};

}  // namespace

void runInParallel(Size count, int threads, void (*work)(void *, Size, int), void *context) {
  cpu_set_t allowed;
  int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : MostFileThreads;
  threads = int(lesser<Size>(count, lesser(lesser(threads, cores), MostFileThreads)));
  Job job = {count, 1 + count / 64, work, context};
  auto enter = [](void *shared) -> void * {
    static_cast<Job *>(shared)->run();
    return nullptr;
  };
  pthread_t others[MostFileThreads];
  int started = 0;
  // The usual 8 MB for each would count against `ulimit -v`.
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 1 << 20);
  while (started + 1 < threads && pthread_create(&others[started], &attributes, enter, &job) == 0) started++;
  pthread_attr_destroy(&attributes);
  job.run();
  while (started > 0) pthread_join(others[--started], nullptr);
  if (job.failed) throw job.error;
}

}  // namespace dd
