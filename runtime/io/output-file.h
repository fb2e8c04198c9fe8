// Files that appear whole or not at all. The bytes go to a temporary file in the same folder, which then takes the
// old file's name and permissions. A pipe, a device or an open descriptor cannot be replaced, and is written in place.
#ifndef DD_IO_OUTPUT_FILE_H
#define DD_IO_OUTPUT_FILE_H

#include "core/sink.h"
#include "io/paths.h"

namespace dd {

// Fails now if the file could not be written, so that a long run is not wasted.
void checkWritable(const char *path, bool isFolder = false);

// Makes the signals that end a process remove its temporary files first. A library leaves signals to its host.
void removeTemporariesOnSignals();

class OutputFile final : public Sink, NoCopy {
 public:
  // "-" is standard output.
  explicit OutputFile(const char *path, bool isFolder = false);
  // Without a `commit`, the old file stays.
  ~OutputFile();

  void write(const void *bytes, Size count) override;
  void write(Text &text) { write(text.string(), text.size()); }
  FILE *stream() const { return file; }
  void commit();

 private:
  friend class OutputFiles;
  friend struct Temporaries;

  int openTemporary();
  template <class Create> void nameTemporary(Create create);
  void beginFolder();
  void replaceFolder();
  void finish();
  void replace();
  void copyInPlace(FILE *from);
  void discard();
  [[noreturn]] void failToWrite();

  Text name;
  FileTarget target;
  FILE *file = nullptr;
  // Unnamed and Named files lie beside the target. One lies Elsewhere if the target's folder cannot be written to.
  enum { InPlace, Unnamed, Named, Elsewhere } staging = InPlace;
  bool isFolder;
  Text temporary;
  const char *temporaryPath = nullptr;  // set while the file is on the list that a signal handler reads
  OutputFile *nextTemporary = nullptr;
};

// Files that belong together, such as a header and its data. None replaces its old file until all are complete.
class OutputFiles : NoCopy {
 public:
  ~OutputFiles();

  OutputFile &add(const char *path);
  // Gives an empty folder to fill, which then replaces the one at `path` with all that it holds.
  const char *addFolder(const char *path);
  // For a member of the set that is now absent, so that an old one does not pass for new.
  void remove(const char *path) { removed.add(path); }
  void commit();

 private:
  List<OutputFile *> files;
  FileNames removed;
};

}  // namespace dd

#endif
