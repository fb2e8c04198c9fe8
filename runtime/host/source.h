// An array that fills an image or a sequence: a file, or a host program's Nrrd.
#ifndef DD_HOST_SOURCE_H
#define DD_HOST_SOURCE_H

#include "host/teem.h"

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
  struct OpenFile {
    ~OpenFile();
    FILE *stream = nullptr;
  };

  void open(const char *path, bool headerOnly);
  void checkType() const;
  void readRaw(char *to, int type, Fit fit);

  OwnedNrrd loaded;
  const Nrrd *array = loaded;
  // Raw samples stay in their file until they are read, piece by piece, so that a volume is never in memory twice.
  OpenFile rawSamples;
  bool swapBytes = false;
};

}  // namespace dd

#endif
