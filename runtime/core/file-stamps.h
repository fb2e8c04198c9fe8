// Tells, without reading them, whether the files behind a loaded image are still the same.
#ifndef DD_CORE_FILE_STAMPS_H
#define DD_CORE_FILE_STAMPS_H

#include "io/paths.h"

namespace dd {

class FileStamps : NoCopy {
 public:
  // Comes before the file is read.
  void begin(const char *path);
  // Comes after, with all files that the read opened.
  void finish(const FileNames &opened);

  // Whether a change would show. It would not in a pipe, or in a file that was written just before it was read.
  bool areReliable() const { return reliable; }
  bool areCurrent() const;
  // Gives false if the files have the same contents, as far as their stamps show. Else it says which does not.
  bool describeChange(Text &text) const;

 private:
  struct Stamp {
    dd_u64 device, inode, bytes;
    dd_i64 modified, changed;  // in nanoseconds
  };

  static bool take(const char *path, Stamp &stamp);
  void add(const char *path);

  FileNames names;
  List<Stamp> stamps;
  dd_i64 began = 0;
  bool reliable = false;
};

}  // namespace dd

#endif
