// Decodes chunks on several threads, and copies each into its place.
#include "io/chunked-reader.h"

#include "core/budget.h"
#include "core/error.h"
#include "core/text.h"

namespace dd {

void Storage::addAxis(StoredAxis axis) {
  if (rank == MostAxes) fail("an array cannot have more than %d axes", MostAxes);
  axes[rank++] = axis;
}

Size Storage::chunkBytes() const {
  ArrayHeader chunk;
  chunk.type = type;
  for (int axis = 0; axis < rank; axis++) chunk.addAxis(axes[axis].chunk);
  return chunk.bytes();
}

ArrayAxis &ChunkedReader::addAxis(Size size, Size chunk, AxisKind kind) {
  storage.addAxis({size, chunk, header.rank});
  return header.addAxis(size, kind);
}

void ChunkedReader::adoptStoredType() {
  header.type = !storage.rescale.changesNothing() ? SampleType::Float64
                : storage.isHalf                  ? SampleType::Float32
                                                  : storage.type;
}

void ChunkedReader::checkLength() {
  // A chunk is in memory encoded and decoded.
  requireMemory(2 * double(storage.chunkBytes()), "its chunks each", "Store it with smaller chunks");
}

namespace {

// One axis of a box of samples, with its strides in bytes.
struct BoxAxis {
  Size length;
  dd_i64 from, to;
};

double halfToDouble(double stored) {
  int bits = int(stored), exponent = bits >> 10 & 31, fraction = bits & 1023;
  double size = exponent == 31 ? (fraction ? __builtin_nan("") : __builtin_inf())
                : exponent     ? double(dd_i64(1024 + fraction) << exponent) * 0x1p-25
                               : fraction * 0x1p-24;
  return bits >> 15 ? -size : size;
}

// Converts evenly spaced samples of a chunk into evenly spaced ones of the target.
struct RunCopier {
  static constexpr Size Piece = 1024;
  static constexpr dd_i64 RunsAhead = 8;

  void convert(const char *from, char *to, Size count) const {
    if (rescale.changesNothing() && !storage.isHalf) return convertSamples(from, storage.type, to, type, count);
    double values[Piece];
    convertSamples(from, storage.type, reinterpret_cast<char *>(values), SampleType::Float64, count);
    if (storage.isHalf) {
      for (Size index = 0; index < count; index++) values[index] = halfToDouble(values[index]);
    }
    for (Size index = 0; index < count && !rescale.changesNothing(); index++)
      values[index] = values[index] * rescale.slope + rescale.intercept;
    convertSamples(reinterpret_cast<char *>(values), SampleType::Float64, to, type, count);
  }

  void copy(const char *from, char *to, const BoxAxis &run) const {
    int fromBytes = bytesOf(storage.type), toBytes = bytesOf(type);
    bool isPlain = run.from == fromBytes && run.to == toBytes && storage.type == type && rescale.changesNothing() &&
                   !storage.isHalf;
    if (isPlain) return void(__builtin_memcpy(to, from, run.length * toBytes));
    char gathered[Piece * 8], converted[Piece * 8];
    for (Size done = 0; done < run.length; done += Piece, from += Piece * run.from, to += Piece * run.to) {
      Size count = lesser(Piece, run.length - done);
      if (run.from != fromBytes) copyRun(gathered, fromBytes, from, run.from, count, fromBytes);
      convert(run.from == fromBytes ? from : gathered, run.to == toBytes ? to : converted, count);
      if (run.to != toBytes) copyRun(to, run.to, converted, toBytes, count, toBytes);
    }
  }

  // The processor does not foresee short runs that lie far apart, and would wait for each.
  __attribute__((always_inline)) static void prefetch(const char *to, const BoxAxis &run) {
    constexpr dd_i64 Line = 64, MostBytes = 512;
    for (dd_i64 at = 0; at <= lesser(dd_i64(run.length) * run.to, MostBytes); at += Line)
      __builtin_prefetch(to + at, 1);
  }

  // The first axis is the run, and the last changes slowest.
  void copyBox(const char *from, char *to, const BoxAxis *box, int rank) const {
    if (rank <= 1) return copy(from, to, box[0]);
    const BoxAxis &outer = box[rank - 1];
    for (dd_i64 index = 0; index < dd_i64(outer.length); index++) {
      if (rank == 2 && index + RunsAhead < dd_i64(outer.length)) prefetch(to + (index + RunsAhead) * outer.to, box[0]);
      copyBox(from + index * outer.from, to + index * outer.to, box, rank - 1);
    }
  }

  const Storage &storage;
  Rescale rescale;
  SampleType type;
};

// A run should be long, and among long ones the closest together in the target, which is far larger than the caches.
void putBestRunFirst(BoxAxis *box, int rank) {
  constexpr Size Long = 8;
  for (int axis = 1; axis < rank; axis++) {
    Size length = lesser(box[axis].length, Long), best = lesser(box[0].length, Long);
    if (length > best || (length == best && box[axis].to < box[0].to)) exchange(box[0], box[axis]);
  }
}

}  // namespace

Size ChunkedReader::countChunks() const {
  Size chunks = 1;
  for (int axis = 0; axis < storage.rank; axis++) chunks *= divideUp(storage.axes[axis].size, storage.axes[axis].chunk);
  return chunks;
}

// On the stored axes. One at the array's edge reaches beyond it.
Region ChunkedReader::chunkNumbered(Size number) const {
  Region chunk;
  for (int index = 0; index < storage.rank; index++) {
    const StoredAxis &axis = storage.axes[index];
    const Size chunks = divideUp(axis.size, axis.chunk);
    chunk.first[index] = number % chunks * axis.chunk;
    chunk.sizes[index] = axis.chunk;
    number /= chunks;
  }
  return chunk;
}

Region ChunkedReader::storedRegion(const Region &region) const {
  Region stored;
  for (int index = 0; index < storage.rank; index++) {
    const StoredAxis &axis = storage.axes[index];
    const bool isAllOfAxis = axis.size == header.axes[axis.axis].size;
    stored.first[index] = isAllOfAxis ? region.first[axis.axis] : 0;
    stored.sizes[index] = isAllOfAxis ? region.sizes[axis.axis] : axis.size;
  }
  return stored;
}

void ChunkedReader::place(const Region &chunk, const char *samples, const Region &region, char *to, SampleType type, const dd_i64 *strides) const {
  BoxAxis sides[MostAxes + 1] = {{1, bytesOf(storage.type), bytesOf(type)}};
  int rank = 1;
  dd_i64 from = bytesOf(storage.type);
  for (int index = 0; index < storage.rank; from *= chunk.sizes[index++]) {
    const StoredAxis &axis = storage.axes[index];
    const Size first = greater(chunk.first[index], region.first[index]);
    const Size end = lesser(chunk.first[index] + chunk.sizes[index], region.first[index] + region.sizes[index]);
    const BoxAxis side = {end - first, from, strides[axis.axis] * dd_i64(axis.step)};
    samples += dd_i64(first - chunk.first[index]) * side.from;
    to += dd_i64(first - region.first[index]) * side.to;
    BoxAxis &last = sides[rank - 1];
    if (side.from == last.from * dd_i64(last.length) && side.to == last.to * dd_i64(last.length)) last.length *= side.length;
    else if (side.length > 1) sides[rank++] = side;
  }
  putBestRunFirst(sides, rank);
  RunCopier{storage, rescaleOf(chunk.first), type}.copyBox(samples, to, sides, rank);
}

void ChunkedReader::readChunk(Size number, const Array &target, List<char> &buffer, int thread) {
  const Region chunk = chunkNumbered(number);
  Region whole;
  char *to = target.samples;
  bool fitsAsItIs = storage.type == target.type && rescaleOf(chunk.first).changesNothing() && !storage.isHalf;
  Size bytes = bytesOf(storage.type);
  for (int index = 0; index < storage.rank; bytes *= chunk.sizes[index++]) {
    const StoredAxis &axis = storage.axes[index];
    const dd_i64 stride = target.strides[axis.axis] * dd_i64(axis.step);
    whole.first[index] = 0;
    whole.sizes[index] = axis.size;
    to += dd_i64(chunk.first[index]) * stride;
    fitsAsItIs = fitsAsItIs && (axis.chunk == 1 || (stride == dd_i64(bytes) && chunk.first[index] + axis.chunk <= axis.size));
  }
  if (!fitsAsItIs) buffer.resize(bytes);
  char *samples = fitsAsItIs ? to : buffer.data();
  decode(chunk.first, samples, thread);
  if (storage.isBigEndian != MachineIsBigEndian) swapBytes(samples, storage.type, bytes / bytesOf(storage.type));
  if (!fitsAsItIs) place(chunk, samples, whole, target.samples, target.type, target.strides);
}

void ChunkedReader::readInto(char *to, SampleType type, const dd_i64 *strides) {
  ArrayHeader converted = header;
  converted.type = type;
  if (header.count() == 0) return;
  Array target = Array::wrap(converted, to, strides, Memory::Borrowed);
  // Each thread holds a chunk in its compressed and its decoded form. Together those stay a small part of the array.
  Size affordable = converted.bytes() / greater<Size>(12 * storage.chunkBytes(), 1 << 20);
  List<char> buffers[MostFileThreads];
  inParallel(countChunks(), int(lesser<Size>(threads, greater<Size>(affordable, 1))),
             [&](Size number, int thread) { readChunk(number, target, buffers[thread], thread); });
}

bool ChunkedReader::offerRegions(int wholeAxis) {
  bool isPossible = threads > 1;
  for (int index = 0; index < storage.rank; index++) {
    const StoredAxis &axis = storage.axes[index];
    isPossible = isPossible && (axis.axis == wholeAxis || axis.size == 1 || axis.size == header.axes[axis.axis].size);
  }
  if (!isPossible) return false;
  ChunkedReader::checkLength();
  requireMemory(double(countChunks()) * 2 * sizeof(void *), "the entries for its chunks", "Store it with larger chunks");
  cache.reset(new ChunkCache(countChunks(), storage.chunkBytes()));
  return true;
}

Size ChunkedReader::chunkSize(int axis) const {
  Size size = 1;
  for (int index = 0; index < storage.rank; index++) size *= storage.axes[index].axis == axis ? storage.axes[index].chunk : 1;
  return size;
}

void ChunkedReader::decodeForCache(ChunkCache::Chunk &chunk, const Size *at) {
  {
    const ChunkCache::Decoder decoder(*cache);
    decode(at, chunk.samples.data(), decoder.number);
  }
  if (storage.isBigEndian != MachineIsBigEndian) swapBytes(chunk.samples.data(), storage.type, chunk.samples.size() / bytesOf(storage.type));
  cache->publish(chunk);
}

void ChunkedReader::readRegion(const Region &given, char *to, SampleType type, const dd_i64 *strides) {
  const Region region = storedRegion(given);
  List<Size> numbers;
  numbers.push(0);
  Size step = 1;
  for (int index = 0; index < storage.rank; index++) {
    const StoredAxis &axis = storage.axes[index];
    const Size first = region.first[index] / axis.chunk, last = (region.first[index] + region.sizes[index] - 1) / axis.chunk, known = numbers.size();
    for (Size &number : numbers) number += first * step;
    for (Size more = 0; more < (last - first) * known; more++) numbers.push(numbers[more] + step);
    step *= divideUp(axis.size, axis.chunk);
  }
  // Neighbouring regions need the same chunks. So one that another thread is decoding is left for last.
  for (Size index = 0, needed = numbers.size(); index < numbers.size(); index++) {
    ChunkCache::Chunk *chunk = cache->take(numbers[index], index >= needed);
    if (!chunk) {
      numbers.push(numbers[index]);
      continue;
    }
    const ChunkCache::Use use{*chunk};
    const Region where = chunkNumbered(chunk->number);
    if (!chunk->isDecoded) decodeForCache(*chunk, where.first);
    place(where, chunk->samples.data(), region, to, type, strides);
  }
}

}  // namespace dd
