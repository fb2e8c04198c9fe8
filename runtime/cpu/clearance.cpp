// Measures an image's tiles, and maps its empty space, on the CPU's threads.
#include <string.h>

#include "core/image-cache.h"
#include "cpu/hardware.h"

namespace dd {

namespace {

// Tiles are taken in runs along x, short enough for their sums to stay on the stack.
constexpr Size TilesPerRun = 256;
constexpr Size TilesPerTask = 4096;

// Calls work(y, z) for each row of tiles.
template <class Work> void forEachTileRow(Pool &pool, const dd_block_test &test, Work work) {
  const Size rows = Size(test.tiles[1]) * test.tiles[2], perTask = divideUp(TilesPerTask, test.tiles[0]);
  pool.run(divideUp(rows, perTask), [&](unsigned, Size task) {
    for (Size row = task * perTask; row < lesser(rows, (task + 1) * perTask); row++) {
      work(dd_i32(row % test.tiles[1]), dd_i32(row / test.tiles[1]));
    }
  });
}

Size firstOfRow(const dd_block_test &test, Size y, Size z) { return (z * test.tiles[1] + y) * test.tiles[0]; }

// Widens the ranges at each x by four rows, a vector at a time. Like `dd_range_of`, it answers a NaN with an infinite
// `high`. Gives how far it got.
template <class Sample> Size widenByVectors(Sample *low, Sample *high, const Sample *const *rows, Size count) {
  typedef Sample Vector __attribute__((vector_size(16)));
  constexpr Size Width = sizeof(Vector) / sizeof(Sample);
  const auto load = [](const Sample *from) {
    Vector samples;
    memcpy(&samples, from, sizeof samples);
    return samples;
  };
  Size x = 0;
  for (; x + Width <= count; x += Width) {
    Vector least = load(low + x), greatest = load(high + x);
    decltype(least < greatest) isNan = {};
#pragma GCC unroll 4
    for (int row = 0; row < DD_TILE; row++) {
      const Vector samples = load(rows[row] + x);
      least = samples < least ? samples : least;
      greatest = samples > greatest ? samples : greatest;
      isNan |= samples != samples;
    }
    if constexpr (Sample(0.5) != 0) greatest = isNan ? Vector{} + Sample(__builtin_inf()) : greatest;
    memcpy(low + x, &least, sizeof least);
    memcpy(high + x, &greatest, sizeof greatest);
  }
  return x;
}

// Fills the ranges of a run of tiles, which has `count` samples along x from `corner` on.
template <class Sample>
void measureRun(const dd_block_test &test, const Sample *corner, Size count, int height, int depth, dd_range *ranges) {
  Sample low[TilesPerRun * DD_TILE], high[TilesPerRun * DD_TILE];
  memcpy(low, corner, count * sizeof(Sample));
  memcpy(high, corner, count * sizeof(Sample));
  for (int z = 0; z < depth; z++) {
    const Sample *rows[DD_TILE];
    for (int y = 0; y < DD_TILE; y++) rows[y] = corner + (Size(z) * test.size[1] + lesser(y, height - 1)) * test.size[0];
    for (Size x = widenByVectors(low, high, rows, count); x < count; x++) {
      for (const Sample *row : rows) {
        low[x] = lesser(low[x], row[x]);
        high[x] = greater(high[x], row[x]);
        if constexpr (Sample(0.5) != 0) high[x] = row[x] != row[x] ? Sample(__builtin_inf()) : high[x];
      }
    }
  }
  for (Size x = count; x % DD_TILE != 0; x++) low[x] = low[x - 1], high[x] = high[x - 1];
  for (Size x = 0; x < count; x += DD_TILE) {
    const Sample least = lesser(lesser(low[x], low[x + 1]), lesser(low[x + 2], low[x + 3]));
    const Sample greatest = greater(greater(high[x], high[x + 1]), greater(high[x + 2], high[x + 3]));
    ranges[x / DD_TILE] = {float(least), float(greatest)};
    if constexpr (sizeof(Sample) > sizeof(float)) {
      ranges[x / DD_TILE] = {dd_range_of(float(least), least == 0).low, dd_range_of(float(greatest), greatest == 0).high};
    }
  }
}

template <class Sample> void measureRow(const dd_block_test &test, const char *samples, int y, int z, dd_range *ranges) {
  const int height = lesser(DD_TILE, test.size[1] - y * DD_TILE), depth = lesser(DD_TILE, test.size[2] - z * DD_TILE);
  const Sample *row = reinterpret_cast<const Sample *>(samples) + (Size(z) * test.size[1] + y) * DD_TILE * test.size[0];
  for (Size x = 0; x < Size(test.size[0]); x += TilesPerRun * DD_TILE) {
    measureRun(test, row + x, lesser(TilesPerRun * DD_TILE, test.size[0] - x), height, depth, ranges + x / DD_TILE);
  }
}

auto rowMeasurerFor(SampleType type) {
  switch (type) {
    case SampleType::Int8: return measureRow<signed char>;
    case SampleType::UInt8: return measureRow<unsigned char>;
    case SampleType::Int16: return measureRow<short>;
    case SampleType::UInt16: return measureRow<unsigned short>;
    case SampleType::Float32: return measureRow<float>;
    default: return measureRow<double>;
  }
}

// Calls use(x, range) for a row's blocks, from the last to the first, with the range of all that their taps reach.
template <class Use> void forEachBlockOfRow(const dd_block_test &test, const dd_range *ranges, int y, int z, Use use) {
  const dd_range *rows[9];
  int reached = 0;
  for (int k = z; k < lesser(z + test.span, test.tiles[2]); k++) {
    for (int j = y; j < lesser(y + test.span, test.tiles[1]); j++) rows[reached++] = ranges + firstOfRow(test, j, k);
  }
  const bool isAtBorder = dd_meets_border(&test, 1, y) || dd_meets_border(&test, 2, z);
  dd_range next = dd_no_range(), afterNext = next;
  for (int x = test.tiles[0] - 1; x >= 0; x--) {
    dd_range here = rows[0][x];
    for (int row = 1; row < reached; row++) here = dd_join_ranges(here, rows[row][x]);
    const dd_range taps = dd_join_ranges(here, test.span > 2 ? dd_join_ranges(next, afterNext) : next);
    afterNext = next;
    next = here;
    use(x, isAtBorder || dd_meets_border(&test, 0, x) ? dd_any_range() : taps);
  }
}

// Gives each block of a row its distance along x, and gives the number of empty ones.
Size markRow(const dd_block_test test, const dd_range *ranges, int y, int z, unsigned char *distances) {
  const int count = test.tiles[0];
  Size empty = 0;
  int distance = DD_FARTHEST_BLOCK;
  forEachBlockOfRow(test, ranges, y, z, [&](int x, dd_range taps) {
    const bool isEmpty = dd_is_empty_range(&test, taps);
    empty += isEmpty;
    distances[x] = distance = isEmpty ? lesser(distance + 1, DD_FARTHEST_BLOCK) : 0;
  });
  distance = distances[0];
  for (int x = 1; x < count; x++) distances[x] = distance = lesser<int>(distances[x], distance + 1);
  return empty;
}

typedef unsigned char Distances __attribute__((vector_size(16)));

// Takes one more axis into a row's distances. The row is at `place` of `length` on it, and rows lie `stride` apart.
void spreadRow(const unsigned char *from, unsigned char *to, Size count, int place, int length, dd_i64 stride) {
  const int first = greater(1 - DD_FARTHEST_BLOCK, -place), last = lesser(DD_FARTHEST_BLOCK - 1, length - 1 - place);
  for (Size x = 0; x < count; x += sizeof(Distances)) {
    Distances nearest = Distances{} + DD_FARTHEST_BLOCK, away = Distances{} + static_cast<unsigned char>(-first);
    for (int step = first; step <= last; step++) {
      Distances other;
      memcpy(&other, from + x + step * stride, sizeof other);
      other = other > away ? other : away;
      nearest = other < nearest ? other : nearest;
      away = step < 0 ? away - 1 : away + 1;
    }
    if (count - x >= sizeof nearest) memcpy(to + x, &nearest, sizeof nearest);
    else memcpy(to + x, &nearest, count - x);
  }
}

}  // namespace

Array CpuHardware::measureTiles(ResidentImage &image, const dd_block_test &test) {
  const Array ranges = Array::allocate(tableHeader(test, sizeof(dd_range)));
  const auto measure = rowMeasurerFor(image.header.type);
  forEachTileRow(pool, test, [&](int y, int z) {
    measure(test, image.onHost.samples, y, z, reinterpret_cast<dd_range *>(ranges.samples) + firstOfRow(test, y, z));
  });
  return ranges;
}

Array CpuHardware::mapBounds(const Array &tileRanges, const dd_block_test &test) {
  const Array map = Array::allocate(tableHeader(test, sizeof(dd_range)));
  forEachTileRow(pool, test, [&](int y, int z) {
    dd_range *row = reinterpret_cast<dd_range *>(map.samples) + firstOfRow(test, y, z);
    forEachBlockOfRow(test, reinterpret_cast<const dd_range *>(tileRanges.samples), y, z,
                      [&](int x, dd_range taps) { row[x] = dd_bounds_of(&test, taps); });
  });
  return map;
}

ClearanceMap CpuHardware::mapClearance(const Array &tileRanges, const dd_block_test &test) {
  const Array map = Array::allocate(tableHeader(test, 1)), spare = Array::allocate(map);
  auto *distances = reinterpret_cast<unsigned char *>(map.samples), *halfway = reinterpret_cast<unsigned char *>(spare.samples);
  const Size blocks = firstOfRow(test, 0, test.tiles[2]);
  memset(distances + blocks, 0, SpareTableBytes);
  memset(halfway + blocks, 0, SpareTableBytes);
  Size empty = 0;
  forEachTileRow(pool, test, [&](int y, int z) {
    const auto *ranges = reinterpret_cast<const dd_range *>(tileRanges.samples);
    __atomic_fetch_add(&empty, markRow(test, ranges, y, z, distances + firstOfRow(test, y, z)), __ATOMIC_RELAXED);
  });
  forEachTileRow(pool, test, [&](int y, int z) {
    const Size first = firstOfRow(test, y, z);
    spreadRow(distances + first, halfway + first, test.tiles[0], y, test.tiles[1], test.tiles[0]);
  });
  forEachTileRow(pool, test, [&](int y, int z) {
    const Size first = firstOfRow(test, y, z);
    spreadRow(halfway + first, distances + first, test.tiles[0], z, test.tiles[2], firstOfRow(test, 0, 1));
  });
  return {map, double(empty) / double(blocks)};
}

}  // namespace dd
