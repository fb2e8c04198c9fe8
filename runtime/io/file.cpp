// Writes files, and notices when that fails.
#include "io/file.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

namespace dd {

bool endsWith(const char *text, const char *ending) {
  Size length = strlen(text), endingLength = strlen(ending);
  return length >= endingLength && strcmp(text + length - endingLength, ending) == 0;
}

const char *baseName(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

static bool isStandardOutput(const char *path) { return strcmp(path, "-") == 0; }

[[noreturn]] static void failToWrite(const char *path) {
  if (isStandardOutput(path)) fail("cannot write to standard output: %s", strerror(errno));
  fail("cannot write \"%s\": %s", path, strerror(errno));
}

OutputFile::OutputFile(const char *path) : path(path), file(isStandardOutput(path) ? stdout : fopen(path, "wb")) {
  if (!file) failToWrite(path);
}

OutputFile::~OutputFile() {
  if (complete || isStandardOutput(path)) return;
  if (file) fclose(file);
  struct stat facts;
  if (lstat(path, &facts) == 0 && S_ISREG(facts.st_mode)) unlink(path);
}

void OutputFile::checkFolder(const char *path) {
  if (isStandardOutput(path) || access(path, W_OK) == 0) return;
  Text folder;
  folder.add(path, baseName(path) - path).add(".");
  if (access(folder.string(), W_OK | X_OK) != 0) failToWrite(path);
}

void OutputFile::write(const void *bytes, Size count) {
  if (count > 0 && fwrite(bytes, 1, count, file) != count) failToWrite(path);
}

void OutputFile::close() {
  if (fflush(file) != 0 || ferror(file)) failToWrite(path);
  if (file != stdout) {
    FILE *closing = file;
    file = nullptr;
    if (fclose(closing) != 0) failToWrite(path);
  }
  complete = true;
}

}  // namespace dd
