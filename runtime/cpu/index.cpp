// A stable two-level counting sort, with no atomic operations.
#include "cpu/index.h"

#include <stdlib.h>
#include <string.h>

#include "core/values.h"

namespace dd {

constexpr Size FewStrands = 128;
constexpr Size MostNeighbours = 0x7fffffff;  // a processor gathers by signed indices
constexpr Size LeastShare = 2048;  // the fewest strands that are worth giving to another thread
constexpr Size BucketsPerStrand = 12;  // in the time that sorting takes
constexpr int MostBinBits = 8;
// A cell is a little wider than a query's radius, so that a query spans at most three. The factor is irregular, so that
// the points of a lattice do not wrap onto each other.
constexpr double CellWidthInRadii = 1.0137;

// The bytes of the shared state variables that come before this offset in a dd_state.
Size Index::sharedBefore(int end) const {
  Size bytes = 0;
  for (const Column &column : program.columns) {
    if ((column.bits & DD_COLUMN_SHARED) && column.offset < end) bytes += column.bytes;
  }
  return bytes;
}

Index::Index(const Program &program) : program(program), stride(recordBytes(sharedBefore(program.stateBytes))) {}

bool Index::usesCells(Size strands) const { return program.spacePartition && strands > FewStrands; }

void Index::makeRoom(const Store &store) {
  if (store.size() > MostNeighbours) fail("too many strands: with queries there can be %lu", MostNeighbours);
  // An odd number of cache lines keeps the axes out of each other's cache sets.
  grid.pitch = (divideUp(store.size() + GridSlack, 16) | 1) * 16;
  positions.resize(program.queryDimension * grid.pitch * program.realBytes);
  records.resize((store.size() + GridSlack) * stride);
  // Strand 0 is always readable.
  memset(records.data(), 0, stride);
  grid.positions = positions.data();
  grid.records = records.data();
}

Grid Index::forDryRun(const Store &store) {
  makeRoom(store);
  grid.starts = nullptr;
  return grid;
}

Survey::Survey(const Store &store, Size firstPlace, Size strands, double radius) : strands(strands), radius(radius) {
  const Program &program = store.program;
  for (Size sample = 0; sample < Samples; sample++) {
    // Even strides could all meet the same column of a lattice.
    const Size strand = ((sample * 0x9e3779b9u & 0xffffffffu) * strands >> 32) - firstPlace;
    const bool isHere = strand < store.size() && store.status()[strand] != DD_DEAD;
    for (int axis = 0; axis < 3; axis++) {
      positions[axis][sample] = __builtin_nan("");
      if (!isHere || axis >= program.queryDimension) continue;
      const char *at = store.at(program.positionColumn, strand) + axis * program.realBytes;
      positions[axis][sample] = loadReal(program, at);
    }
  }
}

struct Interval {
  double middle, extent;
};

// Where most strands lie along an axis. The grid wraps around, so a poor estimate costs only time.
static Interval estimateInterval(const Survey &survey, int axis) {
  constexpr Size Outliers = 1;
  double values[Survey::Samples];
  Size count = 0;
  for (double value : survey.positions[axis]) {
    if (!__builtin_isfinite(value)) continue;
    Size place = count++;
    for (; place > 0 && values[place - 1] > value; place--) values[place] = values[place - 1];
    values[place] = value;
  }
  if (count <= 2 * Outliers) return {0, 0};
  double low = values[Outliers], high = values[count - 1 - Outliers];
  return {(low + high) / 2, 1.125 * (high - low)};
}

// Each bit of a bucket's number goes to the axis that wraps around most often, up to four buckets a strand.
static void shareBits(double *cells, Size strands, int *bits) {
  for (int allBits = 0; (Size(1) << allBits) <= 2 * strands && allBits < 30; allBits++) {
    int axis = cells[1] >= cells[2] ? 1 : 2;
    // Wrapping on axis 0 also cuts a query's runs in two.
    if (cells[0] > 1 && 2 * cells[0] >= cells[axis]) axis = 0;
    if (!(cells[axis] > 1)) break;
    cells[axis] /= 2;
    bits[axis]++;
  }
}

void Index::narrow(const Store &store, double width, int *bits) {
  constexpr int LeastBits = 3;
  const Survey own(store, 0, store.size(), 0);
  double cells[3] = {};
  int needed[3] = {};
  for (int axis = 0; axis < program.queryDimension; axis++) cells[axis] = estimateInterval(own, axis).extent / width + 3;
  shareBits(cells, store.size(), needed);
  for (int axis = 0; axis < 3; axis++) {
    narrowed[axis] = greater(needed[axis], LeastBits) < bits[axis];
    if (narrowed[axis]) bits[axis] = greater(needed[axis], LeastBits);
  }
}

void Index::chooseCells(const Store &store, const Survey &survey, bool mayNarrow) {
  int bits[3] = {};
  grid.scale = grid.origin[0] = grid.origin[1] = grid.origin[2] = 0;
  narrowed[0] = narrowed[1] = narrowed[2] = false;
  if (usesCells(survey.strands)) {
    Interval intervals[3] = {};
    double widest = 0, radius = survey.radius;
    for (int axis = 0; axis < program.queryDimension; axis++) {
      intervals[axis] = estimateInterval(survey, axis);
      widest = greater(widest, intervals[axis].extent);
    }
    if (radius == 0) radius = widest / __builtin_pow(double(survey.strands) / 4, 1.0 / program.queryDimension);
    double width = CellWidthInRadii * radius, cells[3] = {};
    bool isUsable = roundToReal(1 / width) > 0 && __builtin_isfinite(roundToReal(1 / width));
    int axes = isUsable ? program.queryDimension : 0;
    for (int axis = 0; axis < axes; axis++) cells[axis] = intervals[axis].extent / width + 3;
    shareBits(cells, survey.strands, bits);
    // The middle of the strands goes to the middle of a period, so that few queries wrap around. Cell 0 is twice as
    // wide as the others, so it is put whole periods away, where few strands are.
    for (int axis = 0; axis < axes; axis++) {
      double period = width * double(1 << bits[axis]), extent = intervals[axis].extent;
      double origin = roundToReal(intervals[axis].middle - period * (__builtin_ceil(extent / period) + 0.5));
      grid.origin[axis] = __builtin_isfinite(origin) ? origin : 0;
      grid.scale = roundToReal(1 / width);
    }
    if (mayNarrow) narrow(store, width, bits);
  }
  const int allBits = bits[0] + bits[1] + bits[2];
  for (int axis = 0, shift = 0; axis < 3; shift += bits[axis++]) {
    grid.mask[axis] = (1u << bits[axis]) - 1;
    grid.shift[axis] = shift;
  }
  buckets = Size(1) << allBits;
  binShift = store.size() < 2 * LeastShare ? allBits : greater(allBits - MostBinBits, 0);
  bins = (buckets >> binShift) + 1;
}

template <class Real> void Index::findBuckets(const Store &store, Size begin, Size end, dd_u32 *binCounts) {
  const Grid cells = grid;
  const int dimension = program.queryDimension, shift = binShift;
  const Real *position = reinterpret_cast<const Real *>(store.at(program.positionColumn, begin));
  const unsigned char *status = store.status();
  dd_u32 *found = bucketOf.data(), nowhere = dd_u32(buckets);
  for (Size strand = begin; strand < end; strand++, position += dimension) {
    dd_u32 bucket = 0;
    Real zeroIfFinite = 0;
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) {
      if (axis >= dimension) break;
      Real cell = position[axis];
      toCell(cell, Real(cells.origin[axis]), Real(cells.scale));
      bucket |= (dd_u32(int(cell)) & cells.mask[axis]) << cells.shift[axis];
      zeroIfFinite += position[axis] - position[axis];
    }
    found[strand] = bucket = status[strand] != DD_DEAD && zeroIfFinite == 0 ? bucket : nowhere;
    binCounts[bucket >> shift]++;
  }
}

void Index::sortBin(Size bin, Size begin, Size end) {
  Size first = bin << binShift, count = Size(1) << binShift;
  const dd_u32 *bucket = bucketOf.data(), *from = binned.data();
  dd_u32 *start = starts.data(), *to = sorted.data();
  memset(start + first, 0, count * sizeof *start);
  for (Size index = begin; index < end; index++) start[bucket[from[index]]]++;
  dd_u32 past = dd_u32(begin);
  for (Size index = first; index < first + count; index++) start[index] = past += start[index];
  for (Size index = end; index-- > begin;) to[--start[bucket[from[index]]]] = from[index];
  for (Size index = begin; index < end; index++) bucketOf[to[index]] = dd_u32(index);
}

template <class Real> void Index::copyPositions(Size begin, Size end) {
  const char *from = records.data() + sharedBefore(program.columns[program.positionColumn].offset);
  for (int axis = 0; axis < program.queryDimension; axis++, from += sizeof(Real)) {
    Real *to = reinterpret_cast<Real *>(positions.data()) + axis * grid.pitch;
    for (Size index = begin, step = stride; index < end; index++) to[index] = loadAs<Real>(from + index * step);
  }
}

void Index::copyShared(const Store &store, Size begin, Size end) {
  for (Size slot = 0; slot < program.columns.count; slot++) {
    const Column &column = program.columns[slot];
    if (!(column.bits & DD_COLUMN_SHARED)) continue;
    char *to = records.data() + sharedBefore(column.offset);
    withWidth(column.bytes, [=, from = store.columns()[slot], strands = sorted.data(), step = stride](auto width) {
      for (Size index = begin; index < end; index++) memcpy(to + index * step, from + strands[index] * width, width);
    });
    for (Size index = begin; column.elementBytes && index < end; index++) {
      storeAs(to + index * stride, borrow(loadAs<dd_seq>(to + index * stride)));
    }
  }
  if (program.realBytes == 8) copyPositions<double>(begin, end);
  else copyPositions<float>(begin, end);
}

Grid Index::build(const Store &store, const Survey &survey, Pool &pool, bool mayNarrow) {
  Size strands = store.size();
  makeRoom(store);
  chooseCells(store, survey, mayNarrow);
  const Size sharesPerThread = pool.size > 1 && strands >= 8 * LeastShare * pool.size ? 2 : 1;
  const Size shares = lesser(divideUp(strands, LeastShare), sharesPerThread * pool.size);
  Size rowLength = divideUp(bins, 16) * 16;
  bucketOf.resize(strands);
  binned.resize(strands);
  sorted.resize(strands);
  starts.resize(buckets + 1);
  cursors.resize(shares * rowLength);
  cursors.fillBytes(0);
  auto boundary = [&](Size share) { return strands * share / shares; };

  pool.runByThread(shares, [&](unsigned, Size share) {
    auto find = program.realBytes == 8 ? &Index::findBuckets<double> : &Index::findBuckets<float>;
    (this->*find)(store, boundary(share), boundary(share + 1), &cursors[share * rowLength]);
  });

  dd_u32 binStarts[(1 << MostBinBits) + 1], total = 0;
  for (Size bin = 0; bin < bins; bin++) {
    binStarts[bin] = total;
    for (Size share = 0; share < shares; share++) {
      dd_u32 count = cursors[share * rowLength + bin];
      cursors[share * rowLength + bin] = total;
      total += count;
    }
  }
  starts[buckets] = binStarts[bins - 1];

  pool.runByThread(shares, [&](unsigned, Size share) {
    dd_u32 *next = &cursors[share * rowLength], *to = binned.data();
    const dd_u32 *bucket = bucketOf.data();
    const int shift = binShift;
    for (Size strand = boundary(share), end = boundary(share + 1); strand < end; strand++) {
      to[next[bucket[strand] >> shift]++] = dd_u32(strand);
    }
  });

  // Strands crowd in some bins, so the groups of bins are chosen to take equally long.
  const Size groups = lesser(bins - 1, 2 * shares > pool.size ? greater<Size>(shares, pool.size) : shares);
  const auto workBefore = [&](Size bin) { return BucketsPerStrand * binStarts[bin] + (bin << binShift); };
  const auto firstBinOf = [&](Size group) {
    Size bin = 0;
    while (workBefore(bin) * groups < workBefore(bins - 1) * group) bin++;
    return bin;
  };
  pool.runByThread(groups, [&](unsigned, Size group) {
    const Size first = firstBinOf(group), past = firstBinOf(group + 1);
    for (Size bin = first; bin < past; bin++) {
      sortBin(bin, binStarts[bin], binStarts[bin + 1]);
    }
    // In pieces that stay in the cache from one column to the next.
    for (Size begin = binStarts[first]; begin < binStarts[past]; begin += LeastShare) {
      copyShared(store, begin, lesser<Size>(begin + LeastShare, binStarts[past]));
    }
  });

  for (Size index = starts[buckets]; index < strands; index++) {
    sorted[index] = binned[index];
    bucketOf[binned[index]] = dd_u32(index);
  }
  // Queries read a little past the last neighbour, and a stray denormal there would be slow.
  for (int axis = 0; axis < program.queryDimension; axis++) {
    memset(&positions[(axis * grid.pitch + starts[buckets]) * program.realBytes], 0, GridSlack * program.realBytes);
  }
  grid.starts = starts.data();
  grid.places = bucketOf.data();
  grid.neighbours = starts[buckets];
  return grid;
}

}  // namespace dd
