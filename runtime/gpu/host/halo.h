// The *halo* of a tile in an MPI job: copies of the shared state of other tiles' strands that its own queries may find.
// For the length of a step they follow its own in the store, as stable strands. The state has no sequences.
#ifndef DD_GPU_HOST_HALO_H
#define DD_GPU_HOST_HALO_H

#include "core/box.h"
#include "gpu/host/store.h"

namespace dd {

Box boxOf(const dd_extent &extent);

class DeviceHalo : NoCopy {
 public:
  DeviceHalo(Bindings &bound, Store &store) : bound(bound), store(store) {}

  // These two are about the own strands, so there must be no halo. The box's corners are floats.
  Box aroundLiving();
  // A message has the number of the living strands in the box, and then their shared columns.
  void pack(const Box &box, MemorySink &message);

  void add(Span<const char *const> messages);
  void remove();

 private:
  dd_position_column positions() const;

  Bindings &bound;
  Store &store;
  const Program &program = bound.program;
  Buffer result{bound.device}, marks{bound.device}, packed{bound.device};
  bool hasHalo = false;
  dd_u32 ownStrands = 0;
};

}  // namespace dd

#endif
