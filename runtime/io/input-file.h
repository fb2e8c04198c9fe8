// A file that is open for reading. Its first bytes can be seen before a format's reader takes them, from a pipe too.
#ifndef DD_IO_INPUT_FILE_H
#define DD_IO_INPUT_FILE_H

#include "io/paths.h"

namespace dd {

struct OpenFile : NoCopy {
  ~OpenFile() { reset(nullptr); }
  void reset(FILE *other);

  FILE *stream = nullptr;
};

class InputFile {
 public:
  // "-" is standard input. A UTF-8 byte order mark is skipped.
  explicit InputFile(const char *path);

  FILE *stream() const { return file.stream; }
  // The first bytes, followed by a zero.
  const char *start() const { return first; }
  bool startsWith(const char *magic) const;

  // Appends the next line with its end, and gives false if the file ends first.
  bool readLine(List<char> &text);
  // Appends up to `count` bytes, and gives how many.
  Size readSome(List<char> &bytes, Size count);
  // Makes these the next bytes to be read. They are the last that were.
  void unread(const char *bytes, Size count);

  const char *const path;
  FileNames dataFiles;  // the other files that hold its samples, as its reader finds them

 private:
  OpenFile file;
  char first[32] = {};
};

}  // namespace dd

#endif
