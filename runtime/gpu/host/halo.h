// The *halo* of a tile in an MPI job: copies of the shared state of other tiles' strands that its own queries may find.
// For the length of a step they follow its own in the store, as stable strands.
#ifndef DD_GPU_HOST_HALO_H
#define DD_GPU_HOST_HALO_H

#include "core/box.h"
#include "gpu/host/heap.h"

namespace dd {

Box boxOf(const dd_extent &extent);

// Where a tile's queries look: so far around its strands, and in a box whose corners are floats.
struct Lookout {
  float reach = 0;
  Box elsewhere;
};

// A box that holds all within `reach` of another.
Box widened(const Box &box, double reach);

class DeviceHalo : NoCopy {
 public:
  DeviceHalo(Bindings &bound, Store &store, Heap &heap) : bound(bound), store(store), heap(heap) {}

  // These three are about the own strands, so there must be no halo.
  Box aroundLiving();
  // A request has a dd_region, and then the bits of the *footprint*: the cells that are within reach of an active strand.
  void request(const Box &living, MemorySink &request);
  // A message has the number of the living strands that were asked for, and then their shared columns. One of
  // sequences is followed by their elements.
  void pack(const char *request, MemorySink &message);

  void add(Span<const char *const> messages);
  void remove();

  Lookout wanted, likely;  // where the tile wants to see all strands in this step, and in the next

 private:
  dd_position_column positions() const;
  void packElements(const Column &column, Size count, MemorySink &message);
  const char *addColumn(const Column &column, Size first, Size count, const char *from);

  Bindings &bound;
  Store &store;
  Heap &heap;
  const Program &program = bound.program;
  Buffer result{bound.device}, footprint{bound.device}, marks{bound.device}, packed{bound.device};
  bool hasHalo = false;
  dd_u32 ownStrands = 0;
};

}  // namespace dd

#endif
