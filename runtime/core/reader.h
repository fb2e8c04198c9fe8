// An array on its way in. Its header is known first, and its samples come piece by piece, so that they can be
// converted without being in memory twice.
#ifndef DD_CORE_READER_H
#define DD_CORE_READER_H

#include "core/array.h"

namespace dd {

// A part of an array: where it begins on each axis, and how far it goes.
struct Region {
  Size first[MostAxes], sizes[MostAxes];
};

class Reader : NoCopy {
 public:
  virtual ~Reader() = default;

  // The whole array, if it is in memory or mapped and can be shared.
  virtual Array inMemory() const { return Array(); }
  // Fails if the source is known to hold fewer samples than the header says. Comes before any memory is set aside.
  virtual void checkLength() {}
  // Converts all samples to `type`, and puts them where `strides` say: in bytes, for each axis of the header.
  // Null means dense. Call it once.
  virtual void readInto(char *to, SampleType type, const dd_i64 *strides) = 0;

  // In place of `readInto`: prepares for `readRegion`, or gives false if the samples can only be read from first to last.
  // Every region will have the whole of the axis `wholeAxis`, unless that is -1.
  virtual bool offerRegions(int /* wholeAxis */) { return false; }
  // Like `readInto`, with the region's first sample going to `to`. Several threads may call it at once.
  virtual void readRegion(const Region &, char * /* to */, SampleType, const dd_i64 * /* strides */) {}
  // How much of an axis has to be decoded for any one sample.
  virtual Size chunkSize(int /* axis */) const { return 1; }

  ArrayHeader header;
};

// For a source that gives its samples from the first to the last.
class SerialReader : public Reader {
 public:
  void readInto(char *to, SampleType type, const dd_i64 *strides) final;

 protected:
  // Gives the next samples: axis 0 fastest, of the header's type, in the machine's byte order.
  virtual void read(char *to, Size count) = 0;
};

class MemoryReader : public SerialReader {
 public:
  explicit MemoryReader(const Array &array) : array(array) { header = array; }
  Array inMemory() const override { return array; }

 private:
  void read(char *to, Size count) override;

  Array array;
  Size done = 0;
};

}  // namespace dd

#endif
