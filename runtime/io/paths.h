// The names of files, and which file a name leads to.
#ifndef DD_IO_PATHS_H
#define DD_IO_PATHS_H

#include <sys/stat.h>

#include "core/text.h"

namespace dd {

// Letter case does not count.
bool hasEnding(const char *path, const char *ending);
// What follows the last slash.
const char *baseName(const char *path);
// Adds the path of `name` as seen from the folder of `neighbour`.
Text &addBeside(Text &text, const char *neighbour, const char *name);
// "-" is standard input or standard output.
inline bool isStandardStream(const char *path) { return path[0] == '-' && path[1] == 0; }

// A list of names: `for (const char *name = names.first(); name; name = names.after(name))`.
class FileNames {
 public:
  void add(const char *name);
  const char *first() const { return names.size() > 0 ? names.begin() : nullptr; }
  const char *after(const char *name) const;

 private:
  List<char> names;  // each ends in a zero
};

// The file that writing to a name would reach, which need not exist yet.
struct FileTarget {
  // Never fails: a name that leads nowhere has an `error`. "-" stands for the descriptor `standard`.
  explicit FileTarget(const char *name, int standard = 1);

  // Also true of two hard links to one file.
  bool isSameFile(FileTarget &other);

  Text path;  // with the symbolic links at its end followed
  bool exists = false;
  struct stat facts = {};     // the file's, or else its folder's
  int error = 0;              // an errno
  bool isDescriptor = false;  // whether the name stands for an open file, as /dev/stdout and /dev/fd/3 do
};

}  // namespace dd

#endif
