// Cuts bricks out of an image's file, and keeps the table through which kernels find them.
#include "gpu/host/brick-pool.h"

#include <string.h>

#include "io/parallel.h"

namespace dd {

constexpr Size MostStagedBytes = 16 << 20;
// A window that leaves the image can reach two bricks on each axis.
constexpr Size LeastSlots = 8;

static Size inUnits(Size scalars) { return divideUp(scalars, DD_BRICK_UNIT) * DD_BRICK_UNIT; }

BrickPool::BrickPool(Device &device, const Array &image, int window, Size mostBytes)
    : device(device), image(image), scalarBytes(bytesOf(image.type)), components(image.axes[0].size) {
  side = Size(1) << DD_BRICK_BITS / (image.rank - 1);
  for (int axis = 0; axis < 3; axis++) {
    sizes[axis] = axis + 1 < image.rank ? image.axes[axis + 1].size : 1;
    extents[axis] = lesser(side + Size(window) - 1, sizes[axis]);
    across[axis] = divideUp(sizes[axis], side);
  }
  table.resize(across[0] * across[1] * across[2]);
  brickScalars = inUnits(components * extents[0] * extents[1] * extents[2]);
  blankPlace = inUnits(divideUp(count() * sizeof(dd_u32), scalarBytes));
  const Size mostScalars = lesser(mostBytes / scalarBytes, Size(DD_BRICK_MISSING) * DD_BRICK_UNIT);
  mostSlots = lesser(count(), greater(LeastSlots, (mostScalars - lesser(mostScalars, placeOf(0))) / brickScalars));

  buffer.reserve(placeOf(0) * scalarBytes);
  buffer.zero(buffer.size());
  for (dd_u32 brick = 0; brick < count(); brick++) setEntry(brick, blankPlace, DD_BRICK_MISSING);
  load({});
}

void BrickPool::describe(dd_samples &samples) const {
  samples.stride[1] = dd_i64(components * extents[0]);
  samples.stride[2] = dd_i64(components * extents[0] * extents[1]);
}

// Where the device has no more room, the pool stays as large as it is.
void BrickPool::grow(Size wanted) {
  while (slots < lesser(wanted, mostSlots)) {
    const Size larger = lesser(greater(wanted, 2 * slots), mostSlots);
    try {
      buffer.grow(placeOf(larger) * scalarBytes, buffer.size());
      slots = larger;
    } catch (const Error &) {
      if (larger <= LeastSlots) throw;
      mostSlots = greater(slots, larger / 2);
    }
  }
}

bool BrickPool::canHold(Size bricks) {
  if (bricks <= mostSlots) grow(occupants.size() + bricks);
  return bricks <= slots;
}

void BrickPool::setEntry(dd_u32 brick, Size place, dd_u32 flags) {
  table[brick] = dd_u32(place / DD_BRICK_UNIT) | flags;
  firstChanged = lesser<Size>(firstChanged, brick);
  endChanged = greater<Size>(endChanged, brick + 1);
}

void BrickPool::put(dd_u32 brick, const char *samples) {
  Size slot = occupants.size();
  if (slot < slots) {
    occupants.push(brick);
  } else {
    slot = oldest++ % slots;
    setEntry(occupants[slot], blankPlace, DD_BRICK_MISSING);
    occupants[slot] = brick;
  }
  buffer.write(placeOf(slot) * scalarBytes, samples, brickBytes());
  setEntry(brick, placeOf(slot), 0);
}

// Reads plane `k` of some neighbours along x together, since a file gives a long row almost as soon as a short one.
void BrickPool::readPlane(dd_u32 first, Size bricks, Size k, char *to) const {
  const Size voxelBytes = components * scalarBytes, rowBytes = extents[0] * voxelBytes;
  const Size x = first % across[0] * side, y = first / across[0] % across[1] * side, z = first / across[0] / across[1] * side + k;
  const Size width = lesser((bricks - 1) * side + extents[0], sizes[0] - x);
  List<char> row(width * voxelBytes);
  for (Size j = 0; z < sizes[2] && j < lesser(extents[1], sizes[1] - y); j++) {
    image.gather(((z * sizes[1] + y + j) * sizes[0] + x) * components, width * components, row.data());
    for (Size brick = 0; brick < bricks; brick++) {
      memcpy(to + brick * brickBytes() + (k * extents[1] + j) * rowBytes, &row[brick * side * voxelBytes],
             lesser(extents[0], width - brick * side) * voxelBytes);
    }
  }
}

void BrickPool::loadTogether(const dd_u32 *bricks, Size count) {
  List<Size> runs;  // where each begins, and then the end
  for (Size at = 0; at < count; at++) {
    if (at == 0 || bricks[at] != bricks[at - 1] + 1 || bricks[at] % across[0] == 0) runs.push(at);
  }
  runs.push(count);
  staged.resize(count * brickBytes());
  inParallel((runs.size() - 1) * extents[2], MostFileThreads, [&](Size number, int) {
    const Size run = number / extents[2], first = runs[run];
    readPlane(bricks[first], runs[run + 1] - first, number % extents[2], &staged[first * brickBytes()]);
  });
  for (Size at = 0; at < count; at++) put(bricks[at], &staged[at * brickBytes()]);
}

void BrickPool::load(const List<dd_u32> &bricks) {
  const Size most = divideUp(MostStagedBytes, brickBytes());
  for (Size first = 0; first < bricks.size(); first += most) loadTogether(&bricks[first], lesser(most, bricks.size() - first));
  if (firstChanged < endChanged) {
    buffer.write(firstChanged * sizeof(dd_u32), &table[firstChanged], (endChanged - firstChanged) * sizeof(dd_u32));
  }
  firstChanged = count();
  endChanged = 0;
}

}  // namespace dd
