// Runs a command and reports what it and all its descendants read:  tracer METHOD SETTINGS PROGRAM [ARGUMENT...]
//
// A seccomp filter stops each call that takes a path, before the kernel carries it out. The tracer hears of it by one
// of two methods. `ptrace` leaves the command's behaviour as it is. `notify` works where ptrace is forbidden or the
// command needs it itself, as LeakSanitizer does, but a signal can then make a call such as stat fail with EINTR.
// Where both are forbidden, the method `guard` reports nothing and only protects the read-only files.
// This guards against mistakes; it does not hold a program that sets out to evade it.

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/user.h>
#include <sys/wait.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <utility>

#include "calls.h"
#include "guard.h"

namespace tracer {
namespace {

// Each of the two processes may end the report: the child does if it cannot get as far as the command.
[[noreturn]] void quit(Report &report, const char *tag, const string &detail) {
  report.add(tag, detail);
  report.flush();
  _exit(126);
}

[[noreturn]] void unavailable(Report &report, const char *what) {
  quit(report, "unavailable", string(what) + ": " + strerror(errno));
}

// A script may signal its whole process group, which must not end the tracer. The death of a dbuild that is killed must,
// and must end the step too.
void setUpSignals() {
  sigset_t blocked;
  sigfillset(&blocked);
  sigdelset(&blocked, SIGPWR);
  sigprocmask(SIG_SETMASK, &blocked, nullptr);
  signal(SIGPWR, [](int) { kill(getpgrp() == getpid() ? 0 : getpid(), SIGKILL); });
  prctl(PR_SET_PDEATHSIG, SIGPWR, 0, 0, 0);
}

void unblockSignals() {
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
}

[[noreturn]] void startCommand(Report &report, char **command) {
  unblockSignals();
  execvp(command[0], command);
  quit(report, "unstarted", std::to_string(errno));
}

// Lets the call at which the thread has stopped go ahead, or makes it fail.
void handleStop(Observer &observer, Report &report, pid_t thread) {
  user_regs_struct registers;
  iovec vector = {&registers, sizeof registers};
  if (ptrace(PTRACE_GETREGSET, thread, NT_PRSTATUS, &vector) != 0) return;
  const bool isNative = vector.iov_len == sizeof registers;
#if defined(__x86_64__)
  const auto &r = registers;
  const Call call = {thread, isNative, int(r.orig_rax), {r.rdi, r.rsi, r.rdx, r.r10, r.r8, r.r9}};
#else
  const auto &r = registers.regs;
  const Call call = {thread, isNative, int(r[8]), {r[0], r[1], r[2], r[3], r[4], r[5]}};
#endif
  bool isStopped = true;
  auto proceed = [&] {
    if (std::exchange(isStopped, false)) ptrace(PTRACE_CONT, thread, 0, 0);
  };
  const int error = handle(observer, call, proceed);
  if (error == WANTS_TO_TRACE) quit(report, "traces", "");
  if (error == 0) return proceed();
#if defined(__x86_64__)
  registers.orig_rax = -1;
  registers.rax = -error;
#else
  int noCall = -1;
  iovec number = {&noCall, sizeof noCall};
  ptrace(PTRACE_SETREGSET, thread, NT_ARM_SYSTEM_CALL, &number);
  registers.regs[0] = -error;
#endif
  ptrace(PTRACE_SETREGSET, thread, NT_PRSTATUS, &vector);
  proceed();
}

// Waking a sleeping processor takes longer than handling a call. So while one is spare, the tracer polls for a moment.
class Waiter {
public:
  pid_t next(int &status) {
    const auto now = Clock::now();
    if (now > nextCheck) {
      hasSpareProcessor = runningThreads() <= processors;
      nextCheck = now + std::chrono::milliseconds(5);
    }
    for (const auto end = now + std::chrono::microseconds(250); hasSpareProcessor && Clock::now() < end;)
      if (const pid_t thread = waitpid(-1, &status, __WALL | WNOHANG)) return thread;
    return waitpid(-1, &status, __WALL);
  }

private:
  using Clock = std::chrono::steady_clock;
  const int processors = allowedProcessors();
  Clock::time_point nextCheck;
  bool hasSpareProcessor = false;

  static int allowedProcessors() {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
  }

  // On the whole machine. The tracer and the thread that it has just resumed are among them.
  static int runningThreads() {
    int count = INT_MAX;
    sscanf(contentOf("/proc/loadavg", 128).c_str(), "%*s %*s %*s %d", &count);
    return std::max(count, 2);
  }
};

// Gives the command's status. What it leaves running dies with the tracer.
int watchByPtrace(Observer &observer, Report &report, char **command) {
  int attached[2];
  char go = 0;
  if (pipe2(attached, O_CLOEXEC) != 0) unavailable(report, "pipe");
  const pid_t child = fork();
  if (child < 0) quit(report, "unstarted", std::to_string(errno));
  if (child == 0) {
    close(attached[1]);
    if (read(attached[0], &go, 1) != 1) _exit(126);
    if (installFilter(SECCOMP_RET_TRACE, 0) != 0) unavailable(report, "seccomp");
    startCommand(report, command);
  }
  const long options = PTRACE_O_TRACESECCOMP | PTRACE_O_EXITKILL | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                       PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC;
  if (ptrace(PTRACE_SEIZE, child, 0, options) != 0 || write(attached[1], &go, 1) != 1) unavailable(report, "ptrace");
  bool hasSeenCalls = false;
  for (Waiter waiter;;) {
    int status;
    const pid_t thread = waiter.next(status);
    if (thread < 0) continue;
    if (!WIFSTOPPED(status)) {
      if (thread == child) return status;
      continue;
    }
    const int event = status >> 16, signal = WSTOPSIG(status);
    if (event == PTRACE_EVENT_SECCOMP) {
      hasSeenCalls = true;
      handleStop(observer, report, thread);
      continue;
    }
    // Starting the command is itself such a call. An outer filter's notifications outrank ptrace.
    if (event == PTRACE_EVENT_EXEC && !hasSeenCalls) quit(report, "unavailable", "ptrace: another tracer comes first");
    const bool isSuspended = event == PTRACE_EVENT_STOP && signal != SIGTRAP;
    ptrace(isSuspended ? PTRACE_LISTEN : PTRACE_CONT, thread, 0, long(event == 0 ? signal : 0));
  }
}

#ifdef SECCOMP_USER_NOTIF_FLAG_CONTINUE
// A message that carries one file descriptor.
struct Parcel {
  char byte = 0;
  iovec data = {&byte, 1};
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {};
  msghdr message = {};

  explicit Parcel(int descriptor) {
    message.msg_iov = &data;
    message.msg_iovlen = 1;
    message.msg_control = control;
    message.msg_controllen = sizeof control;
    cmsghdr *header = CMSG_FIRSTHDR(&message);
    header->cmsg_len = CMSG_LEN(sizeof(int));
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(header), &descriptor, sizeof descriptor);
  }

  int descriptor() {
    int result;
    memcpy(&result, CMSG_DATA(CMSG_FIRSTHDR(&message)), sizeof result);
    return result;
  }
};

// Gives the command's status. What it leaves running can open no file once the tracer is gone.
int watchByNotify(Observer &observer, Report &report, char **command) {
  int sockets[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0) unavailable(report, "socketpair");
  // Only an ancestor may read a process's memory, so orphans must come here.
  prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0);
  sigset_t childEnded;
  sigemptyset(&childEnded);
  sigaddset(&childEnded, SIGCHLD);
  const pid_t child = fork();
  if (child < 0) quit(report, "unstarted", std::to_string(errno));
  if (child == 0) {
    const int listener = installFilter(SECCOMP_RET_USER_NOTIF, NEW_LISTENER);
    Parcel parcel(listener);
    if (listener < 0 || sendmsg(sockets[1], &parcel.message, 0) != 1) unavailable(report, "seccomp");
    close(listener);
    startCommand(report, command);
  }
  close(sockets[1]);
  Parcel parcel(-1);
  const int listener = recvmsg(sockets[0], &parcel.message, 0) == 1 ? parcel.descriptor() : -1;
  // From Linux 6.6 on, this hands the processor straight from the step to the tracer and back.
  constexpr unsigned long SET_FLAGS = _IOW('!', 4, uint64_t), SYNCHRONOUS_WAKE_UP = 1;
  ioctl(listener, SET_FLAGS, SYNCHRONOUS_WAKE_UP);
  pollfd sources[] = {{listener, POLLIN, 0}, {signalfd(-1, &childEnded, SFD_CLOEXEC), POLLIN, 0}};
  for (;;) {
    poll(sources, 2, -1);
    signalfd_siginfo signal;
    if (sources[1].revents && read(sources[1].fd, &signal, sizeof signal) > 0) {
      int status;
      for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;)
        if (ended == child) return status;
    }
    seccomp_notif request = {};
    if (!(sources[0].revents & POLLIN) || ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &request) != 0) continue;
    Call call = {pid_t(request.pid), request.data.arch == ARCHITECTURE, request.data.nr, {}};
    memcpy(call.arguments, request.data.args, sizeof call.arguments);
    const int error = std::max(0, handle(observer, call, [] {}));
    seccomp_notif_resp response = {request.id, 0, -error, uint32_t(error ? 0 : SECCOMP_USER_NOTIF_FLAG_CONTINUE)};
    // Kernels before 5.5 cannot let a call go ahead.
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response) != 0 && errno == EINVAL) {
      kill(child, SIGKILL);
      unavailable(report, "seccomp");
    }
  }
}
#else
int watchByNotify(Observer &, Report &report, char **) {
  errno = ENOSYS;
  unavailable(report, "seccomp");
}
#endif

// Ends as the command did.
int repeat(int status) {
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

} // namespace
} // namespace tracer

int main(int count, char **words) {
  using namespace tracer;
  if (count < 4) return 2;
  const Settings settings = readSettings(words[2]);
  Report report(settings.report);
  report.add("began");
  report.flush();
  if (string(words[1]) == "guard") {
    if (!guardFiles(settings)) unavailable(report, "Landlock");
    report.add("guarded");
    report.flush();
    startCommand(report, words + 3);
  }
  Observer observer(settings, report);
  setUpSignals();
  const auto watch = string(words[1]) == "ptrace" ? watchByPtrace : watchByNotify;
  const int status = watch(observer, report, words + 3);
  report.add("ended");
  report.flush();
  return repeat(status);
}
