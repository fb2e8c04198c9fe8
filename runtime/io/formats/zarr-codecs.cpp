// Undoes a chunk's encoding, from the last step to the first.
#include "io/formats/zarr-codecs.h"

#include <string.h>

#include "core/error.h"
#include "io/formats/numpy.h"

namespace dd {

constexpr Size ChecksumBytes = 4;

void ZarrCodecs::add(const char *name, Json configuration) {
  static const struct {
    const char *name;
    Codec codec;
  } compressors[] = {{"gzip", Codec::Deflate}, {"zlib", Codec::Deflate}, {"zstd", Codec::Zstd}, {"blosc", Codec::Blosc},
                     {"lz4", Codec::Lz4},      {"lzma", Codec::Lzma},    {"bz2", Codec::Bzip2}};
  // Zarr 3 has the codecs of Zarr 2 under this prefix.
  const char *prefix = "numcodecs.", *own = name + (strncmp(name, prefix, strlen(prefix)) == 0 ? strlen(prefix) : 0);
  for (const auto &entry : compressors) {
    if (strcmp(own, entry.name) == 0) return steps.push({Step::Compress, entry.codec});
  }
  if (strcmp(own, "crc32c") == 0) return steps.push({Step::Checksum});
  if (strcmp(own, "shuffle") == 0)
    return steps.push({Step::Shuffle, {}, greater<Size>(configuration["elementsize"].count("its shuffle"), 1)});
  if (strcmp(own, "packbits") == 0) return steps.push({Step::PackBits});
  // This only rounds values before they are written.
  if (strcmp(own, "bitround") == 0 || addFilter(own, configuration)) return;
  fail("its codec \"%.40s\" is not supported. Blosc, zstd, gzip, zlib, LZ4, LZMA and bz2 are", name);
}

// Gives false unless it is a filter that may store numbers in a narrower type.
bool ZarrCodecs::addFilter(const char *name, Json configuration) {
  const bool isDelta = strcmp(name, "delta") == 0, isScaled = strcmp(name, "fixedscaleoffset") == 0;
  if (!isDelta && !isScaled && strcmp(name, "astype") != 0 && strcmp(name, "quantize") != 0) return false;
  const char *dtype = configuration["dtype"].text(configuration["decode_dtype"].text());
  const char *astype = configuration["astype"].text(configuration["encode_dtype"].text(dtype));
  const bool keepsType = strcmp(dtype, astype) == 0;
  if (keepsType && !isDelta && !isScaled) return true;
  Storage own, stored;
  setDtype(own, dtype);
  setDtype(stored, astype);
  if (own.isHalf || stored.isHalf || own.isBigEndian || stored.isBigEndian || MachineIsBigEndian ||
      bytesOf(stored.type) > bytesOf(own.type) || (isScaled && !isReal(own.type))) {
    fail("its filter \"%s\" is not supported from the type \"%.10s\" to \"%.10s\"", name, dtype, astype);
  }
  if (isDelta) steps.push({Step::Delta, {}, 0, own.type});
  Step step = {Step::Convert, {}, 0, own.type, stored.type};
  if (isScaled) step.scale = configuration["scale"].number("its scale");
  if (isScaled) step.offset = configuration["offset"].number("its offset");
  if (isScaled || !keepsType) steps.push(step);
  return true;
}

Size ZarrCodecs::addedBytes() const {
  for (const Step &step : steps) {
    if (step.kind != Step::Checksum) fail("the index of its shards has a codec other than a checksum");
  }
  return steps.size() * ChecksumBytes;
}

namespace {

struct Crc32cTable {
  constexpr Crc32cTable() {
    for (dd_u32 byte = 0; byte < 256; byte++) {
      entries[byte] = byte;
      for (int bit = 0; bit < 8; bit++) entries[byte] = entries[byte] >> 1 ^ (entries[byte] & 1) * 0x82f63b78;
    }
  }

  dd_u32 entries[256] = {};
};

// With its own checksum at the end, any intact message has the same remainder.
void removeChecksum(List<char> &bytes) {
  static constexpr Crc32cTable table;
  constexpr dd_u32 IntactRemainder = 0xb798b438;
  dd_u32 remainder = ~dd_u32(0);
  for (char byte : bytes) remainder = remainder >> 8 ^ table.entries[(remainder ^ byte) & 255];
  if (bytes.size() < ChecksumBytes || remainder != IntactRemainder)
    fail("it is truncated or damaged: its checksum is wrong");
  bytes.resize(bytes.size() - ChecksumBytes);
}

// The first bytes of all elements come first, then the second bytes.
void unshuffle(const List<char> &from, char *to, Size width) {
  Size count = from.size() / width;
  for (Size byte = 0; byte < width; byte++) {
    for (Size index = 0; index < count; index++) to[index * width + byte] = from[byte * count + index];
  }
}

template <class T> void sum(List<char> &bytes) {
  T *values = reinterpret_cast<T *>(bytes.data());
  for (Size at = 1; at < bytes.size() / sizeof(T); at++) values[at] += values[at - 1];
}

// Each number is stored as its difference from the one before. Integers wrap around.
void sumDifferences(List<char> &bytes, SampleType type) {
  void (*const ofIntegers[])(List<char> &) = {sum<unsigned char>, sum<unsigned short>, sum<dd_u32>, sum<dd_u64>};
  if (isReal(type)) type == SampleType::Float32 ? sum<float>(bytes) : sum<double>(bytes);
  else ofIntegers[__builtin_ctz(bytesOf(type))](bytes);
}

// The first byte says how many bits at the end are padding. A byte's highest bit comes first.
void unpackBits(const List<char> &from, List<char> &to) {
  to.resize(from.size() < 2 ? 0 : 8 * (from.size() - 1) - (from[0] & 7));
  for (Size at = 0; at < to.size(); at++) to[at] = from[1 + at / 8] >> (7 - at % 8) & 1;
}

}  // namespace

void ZarrCodecs::convert(const Step &step, const List<char> &from, List<char> &to) {
  const Size count = from.size() / bytesOf(step.storedType);
  to.resize(count * bytesOf(step.type));
  if (step.scale == 1 && step.offset == 0)
    return convertSamples(from.data(), step.storedType, to.data(), step.type, count);
  List<double> values(count);
  char *const reals = reinterpret_cast<char *>(values.data());
  convertSamples(from.data(), step.storedType, reals, SampleType::Float64, count);
  for (double &value : values) value = value / step.scale + step.offset;
  convertSamples(reals, SampleType::Float64, to.data(), step.type, count);
}

void ZarrCodecs::decode(List<char> &encoded, List<char> &spare, char *to, Size bytes) const {
  Size length = encoded.size();
  bool isInPlace = false;
  for (Size index = steps.size(); index-- > 0; length = isInPlace ? length : encoded.size()) {
    const Step &step = steps[index];
    if (step.kind == Step::Checksum) removeChecksum(encoded);
    if (step.kind == Step::Delta) sumDifferences(encoded, step.type);
    if (step.kind == Step::Convert) convert(step, encoded, spare), encoded.swap(spare);
    if (step.kind == Step::PackBits) unpackBits(encoded, spare), encoded.swap(spare);
    if (step.kind == Step::Shuffle)
      spare.resize(length), unshuffle(encoded, spare.data(), step.width), encoded.swap(spare);
    if (step.kind != Step::Compress) continue;
    // numcodecs puts the length before an LZ4 block.
    Size lead = step.codec == Codec::Lz4 ? lesser<Size>(4, length) : 0;
    // Between two steps, a chunk may be a little longer than it is in the end.
    if (!(isInPlace = index == 0)) spare.resize(bytes + bytes / 8 + 1024);
    length = decompress(step.codec, encoded.data() + lead, length - lead, isInPlace ? to : spare.data(),
                        isInPlace ? bytes : spare.size());
    if (!isInPlace) spare.resize(length), encoded.swap(spare);
  }
  if (length != bytes) fail("it is truncated or damaged: it has %lu bytes, and should have %lu", length, bytes);
  if (!isInPlace) memcpy(to, encoded.data(), bytes);
}

}  // namespace dd
