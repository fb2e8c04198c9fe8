// For the formats in which binary samples follow one another without gaps. Where the file allows it, they are read in
// any order and by several threads.
#ifndef DD_IO_PACKED_READER_H
#define DD_IO_PACKED_READER_H

#include "io/chunked-reader.h"
#include "io/input-file.h"

namespace dd {

// The lengths of its chunks are its own choice, so those that a format gives mean nothing.
class PackedReader : public ChunkedReader {
 public:
  void checkLength() override;
  void readInto(char *to, SampleType type, const dd_i64 *strides) override;
  bool offerRegions(int wholeAxis) override;
  void readRegion(const Region &region, char *to, SampleType type, const dd_i64 *strides) override;

 protected:
  // The samples begin `skip` bytes after where the file now stands. It outlives the reader.
  void setSource(InputFile &file, Size skip);
  // Opens a file that holds only samples, and notes it as one of the `header`'s.
  InputFile &openDataFile(InputFile &header, const char *path);
  // Gives bytes from `offset` within the samples. A format overrides it if they are encoded, or in several files.
  virtual void readBytes(Size offset, char *to, Size count, int thread);
  Size storedBytes() const { return header.count() * bytesOf(storage.type); }

 private:
  void planChunks(Size samples, int stop);
  void decode(const Size *at, char *to, int thread) override;

  InputFile *source = nullptr;
  Size start = 0;  // of the samples: in the file if it can seek, and else from where it stood
  Text dataPath;
  Owned<InputFile> dataFile;
  bool isInOrder = false;
  int across = -1;  // the stored axis along which a chunk takes several runs of the file, if any
};

}  // namespace dd

#endif
