// Where the strands made by `new` wait for the end of the step.
#include "gpu/host/spawn-buffer.h"

namespace dd {

constexpr Size FirstChildren = 1 << 10;

SpawnBuffer::SpawnBuffer(Bindings &bound, Store &store) : bound(bound), store(store) {
  if (tuning(program, Tuning::SpawnsSeveral)) resize(FirstChildren);
}

void SpawnBuffer::resize(Size capacity) {
  if (capacity > MostDeviceStrands) fail("too many strands: a device holds at most %lu", MostDeviceStrands);
  bound.spawnBuffer.grow(capacity * childBytes(program), bound.launch.child_start * childBytes(program));
  bound.launch.child_capacity = dd_u32(capacity);
}

void SpawnBuffer::beginStep() {
  if (!program.spawns) return;
  bound.firstborn.reserve(bound.launch.capacity * childBytes(program));
  bound.births.reserve(bound.launch.capacity);
  bound.births.zero(divideUp(bound.launch.strands, DD_GROUP) * DD_GROUP);
}

void SpawnBuffer::account(const dd_report &report) {
  born += report.born;
  const Size wanted = Size(bound.launch.child_start) + report.children;
  bound.launch.child_start = dd_u32(lesser<Size>(wanted, bound.launch.child_capacity));
  if (report.full & DD_FULL_SPAWN_BUFFER) resize(2 * wanted);
}

Size SpawnBuffer::adopt() {
  dd_launch &launch = bound.launch;
  const Size children = born;
  born = launch.child_start = 0;
  if (children == 0) return 0;
  store.reserve(children);
  store.takeCensus(bound.births, 1 << 1, tuning(program, Tuning::SpawnsSeveral) ? bound.firstborn.handle() : nullptr);
  bound.start(Kernel::adopt, divideUp(launch.strands, DD_GROUP) * DD_ADOPTING_TEAM);
  launch.strands += dd_u32(children);
  return children;
}

}  // namespace dd
