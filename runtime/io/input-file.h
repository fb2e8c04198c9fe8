// Opens an array's file for Teem, and mends or refuses what Teem would misread: a byte order mark, a last line without
// its end, blank lines after a table, and a header line too long for Teem's messages.
#ifndef DD_IO_INPUT_FILE_H
#define DD_IO_INPUT_FILE_H

#include "core/text.h"

namespace dd {

struct OpenFile : NoCopy {
  ~OpenFile();

  FILE *stream = nullptr;
};

class InputFile {
 public:
  // "-" is standard input.
  explicit InputFile(const char *path);

  FILE *stream() const { return copy.stream ? copy.stream : file.stream; }
  bool isNrrd() const;

 private:
  bool readLine();
  bool readHeader();

  List<char> head;  // what has been read here: a NRRD's header, or the whole of any other file
  OpenFile file, copy;
};

}  // namespace dd

#endif
