// A file's stamp is its identity, size and times. The time of its last status change is the one that matters, since
// tools such as `cp -p` and `touch` cannot set it back.
#include "core/file-stamps.h"

#include <string.h>
#include <time.h>

namespace dd {

constexpr dd_i64 Second = 1000000000;

static dd_i64 nanoseconds(const timespec &time) { return time.tv_sec * Second + time.tv_nsec; }

// Two writes within one tick of a file system's clock get the same time. The kernel's tick is at most 10 ms, and a file
// system that keeps no fractions may round to two seconds.
static dd_i64 tickAround(dd_i64 time) { return time % Second == 0 ? 2 * Second : Second / 50; }

bool FileStamps::take(const char *path, Stamp &stamp) {
  struct stat facts;
  if (isStandardStream(path) || stat(path, &facts) != 0) return false;
  stamp = {facts.st_dev, facts.st_ino, dd_u64(facts.st_size), nanoseconds(facts.st_mtim), nanoseconds(facts.st_ctim)};
  return S_ISDIR(facts.st_mode) || (S_ISREG(facts.st_mode) && facts.st_size > 0);
}

void FileStamps::add(const char *path) {
  Stamp stamp = {};
  reliable = take(path, stamp) && reliable && stamp.changed + tickAround(stamp.changed) < began;
  names.add(path);
  stamps.push(stamp);
}

void FileStamps::begin(const char *path) {
  timespec time;
  clock_gettime(CLOCK_REALTIME, &time);
  began = nanoseconds(time);
  reliable = true;
  Text file;
  add(addPathOf(file, path).string());
}

// The first file is now stamped twice. If its name came to mean another file meanwhile, one stamp is never current.
void FileStamps::finish(const FileNames &opened) {
  for (const char *name = opened.first(); name; name = opened.after(name)) add(name);
}

bool FileStamps::areCurrent() const {
  const char *name = names.first();
  for (const Stamp &then : stamps) {
    Stamp now;
    if (!take(name, now) || memcmp(&now, &then, sizeof now) != 0) return false;
    name = names.after(name);
  }
  return reliable;
}

// A new owner or a backup's hard link is no reason to end a long run, so the time of the status change does not count.
bool FileStamps::describeChange(Text &text) const {
  const char *name = names.first();
  for (const Stamp &then : stamps) {
    Stamp now = {};
    take(name, now);
    if (now.inode != then.inode || now.bytes != then.bytes || now.modified != then.modified) {
      text.format("\"%s\" %s", name, now.inode == 0 ? "vanished" : now.inode != then.inode ? "was replaced" : now.bytes < then.bytes ? "shrank" : "changed");
      return true;
    }
    name = names.after(name);
  }
  return false;
}

}  // namespace dd
