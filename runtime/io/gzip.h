// Deflate compression through zlib: as streams, and for a chunk in memory.
#ifndef DD_IO_GZIP_H
#define DD_IO_GZIP_H

#include "core/sink.h"
#include "core/text.h"

namespace dd {

// No deflated byte stands for more bytes than this.
constexpr Size MostDeflateRatio = 1032;

// zlib's z_stream.
struct ZlibState {
  const void *input;
  unsigned inputLeft;
  unsigned long inputTotal;
  void *output;
  unsigned outputLeft;
  unsigned long outputTotal;
  const char *message;
  void *internal[4];
  int dataType;
  unsigned long checksum, reserved;
};

// A stream of what the rest of another stream decompresses to. It takes gzip's format and zlib's.
class GzipStream : NoCopy {
 public:
  explicit GzipStream(FILE *source);
  ~GzipStream();

  FILE *stream() const { return decompressed; }
  // Why the stream has failed, or null.
  const char *damage() const { return problem; }

 private:
  long read(char *to, Size count);
  bool refill();

  FILE *source, *decompressed;
  ZlibState state = {};
  bool isEnded = false;
  const char *problem = nullptr;
  char input[1 << 16], output[1 << 16];
};

// Compresses what it is given into gzip's format.
class GzipSink final : public Sink, NoCopy {
 public:
  explicit GzipSink(Sink &next);
  ~GzipSink();

  void write(const void *bytes, Size count) override;
  void finish();

 private:
  void compress(int flush);

  Sink &next;
  ZlibState state = {};
};

// Takes gzip's format and zlib's. Gives the number of bytes, or -1 if the data are damaged or need more `room`.
dd_i64 inflateChunk(const char *from, Size count, char *to, Size room);

}  // namespace dd

#endif
