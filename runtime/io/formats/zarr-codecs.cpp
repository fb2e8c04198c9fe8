// Undoes a chunk's encoding, from the last step to the first.
#include "io/formats/zarr-codecs.h"

#include <string.h>

#include "core/error.h"
#include "core/samples.h"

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
    if (strcmp(own, entry.name) == 0) return steps.push({Step::Compress, entry.codec, 0});
  }
  if (strcmp(own, "crc32c") == 0) return steps.push({Step::Checksum, {}, 0});
  if (strcmp(own, "shuffle") == 0)
    return steps.push({Step::Shuffle, {}, greater<Size>(configuration["elementsize"].count("its shuffle"), 1)});
  const char *dtype = configuration["dtype"].text();
  bool isOfIntegers =
      strlen(dtype) == 3 && strchr("<|", dtype[0]) && strchr("iu", dtype[1]) && strchr("1248", dtype[2]);
  bool keepsType = strcmp(configuration["astype"].text(dtype), dtype) == 0;
  if (strcmp(own, "delta") == 0 && isOfIntegers && keepsType)
    return steps.push({Step::Delta, {}, Size(dtype[2] - '0')});
  // These only round values before they are written.
  if (strcmp(own, "bitround") == 0 || (strcmp(own, "quantize") == 0 && keepsType)) return;
  fail("its codec \"%.40s\" is not supported. Blosc, zstd, gzip, zlib, LZ4, LZMA and bz2 are", name);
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

// Each little-endian integer is stored as its difference from the one before.
void sumDifferences(List<char> &bytes, Size width) {
  unsigned char *digits = reinterpret_cast<unsigned char *>(bytes.data());
  for (Size at = width, carry = 0; at < bytes.size(); at++) {
    carry = (at % width ? carry >> 8 : 0) + digits[at] + digits[at - width];
    digits[at] = static_cast<unsigned char>(carry);
  }
}

}  // namespace

void ZarrCodecs::decode(List<char> &encoded, List<char> &spare, char *to, Size bytes) const {
  Size length = encoded.size();
  bool isInPlace = false;
  for (Size index = steps.size(); index-- > 0; length = isInPlace ? length : encoded.size()) {
    const Step &step = steps[index];
    if (step.kind == Step::Checksum) removeChecksum(encoded);
    if (step.kind == Step::Delta) sumDifferences(encoded, step.width);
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
