// The names of files, and which file a name leads to.
#ifndef DD_IO_PATHS_H
#define DD_IO_PATHS_H

#include <sys/stat.h>

#include "core/text.h"

namespace dd {

// Letter case does not count, nor does a slash after a folder's name.
bool hasEnding(const char *path, const char *ending);
// What follows the last slash.
const char *baseName(const char *path);
// Adds the path of `name` as seen from the folder of `neighbour`.
Text &addBeside(Text &text, const char *neighbour, const char *name);
// An input's name may end in choices of how to read it, as in "dti.nii#tensor=fsl". Gives those, or the name's end.
const char *choicesIn(const char *name);
// Adds such a name without its choices.
inline Text &addPathOf(Text &text, const char *name) { return text.add(name, choicesIn(name) - name); }
bool isFolder(const char *path);
// Adds the path without the slashes at its end.
Text &addFolderName(Text &text, const char *path);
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

// Adds the paths of a folder's entries in order, but for "." and "..".
void listFolder(const char *path, FileNames &entries);
// Adds all that lies in a folder at any depth, folders too, and follows links. Hidden names are left out.
void listTree(const char *path, FileNames &entries, int depth = 0);
// Removes a file, or a folder with all in it, as far as it can. A signal handler may call it.
void removeTree(int folder, const char *name);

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
