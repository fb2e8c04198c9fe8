// Picks strands out on the device, so that only those near another tile cross to the host.
#include "gpu/host/halo.h"

#include <string.h>

#include "core/values.h"

namespace dd {

// Undoes dd_in_order.
static float floatOf(dd_u32 word) {
  const dd_u32 bits = word >> 31 ? word & 0x7fffffffu : ~word;
  return loadAs<float>(reinterpret_cast<const char *>(&bits));
}

Box boxOf(const dd_extent &extent) {
  Box box;
  for (int axis = 0; axis < 3; axis++) {
    if (extent.high[axis] != 0) box.add(axis, floatOf(~extent.not_low[axis]), floatOf(extent.high[axis]));
  }
  return box;
}

// The allowance covers the rounding of doubles to the box's floats.
Box widened(const Box &box, double reach) {
  Box wider = box;
  for (int axis = 0; axis < 3; axis++) {
    const double low = box.low[axis], high = box.high[axis];
    wider.add(axis, float(low - reach - 0x1p-22 * __builtin_fabs(low)), float(high + reach + 0x1p-22 * __builtin_fabs(high)));
  }
  return wider;
}

static dd_float_box inFloats(const Box &box) {
  dd_float_box floats;
  for (int axis = 0; axis < 3; axis++) floats.low[axis] = float(box.low[axis]), floats.high[axis] = float(box.high[axis]);
  return floats;
}

static Size footprintWords(const dd_region &region) { return divideUp(Size(region.cells[0]) * region.cells[1] * region.cells[2], 32); }

// Finer cells would cost more to send than the strands that they leave out. A box that is not finite is one cell.
static dd_region regionOf(const Lookout &lookout, const Box &living, int dimension, Size strands) {
  const double mostCells = double(lesser<Size>(2 * strands + 64, 1 << 23));
  const Box near = widened(living, lookout.reach);
  dd_region region = {inFloats(near), inFloats(lookout.elsewhere), 0, {1, 1, 1}};
  for (double width = greater<double>(lookout.reach, 1e-30); width < 1e30; width *= 1.2) {
    double cells[3] = {1, 1, 1};
    for (int axis = 0; axis < dimension; axis++) cells[axis] = __builtin_floor((near.high[axis] - near.low[axis]) / width) + 1;
    if (!(cells[0] >= 1 && cells[1] >= 1 && cells[2] >= 1 && cells[0] * cells[1] * cells[2] <= mostCells)) continue;
    region.scale = float(1 / width);
    for (int axis = 0; axis < dimension; axis++) region.cells[axis] = dd_u32(cells[axis]);
    break;
  }
  return region;
}

static bool isShared(const Column &column) { return (column.bits & DD_COLUMN_SHARED) && column.bytes > 0; }

dd_position_column DeviceHalo::positions() const {
  return {store.offsetOf(program.columns[program.positionColumn]), dd_u32(program.queryDimension), dd_u32(program.realBytes)};
}

Box DeviceHalo::aroundLiving() {
  result.reserve(sizeof(dd_extent));
  result.zero(sizeof(dd_extent));
  bound.device.runHelper(Kernel::enclose, bound.launch.strands, bound.launch.strands, bound.status.handle(), positions(),
                         bound.state.handle(), result.handle());
  return boxOf(result.read<dd_extent>());
}

void DeviceHalo::request(const Box &living, MemorySink &request) {
  const dd_region region = regionOf(wanted, living, program.queryDimension, bound.launch.strands);
  const Size words = footprintWords(region);
  footprint.reserveAmply(words * sizeof(dd_u32));
  footprint.zero(words * sizeof(dd_u32));
  bound.device.runHelper(Kernel::footprint, bound.launch.strands, bound.launch.strands, bound.status.handle(), positions(),
                         bound.state.handle(), region, wanted.reach, footprint.handle());
  request.write(&region, sizeof region);
  footprint.readInto(0, words, sizeof(dd_u32), request);
}

void DeviceHalo::pack(const char *request, MemorySink &message) {
  const dd_region region = loadAs<dd_region>(request);
  footprint.reserveAmply(footprintWords(region) * sizeof(dd_u32));
  footprint.write(0, request + sizeof region, footprintWords(region) * sizeof(dd_u32));
  marks.reserve(bound.launch.capacity);
  result.reserve(sizeof(dd_extent));
  result.zero(sizeof(dd_u32));
  bound.device.runHelper(Kernel::pick_out, bound.launch.strands, bound.launch.strands, bound.status.handle(), positions(),
                         bound.state.handle(), region, footprint.handle(), marks.handle(), result.handle());
  const Size count = result.read<dd_u32>();
  message.write(&count, sizeof count);
  if (count == 0) return;

  List<dd_column_move> moves;
  Size bytes = 0;
  for (const Column &column : program.columns) {
    if (!isShared(column)) continue;
    moves.push({store.offsetOf(column), bytes, dd_u32(column.bytes), DD_ANY_STABLE});
    bytes += DD_PADDED_BYTES(count, column.bytes);
  }
  packed.reserveAmply(bytes);
  store.compact(marks, DD_ANY_STABLE, {moves.data(), moves.size()}, packed, nullptr);
  const dd_column_move *move = moves.begin();
  for (const Column &column : program.columns) {
    if (!isShared(column)) continue;
    packed.readInto(move++->to, count, Size(column.bytes), message);
    if (column.elementBytes > 0) packElements(column, count, message);
  }
}

// The message ends in the column's values.
void DeviceHalo::packElements(const Column &column, Size count, MemorySink &message) {
  constexpr Size MostElements = 0x7fffffff;
  Size elements = 0;
  for (Size back = 1; back <= count; back++) elements += Size(loadAs<dd_seq>(message.bytes.end() - back * sizeof(dd_seq)).length);
  if (elements > MostElements) fail("the sequences that other strands read have %lu elements, and a device sends at most %lu", elements, MostElements);
  store.readElements(column, marks, DD_ANY_STABLE, message);
}

// Gives the rest of the message.
const char *DeviceHalo::addColumn(const Column &column, Size first, Size count, const char *from) {
  const Size place = store.offsetOf(column) + first * column.bytes, bytes = count * column.bytes;
  if (column.elementBytes == 0) {
    if (isShared(column)) bound.state.write(place, from, bytes);
    return isShared(column) ? from + bytes : from;
  }
  // The heap's collector reads all columns of sequences, so those that are not shared must be empty.
  List<dd_seq> sequences(count);
  sequences.fillBytes(0);
  if (isShared(column)) {
    memcpy(sequences.data(), from, bytes);
    from = heap.addAll(sequences, from + bytes, column.elementBytes);
  }
  bound.state.write(place, sequences.data(), bytes);
  return from;
}

void DeviceHalo::add(Span<const char *const> messages) {
  Size count = 0;
  for (const char *message : messages) count += loadAs<Size>(message);
  ownStrands = bound.launch.strands;
  // The order in which strands run stays valid if the store does not shrink, so a few dead ones make up for a smaller halo.
  if (bound.launch.ordered > ownStrands + count + ownStrands / 8) bound.launch.ordered = 0;
  const Size added = greater<Size>(ownStrands + count, bound.launch.ordered) - ownStrands;
  if (ownStrands + added > bound.launch.capacity) store.reserve(added + added / 4);
  Size first = ownStrands;
  for (const char *message : messages) {
    const Size strands = loadAs<Size>(message);
    const char *next = message + sizeof strands;
    if (strands == 0) continue;
    for (const Column &column : program.columns) next = addColumn(column, first, strands, next);
    first += strands;
  }
  if (added > 0) {
    List<char> statuses(added);
    statuses.fillBytes(DD_IS_DEAD);
    memset(statuses.data(), DD_IS_STABLE, count);
    bound.status.write(ownStrands, statuses.data(), added);
  }
  bound.launch.strands += dd_u32(added);
  hasHalo = true;
}

void DeviceHalo::remove() {
  if (hasHalo) bound.launch.strands = ownStrands;
  hasHalo = false;
}

}  // namespace dd
