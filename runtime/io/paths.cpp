// Takes names apart, and follows links.
#include "io/paths.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

namespace dd {

bool hasEnding(const char *path, const char *ending) {
  PlainLocale plain;
  Size length = strlen(path), endingLength = strlen(ending);
  return length >= endingLength && strcasecmp(path + length - endingLength, ending) == 0;
}

const char *baseName(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

Text &addBeside(Text &text, const char *neighbour, const char *name) {
  if (name[0] != '/') text.add(neighbour, baseName(neighbour) - neighbour);
  return text.add(name);
}

void FileNames::add(const char *name) { names.append(name, strlen(name) + 1); }

const char *FileNames::after(const char *name) const {
  name += strlen(name) + 1;
  return name < names.end() ? name : nullptr;
}

static bool liesInProc(const char *path) {
  constexpr long ProcMagic = 0x9fa0;
  struct statfs system;
  Text folder;
  return statfs(addBeside(folder, path, ".").string(), &system) == 0 && system.f_type == ProcMagic;
}

FileTarget::FileTarget(const char *name, int standard) : isDescriptor(isStandardStream(name)) {
  constexpr int MostLinks = 40;
  path.add(name);
  exists = (isDescriptor ? fstat(standard, &facts) : stat(name, &facts)) == 0;
  if (!exists && (errno != ENOENT || name[0] == 0)) error = errno;
  for (int links = 0; links < MostLinks && !isDescriptor; links++) {
    char link[PATH_MAX];
    ssize_t length = readlink(path.string(), link, sizeof link - 1);
    if (length < 0) break;
    link[length] = 0;
    isDescriptor = liesInProc(path.string());
    Text next;
    if (!isDescriptor) path.swap(addBeside(next, path.string(), link));
  }
  Text folder;
  if (!exists && !error && stat(addBeside(folder, path.string(), ".").string(), &facts) != 0) error = errno;
}

bool FileTarget::isSameFile(FileTarget &other) {
  if (error || other.error || facts.st_dev != other.facts.st_dev || facts.st_ino != other.facts.st_ino) return false;
  return exists == other.exists && (exists || strcmp(baseName(path.string()), baseName(other.path.string())) == 0);
}

}  // namespace dd
