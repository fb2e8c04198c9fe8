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

void DeviceHalo::pack(const Box &box, MemorySink &message) {
  dd_float_box wanted;
  for (int axis = 0; axis < 3; axis++) wanted.low[axis] = float(box.low[axis]), wanted.high[axis] = float(box.high[axis]);
  marks.reserve(bound.launch.capacity);
  result.reserve(sizeof(dd_extent));
  result.zero(sizeof(dd_u32));
  bound.device.runHelper(Kernel::pick_out, bound.launch.strands, bound.launch.strands, bound.status.handle(), positions(),
                         bound.state.handle(), wanted, marks.handle(), result.handle());
  const Size count = result.read<dd_u32>();
  message.write(&count, sizeof count);
  if (count == 0) return;

  List<dd_column_move> moves;
  Size bytes = 0;
  for (const Column &column : program.columns) {
    if (!(column.bits & DD_COLUMN_SHARED) || column.bytes == 0) continue;
    moves.push({store.offsetOf(column), bytes, dd_u32(column.bytes), DD_ANY_STABLE});
    bytes += DD_PADDED_BYTES(count, column.bytes);
  }
  packed.reserveAmply(bytes);
  store.compact(marks, DD_ANY_STABLE, {moves.data(), moves.size()}, packed, nullptr);
  for (const dd_column_move &move : moves) packed.readInto(move.to, count, move.bytes, message);
}

void DeviceHalo::add(Span<const char *const> messages) {
  Size count = 0;
  for (const char *message : messages) count += loadAs<Size>(message);
  ownStrands = bound.launch.strands;
  // The order in which strands run stays valid if the store does not shrink, so dead ones make up for a smaller halo.
  const Size added = greater<Size>(ownStrands + count, bound.launch.ordered) - ownStrands;
  if (ownStrands + added > bound.launch.capacity) store.reserve(added + added / 4);
  Size first = ownStrands;
  for (const char *message : messages) {
    const Size strands = loadAs<Size>(message);
    const char *next = message + sizeof strands;
    for (const Column &column : program.columns) {
      const Size bytes = column.bits & DD_COLUMN_SHARED ? strands * column.bytes : 0;
      if (bytes > 0) bound.state.write(store.offsetOf(column) + first * column.bytes, next, bytes);
      next += bytes;
    }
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
