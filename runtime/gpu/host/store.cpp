// The strands' state on the device: one column a variable, in order of creation.
#include "gpu/host/store.h"

namespace dd {

// Whole groups, so that every column is aligned.
static Size capacityFor(Size strands) { return divideUp(greater<Size>(strands, 1), DD_GROUP) * DD_GROUP; }

static void checkCount(Size strands) {
  if (strands > MostDeviceStrands)
    fail("too many strands: %lu, and a device holds at most %lu", strands, MostDeviceStrands);
}

void Store::resize(Size capacity, Buffer &state, Buffer &status) {
  state.reserve(capacity * Size(program.stateBytes));
  status.reserve(capacity);
  if (program.prints || program.allocates || program.spawns || program.canFail) bound.marks.reserve(capacity * sizeof(dd_u32));
}

void Store::create(const Domain &domain) {
  checkCount(domain.strands);
  requireDeviceMemory(bound.device, double(domain.strands) * program.stateBytes, Text().format("%lu strands", domain.strands).string(),
                      "Create fewer, or use the target `parallel`");
  const Size capacity = capacityFor(domain.strands);
  resize(capacity, bound.state, bound.status);
  bound.status.zero(capacity);
  bound.launch.strands = dd_u32(domain.strands);
  bound.launch.capacity = dd_u32(capacity);

  List<dd_i64> ranges;
  for (int axis = 0; axis < program.axes; axis++) {
    ranges.push(domain.first[axis]);
    ranges.push(domain.sizes[axis]);
  }
  ranges.push(domain.stride);
  bound.ranges.reserve(ranges.size() * sizeof(dd_i64));
  bound.ranges.write(0, ranges.data(), ranges.size() * sizeof(dd_i64));
}

void Store::findPlaces(Selection selection) {
  const dd_u32 strands = bound.launch.strands;
  if (selection.count == strands) return;
  places.reserve((Size(bound.launch.capacity) + 1) * sizeof(dd_u32));
  bound.device.runHelper(Kernel::flag, strands, strands, bound.status.handle(), selection.statuses, places.handle());
  bound.device.scan(places.handle(), strands);
}

void Store::gather(Selection selection, int bytes, const Buffer &from, Size fromOffset, Buffer &to, Size toOffset) {
  const dd_u32 strands = bound.launch.strands;
  if (selection.count == 0 || bytes == 0) return;
  if (selection.count == strands) {
    bound.device.copy(to.handle(), toOffset, from.handle(), fromOffset, strands * Size(bytes));
  } else {
    bound.device.runHelper(Kernel::compact, strands, strands, bound.status.handle(), selection.statuses, places.handle(),
                          dd_u32(bytes), from.handle(), fromOffset, to.handle(), toOffset);
  }
}

void Store::compact(Size alive, Size extra) {
  const Selection kept = {DD_ANY_ALIVE, program.debugger ? bound.launch.strands : alive};
  const Size needed = kept.count + extra;
  checkCount(needed);
  const Size capacity = capacityFor(program.spawns ? lesser(needed + needed / 2, MostDeviceStrands) : needed);

  Buffer state(bound.device), status(bound.device);
  resize(capacity, state, status);
  findPlaces(kept);
  for (const Column &column : program.columns) {
    gather(kept, column.bytes, bound.state, offsetOf(column), state, capacity * Size(column.offset));
  }
  gather(kept, 1, bound.status, 0, status, 0);
  bound.state.swap(state);
  bound.status.swap(status);
  bound.launch.strands = dd_u32(kept.count);
  bound.launch.capacity = dd_u32(capacity);
}

void Store::readColumn(const Column &column, Selection selection, Sink &sink) {
  if (selection.count == 0) return;
  if (selection.count == bound.launch.strands) {
    return bound.state.readInto(offsetOf(column), selection.count, Size(column.bytes), sink);
  }
  Buffer packed(bound.device, selection.count * Size(column.bytes));
  findPlaces(selection);
  gather(selection, column.bytes, bound.state, offsetOf(column), packed, 0);
  packed.readInto(0, selection.count, Size(column.bytes), sink);
}

// The host has refused an output whose elements an int cannot count, so the sums here do not wrap.
void Store::readElements(const Column &column, dd_u32 statuses, Sink &sink) {
  const Size strands = bound.launch.strands;
  places.reserve((Size(bound.launch.capacity) + 1) * sizeof(dd_u32));
  places.zero(places.size());
  runOnSequences(Kernel::measure, 1, column, statuses, places.handle());
  bound.device.scan(places.handle(), strands + 1);
  const Size elements = places.read<dd_u32>(strands * sizeof(dd_u32));
  if (elements == 0) return;

  Buffer packed(bound.device, elements * Size(column.elementBytes));
  runOnSequences(Kernel::unpack, DD_COPY_TEAM, column, statuses, bound.heap.handle(), places.handle(), packed.handle());
  packed.readInto(0, elements, Size(column.elementBytes), sink);
}

}  // namespace dd
