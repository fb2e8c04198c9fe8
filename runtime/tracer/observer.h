// What the step's uses of files mean: which of them go into the report, and which are refused.
// A method that gives an `int` gives the error with which the call must fail, or 0 to let it go ahead.
#pragma once

#include <elf.h>

#include <cerrno>
#include <cstring>

#include "paths.h"
#include "standby.h"

namespace tracer {

// A path as a thread gave it, made absolute.
struct Named {
  pid_t thread;
  string path;
};

class Observer {
public:
  Observer(const Settings &settings, Report &report)
      : settings(settings), report(report), paths(settings), awaited(settings) {}

  // The step reads in a way that the report cannot show.
  void giveUp(const string &reason) { report.add("unknown", reason); }

  static bool writes(int flags) { return (flags & O_ACCMODE) != O_RDONLY || (flags & (O_TRUNC | O_CREAT)); }

  // Whether the path leads neither through the step's descriptors nor into its HOME, which must be filled first.
  bool isIndependentOfStep(const Named &named) const {
    const string &path = named.path;
    return paths.overwritten.empty() && !paths.isPrivate(path) && !isWithin(path, "/proc") && !isWithin(path, "/dev");
  }

  // Whether opening it may wait for something else, as a named pipe or a serial line does.
  bool mayWait(const Named &named) {
    const Place place = paths.resolve(named.thread, named.path, true);
    return S_ISFIFO(place.status.st_mode) || place.real.compare(0, 8, "/dev/tty") == 0;
  }

  // `tag` is "stat", "exists" or "link", for how much the call tells.
  int look(const char *tag, const Named &named, bool followsLast) {
    const Place place = paths.resolve(named.thread, named.path, followsLast);
    if (strcmp(tag, "stat") == 0) awaited.waitFor(place);
    note(S_ISLNK(place.status.st_mode) && place.name[0] != '~' ? "link" : tag, place);
    Streak &streak = streaks[named.thread];
    streak.count = streak.real == place.real ? streak.count + 1 : 1;
    streak.real = place.real;
    return 0;
  }

  int open(const Named &named, int flags) {
    const bool isExclusive = (flags & O_CREAT) && (flags & O_EXCL);
    const bool followsLast = !(flags & O_NOFOLLOW) && !isExclusive;
    if (flags & O_PATH) return enter(named, followsLast);
    const Place place = paths.resolve(named.thread, named.path, followsLast, writes(flags));
    awaited.waitFor(place);
    if (S_ISDIR(place.status.st_mode)) return enter(named, followsLast);
    if (place.exists() ? isExclusive || !writes(flags & ~O_CREAT) : !(flags & O_CREAT)) {
      note(isExclusive ? "exists" : "read", place);
      if (!isExclusive) protectInput(place);
      return 0;
    }
    if (const int error = refusal(place)) return error;
    const bool isWhole = isExclusive || (flags & O_TRUNC);
    if (!isWhole && ((flags & O_ACCMODE) != O_WRONLY || place.name[0] == '~')) note("read", place);
    changed(place, isExclusive ? "unique" : "created", isWhole);
    return 0;
  }

  // Later calls may start from this folder, and they are reported by its real path. So where the name leads counts.
  int enter(const Named &named, bool followsLast) {
    const Place place = paths.resolve(named.thread, named.path, followsLast);
    const bool isElsewhere = S_ISDIR(place.status.st_mode) && place.name != place.real && !paths.isPrivate(place.real);
    note(S_ISLNK(place.status.st_mode) ? "link" : isElsewhere ? "enter" : "stat", place);
    return 0;
  }

  int list(const Named &named) {
    const Place place = paths.resolve(named.thread, named.path, true);
    if (!S_ISDIR(place.status.st_mode)) return 0;
    // One listing takes several calls.
    Streak &streak = streaks[named.thread];
    if (streak.real == place.real && streak.count == 0) return 0;
    const char *tag = isModuleSearch(named.thread, place.real) ? "modules" : "list";
    streak = {place.real, 0};
    if (place.isAbsolute() && paths.isPrivate(place.real)) {
      if (mayTellLinks(named.thread)) report.add("browsed", "", place.real);
      return 0;
    }
    // A linker lists its large folders several times.
    if (report.has(tag, place.name, place.real) && place.name[0] != '~') return 0;
    string names;
    const bool isUsers = place.name[0] == '~';
    for (const string &name : entriesOf(isUsers ? paths.inUserHome(place.real) : place.real + "/")) {
      if (isUsers) paths.mirror(place.real + "/" + name);
      names += "/" + name;
    }
    report.add(tag, place.name, place.real, names);
    return 0;
  }

  // The kernel itself opens a script's interpreter and a program's loader.
  int execute(const Named &named, int depth = 0) {
    const Place place = paths.resolve(named.thread, named.path, true);
    note("read", place);
    protectInput(place);
    const string next = S_ISREG(place.status.st_mode) && depth < MOST_INTERPRETERS ? interpreterOf(place.real) : "";
    if (next.empty()) return 0;
    const string folder = next[0] == '/' ? "" : "/proc/self/cwd/";
    return execute({named.thread, folder + next}, depth + 1);
  }

  // A folder, a link or a device.
  int create(const Named &named, bool isFolder) {
    const Place place = paths.resolve(named.thread, named.path, false);
    if (place.exists()) return 0;
    if (const int error = refusal(place)) return error;
    if (isFolder && !paths.isPrivate(place.real)) report.add("created", "", place.real, "folder");
    changed(place, "created", !isFolder);
    return 0;
  }

  // Its size, permissions, owner, times or attributes.
  int alter(const Named &named, bool followsLast) {
    const Place place = paths.resolve(named.thread, named.path, followsLast, true);
    if (!place.exists()) return 0;
    if (const int error = refusal(place)) return error;
    if (place.name[0] == '~') note("read", place);
    if (!paths.isPrivate(place.real)) report.add("changed", "", place.real);
    return 0;
  }

  int remove(const Named &named) {
    const Place place = paths.resolve(named.thread, named.path, false);
    if (!place.exists()) return 0;
    if (const int error = refusal(place, true)) return error;
    changed(place, "changed", false);
    return 0;
  }

  int rename(const Named &from, const Named &to) {
    const Place source = paths.resolve(from.thread, from.path, false, true);
    const Place target = paths.resolve(to.thread, to.path, false);
    if (!source.exists()) return look("exists", from, false);
    if (paths.isPrivate(target.real)) protectInput(source);
    for (const Place *place : {&source, &target})
      if (const int error = refusal(*place, true)) return error;
    // What lies in a folder would come in unread. After this error, tools copy it.
    if (S_ISDIR(source.status.st_mode) && paths.isPrivate(source.real) != paths.isPrivate(target.real)) return EXDEV;
    note("read", source);
    changed(source, "changed", false);
    changed(target, "created", !S_ISDIR(source.status.st_mode));
    return 0;
  }

  // A second name would let the step read and write a file unseen. After this error, tools copy it.
  int link(const Named &from, const Named &to, bool followsLast) {
    const Place source = paths.resolve(from.thread, from.path, followsLast, true);
    const bool isOwn = paths.isPrivate(source.real) || paths.overwritten.count(source.real);
    if (source.exists() && !isOwn) return EXDEV;
    if (source.name[0] == '~') note("read", source);
    return create(to, false);
  }

  // A server may read files on the step's behalf. dbuild knows the harmless ones.
  int connect(const Named &named) {
    const Place place = paths.resolve(named.thread, named.path, true);
    if (place.exists() && !paths.isPrivate(place.real) && !paths.overwritten.count(place.real))
      report.add("server", place.real);
    return 0;
  }

private:
  static constexpr int MOST_INTERPRETERS = 5;
  // How often in a row a thread has looked at one path.
  struct Streak {
    string real;
    int count;
  };
  const Settings &settings;
  Report &report;
  Paths paths;
  const AwaitedInputs awaited;
  std::unordered_map<pid_t, Streak> streaks;
  PathSet moduleFolders;
  // The files outside the private folder that the step has read as it found them, and those that it has written.
  PathSet inputs, written;

  void protectInput(const Place &place) {
    if (S_ISREG(place.status.st_mode) && !written.count(place.real)) inputs.insert(place.real);
  }

  void note(const char *tag, const Place &place) {
    if (paths.overwritten.count(place.real)) return;
    const mode_t mode = place.status.st_mode;
    if (place.isAbsolute() && paths.isPrivate(place.real)) {
      if (!place.exists()) report.add("missed", place.real, tag);
      return;
    }
    string found = S_ISDIR(mode) ? "folder" : S_ISLNK(mode) ? "link" : S_ISFIFO(mode) ? "pipe" : mode ? "other" : "";
    if (S_ISREG(mode)) found = std::to_string(place.status.st_size);
    report.add(tag, place.name.empty() ? "/" : place.name, place.real, found);
  }

  // `creation` is the tag to report if nothing was there.
  void changed(const Place &place, const char *creation, bool isWhole) {
    const bool isPrivate = paths.isPrivate(place.real);
    paths.forget(place.real);
    report.add(place.exists() || isPrivate ? "changed" : creation, "", place.real);
    if (!isPrivate) written.insert(place.real);
    if (isWhole && !isPrivate) paths.overwritten.insert(place.real);
  }

  int refusal(const Place &place, bool unlinks = false) {
    const string &real = place.real;
    const mode_t mode = place.status.st_mode;
    if (paths.isPrivate(real) || isWithin(real, "/proc") || isWithin(real, "/sys") || S_ISCHR(mode)) return 0;
    // Python does without its bytecode, which would otherwise change the folders that the step has just listed.
    if ((real + "/").find("/__pycache__/") != string::npos) return EROFS;
    // Another name of the file may be in the workspace.
    const bool isShared = !unlinks && S_ISREG(mode) && place.status.st_nlink > 1 && !paths.overwritten.count(real);
    const bool isGuarded = paths.isReadOnly(real) || inputs.count(real) || place.isBehindReadOnlyLink;
    if (!isGuarded && !isShared && !(unlinks && holdsReadOnly(place))) return 0;
    report.add("refused", place.name, real);
    return EROFS;
  }

  bool holdsReadOnly(const Place &place) const {
    if (S_ISDIR(place.status.st_mode))
      for (const string &path : settings.readOnly)
        if (isWithin(path, place.real)) return true;
    return false;
  }

  // A listing says which entries are links, and `find -type f` then leaves those out. These programs ask again.
  static bool mayTellLinks(pid_t thread) {
    const string program = linkTarget("/proc/" + std::to_string(thread) + "/exe");
    const string name = program.substr(program.rfind('/') + 1);
    return name != "dash" && name != "bash" && name != "ls" && name.compare(0, 6, "python") != 0;
  }

  // Python lists each folder of its module path, whatever it imports. Its importer does so after three looks at the
  // folder in a row, and again after one look if the folder has changed.
  bool isModuleSearch(pid_t thread, const string &folder) {
    const Streak &streak = streaks[thread];
    const string identity = std::to_string(thread) + folder;
    if (streak.real != folder) return false;
    if (moduleFolders.count(identity)) return true;
    const string program = streak.count < 3 ? "" : linkTarget("/proc/" + std::to_string(thread) + "/exe");
    return program.find("/python", parentOf(program).size()) != string::npos && moduleFolders.insert(identity).second;
  }

  static string interpreterOf(const string &file) {
    const string start = contentOf(file, 4096);
    if (start.compare(0, 2, "#!") == 0) {
      const size_t begin = std::min(start.find_first_not_of(" \t", 2), start.size());
      return start.substr(begin, start.find_first_of(" \t\n", begin) - begin);
    }
    Elf64_Ehdr header;
    if (start.size() < sizeof header || start.compare(0, SELFMAG, ELFMAG) != 0) return "";
    memcpy(&header, start.data(), sizeof header);
    const int descriptor = ::open(file.c_str(), O_RDONLY | O_CLOEXEC);
    char loader[PATH_MAX] = "";
    Elf64_Phdr segment;
    for (int at = 0; at < header.e_phnum; at++) {
      if (pread(descriptor, &segment, sizeof segment, header.e_phoff + at * sizeof segment) != sizeof segment) break;
      if (segment.p_type == PT_INTERP && pread(descriptor, loader, sizeof loader - 1, segment.p_offset) > 0) break;
    }
    close(descriptor);
    return loader;
  }
};

} // namespace tracer
