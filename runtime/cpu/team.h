// The workers that run strand code. Their tasks run at once, yet print and fail as if they ran one after another.
#ifndef DD_CPU_TEAM_H
#define DD_CPU_TEAM_H

#include "cpu/pool.h"
#include "cpu/worker.h"
#include "core/strands.h"

namespace dd {

class Team : NoCopy {
 public:
  Team(Services &services, Pool &pool);

  // Calls work(worker, task) for each task, and throws the Error of the first that fails. `event` names it in the log.
  template <class Work> void run(const char *event, const StepView &view, Size tasks, Work work) {
    share(event, view, tasks, &work,
          [](void *closure, Worker &worker, Size task) { (*static_cast<Work *>(closure))(worker, task); });
  }

  void passOnText(Worker &worker);

  // The threads that work now: all, or after `workAlone` only the caller. They have the first of the workers.
  Pool &pool() { return isAlone ? caller : threads; }
  void workAlone(bool alone) { isAlone = alone; }

  Objects<Worker> workers;

 private:
  typedef void (*Function)(void *closure, Worker &worker, Size task);

  // For the log: when a thread began and ended its part of the tasks.
  struct alignas(64) BusyTime {
    bool hasWorked = false;
    double began = 0, ended = 0;
  };
  // The text of a finished task that waits for earlier ones.
  struct Held {
    bool isFinished;
    Text *text;
  };

  void share(const char *event, const StepView &view, Size tasks, void *closure, Function function);
  template <class Work> void guard(Size task, Work work);
  void finishText(Worker &worker);

  Pool &threads;
  Pool caller{1};
  bool isAlone = false;
  Services &services;
  const Program &program;
  Objects<BusyTime> busyTimes;
  const Size textsPerWorker;  // the task's, then those that lanes hold back
  Objects<Text> texts;

  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  List<Held> held;
  Size firstUnprinted = 0;
  Size firstFailure = 0;
  Error failure;
};

}  // namespace dd

#endif
