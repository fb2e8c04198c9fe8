// For the formats whose samples come in boxes that can be decoded one by one: chunks, tiles, strips or slices.
// Each is converted as it is put in its place, so the array is never in memory twice.
#ifndef DD_IO_CHUNKED_READER_H
#define DD_IO_CHUNKED_READER_H

#include "core/reader.h"
#include "io/chunk-cache.h"
#include "io/parallel.h"

namespace dd {

// An axis as the file stores it. Several can make up one axis of the header, as a matrix's rows and columns do.
struct StoredAxis {
  Size size, chunk;  // the lengths of the array and of a chunk
  int axis;          // of the header
  Size step = 1;     // along that axis, for one step along this
};

// A value is slope * sample + intercept.
struct Rescale {
  bool changesNothing() const { return slope == 1 && intercept == 0; }

  double slope = 1, intercept = 0;
};

struct Storage {
  // The axes are added in the order in which they run within a chunk, the fastest first.
  void addAxis(StoredAxis axis);
  Size chunkBytes() const;

  int rank = 0;
  StoredAxis axes[MostAxes];
  SampleType type = SampleType::UInt8;
  bool isBigEndian = MachineIsBigEndian;
  bool isHalf = false;  // whether samples of the type UInt16 are 16-bit reals
  Rescale rescale;
};

class ChunkedReader : public Reader {
 public:
  // Fails if even one chunk is too large.
  void checkLength() override;
  void readInto(char *to, SampleType type, const dd_i64 *strides) override;
  bool offerRegions(int wholeAxis) override;
  void readRegion(const Region &region, char *to, SampleType type, const dd_i64 *strides) override;
  Size chunkSize(int axis) const override;

 protected:
  // Gives the chunk whose first sample has the indices `at`, one for each stored axis. A chunk at the array's edge has
  // the layout of a whole one. Several threads call it, each with its own number below MostFileThreads.
  virtual void decode(const Size *at, char *to, int thread) = 0;
  virtual Rescale rescaleOf(const Size *) const { return storage.rescale; }

  // Adds an axis to the header and to the storage alike.
  ArrayAxis &addAxis(Size size, Size chunk, AxisKind kind);
  // Sets the header's type to one that holds the values of the storage.
  void adoptStoredType();

  // The same region on the stored axes.
  Region storedRegion(const Region &region) const;
  // Converts the samples that `chunk` has in common with `region`, both on the stored axes. `to` is as in `readRegion`.
  void place(const Region &chunk, const char *samples, const Region &region, char *to, SampleType type, const dd_i64 *strides) const;

  Storage storage;
  int threads = MostFileThreads;  // 1 if the chunks must be decoded in order
  Owned<ChunkCache> cache;        // once regions are offered

 private:
  Size countChunks() const;
  Region chunkNumbered(Size number) const;
  void readChunk(Size number, const Array &target, List<char> &buffer, int thread);
  void decodeForCache(ChunkCache::Chunk &chunk, const Size *at);
};

}  // namespace dd

#endif
