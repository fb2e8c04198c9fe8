// The decoded chunks of one paged file. The caches of all files share a budget, and the least recently used chunk goes.
#ifndef DD_IO_CHUNK_CACHE_H
#define DD_IO_CHUNK_CACHE_H

#include "core/memory.h"

namespace dd {

// Any thread may use it.
class ChunkCache : NoCopy {
 public:
  struct Chunk {
    ChunkCache *cache;
    Size number;
    List<char> samples;
    bool isDecoded = false;
    int users = 0;
    Chunk *older = nullptr, *newer = nullptr;  // among those without users
  };

  // Releases a chunk that was taken.
  struct Use {
    ~Use() { chunk.cache->release(chunk); }

    Chunk &chunk;
  };
  // The right to decode, with a number that no other thread has. Decoders have buffers, so the budget allows only some.
  struct Decoder : NoCopy {
    explicit Decoder(ChunkCache &cache);
    ~Decoder();

    ChunkCache &cache;
    int number;
  };

  ChunkCache(Size chunks, Size chunkBytes);
  ~ChunkCache();

  // Gives a chunk that stays until its Use ends. Unless it `isDecoded`, the caller must decode it, and say so with
  // `publish`. While another thread decodes it, this waits; or gives null, if it must not.
  Chunk *take(Size number, bool mayWait);
  void publish(Chunk &chunk);

 private:
  void release(Chunk &chunk);
  static void drop(Chunk &chunk);

  const Size chunkBytes;
  List<Chunk *> present;  // by number
  List<bool> wasDropped;
  unsigned busyDecoders = 0;
};

}  // namespace dd

#endif
