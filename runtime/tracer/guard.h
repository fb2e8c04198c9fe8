// Protects the read-only files of a step that cannot be watched, with Landlock.
//
// Landlock can only allow, and only whole trees. So this allows every entry beside the folders that lead to a read-only
// file. The step then cannot make new entries in those folders themselves. Landlock does not cover permissions and dates.
#pragma once

#include <sys/prctl.h>
#include <sys/syscall.h>

#include <cstdint>

#include "paths.h"

namespace tracer {

// As in <linux/landlock.h>, which older systems lack.
namespace landlock {
constexpr int CREATE_RULESET = 444, ADD_RULE = 445, RESTRICT_SELF = 446;
constexpr int ASK_VERSION = 1, PATH_BENEATH = 1;
constexpr uint64_t WRITE_FILE = 1 << 1, REMOVE_OR_MAKE = 0x1ff0, REFER = 1 << 13, TRUNCATE = 1 << 14;
struct __attribute__((packed)) Rule {
  uint64_t allowed;
  int32_t descriptor;
};
} // namespace landlock

inline bool guardFiles(const Settings &settings) {
  using namespace landlock;
  const long version = syscall(CREATE_RULESET, nullptr, 0, ASK_VERSION);
  // Version 1 would forbid moving a file from one folder to another, everywhere.
  if (version < 2) return false;
  const uint64_t onFiles = WRITE_FILE | (version >= 3 ? TRUNCATE : 0), onFolders = onFiles | REMOVE_OR_MAKE | REFER;
  const long rules = syscall(CREATE_RULESET, &onFolders, sizeof onFolders, 0);
  auto allow = [&](const string &path) {
    const int descriptor = open(path.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    if (fstat(descriptor, &status) == 0 && !S_ISLNK(status.st_mode)) {
      const Rule rule = {S_ISDIR(status.st_mode) ? onFolders : onFiles, descriptor};
      syscall(ADD_RULE, rules, PATH_BENEATH, &rule, 0);
    }
    close(descriptor);
  };

  const Paths paths(settings);
  PathSet above;
  for (string path : settings.readOnly)
    while (!path.empty()) above.insert(path = parentOf(path));
  for (const string &folder : above) {
    if (paths.isReadOnly(folder)) continue;
    for (const string &name : entriesOf(folder + "/")) {
      const string path = folder + "/" + name;
      if (!above.count(path) && !settings.readOnly.count(path)) allow(path);
    }
  }
  for (const string &path : {settings.privateFolder, string("/dev/null")}) allow(path);
  if (!above.count(settings.cache)) allow(settings.cache);
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && syscall(RESTRICT_SELF, rules, 0) == 0;
}

} // namespace tracer
