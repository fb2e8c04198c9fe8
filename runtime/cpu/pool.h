// Threads that share out numbered tasks. The caller works too, and never waits for a thread that has taken no task.
#ifndef DD_CPU_POOL_H
#define DD_CPU_POOL_H

#include <pthread.h>

#include "core/memory.h"

namespace dd {

// The cores that this process may run on.
unsigned countCores();
// Starts a thread that can run strands, or sets `errno`.
bool startWorker(pthread_t &thread, void *(*work)(void *), void *argument);

class Pool : NoCopy {
 public:
  // One that `hasGuests` starts no threads. Others may join in at any time, with `takeTasks`.
  explicit Pool(unsigned size, bool hasGuests = false) : size(size), hasGuests(hasGuests), shares(size) {}
  ~Pool();

  // In which order tasks begin. `ByThread` gives each thread a run of them, and then what the others have left. Short
  // tasks need that: threads do not contend for one counter, and a thread meets the data that it had the last time.
  enum class Order { Rising, ByThread };

  // Calls work(thread, task), which must not throw, for each task. The caller is thread 0.
  template <class Work> void run(Size tasks, Work work, Order order = Order::Rising) {
    offer(tasks, order, &work,
          [](void *closure, unsigned thread, Size task) { (*static_cast<Work *>(closure))(thread, task); });
  }
  template <class Work> void runByThread(Size tasks, Work work) { run(tasks, work, Order::ByThread); }
  // Works on the present job's tasks until none is left to begin.
  void takeTasks(unsigned thread);

  const unsigned size;
  const bool hasGuests;

 private:
  typedef void (*Function)(void *closure, unsigned thread, Size task);

  // A run of tasks. They are counted over the pool's whole life, so a thread that is late can never take one of a
  // finished job.
  struct alignas(64) Share {
    Size taken = 0, offered = 0;
    Size toTask = 0;  // added to a count, it gives the task
  };

  void offer(Size tasks, Order order, void *closure, Function function);
  void startThreads(Size wanted);
  void serve();
  template <class Condition> void await(Condition isMet, pthread_cond_t &signal, unsigned &sleepers);
  void wake(pthread_cond_t &signal, unsigned &sleepers);

  List<pthread_t> threads;
  unsigned numbered = 0;
  bool closing = false;

  // A job's fields hold for as long as one of its tasks is unfinished.
  void *jobClosure = nullptr;
  Function jobFunction = nullptr;
  Size jobs = 0, jobShares = 1;
  Objects<Share> shares;
  alignas(64) Size offered = 0;
  alignas(64) Size finished = 0;

  alignas(64) pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  pthread_cond_t offerSignal = PTHREAD_COND_INITIALIZER, finishSignal = PTHREAD_COND_INITIALIZER;
  unsigned offerSleepers = 0, finishSleepers = 0;
};

}  // namespace dd

#endif
