// Between the attempts of a round, loads the bricks that one population's strands have missed.
#ifndef DD_GPU_HOST_BRICK_LOADER_H
#define DD_GPU_HOST_BRICK_LOADER_H

#include "gpu/host/bindings.h"
#include "gpu/host/brick-pool.h"

namespace dd {

class BrickLoader : NoCopy {
 public:
  explicit BrickLoader(Bindings &bound) : bound(bound) {}

  // Takes on those of the images that are to be held in bricks.
  void adopt(const GlobalsView &view);
  bool hasAny() const { return images.size() > 0; }
  // Makes the device's copy of the globals refer to the bricks.
  void describe(char *globals) const;

  void beginRound();
  void serve(const dd_report &attempt);

 private:
  struct Image {
    int number;
    BrickPool *pool;
    Size firstBit;  // in `misses`
    Size fresh;     // the bricks loaded since a strand last got anywhere, which must all stay
  };

  void askFewer(const Image &crowded);

  Bindings &bound;
  const Program &program = bound.program;
  List<Image> images;
  List<dd_u32> misses;
  dd_u32 firstWaiting = DD_NOBODY;
  Size asking = 0;  // how many strands, from that one on, may ask for bricks
};

}  // namespace dd

#endif
