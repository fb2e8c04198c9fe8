// Builds the index that gpu/kernels/query.h reads, on the device, before each step.
#include "gpu/host/index.h"

#include <string.h>

namespace dd {

// Fewer strands than this are searched one by one.
constexpr dd_u32 FewStrands = 32;
constexpr Size RadiusSamples = 1024;
// Fewer strands than this leave most of a device idle in any order.
constexpr Size LeastSortedStrands = 8192;
constexpr Size StepsPerSort = 8;

static int bitsFor(Size count) {
  int bits = 0;
  while (Size(1) << bits < count) bits++;
  return bits;
}

static Size seenBytes(const Program &program) {
  Size bytes = 4 * Size(program.realBytes);
  for (Size index = 0; index < program.columns.count; index++) {
    const Column &column = program.columns[index];
    if ((column.bits & DD_COLUMN_SHARED) && int(index) != program.positionColumn) bytes += Size(column.bytes);
  }
  return bytes;
}

float radiusOf(dd_u32 reported) {
  const dd_u32 bits = reported << 16;
  float radius;
  memcpy(&radius, &bits, sizeof radius);
  return radius;
}

bool SpatialIndex::hasCells() const { return program.spacePartition && bound.launch.strands >= FewStrands; }

void SpatialIndex::prepare() {
  dd_launch &launch = bound.launch;
  launch.cell_bits = dd_u32(hasCells() ? lesser(bitsFor(launch.strands) + 1, 30) : 1);
  launch.sample_mask = (1u << bitsFor(divideUp(launch.strands, RadiusSamples))) - 1;
  if (bound.order.size() < launch.capacity * sizeof(dd_u32)) forgetOrder();
  Buffer *const byStrand[] = {&bound.keys, &bound.tickets, &bound.members, &bound.numbers, &bound.order};
  for (Buffer *buffer : byStrand) buffer->reserve(launch.capacity * sizeof(dd_u32));
  bound.seen.reserve((Size(launch.capacity) + DD_QUERY_BATCH) * seenBytes(program));
  if (needsRadius()) bound.seen.zero(bound.seen.size());
  const Size cellBytes = ((Size(1) << launch.cell_bits) + 1) * sizeof(dd_u32);
  bound.cells.reserve(cellBytes);
  bound.cells.zero(cellBytes);
}

void SpatialIndex::learn(const dd_report &step) {
  if (bound.launch.indexed) crowded = step.crowded != 0;
  if (step.radius_max == 0) return;
  // The geometric mean, rounded up so that such a sphere spans three cells.
  const dd_u32 typical = step.radius_count > 0 ? step.radius_sum / step.radius_count : step.radius_max;
  radius = greater(radiusOf(typical + 2), 1e-30f);
}

// Counting and then ordering within each cell is quickest, but takes time for the square of a cell's strands.
// So crowded cells need a sort, which gives the same order. Finding out whether one is crowded costs a wait for the
// device, which is skipped if none was in the last step.
void SpatialIndex::build() {
  dd_launch &launch = bound.launch;
  launch.cells_per_unit = hasCells() && radius > 0 ? 1 / radius : 0;
  launch.is_sorted = (crowded || launch.cells_per_unit == 0) && launch.strands > DD_CROWD;
  bound.start(Kernel::bin, launch.strands);
  if (launch.is_sorted) launch.is_sorted = bound.report.read<dd_report>().crowded;
  bound.device.scan(bound.cells.handle(), (Size(1) << launch.cell_bits) + 1);
  if (launch.is_sorted) {
    bound.device.sort(bound.keys.handle(), bound.numbers.handle(), bound.members.handle(), launch.strands,
                      int(launch.cell_bits) + 1);
  } else {
    bound.device.runHelper(Kernel::enter, launch.strands, launch.strands, bound.keys.handle(), bound.tickets.handle(),
                          bound.cells.handle(), bound.members.handle());
  }
  gather();
  launch.indexed = true;
}

void SpatialIndex::buildAhead() {
  if (crowded || !hasCells() || radius == 0) return;
  prepare();
  build();
  isAhead = true;
}

bool SpatialIndex::takeAhead() {
  const float radiusInCells = radius * bound.launch.cells_per_unit;
  bound.launch.indexed = isAhead && radiusInCells > 0.9f && radiusInCells < 1.05f;
  isAhead = false;
  return bound.launch.indexed;
}

// The threads of a warp should have strands that lie close together, since those read the same neighbours and samples.
// Strands seldom move far in a step, so one sort serves for several. No result depends on the order.
void SpatialIndex::gather() {
  dd_launch &launch = bound.launch;
  const bool sorts = launch.strands >= LeastSortedStrands && launch.cells_per_unit > 0;
  if (sorts && (++stepsInOrder >= StepsPerSort || launch.strands > sortedStrands + sortedStrands / 8)) forgetOrder();
  bound.start(Kernel::gather, launch.strands);
  if (sorts && launch.ordered == 0) {
    bound.device.sort(bound.keys.handle(), bound.numbers.handle(), bound.order.handle(), launch.strands, DD_CURVE_BITS + 1);
    stepsInOrder = 0;
    sortedStrands = launch.strands;
  }
  launch.ordered = launch.strands;
}

}  // namespace dd
