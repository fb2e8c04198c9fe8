// An array that fills an image or a sequence: a file, or a host program's Nrrd.
#ifndef DD_IO_SOURCE_H
#define DD_IO_SOURCE_H

#include "io/input-file.h"
#include "io/teem.h"

namespace dd {

// What to do with a sample that an integer type cannot hold exactly.
enum class Fit { Exactly, Truncate, NonZero };

class Source : NoCopy {
 public:
  // "-" is standard input.
  explicit Source(const char *path);
  explicit Source(const Nrrd *array);

  const Nrrd &header() const { return *array; }
  Size scalars() const { return nrrdElementNumber(array); }
  // Converts all samples by value to the NRRD type. Call it once.
  void read(char *to, int type, Fit fit);

 private:
  void open(const char *path, bool mayLeaveSamples);
  void checkType() const;
  void readRaw(char *to, int type, Fit fit);
  void readText(char *to, int type, Fit fit);
  void decode();
  [[noreturn]] void failAsTruncated(Size found) const;
  bool swapsBytes() const;

  Owned<InputFile> file;
  OpenFile detached;
  IoState io;
  OwnedNrrd loaded;
  const Nrrd *array = loaded;
  // Where it can, Teem reads only the header. The samples then come piece by piece, and are never in memory twice.
  FILE *samples = nullptr;
};

}  // namespace dd

#endif
