// The events of a run, which a program built with --runtime-log writes as a Chrome trace.
#ifndef DD_CORE_LOG_H
#define DD_CORE_LOG_H

#include <pthread.h>

#include "core/memory.h"

namespace dd {

// Seconds on a clock that never goes back.
double now();

class Log : NoCopy {
 public:
  explicit Log(bool isEnabled) : isEnabled(isEnabled) {}

  // Any thread may call this. `name` is a literal. `lane` is 0 for the main thread, else a worker's or queue's number.
  void record(const char *name, int lane, double start, double end);
  void write(const char *path);

  const bool isEnabled;

 private:
  struct Event {
    const char *name;
    int lane;
    double start, end;
  };

  double origin = now();
  List<Event> events;
  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
};

// Logs its own lifetime. Costs nothing without --runtime-log.
class Logged : NoCopy {
 public:
  Logged(Log &log, const char *name, int lane = 0)
      : log(log), name(name), lane(lane), start(log.isEnabled ? now() : 0) {}
  ~Logged() {
    if (log.isEnabled) log.record(name, lane, start, now());
  }

 private:
  Log &log;
  const char *name;
  int lane;
  double start;
};

class Locked : NoCopy {
 public:
  explicit Locked(pthread_mutex_t &mutex) : mutex(mutex) { pthread_mutex_lock(&mutex); }
  ~Locked() { pthread_mutex_unlock(&mutex); }

 private:
  pthread_mutex_t &mutex;
};

}  // namespace dd

#endif
