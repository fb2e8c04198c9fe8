// Stages files, renames them into place, and cleans up after a failure or a signal.
#include "io/output-file.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "core/error.h"

namespace dd {

// The temporary files that have names. While a Temporaries exists, only its thread uses the list, and a signal waits.
// A handler may run on any thread and cannot take a mutex, hence the flag.
struct Temporaries : NoCopy {
  Temporaries() {
    while (__atomic_exchange_n(&busy, true, __ATOMIC_SEQ_CST)) sched_yield();
  }
  ~Temporaries() {
    __atomic_store_n(&busy, false, __ATOMIC_SEQ_CST);
    if (int number = __atomic_load_n(&pending, __ATOMIC_SEQ_CST)) onSignal(number);
  }

  static void onSignal(int number) {
    __atomic_store_n(&pending, number, __ATOMIC_SEQ_CST);
    if (__atomic_exchange_n(&busy, true, __ATOMIC_SEQ_CST)) return;
    for (OutputFile *file = first; file; file = file->nextTemporary) removeTree(AT_FDCWD, file->temporaryPath);
    signal(number, SIG_DFL);
    raise(number);
    // The first process of a container is not ended by its own signal.
    _exit(128 + number);
  }

  static inline OutputFile *first = nullptr;
  static inline bool busy = false;
  static inline int pending = 0;
};

void removeTemporariesOnSignals() {
  struct sigaction action = {}, old;
  action.sa_handler = Temporaries::onSignal;
  action.sa_flags = SA_NODEFER | SA_RESTART;
  const int endings[] = {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGALRM, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU};
  for (int number : endings) {
    // A signal that `nohup` or a shell has turned off stays off.
    if (sigaction(number, nullptr, &old) == 0 && old.sa_handler == SIG_DFL) sigaction(number, &action, nullptr);
  }
}

[[noreturn]] static void failToWrite(const char *path, int error) {
  if (isStandardStream(path)) fail("cannot write to standard output: %s", strerror(error));
  fail("cannot write \"%s\": %s", path, strerror(error));
}

void OutputFile::failToWrite() { dd::failToWrite(name.string(), errno); }

void checkWritable(const char *path, bool isFolder) {
  Text name;
  FileTarget target(isFolder ? addFolderName(name, path).string() : path);
  if (target.error) failToWrite(path, target.error);
  if (target.exists && S_ISDIR(target.facts.st_mode) != isFolder) failToWrite(path, isFolder ? ENOTDIR : EISDIR);
  if (target.isDescriptor) return;
  Text folder;
  if (access(target.exists && !isFolder ? path : addBeside(folder, target.path.string(), ".").string(), W_OK) != 0) {
    failToWrite(path, errno);
  }
}

// The new file is open to nobody who could not read the old one.
static void copyPermissions(FileTarget &old, int descriptor) {
  constexpr const char *AccessList = "system.posix_acl_access";
  bool keepsGroup =
      fchown(descriptor, old.facts.st_uid, old.facts.st_gid) == 0 || fchown(descriptor, -1, old.facts.st_gid) == 0;
  char list[4096];
  ssize_t length = getxattr(old.path.string(), AccessList, list, sizeof list);
  if (length > 0) fsetxattr(descriptor, AccessList, list, length, 0);
  else fremovexattr(descriptor, AccessList);
  mode_t mode = old.facts.st_mode & 0777;
  fchmod(descriptor, keepsGroup ? mode : (mode & 0707) | (mode & mode << 3 & 0070));
}

// `create` makes a file of the name that it is given, and gives whether it could.
template <class Create> void OutputFile::nameTemporary(Create create) {
  static unsigned made = 0;
  Temporaries temporaries;
  do {
    temporary.clear();
    addBeside(temporary, target.path.string(), ".dbuild").format("-%d-%u.tmp", int(getpid()), made++);
    if (!create(temporary.string())) continue;
    staging = Named;
    temporaryPath = temporary.string();
    nextTemporary = Temporaries::first;
    Temporaries::first = this;
    return;
  } while (errno == EEXIST);
}

// A file without a name leaves nothing behind even after SIGKILL, but not every file system has them.
int OutputFile::openTemporary() {
  mode_t mode = target.exists ? 0600 : 0666;
  Text folder;
  addBeside(folder, target.path.string(), ".");
  int descriptor =
      access("/proc/self/fd", X_OK) == 0 ? open(folder.string(), O_TMPFILE | O_RDWR | O_CLOEXEC, mode) : -1;
  if (descriptor >= 0) staging = Unnamed;
  else
    nameTemporary(
        [&](const char *path) { return (descriptor = open(path, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode)) >= 0; });
  if (descriptor >= 0 && target.exists) copyPermissions(target, descriptor);
  return descriptor;
}

OutputFile::OutputFile(const char *path, bool isFolder) : target(path), isFolder(isFolder) {
  name.add(path);
  checkWritable(path, isFolder);
  if (isFolder) {
    beginFolder();
    return;
  }
  FileTarget standardOutput("-");
  if (target.isDescriptor && target.isSameFile(standardOutput)) {
    file = stdout;
  } else if (target.isDescriptor || (target.exists && !S_ISREG(target.facts.st_mode))) {
    file = fopen(path, "abe");
  } else if (int descriptor = openTemporary(); descriptor >= 0) {
    if (!(file = fdopen(descriptor, "wb"))) close(descriptor);
  } else if (target.exists && (errno == EACCES || errno == EPERM || errno == EROFS)) {
    staging = Elsewhere;
    file = tmpfile();
  }
  if (file) return;
  int error = errno;
  discard();
  dd::failToWrite(path, error);
}

void OutputFile::beginFolder() {
  nameTemporary([&](const char *path) { return mkdir(path, target.exists ? 0700 : 0777) == 0; });
  if (staging != Named) failToWrite();
  int descriptor = target.exists ? open(temporaryPath, O_RDONLY | O_CLOEXEC) : -1;
  if (descriptor < 0) return;
  copyPermissions(target, descriptor);
  close(descriptor);
}

// The old folder ends up under the temporary name, and is removed with that.
void OutputFile::replaceFolder() {
  const char *path = target.path.string();
  if (rename(temporaryPath, path) == 0 || renameat2(AT_FDCWD, temporaryPath, AT_FDCWD, path, RENAME_EXCHANGE) == 0) return;
  // A network file system cannot exchange two names.
  Text aside;
  if (rename(path, aside.add(temporaryPath).add(".old").string()) != 0) failToWrite();
  int error = rename(temporaryPath, path) == 0 ? 0 : errno;
  rename(aside.string(), error ? path : temporaryPath);
  if (error) dd::failToWrite(name.string(), error);
}

OutputFile::~OutputFile() { discard(); }

void OutputFile::discard() {
  if (file && file != stdout) fclose(file);
  file = nullptr;
  if (!temporaryPath) return;
  Temporaries temporaries;
  if (staging == Named) removeTree(AT_FDCWD, temporaryPath);
  OutputFile **link = &Temporaries::first;
  while (*link != this) link = &(*link)->nextTemporary;
  *link = nextTemporary;
  temporaryPath = nullptr;
}

void OutputFile::write(const void *bytes, Size count) {
  if (count > 0 && fwrite(bytes, 1, count, file) != count) failToWrite();
}

// Does all that is likely to fail. A network file system may report a full disk only when the file is closed.
void OutputFile::finish() {
  if (isFolder) return;
  if (fflush(file) != 0 || ferror(file)) failToWrite();
  if (staging == Unnamed) {
    Text open;
    open.format("/proc/self/fd/%d", fileno(file));
    nameTemporary(
        [&](const char *path) { return linkat(AT_FDCWD, open.string(), AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0; });
    if (staging != Named) failToWrite();
  }
  if (file == stdout || staging == Elsewhere) return;
  FILE *closing = file;
  file = nullptr;
  if (fclose(closing) != 0) failToWrite();
}

// For a file that may be written but not replaced: one that is mounted into a container, or in another's folder.
// Room for the new bytes is claimed before any old one is overwritten.
void OutputFile::copyInPlace(FILE *from) {
  int to = open(target.path.string(), O_WRONLY | O_CLOEXEC);
  if (to < 0) failToWrite();
  off_t length = fseeko(from, 0, SEEK_END) == 0 ? ftello(from) : -1;
  bool failed = length < 0 || (length > 0 && fallocate(to, FALLOC_FL_KEEP_SIZE, 0, length) != 0 && errno != EOPNOTSUPP);
  rewind(from);
  char piece[16384];
  for (Size got; !failed && (got = fread(piece, 1, sizeof piece, from)) > 0;)
    failed = ::write(to, piece, got) != ssize_t(got);
  failed = failed || ferror(from) || ftruncate(to, length) != 0;
  if (close(to) != 0 || failed) failToWrite();
}

// The caller holds the Temporaries.
void OutputFile::replace() {
  if (isFolder) return replaceFolder();
  if (staging == Named && rename(temporaryPath, target.path.string()) == 0) staging = InPlace;
  if (staging == InPlace) return;
  if (staging == Named && ((errno != EBUSY && errno != EPERM) || !(file = fopen(temporaryPath, "rbe")))) failToWrite();
  copyInPlace(file);
}

void OutputFile::commit() {
  finish();
  Temporaries temporaries;
  replace();
}

OutputFiles::~OutputFiles() {
  for (OutputFile *file : files) delete file;
}

OutputFile &OutputFiles::add(const char *path) {
  files.reserve(files.size() + 1);
  files.push(new OutputFile(path));
  return *files.end()[-1];
}

const char *OutputFiles::addFolder(const char *path) {
  Text name;
  files.reserve(files.size() + 1);
  files.push(new OutputFile(addFolderName(name, path).string(), true));
  return files.end()[-1]->temporaryPath;
}

void OutputFiles::commit() {
  for (OutputFile *file : files) file->finish();
  Temporaries temporaries;
  for (OutputFile *file : files) file->replace();
  for (const char *path = removed.first(); path; path = removed.after(path)) {
    FileTarget old(path);
    if (old.exists && S_ISREG(old.facts.st_mode)) unlink(path);
  }
}

}  // namespace dd
