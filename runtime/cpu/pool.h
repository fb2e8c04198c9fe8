// Threads that share out numbered tasks. The caller works too, and never waits for a thread that has taken no task.
#ifndef DD_CPU_POOL_H
#define DD_CPU_POOL_H

#include <pthread.h>

#include "core/memory.h"

namespace dd {

// The cores that this process may run on.
unsigned countCores();

class Pool : NoCopy {
 public:
  explicit Pool(unsigned size) : size(size) {}
  ~Pool();

  // Calls work(thread, task), which must not throw, for each task. Tasks begin in rising order. The caller is thread 0.
  template <class Work> void run(Size tasks, Work work) {
    share(tasks, &work,
          [](void *closure, unsigned thread, Size task) { (*static_cast<Work *>(closure))(thread, task); });
  }

  const unsigned size;

 private:
  typedef void (*Function)(void *closure, unsigned thread, Size task);

  void share(Size tasks, void *closure, Function function);
  void startThreads(Size wanted);
  void serve();
  bool hasTasks() const;
  void takeTasks(unsigned thread);
  template <class Condition> void await(Condition isMet, pthread_cond_t &signal, unsigned &sleepers);
  void wake(pthread_cond_t &signal, unsigned &sleepers);

  List<pthread_t> threads;
  unsigned numbered = 0;
  bool closing = false;

  // Tasks are counted over the pool's whole life, so a thread that is late can never take one of a finished job.
  // A job's fields hold for as long as one of its tasks is unfinished.
  void *jobClosure = nullptr;
  Function jobFunction = nullptr;
  Size jobStart = 0, offered = 0;
  alignas(64) Size taken = 0;
  alignas(64) Size finished = 0;

  alignas(64) pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  pthread_cond_t offerSignal = PTHREAD_COND_INITIALIZER, finishSignal = PTHREAD_COND_INITIALIZER;
  unsigned offerSleepers = 0, finishSleepers = 0;
};

}  // namespace dd

#endif
