// The blocks of paged images that are in memory. There is one set for the process, since all share its budget.
#ifndef DD_CORE_PAGES_H
#define DD_CORE_PAGES_H

#include <pthread.h>

#include "core/paged-image.h"

namespace dd {

class Pages : NoCopy {
 public:
  static Pages &shared();

  void add(PagedImage &image);
  void remove(PagedImage &image);
  // Gives false if the address is in no paged image. Otherwise the access can be tried again.
  bool bringIn(const void *address);

  // Whether all images together would take no more than a quarter of the budget.
  bool fitEasily() const { return imageBytes <= allowed / 2; }
  // Comes before every block is touched, and lets them all stay.
  void keepAll();

  // What the blocks and the readers' decoded chunks may take together.
  Size allowance() const { return allowed; }
  // Chunks come first, since they cost more to make again.
  void noteChunkBytes(Size bytes) { __atomic_store_n(&chunkBytes, bytes, __ATOMIC_RELAXED); }

 private:
  enum State : unsigned char { Unread, Dropped, Filling, Present };
  struct Block {
    PagedImage *image;
    Size number;
  };

  Pages() = default;
  void fill(PagedImage &image, Size number);
  void dropOldest();
  Size capacity() const;
  void adapt(bool wasDropped);
  void chooseBlockSize();

  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  pthread_cond_t filled = PTHREAD_COND_INITIALIZER;
  List<PagedImage *> images;
  Size imageBytes = 0;  // of all their address ranges
  Size allowed = 0, chunkBytes = 0;
  Size wanted = 0;  // the bytes of blocks that the runs have shown a need for
  Size blockBytes = 0, leastBlockBytes = 0;
  Size generation = 0;  // counts the changes of blockBytes
  List<Block> queue;    // a ring of the present blocks
  Size oldest = 0, present = 0;
  Size fills = 0, refills = 0;  // since `wanted` was last reconsidered
};

}  // namespace dd

#endif
