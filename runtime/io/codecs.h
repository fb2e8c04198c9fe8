// Decompresses a chunk in memory, with the library of its codec.
#ifndef DD_IO_CODECS_H
#define DD_IO_CODECS_H

#include "core/memory.h"

namespace dd {

// Deflate has gzip's header or zlib's, Lz4 is a bare block, and Lzma is the .xz format.
enum class Codec { Deflate, Zstd, Blosc, Lz4, Lzma, Bzip2 };

// Gives the number of bytes. Fails if the data are damaged, or need more `room`.
Size decompress(Codec codec, const char *from, Size count, char *to, Size room);

}  // namespace dd

#endif
