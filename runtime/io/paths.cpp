// Takes names apart, and follows links.
#include "io/paths.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "core/error.h"

namespace dd {

bool hasEnding(const char *path, const char *ending) {
  PlainLocale plain;
  Size length = strlen(path), endingLength = strlen(ending);
  while (length > 0 && path[length - 1] == '/') length--;
  return length >= endingLength && strncasecmp(path + length - endingLength, ending, endingLength) == 0;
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

// src/nrrd/names.ts has the same keys.
const char *choicesIn(const char *name) {
  const char *const keys[] = {"#tensor=", "#frame=", "#series=", "#array=", "#spacing="};
  const char *first = name + strlen(name);
  for (const char *key : keys) {
    if (const char *found = strstr(name, key)) first = lesser(first, found);
  }
  return first;
}

bool isFolder(const char *path) {
  struct stat facts;
  return stat(path, &facts) == 0 && S_ISDIR(facts.st_mode);
}

Text &addFolderName(Text &text, const char *path) {
  Size length = strlen(path);
  while (length > 1 && path[length - 1] == '/') length--;
  return text.add(path, length);
}

static bool isEntry(const char *name) { return strcmp(name, ".") != 0 && strcmp(name, "..") != 0; }

void removeTree(int folder, const char *name) {
  if (unlinkat(folder, name, 0) == 0) return;
  int inner = openat(folder, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (inner < 0) return;
  alignas(dirent64) char entries[2048];
  for (long length; (length = syscall(SYS_getdents64, inner, entries, sizeof entries)) > 0;) {
    for (char *at = entries; at < entries + length; at += reinterpret_cast<dirent64 *>(at)->d_reclen) {
      if (const char *entry = at + offsetof(dirent64, d_name); isEntry(entry)) removeTree(inner, entry);
    }
  }
  close(inner);
  unlinkat(folder, name, AT_REMOVEDIR);
}

void listFolder(const char *path, FileNames &entries) {
  dirent **found;
  int count = scandir(
      path, &found, [](const dirent *entry) -> int { return isEntry(entry->d_name); }, versionsort);
  if (count < 0) fail("%s: %s", path, strerror(errno));
  for (int index = 0; index < count; index++) {
    entries.add(Text().add(path).add(*baseName(path) ? "/" : "").add(found[index]->d_name).string());
    free(found[index]);
  }
  free(found);
}

void listTree(const char *path, FileNames &entries, int depth) {
  constexpr int Deepest = 32;
  if (depth > Deepest) fail("its folders are nested without end, at %s", path);
  FileNames names;
  listFolder(path, names);
  for (const char *name = names.first(); name; name = names.after(name)) {
    if (*baseName(name) == '.') continue;
    entries.add(name);
    if (isFolder(name)) listTree(name, entries, depth + 1);
  }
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
