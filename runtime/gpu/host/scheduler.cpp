// Decides which thread runs which strand, and launches `dd_run`.
#include "gpu/host/scheduler.h"

namespace dd {

constexpr unsigned WarpsPerBlock = 4;

// The axis that each bit of a slot's place in its tile would best go to. A warp then has 8 x 4 or 4 x 4 x 2 strands.
constexpr int FlatTile[DD_TILE_BITS] = {0, 1, 0, 1, 0, 1, 1};
constexpr int SolidTile[DD_TILE_BITS] = {0, 1, 2, 0, 1, 2, 2};

static Size commonFactor(Size a, Size b) { return b == 0 ? a : commonFactor(b, a % b); }

// Steps of the golden ratio spread neighbouring groups most evenly.
static dd_u32 shuffleFor(Size groups) {
  Size step = Size(double(groups) * 0.618034);
  while (commonFactor(groups, step) > 1) step++;
  return dd_u32(step);
}

Scheduler::Scheduler(Bindings &bound) : bound(bound) {
  const Shape shape = bound.kernels.shape();
  const unsigned preferred = lesser(unsigned(tuning(program, Tuning::BlockBound)), WarpsPerBlock * shape.warp);
  const unsigned chosen = unsigned(tuning(program, Tuning::BlockSize));
  blockSize = chosen ? chosen : lesser(preferred, shape.largestBlock);
  if (blockSize > shape.largestBlock) {
    fail("the block size %u is too large: the device runs this program in blocks of at most %u threads", blockSize,
         shape.largestBlock);
  }
  gridSize = Size(tuning(program, Tuning::GridSize));
  if (gridSize == 0 && tuning(program, Tuning::GlobalQueue)) {
    gridSize = greater<Size>(1, bound.kernels.residentBlocks(blockSize));
  }
}

void Scheduler::tile(const Domain &domain) {
  // Tiles are of no use once `new` changes the set of strands, and with queries the index gives a better order.
  if (program.axes < 2 || domain.strands == 0 || program.queryDimension > 0 || program.spawns) return;
  const Size width = Size(domain.sizes[program.axes - 1]), height = Size(domain.sizes[program.axes - 2]);
  const Size extent[3] = {width, height, domain.strands / width / height};

  int bits[3] = {};
  const auto hasRoom = [&](int axis) { return extent[axis] >= Size(4) << bits[axis]; };
  for (int axis : extent[2] > 1 ? SolidTile : FlatTile) {
    for (int tried = 0; tried < 3 && !hasRoom(axis); tried++) axis = (axis + 1) % 3;
    bits[axis]++;
  }
  Size tiles[3], slots = 1 << DD_TILE_BITS;
  for (int axis = 0; axis < 3; axis++) slots *= tiles[axis] = divideUp(extent[axis], Size(1) << bits[axis]);
  if (slots > DD_AFTER_START) return;

  tiledSlots = slots;
  for (int axis = 0; axis < 3; axis++) bound.launch.extent[axis] = dd_u32(extent[axis]);
  for (int axis = 0; axis < 2; axis++) {
    bound.launch.tiles[axis] = dd_u32(tiles[axis]);
    bound.launch.tile_bits[axis] = dd_u32(bits[axis]);
  }
}

void Scheduler::launch() {
  dd_launch &launch = bound.launch;
  launch.tiled = tiledSlots > 0 && launch.strands == launch.extent[0] * launch.extent[1] * launch.extent[2];
  launch.slots = dd_u32(launch.tiled ? tiledSlots : divideUp(launch.strands, DD_GROUP) * DD_GROUP);
  if (tuning(program, Tuning::Permute)) launch.shuffle = shuffleFor(launch.slots / DD_GROUP);
  const Size blocks = divideUp(launch.slots, blockSize);
  bound.start(Kernel::run, gridSize > 0 ? lesser(gridSize, blocks) : blocks, blockSize);
}

}  // namespace dd
