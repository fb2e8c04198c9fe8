// Decodes an array of a VTK XML file: text, or bytes that are raw or in base64, and whole or in compressed blocks.
// Bytes are preceded by their count. Blocks are preceded by their count, their size, the last one's size, and the
// compressed size of each.
#include <string.h>

#include "core/error.h"
#include "io/codecs.h"
#include "io/formats/grid.h"
#include "io/formats/vti.h"
#include "io/packed-reader.h"
#include "io/stream-reader.h"

namespace dd {

namespace {

struct Base64Digits {
  constexpr Base64Digits() {
    for (signed char &value : values) value = -1;
    for (int digit = 0; digit < 64; digit++)
      values[int("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"[digit])] = digit;
    values[int('=')] = 0;
  }

  signed char values[256] = {};
};
constexpr Base64Digits base64;

class BinaryReader final : public PackedReader {
 public:
  // The file stands at the array's first byte.
  BinaryReader(InputFile &file, const XmlElement &root, bool isBase64, const ArrayHeader &given)
      : file(file), begin(ftell(file.stream())), isBase64(isBase64) {
    header = given;
    for (int axis = 0; axis < header.rank; axis++) storage.addAxis({header.axes[axis].size, 1, axis});
    storage.type = header.type;
    storage.isBigEndian = strcmp(root.attribute("byte_order", ""), "BigEndian") == 0;
    if (strcmp(root.attribute("header_type", ""), "UInt64") == 0) countType = SampleType::UInt64;
    const char *compressor = root.attribute("compressor", "");
    Size bytes = *compressor ? readBlockSizes(compressor) : readByteCount();
    if (bytes != storedBytes()) fail("its array has %lu bytes, but its Extent needs %lu", bytes, storedBytes());
    if (begin + encodedLength(skip + (*compressor ? ends.end()[-1] : bytes)) > file.size())
      fail("it is truncated: its array ends early");
    if (!*compressor && !isBase64) setSource(file, skip);
  }

 private:
  struct Scratch {
    List<char> text, packed, block;
    Size number = ~Size(0);  // of that block
  };

  Size encodedLength(Size bytes) const { return isBase64 ? divideUp(bytes, 3) * 4 : bytes; }

  void readEncoded(Size offset, char *to, Size count, List<char> &text) const {
    if (!isBase64) return file.readAt(begin + offset, to, count);
    Size lead = offset % 3;
    text.resize(encodedLength(lead + count));
    file.readAt(begin + offset / 3 * 4, text.data(), text.size());
    char *decoded = text.data();
    int invalid = 0;
    for (const char *group = text.begin(), *end = text.end(); group < end; group += 4, decoded += 3) {
      auto digit = [&](int at) -> int { return base64.values[static_cast<unsigned char>(group[at])]; };
      int bits = digit(0) * (1 << 18) | digit(1) * (1 << 12) | digit(2) * (1 << 6) | digit(3);
      invalid |= bits;
      decoded[0] = char(bits >> 16), decoded[1] = char(bits >> 8), decoded[2] = char(bits);
    }
    if (invalid < 0) fail("its array is truncated or damaged: it has characters that are not base64");
    memcpy(to, text.data() + lead, count);
  }

  void readCounts(Size *to, Size first, Size count) {
    List<char> stored(count * bytesOf(countType));
    readEncoded(first * bytesOf(countType), stored.data(), stored.size(), scratch[0].text);
    if (storage.isBigEndian != MachineIsBigEndian) swapBytes(stored.data(), countType, count);
    convertSamples(stored.data(), countType, reinterpret_cast<char *>(to), SampleType::UInt64, count);
  }

  // VTK encodes the count and the samples as one text, and some other writers as two.
  Size readByteCount() {
    Size bytes;
    readCounts(&bytes, 0, 1);
    char last = 0;
    if (isBase64) file.readAt(begin + encodedLength(bytesOf(countType)) - 1, &last, 1);
    if (last == '=') begin += encodedLength(bytesOf(countType));
    else skip = bytesOf(countType);
    return bytes;
  }

  Size readBlockSizes(const char *compressor) {
    if (strcmp(compressor, "vtkZLibDataCompressor") == 0) codec = Codec::Deflate;
    else if (strcmp(compressor, "vtkLZ4DataCompressor") == 0) codec = Codec::Lz4;
    else if (strcmp(compressor, "vtkLZMADataCompressor") == 0) codec = Codec::Lzma;
    else fail("its compressor, \"%.40s\", is not supported", compressor);
    Size counts[3];
    readCounts(counts, 0, 3);
    auto [blocks, size, lastSize] = counts;
    if (blocks == 0 || blocks > file.size() / 4 || size == 0 || size >> 31 || lastSize > size)
      fail("the list of its compressed blocks is damaged");
    blockBytes = size;
    ends.resize(blocks);
    readCounts(ends.data(), 3, blocks);
    Size total = 0;
    for (Size &end : ends) end = total += lesser(end, file.size());
    begin += encodedLength((3 + blocks) * bytesOf(countType));
    return (blocks - 1) * size + (lastSize ? lastSize : size);
  }

  void readBytes(Size offset, char *to, Size count, int thread) override {
    Scratch &own = scratch[thread];
    if (blockBytes == 0) return readEncoded(skip + offset, to, count, own.text);
    for (Size piece; count > 0; count -= piece, to += piece, offset += piece) {
      Size number = offset / blockBytes, start = number ? ends[number - 1] : 0;
      if (number != own.number) {
        own.packed.resize(ends[number] - start);
        readEncoded(start, own.packed.data(), own.packed.size(), own.text);
        own.block.resize(lesser(blockBytes, storedBytes() - number * blockBytes));
        if (decompress(codec, own.packed.data(), own.packed.size(), own.block.data(), own.block.size()) !=
            own.block.size()) {
          fail("its compressed block %lu is too short", number);
        }
        own.number = number;
      }
      memcpy(to, &own.block[offset % blockBytes], piece = lesser(count, blockBytes - offset % blockBytes));
    }
  }

  InputFile &file;
  Size begin, skip = 0;  // the samples begin `skip` decoded bytes after the file's byte `begin`
  bool isBase64;
  SampleType countType = SampleType::UInt32;
  Codec codec = Codec::Deflate;
  Size blockBytes = 0;  // 0 if it is not compressed
  List<Size> ends;      // of the compressed blocks
  Scratch scratch[MostFileThreads];
};

class TextReader final : public StreamReader {
 public:
  TextReader(InputFile &file, const ArrayHeader &given) {
    header = given;
    if (header.count() > file.size()) fail("it is truncated: it is too short for its %lu values", header.count());
    stream = file.stream();
    isText = true;
    wordsEndAt = '<';
  }
};

void seekContent(FILE *stream, const XmlElement &element) {
  fseek(stream, long(element.contentOffset), SEEK_SET);
  int next;
  while ((next = getc(stream)) == ' ' || next == '\n' || next == '\r' || next == '\t') continue;
  ungetc(next, stream);
}

}  // namespace

Reader *openVtkDataArray(InputFile &file, const XmlDocument &document, const XmlElement &array,
                         const ArrayHeader &header) {
  const char *format = array.require("format");
  bool isBase64 = true;
  if (strcmp(format, "appended") == 0) {
    const XmlElement *appended = document.find("AppendedData");
    if (appended) seekContent(file.stream(), *appended);
    if (!appended || getc(file.stream()) != '_') fail("it is truncated: its appended data are missing");
    fseek(file.stream(), long(lesser(asCount(array.number("offset", 0), "its offset"), file.size())), SEEK_CUR);
    isBase64 = strcmp(appended->require("encoding"), "base64") == 0;
  } else {
    seekContent(file.stream(), array);
    if (strcmp(format, "ascii") == 0) return new TextReader(file, header);
  }
  return new BinaryReader(file, *document.find("VTKFile"), isBase64, header);
}

}  // namespace dd
