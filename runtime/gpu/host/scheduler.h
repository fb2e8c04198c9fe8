// Decides which thread runs which strand, and launches `dd_run`.
#ifndef DD_GPU_HOST_SCHEDULER_H
#define DD_GPU_HOST_SCHEDULER_H

#include "gpu/host/bindings.h"

namespace dd {

class Scheduler : NoCopy {
 public:
  explicit Scheduler(Bindings &bound);

  // Gives each warp a tile of neighbours in the domain, since they read the same voxels and tend to end together.
  void tile(const Domain &domain);
  void launch();

 private:
  Bindings &bound;
  const Program &program = bound.program;
  unsigned blockSize;
  Size gridSize;  // 0 for a thread a slot
  Size tiledSlots = 0;
};

}  // namespace dd

#endif
