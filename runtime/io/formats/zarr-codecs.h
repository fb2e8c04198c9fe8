// The steps by which a Zarr chunk's bytes were encoded: filters, compressors and checksums.
#ifndef DD_IO_FORMATS_ZARR_CODECS_H
#define DD_IO_FORMATS_ZARR_CODECS_H

#include "io/codecs.h"
#include "io/formats/json.h"

namespace dd {

class ZarrCodecs {
 public:
  // Adds the step that followed the others in encoding. Fails if it is unknown.
  void add(const char *name, Json configuration);
  // The bytes that the checksums add, for steps that do not compress.
  Size addedBytes() const;
  // Undoes the steps, which must give exactly `bytes`. Both lists are overwritten.
  void decode(List<char> &encoded, List<char> &spare, char *to, Size bytes) const;

 private:
  struct Step {
    enum { Compress, Checksum, Shuffle, Delta } kind;
    Codec codec;
    Size width;  // of an element, in bytes
  };

  List<Step> steps;
};

}  // namespace dd

#endif
