// Watches a command through seccomp's notifications alone.
#pragma once

#include "listener.h"

namespace tracer {

// Gives the command's status. What it leaves running can open no file once the tracer is gone.
inline int watchByNotify(Observer &observer, Report &report, char **command) {
  Listener listener(report);
  // Only an ancestor may read a process's memory, so orphans must come here.
  prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0);
  const pid_t child = fork();
  if (child < 0) quit(report, "unstarted", std::to_string(errno));
  if (child == 0) {
    if (!listener.install(false)) unavailable(report, "seccomp");
    startCommand(report, command);
  }
  listener.receive();
  for (int status;;)
    if (listener.next(observer, child, status) == child) return status;
}

} // namespace tracer
