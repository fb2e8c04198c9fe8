// The device's copy of the globals, in which an image's address is its number, and a sequence's an offset in the heap.
// The upper half of an image's address is 0, or one more than the number of its first brick in `misses`.
#ifndef DD_GPU_HOST_GLOBALS_H
#define DD_GPU_HOST_GLOBALS_H

#include "gpu/host/brick-loader.h"
#include "gpu/host/heap.h"

namespace dd {

class DeviceGlobals : NoCopy {
 public:
  DeviceGlobals(Bindings &bound, Heap &heap, BrickLoader &bricks);

  // Says whether they differ from before.
  bool set(const GlobalsView &view);
  // Call this after the heap's garbage collection, which drops the globals' sequences.
  void addSequencesAgain();

 private:
  struct Copied {
    dd_seq onHost, onDevice;
  };

  void bindImages(const GlobalsView &view);
  void publish();

  Bindings &bound;
  const Program &program = bound.program;
  Heap &heap;
  BrickLoader &bricks;
  List<char> bytes, previous;
  List<Copied> sequences;
  Buffer buffer;  // if they are too large for a parameter
  Handle handle = nullptr;
};

}  // namespace dd

#endif
