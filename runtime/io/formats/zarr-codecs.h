// The steps by which a Zarr chunk's bytes were encoded: filters, compressors and checksums.
#ifndef DD_IO_FORMATS_ZARR_CODECS_H
#define DD_IO_FORMATS_ZARR_CODECS_H

#include "core/samples.h"
#include "io/codecs.h"
#include "io/formats/json.h"

namespace dd {

class ZarrCodecs {
 public:
  // Adds the step that followed the others in encoding. Fails if it is unknown.
  void add(const char *name, Json configuration);
  bool isEmpty() const { return steps.size() == 0; }
  // The bytes that the checksums add, for steps that do not compress.
  Size addedBytes() const;
  // Undoes the steps, which must give exactly `bytes`. Both lists are overwritten.
  void decode(List<char> &encoded, List<char> &spare, char *to, Size bytes) const;

 private:
  struct Step {
    enum { Compress, Checksum, Shuffle, Delta, Convert, PackBits } kind;
    Codec codec = {};
    Size width = 0;  // of a shuffled element, in bytes
    SampleType type = {}, storedType = {};
    double scale = 1, offset = 0;  // a value is stored / scale + offset
  };

  bool addFilter(const char *name, Json configuration);
  static void convert(const Step &step, const List<char> &from, List<char> &to);

  List<Step> steps;
};

}  // namespace dd

#endif
