// Cuts a file's samples into chunks that fit the processor's cache.
#include "io/packed-reader.h"

#include "core/error.h"

namespace dd {

void PackedReader::setSource(InputFile &file, Size skip) {
  source = &file;
  if (skip > file.mostBytes()) fail("it is truncated: its samples should begin after %lu bytes", skip);
  start = skip + (file.isSeekable() ? ftell(file.stream()) : 0);
  if (!file.isSeekable()) threads = 1;
}

InputFile &PackedReader::openDataFile(InputFile &headerFile, const char *path) {
  headerFile.dataFiles.add(path);
  try {
    dataFile.reset(new InputFile(dataPath.add(path).string(), true));
  } catch (const Error &error) {
    fail("its data file \"%s\": %s", path, error.message);
  }
  return *dataFile;
}

void PackedReader::checkLength() {
  Size most = source ? source->mostBytes() - lesser(start, source->mostBytes()) : storedBytes();
  if (most < storedBytes()) {
    Text sizes;
    fail("it is truncated, or its header is wrong: its sizes, %s, need %lu bytes, and \"%s\" has %s%lu for them",
         header.describeSizes(sizes), storedBytes(), baseName(source->path), source->isSeekable() ? "" : "at most ",
         most);
  }
  planChunks(1, 0);
  ChunkedReader::checkLength();
}

// Makes a chunk one run of the file, of at most so many samples, within the axes before `stop`.
void PackedReader::planChunks(Size samples, int stop) {
  for (int index = 0; index < storage.rank; index++) {
    StoredAxis &axis = storage.axes[index];
    axis.chunk = index < stop ? greater<Size>(lesser(axis.size, samples), 1) : 1;
    samples /= axis.chunk;
  }
}

void PackedReader::readInto(char *to, SampleType type, const dd_i64 *strides) {
  // Runs is how many neighbours in the target a chunk should have, so that it fills whole cache lines there.
  constexpr Size ChunkBytes = 1 << 19, Runs = 32;
  Size samples = ChunkBytes / bytesOf(storage.type);
  planChunks(samples, storage.rank);
  for (int index = 0; index < storage.rank && strides && threads > 1 && across < 0; index++) {
    StoredAxis &axis = storage.axes[index];
    Size runs = lesser(axis.size, Runs);
    if (axis.chunk >= runs || strides[axis.axis] * dd_i64(axis.step) != bytesOf(type)) continue;
    planChunks(samples / runs, across = index);
    axis.chunk = runs;
  }
  ChunkedReader::readInto(to, type, strides);
  if (dataFile) dataFile->finish();
}

bool PackedReader::offerRegions(int wholeAxis) {
  constexpr Size ChunkBytes = 16 << 10;
  checkLength();
  planChunks(ChunkBytes / bytesOf(storage.type), storage.rank);
  // Where the file has the header's order, a region is a few runs of it, and the system's cache of the file is enough.
  isInOrder = source && source->isSeekable();
  for (int index = 0, previous = -1; index < storage.rank; index++) {
    const StoredAxis &axis = storage.axes[index];
    if (axis.axis == wholeAxis || axis.size == 1) continue;
    isInOrder = isInOrder && axis.axis > previous;
    previous = axis.axis;
  }
  return ChunkedReader::offerRegions(wholeAxis);
}

void PackedReader::readRegion(const Region &given, char *to, SampleType type, const dd_i64 *strides) {
  if (!isInOrder) return ChunkedReader::readRegion(given, to, type, strides);
  const Region region = storedRegion(given);
  // A run of the file goes up to the first axis of which the region has only a part.
  Size bytes = bytesOf(storage.type), runBytes = bytes, layer = bytes;
  bool fitsAsItIs = storage.type == type && storage.rescale.changesNothing() && !storage.isHalf;
  for (int index = 0; index < storage.rank; layer *= storage.axes[index++].size) {
    const StoredAxis &axis = storage.axes[index];
    fitsAsItIs = fitsAsItIs && (region.sizes[index] == 1 || strides[axis.axis] * axis.step == bytes);
    if (bytes == layer) runBytes *= region.sizes[index];
    bytes *= region.sizes[index];
  }
  List<char> buffer;
  char *samples = fitsAsItIs ? to : buffer.extend(bytes);
  for (Size done = 0; done < bytes; done += runBytes) {
    Size offset = 0, stride = bytesOf(storage.type), rest = done / stride;
    for (int index = 0; index < storage.rank; rest /= region.sizes[index], stride *= storage.axes[index++].size) {
      offset += (region.first[index] + rest % region.sizes[index]) * stride;
    }
    source->readAt(start + offset, samples + done, runBytes);
  }
  if (storage.isBigEndian != MachineIsBigEndian) swapBytes(samples, storage.type, bytes / bytesOf(storage.type));
  if (!fitsAsItIs) place(region, samples, region, to, type, strides);
}

void PackedReader::decode(const Size *at, char *to, int thread) {
  Size stride = bytesOf(storage.type), offset = 0, length = stride, room = stride, runs = 1, gap = 0;
  for (int index = 0; index < storage.rank; stride *= storage.axes[index++].size) {
    const StoredAxis &axis = storage.axes[index];
    Size inside = lesser(axis.chunk, axis.size - at[index]);
    offset += at[index] * stride;
    if (index == across) runs = inside, gap = stride;
    else length *= inside, room *= axis.chunk;
  }
  for (Size run = 0; run < runs; run++) readBytes(offset + run * gap, to + run * room, length, thread);
}

void PackedReader::readBytes(Size offset, char *to, Size count, int) {
  if (source->isSeekable()) return source->readAt(start + offset, to, count);
  if (offset == 0) source->readNext(nullptr, start);
  source->readNext(to, count);
}

}  // namespace dd
