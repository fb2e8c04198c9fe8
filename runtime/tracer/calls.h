// The system calls that take a path or change a file: where each has its arguments, and the filter that stops them.
#pragma once

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>

#include <cstddef>
#include <vector>

#include "observer.h"

namespace tracer {

#if defined(__x86_64__)
constexpr uint32_t ARCHITECTURE = AUDIT_ARCH_X86_64;
#elif defined(__aarch64__)
constexpr uint32_t ARCHITECTURE = AUDIT_ARCH_AARCH64;
#else
#error the tracer knows the system calls of x86-64 and AArch64 only
#endif

// Calls that older headers lack. Their numbers are the same on every architecture.
constexpr int IO_URING_SETUP = 425, OPENAT2 = 437, FACCESSAT2 = 439, FCHMODAT2 = 452;
constexpr int SETXATTRAT = 463, REMOVEXATTRAT = 466, FILE_SETATTR = 469;
constexpr int FIRST_X32_CALL = 0x40000000;
constexpr uint32_t SPECULATION_ALLOWED = 1 << 2, NEW_LISTENER = 1 << 3;

enum class Effect { Open, OpenHow, Stat, Exists, ReadLink, Enter, List, Execute, MakeFolder, Make, Alter, Remove,
                    Rename, Link, Bind, Connect, Remount, Debug };

constexpr int NONE = -1;

// The positions of a call's arguments. Without `folder` the path starts at the working folder; without `path` the
// descriptor `folder` is the file itself. A rename's or a link's target follows its source in the same form.
struct Signature {
  int number;
  Effect effect;
  int folder = NONE, path = NONE, flags = NONE;
  int impliedFlags = 0;
};

constexpr Signature SIGNATURES[] = {
    {SYS_openat, Effect::Open, 0, 1, 2},
    {SYS_newfstatat, Effect::Stat, 0, 1, 3},
    {SYS_statx, Effect::Stat, 0, 1, 2},
    {OPENAT2, Effect::OpenHow, 0, 1, 2},
    {SYS_faccessat, Effect::Exists, 0, 1},
    {FACCESSAT2, Effect::Exists, 0, 1, 3},
    {SYS_statfs, Effect::Exists, NONE, 0},
    {SYS_readlinkat, Effect::ReadLink, 0, 1},
    {SYS_chdir, Effect::Enter, NONE, 0},
    {SYS_getdents64, Effect::List, 0},
    {SYS_execve, Effect::Execute, NONE, 0},
    {SYS_execveat, Effect::Execute, 0, 1, 4},
    {SYS_mkdirat, Effect::MakeFolder, 0, 1},
    {SYS_mknodat, Effect::Make, 0, 1},
    {SYS_symlinkat, Effect::Make, 1, 2},
    {SYS_unlinkat, Effect::Remove, 0, 1},
    {SYS_renameat, Effect::Rename, 0, 1},
    {SYS_renameat2, Effect::Rename, 0, 1},
    {SYS_linkat, Effect::Link, 0, 1, 4},
    {SYS_truncate, Effect::Alter, NONE, 0},
    {SYS_fchmod, Effect::Alter, 0},
    {SYS_fchmodat, Effect::Alter, 0, 1},
    {FCHMODAT2, Effect::Alter, 0, 1, 3},
    {SYS_fchown, Effect::Alter, 0},
    {SYS_fchownat, Effect::Alter, 0, 1, 4},
    {SYS_utimensat, Effect::Alter, 0, 1, 3},
    {SYS_setxattr, Effect::Alter, NONE, 0},
    {SYS_lsetxattr, Effect::Alter, NONE, 0, NONE, AT_SYMLINK_NOFOLLOW},
    {SYS_fsetxattr, Effect::Alter, 0},
    {SETXATTRAT, Effect::Alter, 0, 1, 2},
    {SYS_removexattr, Effect::Alter, NONE, 0},
    {SYS_lremovexattr, Effect::Alter, NONE, 0, NONE, AT_SYMLINK_NOFOLLOW},
    {SYS_fremovexattr, Effect::Alter, 0},
    {REMOVEXATTRAT, Effect::Alter, 0, 1, 2},
    {FILE_SETATTR, Effect::Alter, 0, 1, 4},
    {SYS_bind, Effect::Bind},
    {SYS_connect, Effect::Connect},
    {SYS_mount, Effect::Remount},
    {SYS_chroot, Effect::Remount},
    {SYS_pivot_root, Effect::Remount},
    {SYS_setns, Effect::Remount},
    {SYS_ptrace, Effect::Debug},
    {SYS_clone, Effect::Debug},
    {SYS_seccomp, Effect::Debug},
#ifdef SYS_open
    {SYS_open, Effect::Open, NONE, 0, 1},
    {SYS_creat, Effect::Open, NONE, 0, NONE, O_WRONLY | O_CREAT | O_TRUNC},
    {SYS_stat, Effect::Stat, NONE, 0},
    {SYS_lstat, Effect::Stat, NONE, 0, NONE, AT_SYMLINK_NOFOLLOW},
    {SYS_access, Effect::Exists, NONE, 0},
    {SYS_readlink, Effect::ReadLink, NONE, 0},
    {SYS_getdents, Effect::List, 0},
    {SYS_mkdir, Effect::MakeFolder, NONE, 0},
    {SYS_mknod, Effect::Make, NONE, 0},
    {SYS_symlink, Effect::Make, NONE, 1},
    {SYS_unlink, Effect::Remove, NONE, 0},
    {SYS_rmdir, Effect::Remove, NONE, 0},
    {SYS_rename, Effect::Rename, NONE, 0},
    {SYS_link, Effect::Link, NONE, 0},
    {SYS_chmod, Effect::Alter, NONE, 0},
    {SYS_chown, Effect::Alter, NONE, 0},
    {SYS_lchown, Effect::Alter, NONE, 0, NONE, AT_SYMLINK_NOFOLLOW},
    {SYS_utime, Effect::Alter, NONE, 0},
    {SYS_utimes, Effect::Alter, NONE, 0},
    {SYS_futimesat, Effect::Alter, 0, 1},
#endif
};

inline const Signature *signatureOf(int number) {
  for (const Signature &signature : SIGNATURES)
    if (signature.number == number) return &signature;
  return nullptr;
}

// Whether one of the call's arguments is a path or an open file.
inline bool namesFile(const Signature &signature) { return signature.folder != NONE || signature.path != NONE; }

// Stops the calls above, in this process and all its descendants: those that name a file by `fileAction`, and the rest
// by `action`. Gives what seccomp(2) does.
inline int installFilter(uint32_t fileAction, uint32_t action, uint32_t flags) {
  std::vector<sock_filter> code;
  auto load = [&](size_t offset) { code.push_back(BPF_STMT(BPF_LD | BPF_W | BPF_ABS, uint32_t(offset))); };
  auto answer = [&](uint32_t result) { code.push_back(BPF_STMT(BPF_RET | BPF_K, result)); };
  auto jump = [&](uint16_t test, uint32_t value, uint8_t ifTrue, uint8_t ifFalse) {
    code.push_back(BPF_JUMP(uint16_t(BPF_JMP | test | BPF_K), value, ifTrue, ifFalse));
  };
  auto onCall = [&](int number, uint32_t result) {
    jump(BPF_JEQ, number, 0, 1);
    answer(result);
  };
  auto onFlag = [&](int number, int argument, uint32_t flag, uint32_t ifSet, uint32_t ifClear) {
    jump(BPF_JEQ, number, 0, 4);
    load(offsetof(seccomp_data, args) + 8 * argument);
    jump(BPF_JSET, flag, 0, 1);
    answer(ifSet);
    answer(ifClear);
  };
  load(offsetof(seccomp_data, arch));
  jump(BPF_JEQ, ARCHITECTURE, 1, 0);
  answer(action);
  load(offsetof(seccomp_data, nr));
  jump(BPF_JGE, FIRST_X32_CALL, 0, 1);
  answer(action);
  // These open files unseen. Programs do without them, as they must on older kernels.
  for (int number : {IO_URING_SETUP, SYS_open_by_handle_at}) onCall(number, SECCOMP_RET_ERRNO | ENOSYS);
  // These ask about a file that is already open.
  onFlag(SYS_newfstatat, 3, AT_EMPTY_PATH, SECCOMP_RET_ALLOW, fileAction);
  onFlag(SYS_statx, 2, AT_EMPTY_PATH, SECCOMP_RET_ALLOW, fileAction);
  onFlag(SYS_clone, 0, CLONE_UNTRACED, action, SECCOMP_RET_ALLOW);
  onFlag(SYS_seccomp, 1, NEW_LISTENER, action, SECCOMP_RET_ALLOW);
  for (const Signature &signature : SIGNATURES) onCall(signature.number, namesFile(signature) ? fileAction : action);
  answer(SECCOMP_RET_ALLOW);

  const sock_fprog program = {uint16_t(code.size()), code.data()};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0) return -1;
  // Without the flag, kernels from 4.17 to 5.15 turn on defences that slow the step's own code.
  const int result = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags | SPECULATION_ALLOWED, &program);
  return result < 0 && errno == EINVAL ? syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program) : result;
}

// A call at which a thread has been stopped.
struct Call {
  pid_t thread;
  bool isNative;
  int number;
  uint64_t arguments[6];
};

// What `handle` gives for a call by which the step would trace its own processes.
constexpr int WANTS_TO_TRACE = -1;

// Gives as much as is mapped.
inline string readMemory(Observer &observer, pid_t thread, uint64_t address, size_t size) {
  char buffer[PATH_MAX];
  const iovec local = {buffer, size}, remote = {reinterpret_cast<void *>(address), size};
  ssize_t count = process_vm_readv(thread, &local, 1, &remote, 1, 0);
  if (count < 0 && errno != EFAULT && errno != ESRCH) {
    const int memory = open(("/proc/" + std::to_string(thread) + "/mem").c_str(), O_RDONLY | O_CLOEXEC);
    if (memory < 0) observer.giveUp("one of its processes may not be inspected");
    count = pread(memory, buffer, size, address);
    close(memory);
  }
  return string(buffer, count < 0 ? 0 : count);
}

inline string readText(Observer &observer, pid_t thread, uint64_t address) {
  const string start = readMemory(observer, thread, address, 256);
  const string whole = start.find('\0') != string::npos ? start : readMemory(observer, thread, address, PATH_MAX);
  return whole.c_str();
}

// The path is empty if the call reaches no file, as when the descriptor is a pipe.
inline Named absolute(Observer &observer, pid_t thread, int folder, const string &path) {
  if (path[0] == '/') return {thread, path};
  const string process = "/proc/" + std::to_string(thread);
  const string start = linkTarget(process + (folder == AT_FDCWD ? "/cwd" : "/fd/" + std::to_string(folder)));
  if (start.empty() && folder == AT_FDCWD && syscall(SYS_tkill, thread, 0) == 0)
    observer.giveUp("the working folder of one of its processes is hidden");
  return {thread, start[0] != '/' ? "" : path.empty() ? start : (start == "/" ? "" : start) + "/" + path};
}

// The file that the call's arguments at these positions name.
inline Named operandOf(Observer &observer, const Call &call, int folder, int path) {
  const string text = path == NONE || !call.arguments[path] ? "" : readText(observer, call.thread, call.arguments[path]);
  return absolute(observer, call.thread, folder == NONE ? AT_FDCWD : int(call.arguments[folder]), text);
}

// Gives the error with which the call must fail, or 0. If the thread need not wait for that answer, this first calls
// `proceed`, and does its work while the thread goes on. Any change to a file waits its turn, so it cannot overtake.
template <class Proceed> int handle(Observer &observer, const Call &call, Proceed proceed) {
  if (!call.isNative || call.number >= FIRST_X32_CALL) {
    observer.giveUp("it runs a 32-bit program");
    return 0;
  }
  const Signature *signature = signatureOf(call.number);
  if (!signature) return 0;
  const auto &[number, effect, folderAt, pathAt, flagsAt, impliedFlags] = *signature;
  const auto &arguments = call.arguments;
  if (effect == Effect::Debug) return WANTS_TO_TRACE;
  if (effect == Effect::Remount) {
    observer.giveUp("it starts a container, or mounts a file system");
    return 0;
  }
  if (effect == Effect::Bind || effect == Effect::Connect) {
    sockaddr_un address = {};
    const size_t size = std::min<size_t>(uint32_t(arguments[2]), sizeof address - 1);
    readMemory(observer, call.thread, arguments[1], size).copy(reinterpret_cast<char *>(&address), size);
    if (address.sun_family != AF_UNIX || !address.sun_path[0]) return 0;
    const Named socket = absolute(observer, call.thread, AT_FDCWD, address.sun_path);
    return effect == Effect::Bind ? observer.create(socket, false) : observer.connect(socket);
  }

  const Named named = operandOf(observer, call, folderAt, pathAt);
  if (named.path.empty()) return 0;
  int flags = flagsAt == NONE ? impliedFlags : int(arguments[flagsAt]);
  const bool follows = !(flags & AT_SYMLINK_NOFOLLOW);
  const bool onlyReads = effect == Effect::Stat || effect == Effect::Exists || effect == Effect::ReadLink ||
                         effect == Effect::List || (effect == Effect::Open && !Observer::writes(flags));
  if (onlyReads && observer.isIndependentOfStep(named)) proceed();
  switch (effect) {
  case Effect::OpenHow:
    readMemory(observer, call.thread, arguments[flagsAt], sizeof flags)
        .copy(reinterpret_cast<char *>(&flags), sizeof flags);
    return observer.open(named, flags);
  case Effect::Open: return observer.open(named, flags);
  case Effect::Stat: return observer.look("stat", named, follows);
  case Effect::Exists: return observer.look("exists", named, follows);
  case Effect::ReadLink: return observer.look("link", named, false);
  case Effect::Enter: return observer.enter(named, true);
  case Effect::List: return observer.list(named);
  case Effect::Execute: return observer.execute(named);
  case Effect::MakeFolder: return observer.create(named, true);
  case Effect::Make: return observer.create(named, false);
  case Effect::Alter: return observer.alter(named, follows);
  case Effect::Remove: return observer.remove(named);
  default:
    const Named target = folderAt == NONE ? operandOf(observer, call, NONE, 1) : operandOf(observer, call, 2, 3);
    if (effect == Effect::Rename) return observer.rename(named, target);
    return observer.link(named, target, flags & AT_SYMLINK_FOLLOW);
  }
}

} // namespace tracer
