// A file being written. It is written in place, so /dev/null and pipes work; one that is left unfinished is removed.
#ifndef DD_IO_FILE_H
#define DD_IO_FILE_H

#include "core/strands.h"

namespace dd {

bool endsWith(const char *text, const char *ending);
// What follows the last slash.
const char *baseName(const char *path);

class OutputFile final : public Sink, NoCopy {
 public:
  // "-" is standard output.
  explicit OutputFile(const char *path);
  ~OutputFile();

  // Fails now if the path's folder is missing or closed to us, so that a long run is not wasted.
  static void checkFolder(const char *path);

  void write(const void *bytes, Size count) override;
  void write(Text &text) { write(text.string(), text.size()); }
  FILE *stream() const { return file; }
  void close();

 private:
  const char *path;
  FILE *file;
  bool complete = false;
};

}  // namespace dd

#endif
