// Where the strands made by `new` wait for the end of the step.
#ifndef DD_GPU_HOST_SPAWN_BUFFER_H
#define DD_GPU_HOST_SPAWN_BUFFER_H

#include "gpu/host/store.h"

namespace dd {

class SpawnBuffer : NoCopy {
 public:
  SpawnBuffer(Bindings &bound, Store &store);

  void beginStep();
  // Notes a launch's children, and makes more room if they did not fit.
  void account(const dd_report &report);
  // Appends the step's children to the store, and gives their number.
  Size adopt();
  bool isEmpty() const { return born == 0; }

 private:
  void resize(Size capacity);

  Bindings &bound;
  const Program &program = bound.program;
  Store &store;
  Size born = 0;
};

}  // namespace dd

#endif
