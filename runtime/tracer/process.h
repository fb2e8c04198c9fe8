// The tracer's process and its child: their signals, starting the command, and ending.
#pragma once

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>
#include <cstring>

#include "report.h"

namespace tracer {

// Each of the two processes may end the report: the child does if it cannot get as far as the command.
[[noreturn]] inline void quit(Report &report, const char *tag, const string &detail) {
  report.add(tag, detail);
  report.flush();
  _exit(126);
}

[[noreturn]] inline void unavailable(Report &report, const char *what) {
  quit(report, "unavailable", string(what) + ": " + strerror(errno));
}

// A script may signal its whole process group, which must not end the tracer. The death of a dbuild that is killed must,
// and must end the step too.
inline void setUpSignals() {
  sigset_t blocked;
  sigfillset(&blocked);
  sigdelset(&blocked, SIGPWR);
  sigprocmask(SIG_SETMASK, &blocked, nullptr);
  signal(SIGPWR, [](int) { kill(getpgrp() == getpid() ? 0 : getpid(), SIGKILL); });
  prctl(PR_SET_PDEATHSIG, SIGPWR, 0, 0, 0);
}

inline void unblockSignals() {
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
}

[[noreturn]] inline void startCommand(Report &report, char **command) {
  unblockSignals();
  execvp(command[0], command);
  quit(report, "unstarted", std::to_string(errno));
}

// Ends as the command did.
inline int repeat(int status) {
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  const rlimit noCore = {0, 0};
  setrlimit(RLIMIT_CORE, &noCore);
  signal(WTERMSIG(status), SIG_DFL);
  raise(WTERMSIG(status));
  sigset_t fatal;
  sigemptyset(&fatal);
  sigaddset(&fatal, WTERMSIG(status));
  sigprocmask(SIG_UNBLOCK, &fatal, nullptr);
  return 128 + WTERMSIG(status);
}

} // namespace tracer
