// Reads an array of Zarr 2 or Zarr 3. Each chunk is a file; or, with shards, a part of a file that has an index.
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "core/error.h"
#include "io/formats.h"
#include "io/formats/numpy.h"
#include "io/formats/zarr-codecs.h"
#include "io/formats/zarr-node.h"
#include "io/numbers.h"

namespace dd {

namespace {

// Zarr 3 may give a name alone in place of an object with a name and a configuration.
const char *nameOf(Json extension) { return extension["name"].text(extension.text()); }

// Axes are numbered as Zarr does, from the slowest to the fastest.
class ZarrReader final : public ChunkedReader {
 public:
  ZarrReader(InputFile &file, const ImageType *type) {
    ZarrImage image(file.path, file.dataFiles);
    Json metadata = image.array->metadata();
    listTree(folder.add(image.array->folder.string()).string(), file.dataFiles);
    rank = int(lesser<Size>(metadata["shape"].length(), MostAxes));
    readSizes(metadata["shape"], shape, "its shape");
    int headerAxis[MostAxes];
    for (int axis = 0; axis < rank; axis++) {
      order[axis] = axis;
      headerAxis[axis] = rank - 1 - axis;
      header.addAxis(shape[rank - 1 - axis]);
    }
    if (image.array->isVersion3) readVersion3(metadata);
    else readVersion2(metadata);
    adoptStoredType();
    readFillValue(metadata["fill_value"]);
    if (image.level) image.describeAxes(header, headerAxis);
    for (int index = rank - 1; index >= 0; index--)
      storage.addAxis({shape[order[index]], chunk[order[index]], headerAxis[order[index]]});
    if (!image.level) markComponents(header, storage, type);
  }

 private:
  struct Scratch {
    Text path;
    Owned<InputFile> file;  // null if there is none at that path
    List<dd_u64> index;
    List<char> encoded, spare;
  };

  void readSizes(Json list, Size *sizes, const char *subject) const {
    if (list.length() != Size(rank) || rank == 0)
      fail("%s must have 1 to %d sizes, one for each axis", subject, MostAxes);
    for (int axis = 0; axis < rank; axis++) {
      if ((sizes[axis] = list.at(axis).count(subject)) == 0 && sizes != shape) fail("%s has a size of 0", subject);
    }
  }

  // Stores from before Zarr 2.8 do not say that their chunks lie in a folder for each index.
  bool hasNestedChunks() {
    FileNames entries;
    listFolder(folder.string(), entries);
    const char *entry = entries.first();
    while (entry && baseName(entry)[strspn(baseName(entry), "0123456789")]) entry = entries.after(entry);
    return entry;
  }

  void readVersion2(Json metadata) {
    readSizes(metadata["chunks"], chunk, "the shape of its chunks");
    memcpy(perFile, chunk, sizeof chunk);
    setDtype(storage, metadata["dtype"].text());
    const char *given = metadata["dimension_separator"].text(nullptr);
    separator = given ? *given : hasNestedChunks() ? '/' : '.';
    for (int axis = 0; axis < rank && metadata["order"].is("F"); axis++) order[axis] = rank - 1 - axis;
    Json filters = metadata["filters"];
    for (Size index = 0; index < filters.length(); index++)
      codecs.add(filters.at(index)["id"].text(), filters.at(index));
    if (Json compressor = metadata["compressor"]) codecs.add(compressor["id"].text(), compressor);
  }

  void readVersion3(Json metadata) {
    Json grid = metadata["chunk_grid"], keys = metadata["chunk_key_encoding"], list = metadata["codecs"];
    hasPrefix = strcmp(nameOf(keys), "default") == 0;
    if (!grid["name"].is("regular") || (!hasPrefix && strcmp(nameOf(keys), "v2") != 0) ||
        metadata["storage_transformers"].length() > 0) {
      fail("its chunk grid, its chunk keys or its storage transformers are of a kind that is not supported");
    }
    separator = keys["configuration"]["separator"].text(hasPrefix ? "/" : ".")[0];
    readSizes(grid["configuration"]["chunk_shape"], perFile, "the shape of its chunks");
    memcpy(chunk, perFile, sizeof chunk);
    setDtype(storage, nameOf(metadata["data_type"]));
    if (list.length() == 1 && list.at(0)["name"].is("sharding_indexed"))
      list = readSharding(list.at(0)["configuration"]);
    readCodecs(list, codecs, storage.isBigEndian);
  }

  // Gives the codecs of the chunks within a shard.
  Json readSharding(Json configuration) {
    readSizes(configuration["chunk_shape"], chunk, "the shape of its inner chunks");
    ArrayHeader index;
    for (int axis = 0; axis < rank; axis++) {
      if (perFile[axis] % chunk[axis] != 0) fail("its shards are not whole numbers of chunks");
      index.addAxis(perFile[axis] / chunk[axis]);
    }
    chunksInShard = index.count();
    isIndexFirst = configuration["index_location"].is("start");
    readCodecs(configuration["index_codecs"], indexCodecs, isIndexBigEndian);
    return configuration["codecs"];
  }

  void readCodecs(Json list, ZarrCodecs &steps, bool &isBigEndian) {
    for (Size index = 0; index < list.length(); index++) {
      const char *name = nameOf(list.at(index));
      Json configuration = list.at(index)["configuration"];
      if (strcmp(name, "bytes") == 0) {
        isBigEndian = configuration["endian"].is("big");
        if (!steps.isEmpty() && (isBigEndian || isTransposed))
          fail("its filters are not supported with a transpose or big-endian bytes");
      } else if (strcmp(name, "transpose") == 0 && &steps == &codecs) transpose(configuration["order"]);
      else steps.add(name, configuration);
    }
  }

  void transpose(Json permutation) {
    isTransposed = true;
    int before[MostAxes];
    memcpy(before, order, sizeof order);
    for (int index = 0; index < rank; index++) {
      Size axis = permutation.at(index).count("its transpose");
      if (axis >= Size(rank) || before[axis] < 0) fail("its transpose does not name each axis once");
      order[index] = before[axis];
      before[axis] = -1;
    }
  }

  // A real may be given by its bits, in hexadecimal.
  void readFillValue(Json value) {
    const char *text = value.text("0");
    SampleType type = storage.type;
    if (strncmp(text, "0x", 2) == 0 && isReal(type))
      type = type == SampleType::Float32 ? SampleType::UInt32 : SampleType::UInt64;
    if (storage.isHalf && strcmp(text, "NaN") == 0) text = "0x7e00";
    bool isUnusualHalf = storage.isHalf && strncmp(text, "0x", 2) != 0 && strspn(text, "0.") != strlen(text);
    if (isUnusualHalf || parseNumber(text, type, fill) == Parsed::NotNumber)
      fail("its fill_value, %.40s, is not supported", text);
    if (storage.isBigEndian != MachineIsBigEndian) swapBytes(fill, type, 1);
  }

  void openFile(Text &path, Scratch &own) const {
    own.path.swap(path);
    own.file.reset();
    if (access(own.path.string(), F_OK) != 0 && errno == ENOENT) {
      // A link that leads nowhere, as to data that were never fetched, is no chunk that was left out.
      if (struct stat facts; lstat(own.path.string(), &facts) != 0) return;
    }
    own.file.reset(new InputFile(own.path.string(), true));
    if (chunksInShard == 0) return;
    Size bytes = 2 * sizeof(dd_u64) * chunksInShard, length = bytes + indexCodecs.addedBytes();
    if (length > own.file->size()) fail("it is truncated: it is too short for its index");
    own.encoded.resize(length);
    own.index.resize(2 * chunksInShard);
    own.file->readAt(isIndexFirst ? 0 : own.file->size() - length, own.encoded.data(), length);
    char *index = reinterpret_cast<char *>(own.index.data());
    indexCodecs.decode(own.encoded, own.spare, index, bytes);
    if (isIndexBigEndian != MachineIsBigEndian) swapBytes(index, SampleType::UInt64, own.index.size());
  }

  // Gives false for a chunk that was never written.
  bool readChunk(Size slot, Scratch &own, char *to) const {
    constexpr dd_u64 Absent = ~dd_u64(0);
    if (!own.file) return false;
    Size size = own.file->size(), offset = chunksInShard ? own.index[2 * slot] : 0,
         length = chunksInShard ? own.index[2 * slot + 1] : size;
    if (offset == Absent && length == Absent) return false;
    if (offset > size || length > size - offset) fail("it is truncated: its index points beyond its end");
    own.encoded.resize(length);
    own.file->readAt(offset, own.encoded.data(), length);
    codecs.decode(own.encoded, own.spare, to, storage.chunkBytes());
    return true;
  }

  void decode(const Size *at, char *to, int thread) override {
    Size first[MostAxes], slot = 0;
    for (int index = 0; index < rank; index++) first[order[index]] = at[rank - 1 - index];
    Text path;
    path.add(folder.data(), folder.size()).add(hasPrefix ? "/c" : "/");
    for (int axis = 0; axis < rank; axis++) {
      path.add(&separator, axis > 0 || hasPrefix).format("%lu", first[axis] / perFile[axis]);
      slot = slot * (perFile[axis] / chunk[axis]) + first[axis] % perFile[axis] / chunk[axis];
    }
    Scratch &own = scratch[thread];
    try {
      if (strcmp(path.string(), own.path.string()) != 0) openFile(path, own);
      if (readChunk(slot, own, to)) return;
    } catch (const Error &error) {
      fail("its chunk \"%s\": %s", own.path.string() + folder.size() + 1, error.message);
    }
    int bytes = bytesOf(storage.type);
    copyRun(to, bytes, fill, 0, storage.chunkBytes() / bytes, bytes);
  }

  Text folder;
  int rank;
  Size shape[MostAxes], chunk[MostAxes], perFile[MostAxes];
  int order[MostAxes];  // the axes as they run within a chunk, the slowest first
  char separator, fill[8] = {};
  bool hasPrefix = false, isTransposed = false;
  ZarrCodecs codecs, indexCodecs;
  Size chunksInShard = 0;  // 0 without shards
  bool isIndexFirst = false, isIndexBigEndian = false;
  Scratch scratch[MostFileThreads];
};

}  // namespace

Reader *openZarr(InputFile &file, Wanted wanted) { return new ZarrReader(file, wanted.image); }

}  // namespace dd
