// The strands' state on the device: one column a variable, in order of creation.
#include "gpu/host/store.h"

namespace dd {

Size childBytes(const Program &program) {
  Size held = 0;
  for (const Column &column : program.columns) held += column.bits & DD_COLUMN_BLANK ? 0 : Size(column.bytes);
  return DD_CHILD_BYTES(held);
}

static dd_u32 holdersOf(const Column &column) { return column.bits & DD_COLUMN_BLANK ? DD_ANY_STABLE : DD_ANY_ALIVE; }

static void checkCount(Size strands) {
  if (strands > MostDeviceStrands)
    fail("too many strands: %lu, and a device holds at most %lu", strands, MostDeviceStrands);
}

// Whole groups, so that every column is aligned. Growing takes as long as dozens of steps, so a population that can
// grow gets far more room than it needs, as long as that is a small part of the device's memory.
Size Store::capacityFor(Size strands) {
  if (program.spawns) {
    const bool hasIndex = program.queryDimension > 0;
    const Size strandBytes = Size(program.stateBytes) * (2 + hasIndex) + childBytes(program) + (hasIndex ? 48 : 8);
    const Size ample = lesser(strands * (hasIndex ? 8 : 64), bound.device.spareBytes() / strandBytes);
    strands = lesser(greater(ample, bound.launch.capacity > 0 ? strands + strands / 2 : strands), MostDeviceStrands);
  }
  return divideUp(greater<Size>(strands, 1), DD_GROUP) * DD_GROUP;
}

void Store::create(Size strands) {
  checkCount(strands);
  requireDeviceMemory(bound.device, double(strands) * program.stateBytes, Text().format("%lu strands", strands).string(),
                      "Create fewer, or use the target `parallel`");
  const Size capacity = capacityFor(strands);
  bound.state.reserve(capacity * Size(program.stateBytes));
  bound.status.reserve(capacity);
  bound.status.zero(divideUp(strands, DD_GROUP) * DD_GROUP);
  reserveMarks(capacity);
  bound.launch.strands = dd_u32(strands);
  bound.launch.capacity = dd_u32(capacity);
}

void Store::create(const Domain &domain) {
  create(domain.strands);
  List<dd_i64> ranges;
  for (int axis = 0; axis < program.axes; axis++) {
    ranges.push(domain.first[axis]);
    ranges.push(domain.sizes[axis]);
  }
  ranges.push(domain.stride);
  bound.ranges.reserve(ranges.size() * sizeof(dd_i64));
  bound.ranges.write(0, ranges.data(), ranges.size() * sizeof(dd_i64));
}

void Store::reserveMarks(Size capacity) {
  const bool canOverflow = program.prints || program.allocates || tuning(program, Tuning::SpawnsSeveral) || tuning(program, Tuning::BrickWindow);
  if (canOverflow || program.canFail) bound.marks.reserve(capacity * sizeof(dd_u32));
}

void Store::reserve(Size extra) {
  const Size strands = bound.launch.strands;
  checkCount(strands + extra);
  if (strands + extra <= bound.launch.capacity) return;
  spareState.clear();
  spareStatus.clear();
  const Size capacity = capacityFor(strands + extra);
  Buffer state(bound.device, capacity * Size(program.stateBytes));
  for (const Column &column : program.columns) {
    if (column.bytes == 0) continue;
    bound.device.copy(state.handle(), capacity * Size(column.offset), bound.state.handle(), offsetOf(column),
                      strands * Size(column.bytes));
  }
  bound.state.swap(state);
  bound.status.grow(capacity, strands);
  reserveMarks(capacity);
  bound.launch.capacity = dd_u32(capacity);
}

void Store::takeCensus(const Buffer &bytes, dd_u32 set, Handle firstborn) {
  const Size groups = divideUp(bound.launch.strands, DD_GROUP);
  bound.census.reserve(2 * bound.launch.capacity / DD_GROUP * sizeof(dd_u32));
  bound.device.runHelper(Kernel::enrol, groups, bound.launch.strands, bytes.handle(), set, bound.census.handle(), firstborn,
                         childBytes(program));
  bound.device.scan(bound.census.handle(), groups);
}

void Store::compact(const Buffer &bytes, dd_u32 set, Span<const dd_column_move> columns, Buffer &to, Handle toStatus) {
  const dd_u32 strands = bound.launch.strands;
  moves.reserve(program.columns.count * sizeof(dd_column_move));
  moves.write(0, columns.items, columns.count * sizeof(dd_column_move));
  takeCensus(bytes, set);
  bound.device.runHelper(Kernel::compact, strands, strands, bytes.handle(), set, bound.census.handle(),
                         moves.handle(), dd_u32(columns.count), bound.state.handle(), to.handle(), toStatus);
}

void Store::dropDead(Size alive) {
  const Size capacity = bound.launch.capacity;
  spareState.reserve(capacity * Size(program.stateBytes));
  spareStatus.reserve(capacity);
  List<dd_column_move> columns;
  for (const Column &column : program.columns) {
    columns.push({offsetOf(column), offsetOf(column), dd_u32(column.bytes), holdersOf(column)});
  }
  compact(bound.status, DD_ANY_ALIVE, {columns.data(), columns.size()}, spareState, spareStatus.handle());
  bound.state.swap(spareState);
  bound.status.swap(spareStatus);
  bound.launch.strands = dd_u32(alive);
  if (spareState.size() > bound.device.memoryBytes() / 16) spareState.clear();
}

void Store::readColumn(const Column &column, Selection selection, Sink &sink) {
  if (selection.count == 0 || column.bytes == 0) return;
  const bool hasBlanks = selection.statuses & ~holdersOf(column);
  if (selection.count == bound.launch.strands && !hasBlanks) {
    return bound.state.readInto(offsetOf(column), selection.count, Size(column.bytes), sink);
  }
  Buffer packed(bound.device, DD_PADDED_BYTES(selection.count, column.bytes));
  if (hasBlanks) packed.zero(packed.size());
  const dd_column_move move = {offsetOf(column), 0, dd_u32(column.bytes), holdersOf(column)};
  compact(bound.status, selection.statuses, {&move, 1}, packed, nullptr);
  packed.readInto(0, selection.count, Size(column.bytes), sink);
}

void Store::readElements(const Column &column, const Buffer &bytes, dd_u32 set, Sink &sink) {
  const Size strands = bound.launch.strands;
  Buffer places(bound.device, (strands + 1) * sizeof(dd_u32));
  places.zero(places.size());
  runOnSequences(Kernel::measure, 1, column, bytes, set, places.handle());
  bound.device.scan(places.handle(), strands + 1);
  const Size elements = places.read<dd_u32>(strands * sizeof(dd_u32));
  if (elements == 0) return;

  Buffer packed(bound.device, elements * Size(column.elementBytes));
  runOnSequences(Kernel::unpack, DD_COPY_TEAM, column, bytes, set, bound.heap.handle(), places.handle(), packed.handle());
  packed.readInto(0, elements, Size(column.elementBytes), sink);
}

}  // namespace dd
