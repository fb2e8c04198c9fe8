// Where the strands made by `new` wait for the end of the step.
#include "gpu/host/spawn-buffer.h"

namespace dd {

constexpr Size FirstChildren = 1 << 10;

SpawnBuffer::SpawnBuffer(Bindings &bound, Store &store) : bound(bound), store(store) {
  if (program.spawns) resize(FirstChildren);
}

void SpawnBuffer::resize(Size capacity) {
  if (capacity > MostDeviceStrands) fail("too many strands: a device holds at most %lu", MostDeviceStrands);
  const Size childBytes = DD_CHILD_BYTES(program.stateBytes);
  bound.spawnBuffer.grow(capacity * childBytes, bound.launch.child_start * childBytes);
  bound.launch.child_capacity = dd_u32(capacity);
}

void SpawnBuffer::beginStep() {
  if (!program.spawns) return;
  bound.births.reserve((Size(bound.launch.capacity) + 1) * sizeof(dd_u32));
  bound.births.zero((Size(bound.launch.strands) + 1) * sizeof(dd_u32));
}

void SpawnBuffer::account(const dd_report &report) {
  const Size wanted = Size(bound.launch.child_start) + report.children;
  bound.launch.child_start = dd_u32(lesser<Size>(wanted, bound.launch.child_capacity));
  if (report.full & DD_FULL_SPAWN_BUFFER) resize(2 * wanted);
}

Size SpawnBuffer::adopt(Size alive) {
  dd_launch &launch = bound.launch;
  if (launch.child_start == 0) return 0;
  bound.device.scan(bound.births.handle(), Size(launch.strands) + 1);
  const dd_u32 children = bound.births.read<dd_u32>(launch.strands * sizeof(dd_u32));
  if (Size(launch.strands) + children > lesser<Size>(launch.capacity, MostDeviceStrands))
    store.compact(alive, children);
  bound.start(Kernel::adopt, launch.child_start);
  launch.strands += children;
  launch.child_start = 0;
  return children;
}

}  // namespace dd
