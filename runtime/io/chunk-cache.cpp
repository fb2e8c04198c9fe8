// Keeps and drops chunks. Like the pages, they start with little memory, and get more as they are decoded again.
#include "io/chunk-cache.h"

#include "core/log.h"
#include "core/pages.h"
#include "io/parallel.h"

namespace dd {

constexpr Size FirstWantedChunkBytes = 64 << 20;

static struct {
  void unlist(ChunkCache::Chunk &chunk) {
    (chunk.older ? chunk.older->newer : oldest) = chunk.newer;
    (chunk.newer ? chunk.newer->older : newest) = chunk.older;
  }
  void list(ChunkCache::Chunk &chunk) {
    chunk.older = newest;
    chunk.newer = nullptr;
    (newest ? newest->newer : oldest) = &chunk;
    newest = &chunk;
  }

  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
  ChunkCache::Chunk *oldest = nullptr, *newest = nullptr;
  Size held = 0, wanted = FirstWantedChunkBytes;
} allChunks;

ChunkCache::ChunkCache(Size chunks, Size chunkBytes) : chunkBytes(chunkBytes), present(chunks), wasDropped(chunks) {
  present.fillBytes(0);
  wasDropped.fillBytes(0);
}

ChunkCache::~ChunkCache() {
  Locked locked(allChunks.mutex);
  for (Chunk *chunk : present) {
    if (chunk) allChunks.unlist(*chunk), drop(*chunk);
  }
  if (allChunks.held == 0) allChunks.wanted = FirstWantedChunkBytes;
}

void ChunkCache::drop(Chunk &chunk) {
  ChunkCache &cache = *chunk.cache;
  cache.present[chunk.number] = nullptr;
  cache.wasDropped[chunk.number] = true;
  Pages::shared().noteChunkBytes(allChunks.held -= cache.chunkBytes);
  delete &chunk;
}

ChunkCache::Chunk *ChunkCache::take(Size number, bool mayWait) {
  Locked locked(allChunks.mutex);
  while (present[number] && !present[number]->isDecoded) {
    if (!mayWait) return nullptr;
    pthread_cond_wait(&allChunks.changed, &allChunks.mutex);
  }
  if (Chunk *chunk = present[number]) {
    if (chunk->users++ == 0) allChunks.unlist(*chunk);
    return chunk;
  }
  const Size most = Pages::shared().allowance() / 4 * 3;
  allChunks.wanted = lesser(allChunks.wanted + (wasDropped[number] ? 2 * chunkBytes : 0), most);
  Owned<Chunk> chunk(new Chunk{this, number, {}});
  while (allChunks.oldest && allChunks.held + chunkBytes > allChunks.wanted) {
    Chunk &oldest = *allChunks.oldest;
    // Freed memory would stay with the arena of the thread that once asked for it.
    if (oldest.samples.size() == chunkBytes) chunk->samples.swap(oldest.samples);
    allChunks.unlist(oldest);
    drop(oldest);
  }
  chunk->samples.resize(chunkBytes);
  chunk->users = 1;
  Pages::shared().noteChunkBytes(allChunks.held += chunkBytes);
  return present[number] = chunk.release();
}

void ChunkCache::publish(Chunk &chunk) {
  Locked locked(allChunks.mutex);
  chunk.isDecoded = true;
  pthread_cond_broadcast(&allChunks.changed);
}

void ChunkCache::release(Chunk &chunk) {
  Locked locked(allChunks.mutex);
  if (chunk.isDecoded) return --chunk.users == 0 ? allChunks.list(chunk) : void();
  drop(chunk);
  pthread_cond_broadcast(&allChunks.changed);
}

ChunkCache::Decoder::Decoder(ChunkCache &cache) : cache(cache) {
  const Size affordable = lesser<Size>(greater<Size>(Pages::shared().allowance() / (12 * cache.chunkBytes), 1), MostFileThreads);
  Locked locked(allChunks.mutex);
  while (Size(number = __builtin_ctz(~cache.busyDecoders)) >= affordable) pthread_cond_wait(&allChunks.changed, &allChunks.mutex);
  cache.busyDecoders |= 1u << number;
}

ChunkCache::Decoder::~Decoder() {
  Locked locked(allChunks.mutex);
  cache.busyDecoders &= ~(1u << number);
  pthread_cond_broadcast(&allChunks.changed);
}

}  // namespace dd
