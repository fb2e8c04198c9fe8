// Seccomp's notifications to user space: the child hands their descriptor to the tracer, which answers each call.
#pragma once

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>

#include "calls.h"
#include "process.h"

namespace tracer {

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

#ifdef SECCOMP_USER_NOTIF_FLAG_CONTINUE
class Listener {
public:
  // Call this before the fork.
  explicit Listener(Report &report) : report(report) {
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0) unavailable(report, "socketpair");
  }

  // In the child. Its calls that take a path become notifications, as do the rest unless they are `traced`.
  bool install(bool traced) {
    const uint32_t notify = SECCOMP_RET_USER_NOTIF;
    const int descriptor = installFilter(notify, traced ? SECCOMP_RET_TRACE : notify, NEW_LISTENER);
    if (descriptor < 0) return false;
    Parcel parcel(descriptor);
    if (sendmsg(sockets[1], &parcel.message, 0) != 1) unavailable(report, "seccomp");
    close(descriptor);
    return true;
  }

  // In the child, if it goes on without notifications.
  void decline() { shutdown(sockets[1], SHUT_WR); }

  // In the tracer. Gives whether the child has installed them.
  bool receive() {
    close(sockets[1]);
    Parcel parcel(-1);
    const int descriptor = recvmsg(sockets[0], &parcel.message, 0) == 1 ? parcel.descriptor() : -1;
    // From Linux 6.6 on, this hands the processor straight from the step to the tracer and back.
    constexpr unsigned long SET_FLAGS = _IOW('!', 4, uint64_t), SYNCHRONOUS_WAKE_UP = 1;
    ioctl(descriptor, SET_FLAGS, SYNCHRONOUS_WAKE_UP);
    sigset_t childChanged;
    sigemptyset(&childChanged);
    sigaddset(&childChanged, SIGCHLD);
    sources[0] = {descriptor, POLLIN, 0};
    sources[1] = {signalfd(-1, &childChanged, SFD_CLOEXEC), POLLIN, 0};
    if (descriptor >= 0 && sources[1].fd < 0) unavailable(report, "signalfd");
    return descriptor >= 0;
  }

  // Answers calls until `waitpid` has a thread to report, and gives that.
  pid_t next(Observer &observer, pid_t child, int &status) {
    for (;;) {
      if (const pid_t thread = waitpid(-1, &status, __WALL | WNOHANG)) return thread;
      do {
        poll(sources, 2, -1);
        if (sources[0].revents & POLLIN) answer(observer, child);
      } while (!sources[1].revents);
      signalfd_siginfo signal;
      if (read(sources[1].fd, &signal, sizeof signal) < 0) unavailable(report, "signalfd");
    }
  }

private:
  Report &report;
  int sockets[2];
  pollfd sources[2];

  void answer(Observer &observer, pid_t child) {
    seccomp_notif request = {};
    if (ioctl(sources[0].fd, SECCOMP_IOCTL_NOTIF_RECV, &request) != 0) return;
    Call call = {pid_t(request.pid), request.data.arch == ARCHITECTURE, request.data.nr, {}};
    memcpy(call.arguments, request.data.args, sizeof call.arguments);
    const int error = std::max(0, handle(observer, call, [] {}));
    seccomp_notif_resp response = {request.id, 0, -error, uint32_t(error ? 0 : SECCOMP_USER_NOTIF_FLAG_CONTINUE)};
    // Kernels before 5.5 cannot let a call go ahead.
    if (ioctl(sources[0].fd, SECCOMP_IOCTL_NOTIF_SEND, &response) != 0 && errno == EINVAL) {
      kill(child, SIGKILL);
      unavailable(report, "seccomp");
    }
  }
};
#else
// The kernel's headers are from before 5.5.
struct Listener {
  explicit Listener(Report &) {}
  bool install(bool) { return errno = ENOSYS, false; }
  void decline() {}
  bool receive() { return false; }
  pid_t next(Observer &, pid_t, int &status) { return waitpid(-1, &status, __WALL); }
};
#endif

} // namespace tracer
