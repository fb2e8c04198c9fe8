// Watches a command through seccomp's notifications to user space.
#pragma once

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>

#include "calls.h"
#include "process.h"

namespace tracer {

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
inline int watchByNotify(Observer &observer, Report &report, char **command) {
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
inline int watchByNotify(Observer &, Report &report, char **) {
  errno = ENOSYS;
  unavailable(report, "seccomp");
}
#endif

} // namespace tracer
