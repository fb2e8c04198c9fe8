// Watches a command as a debugger would. The filter stops a thread only at the calls that matter.
//
// Each stop wakes two processors, which is slow on a virtual machine. So where it can, the tracer hears of the frequent
// calls by notification, which stays on one processor, and uses ptrace to keep signals from disturbing those.
#pragma once

#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/utsname.h>

#include <chrono>
#include <cstdio>
#include <optional>
#include <utility>

#include "listener.h"

namespace tracer {

// The call that a stopped thread is in. Nothing if the thread has died.
inline std::optional<Call> callOf(pid_t thread, user_regs_struct &registers) {
  iovec vector = {&registers, sizeof registers};
  if (ptrace(PTRACE_GETREGSET, thread, NT_PRSTATUS, &vector) != 0) return {};
  const bool isNative = vector.iov_len == sizeof registers;
#if defined(__x86_64__)
  const auto &r = registers;
  return Call{thread, isNative, int(r.orig_rax), {r.rdi, r.rsi, r.rdx, r.r10, r.r8, r.r9}};
#else
  const auto &r = registers.regs;
  return Call{thread, isNative, int(r[8]), {r[0], r[1], r[2], r[3], r[4], r[5]}};
#endif
}

inline void setRegisters(pid_t thread, user_regs_struct &registers) {
  iovec vector = {&registers, sizeof registers};
  ptrace(PTRACE_SETREGSET, thread, NT_PRSTATUS, &vector);
}

// Lets the call at which the thread has stopped go ahead, or makes it fail.
inline void handleStop(Observer &observer, Report &report, pid_t thread) {
  user_regs_struct registers;
  const auto call = callOf(thread, registers);
  if (!call) return;
  bool isStopped = true;
  auto proceed = [&] {
    if (std::exchange(isStopped, false)) ptrace(PTRACE_CONT, thread, 0, 0);
  };
  const int error = handle(observer, *call, proceed);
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
  setRegisters(thread, registers);
  proceed();
}

#if defined(__x86_64__)
inline bool areNotificationsQuicker() {
  utsname system;
  int major, minor;
  return uname(&system) == 0 && sscanf(system.release, "%d.%d", &major, &minor) == 2 && 100 * major + minor >= 606;
}

// A signal that ends the wait for a notification's answer would make the call fail with EINTR, which no program expects
// of `stat`. This has the kernel make the call again after the signal's handler.
inline void restartInterruptedCall(Observer &observer, pid_t thread) {
  constexpr long RESTART_IF_ASKED = -512, RESTART_ALWAYS = -513; // the kernel's ERESTARTSYS and ERESTARTNOINTR
  user_regs_struct registers;
  const auto call = callOf(thread, registers);
  if (!call || !call->isNative || long(registers.rax) != RESTART_IF_ASKED) return;
  const Signature *signature = signatureOf(call->number);
  if (!signature || !namesFile(*signature)) return;
  const bool opens = signature->effect == Effect::Open || signature->effect == Effect::OpenHow;
  if (opens && observer.mayWait(operandOf(observer, *call, signature->folder, signature->path))) return;
  registers.rax = RESTART_ALWAYS;
  setRegisters(thread, registers);
}
#else
// On AArch64 the kernel decides about EINTR before the tracer hears of the signal.
inline bool areNotificationsQuicker() { return false; }
inline void restartInterruptedCall(Observer &, pid_t) {}
#endif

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
inline int watchByPtrace(Observer &observer, Report &report, char **command) {
  int attached[2];
  char go = 0;
  if (pipe2(attached, O_CLOEXEC) != 0) unavailable(report, "pipe");
  Listener listener(report);
  const pid_t child = fork();
  if (child < 0) quit(report, "unstarted", std::to_string(errno));
  if (child == 0) {
    close(attached[1]);
    // A process can have only one listener, which a container or an outer dbuild may have taken.
    const bool isListening = areNotificationsQuicker() && listener.install(true);
    if (!isListening) listener.decline();
    const int problem = isListening || installFilter(SECCOMP_RET_TRACE, SECCOMP_RET_TRACE, 0) == 0 ? 0 : errno;
    if (read(attached[0], &go, 1) != 1) _exit(126);
    if ((errno = problem) != 0) unavailable(report, "seccomp");
    startCommand(report, command);
  }
  const bool isListening = listener.receive();
  const long options = PTRACE_O_TRACESECCOMP | PTRACE_O_EXITKILL | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                       PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC;
  if (ptrace(PTRACE_SEIZE, child, 0, options) != 0 || write(attached[1], &go, 1) != 1) unavailable(report, "ptrace");
  bool hasSeenCalls = isListening;
  for (Waiter waiter;;) {
    int status;
    const pid_t thread = isListening ? listener.next(observer, child, status) : waiter.next(status);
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
    if (event == 0 && isListening) restartInterruptedCall(observer, thread);
    const bool isSuspended = event == PTRACE_EVENT_STOP && signal != SIGTRAP;
    ptrace(isSuspended ? PTRACE_LISTEN : PTRACE_CONT, thread, 0, long(event == 0 ? signal : 0));
  }
}

} // namespace tracer
