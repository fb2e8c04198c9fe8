// Follows a path as the kernel is about to, to learn which file a call will reach.
//
// It also fills the step's HOME. That starts empty, and a name that the user's home has appears in it just before the
// step first looks for it: a folder as a new folder, a file as a link. So libraries are found, and writes stay private.
#pragma once

#include <dirent.h>
#include <limits.h>
#include <sys/sendfile.h>

#include <cstring>
#include <vector>

#include "report.h"

namespace tracer {

inline bool isWithin(const string &path, const string &folder) {
  return path.compare(0, folder.size(), folder) == 0 && (path.size() == folder.size() || path[folder.size()] == '/');
}

inline string parentOf(const string &path) { return path.substr(0, path.empty() ? 0 : path.rfind('/')); }

inline string linkTarget(const string &path) {
  char buffer[PATH_MAX];
  const ssize_t length = readlink(path.c_str(), buffer, sizeof buffer);
  return string(buffer, length < 0 ? 0 : length);
}

inline std::vector<string> entriesOf(const string &folder) {
  std::vector<string> names;
  DIR *entries = opendir(folder.c_str());
  if (!entries) return names;
  while (const dirent *entry = readdir(entries))
    if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0) names.push_back(entry->d_name);
  closedir(entries);
  return names;
}

struct Place {
  // By which dbuild can look it up once the step's own links are gone: absolute, or from a mount's name or `~`.
  string name;
  // Without links.
  string real;
  // `st_mode` is 0 if nothing is there.
  struct stat status = {};
  // The way led through a link that the step may not change, so it may not change the link's target either.
  bool isBehindReadOnlyLink = false;

  bool exists() const { return status.st_mode != 0; }
  bool isAbsolute() const { return name.empty() || name[0] == '/'; }
};

class Paths {
public:
  explicit Paths(const Settings &settings) : settings(settings) {
    if (!settings.userHome.empty()) mirrors.insert(settings.home);
  }

  // Files outside the private folder whose whole content the step has written.
  PathSet overwritten;

  bool isPrivate(const string &real) const { return isWithin(real, settings.privateFolder); }

  bool isReadOnly(const string &real) const {
    if (isPrivate(real)) return false;
    for (string path = real;; path = parentOf(path)) {
      if (settings.readOnly.count(path)) return true;
      if (path.empty() || path == settings.cache) return false;
    }
  }

  // `path` is absolute. `process` is the one that /proc/self means. With `toWrite`, a file of the user's home is
  // first replaced by a private copy.
  Place resolve(pid_t process, const string &path, bool followsLast, bool toWrite = false) {
    Place place;
    place.name = path;
    string &real = place.real, rest = path;
    for (int links = 0; !rest.empty();) {
      const size_t end = std::min(rest.find('/', 1), rest.size());
      const string part = rest.substr(1, end - 1);
      rest.erase(0, end);
      if (part.empty() || part == ".") continue;
      if (part == "..") {
        const bool leavesOwn = (isPrivate(real) && (place.isAbsolute() || real == settings.home));
        real = parentOf(real);
        if (leavesOwn) place.name = real + rest;
        continue;
      }
      const bool isSelf = real == "/proc" && (part == "self" || part == "thread-self");
      real += "/" + (isSelf ? std::to_string(process) : part);
      const bool isRenamed = isPrivate(real) && enterPrivate(place, rest, toWrite && rest.empty());
      if (folders.count(real)) continue;

      struct stat status;
      if (lstat(real.c_str(), &status) != 0) {
        real += rest;
        return place;
      }
      if (S_ISDIR(status.st_mode)) {
        folders.insert(real);
      } else if (S_ISLNK(status.st_mode) && (followsLast || !rest.empty())) {
        if (++links > MOST_LINKS) return place;
        const bool isOwn = isPrivate(real) || overwritten.count(real) || isWithin(real, "/proc");
        place.isBehindReadOnlyLink |= isReadOnly(real);
        const string target = linkTarget(real);
        rest = (target[0] == '/' ? "" : "/") + target + rest;
        real = target[0] == '/' ? "" : parentOf(real);
        if (isOwn && !isRenamed) place.name = real + rest;
      } else {
        if (rest.empty()) place.status = status;
        real += rest;
        return place;
      }
    }
    place.status.st_mode = S_IFDIR;
    if (real == settings.home && mirrors.count(real)) place.name = "~";
    return place;
  }

  // The step is about to remove or replace what is at `real`.
  void forget(const string &real) {
    if (folders.count(real)) folders.clear();
    if (!isWithin(real, settings.home)) return;
    mirrors.erase(real);
    stepsOwn.insert(real);
  }

  string inUserHome(const string &real) const { return settings.userHome + real.substr(settings.home.size()); }

  // Gives the step's HOME the user's entry of this name, unless the step has made or removed one.
  void mirror(const string &real) {
    if (mirrors.count(real) || stepsOwn.count(real)) return;
    const string source = inUserHome(real);
    struct stat status;
    if (source == settings.cache || stat(source.c_str(), &status) != 0) return;
    const int failed = S_ISDIR(status.st_mode) ? mkdir(real.c_str(), 0700) : symlink(source.c_str(), real.c_str());
    if (!failed) mirrors.insert(real);
  }

private:
  static constexpr int MOST_LINKS = 40;
  const Settings &settings;
  // Known to be folders, which spares most calls of lstat.
  PathSet folders;
  // The folders and links in the step's HOME that stand for the user's, and the names that the step has taken over.
  PathSet mirrors, stepsOwn;

  // Gives the place its name outside, if the path so far stands for something there.
  bool enterPrivate(Place &place, const string &rest, bool toWrite) {
    const string &real = place.real;
    const auto mount = settings.mounts.find(real);
    if (mount != settings.mounts.end()) {
      place.name = mount->second + rest;
      return true;
    }
    if (!isWithin(real, settings.home) || real == settings.home) return false;
    const bool isUsers = mirrors.count(parentOf(real)) && !stepsOwn.count(real);
    place.name = isUsers ? "~" + real.substr(settings.home.size()) + rest : real + rest;
    if (isUsers) mirror(real);
    if (isUsers && toWrite) copyUp(real);
    return isUsers;
  }

  void copyUp(const string &real) {
    struct stat status;
    if (!mirrors.count(real) || stat(real.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return;
    const int from = open(real.c_str(), O_RDONLY | O_CLOEXEC);
    unlink(real.c_str());
    const int to = open(real.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, status.st_mode & 0777);
    while (sendfile(to, from, nullptr, 1 << 30) > 0) continue;
    close(from);
    close(to);
    forget(real);
  }
};

} // namespace tracer
