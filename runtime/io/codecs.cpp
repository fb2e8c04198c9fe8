// Calls each codec's library.
#include "io/codecs.h"

#include "core/error.h"
#include "io/gzip.h"
#include "io/libraries.h"

namespace dd {

DD_IMPORT(Zstd, ZSTD_decompress, size_t(void *, size_t, const void *, size_t));
DD_IMPORT(Blosc, blosc_cbuffer_validate, int(const void *, size_t, size_t *));
DD_IMPORT(Blosc, blosc_decompress_ctx, int(const void *, void *, size_t, int));
DD_IMPORT(Lz4, LZ4_decompress_safe, int(const char *, char *, int, int));
DD_IMPORT(Lzma, lzma_stream_buffer_decode,
          int(dd_u64 *, dd_u32, const void *, const void *, size_t *, size_t, void *, size_t *, size_t));
DD_IMPORT(Bzip2, BZ2_bzBuffToBuffDecompress, int(char *, unsigned *, const char *, unsigned, int, int));

// A failure gives a number that is negative, or above `room`.
static dd_i64 callLibrary(Codec codec, const char *from, Size count, char *to, Size room) {
  constexpr Size MostInInt = 0x7fffffff;
  size_t read = 0, written = 0;
  dd_u64 mostMemory = ~dd_u64(0);
  unsigned length = unsigned(lesser(room, MostInInt));
  switch (codec) {
    case Codec::Deflate: return inflateChunk(from, count, to, room);
    case Codec::Zstd: return dd_i64(ZSTD_decompress(to, room, from, count));
    case Codec::Blosc:
      return blosc_cbuffer_validate(from, count, &written) ? -1 : blosc_decompress_ctx(from, to, length, 1);
    case Codec::Lz4: return LZ4_decompress_safe(from, to, int(lesser(count, MostInInt)), int(length));
    case Codec::Lzma:
      return lzma_stream_buffer_decode(&mostMemory, 0, nullptr, from, &read, count, to, &written, room)
                 ? -1
                 : dd_i64(written);
    case Codec::Bzip2:
      return BZ2_bzBuffToBuffDecompress(to, &length, from, unsigned(count), 0, 0) ? -1 : dd_i64(length);
  }
  return -1;
}

Size decompress(Codec codec, const char *from, Size count, char *to, Size room) {
  Size length = callLibrary(codec, from, count, to, room);
  if (length > room) fail("its compressed data are truncated or damaged");
  return length;
}

}  // namespace dd
