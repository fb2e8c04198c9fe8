// Finds the stored pixels of a file, and has GDCM decode them.
#ifndef DD_DICOM_DECODER_PIXELS_H
#define DD_DICOM_DECODER_PIXELS_H

#include <fcntl.h>
#include <gdcmPixmapReader.h>
#include <gdcmSequenceOfFragments.h>
#include <unistd.h>

#include <vector>

#include "dicom-decoder/attributes.h"

namespace dd {

inline constexpr Problem Damaged = {"it is truncated or damaged"},
                         Truncated = {"it is truncated: its pixels end early"};

// GDCM sets aside whatever length a file claims for an attribute, so the file's own size bounds each allocation.
inline size_t mostBytes = ~size_t(0);

struct RawFile {
  explicit RawFile(const char *path)
      : path(path), descriptor(open(path, O_RDONLY)), size(lseek(descriptor, 0, SEEK_END)) {
    allow(0);
  }
  ~RawFile() { close(descriptor); }

  void allow(size_t pixelBytes) const { mostBytes = 8 * size + (64 << 20) + 4 * pixelBytes; }

  // Gives 0 beyond the end.
  uint32_t wordAt(long offset, bool isBigEndian = false) const {
    unsigned char bytes[4] = {};
    if (pread(descriptor, bytes, 4, offset) != 4) return 0;
    uint32_t word = bytes[0] | bytes[1] << 8 | bytes[2] << 16 | uint32_t(bytes[3]) << 24;
    return isBigEndian ? __builtin_bswap32(word) : word;
  }

  const std::string path;
  const int descriptor;
  const long size;
};

class StoredPixels {
 public:
  StoredPixels(const RawFile &raw, const DicomFile &file) : raw(raw), file(file) {}

  // GDCM pads pixels that end early, so their length is checked here. `start` is where its reader has stopped.
  void locate(long start, const Attributes &top) {
    constexpr uint32_t PixelTag = 0x00107fe0, BigEndianPixelTag = 0x1000e07f, Undefined = ~0u;
    uint32_t tag = raw.wordAt(start - 8) == PixelTag ? PixelTag : raw.wordAt(start - 12);
    if (tag != PixelTag && tag != BigEndianPixelTag) throw Problem{"it is truncated, or has no Pixel Data"};
    long length = raw.wordAt(start - 4, tag == BigEndianPixelTag);
    if (length == Undefined) return listFragments(start);
    if (start + length > raw.size) throw Truncated;
    if (*file.unsupported) return;
    checkLength(length, top);
    if (top.integer(BitsAllocated, 0) == 1) return void(bitsOffset = start);
    const bool isHalved = top.text(Photometric) == "YBR_FULL_422";
    bool isPlanar = file.samples > 1 && top.integer(PlanarConfiguration, 0) == 1;
    if (tag == PixelTag && !isPlanar && !isHalved && top.integer(HighBit, file.bitsStored - 1) == file.bitsStored - 1)
      plainOffset = start;
    isYbr = top.text(Photometric) == "YBR_FULL";
  }

  // For reals and single bits that GDCM has read with the attributes, and has no decoder for.
  void adopt(const Attributes &top) {
    inMemory = top.bytes(FloatPixelData) ?: top.bytes(DoubleFloatPixelData) ?: top.bytes(PixelData);
    if (!inMemory) throw Truncated;
    if (!*file.unsupported) checkLength(inMemory->GetLength(), top);
  }

  // Whether one frame can be decoded without the others.
  bool hasSeparateFrames() const {
    return plainOffset || bitsOffset || firstFragments.size() == size_t(file.frames) + 1;
  }

  // Gives a frame with its samples interleaved. It is valid until the next call.
  const char *decode(int frame, const Attributes &top, const gdcm::TransferSyntax &syntax) {
    if (file.isReal) return inMemory->GetPointer() + frame * file.frameBytes();
    if (bitsOffset || inMemory) return unpackBits(frame);
    // GDCM's reader of whole files mends the faults of some scanners, but aborts on some valid palettes.
    const bool isAlone = hasSeparateFrames() && (plainOffset || file.frames > 1 || top.has(RedPaletteDescriptor));
    if (held != (isAlone ? frame : 0)) {
      if (plainOffset) decoded = read({plainOffset + frame * file.frameBytes(), file.frameBytes()});
      else if (isAlone) decodeFrame(frame, top, syntax);
      else decodeAll();
      held = isAlone ? frame : 0;
    }
    return decoded.data() + (frame - held) * file.frameBytes();
  }

  long plainOffset = 0;  // of the pixels, if they are plain little-endian numbers
  bool isYbr = false;    // of what was decoded last

 private:
  struct Fragment {
    long offset, length;
  };

  std::string read(const Fragment &fragment) const {
    std::string bytes(fragment.length, 0);
    if (pread(raw.descriptor, &bytes[0], bytes.size(), fragment.offset) != fragment.length) throw Truncated;
    return bytes;
  }

  // Two neighbours share their blue and red in YBR_FULL_422. An odd length is padded by one byte.
  void checkLength(long length, const Attributes &top) const {
    double frameBytes = double(file.frameBytes()) * (top.text(Photometric) == "YBR_FULL_422" ? 2 : 3) / 3;
    if (top.integer(BitsAllocated, 0) == 1) frameBytes /= 8;
    const double excess = double(length) - frameBytes * file.frames;
    if (excess < 0 || (excess >= 2 && excess >= frameBytes))
      throw Problem{"the length of its pixels does not fit its rows, columns and frames"};
  }

  // A byte's lowest bit comes first, and a frame may begin within a byte.
  const char *unpackBits(int frame) {
    const long count = file.frameBytes(), first = frame * count / 8, lead = frame * count % 8;
    const long length = (lead + count + 7) / 8;
    const std::string bytes =
        inMemory ? std::string(inMemory->GetPointer() + first, length) : read({bitsOffset + first, length});
    decoded.resize(count);
    for (long at = 0; at < count; at++) decoded[at] = bytes[(lead + at) / 8] >> (lead + at) % 8 & 1;
    return decoded.data();
  }

  // Compressed pixels are a list of fragments, after a table of offsets that may be empty. A frame has one or more.
  void listFragments(long start) {
    constexpr uint32_t Item = 0xe000fffe, End = 0xe0ddfffe;
    for (bool isTable = true; raw.wordAt(start) == Item; isTable = false) {
      const Fragment fragment = {start + 8, raw.wordAt(start + 4)};
      if (!isTable) fragments.push_back(fragment);
      start = fragment.offset + fragment.length;
    }
    if (raw.wordAt(start) != End) throw Truncated;
    for (size_t index = 0; index < fragments.size(); index++) {
      if (index == 0 || fragments.size() == size_t(file.frames) || beginsPicture(fragments[index]))
        firstFragments.push_back(index);
    }
    firstFragments.push_back(fragments.size());
  }

  bool beginsPicture(const Fragment &fragment) const {
    constexpr uint32_t Jpeg = 0xffd8ff, Jpeg2000 = 0xff4fff51;
    const uint32_t word = raw.wordAt(fragment.offset, true);
    return word >> 8 == Jpeg || word == Jpeg2000;
  }

  void decodeAll() {
    gdcm::PixmapReader reader;
    reader.SetFileName(raw.path.c_str());
    if (!reader.Read()) throw Damaged;
    take(reader.GetPixmap(), file.frames);
  }

  void decodeFrame(int frame, const Attributes &top, const gdcm::TransferSyntax &syntax) {
    gdcm::SmartPointer<gdcm::SequenceOfFragments> own = new gdcm::SequenceOfFragments;
    for (size_t index = firstFragments[frame]; index < firstFragments[frame + 1]; index++) {
      const std::string bytes = read(fragments[index]);
      gdcm::Fragment fragment;
      fragment.SetByteValue(bytes.data(), uint32_t(bytes.size()));
      own->AddFragment(fragment);
    }
    gdcm::DataElement element{gdcm::Tag(PixelData)};
    element.SetValue(*own);
    gdcm::Pixmap pixmap;
    pixmap.SetNumberOfDimensions(2);
    pixmap.SetDimension(0, file.columns);
    pixmap.SetDimension(1, file.rows);
    pixmap.SetPixelFormat(gdcm::PixelFormat(file.samples, file.bitsAllocated, file.bitsStored,
                                            top.integer(HighBit, file.bitsStored - 1), file.isSigned));
    pixmap.SetPhotometricInterpretation(gdcm::PhotometricInterpretation::GetPIType(top.text(Photometric).c_str()));
    pixmap.SetTransferSyntax(syntax);
    pixmap.SetPlanarConfiguration(file.samples > 1 && top.integer(PlanarConfiguration, 0) == 1);
    pixmap.SetDataElement(element);
    take(pixmap, 1);
  }

  void take(const gdcm::Pixmap &pixmap, int frames) {
    const size_t frameBytes = file.frameBytes(), bytes = frameBytes * frames;
    const bool isHalved = pixmap.GetPhotometricInterpretation() == gdcm::PhotometricInterpretation::YBR_FULL_422;
    const gdcm::ByteValue *plain = pixmap.GetDataElement().GetByteValue();
    if (pixmap.GetBufferLength() != bytes || (plain && plain->GetLength() < (isHalved ? bytes / 3 * 2 : bytes)))
      throw Problem{"its pixels do not fit its rows, columns and frames"};
    raw.allow(bytes);
    std::string pixels(bytes, 0);
    if (!pixmap.GetBuffer(&pixels[0]))
      throw Problem{"its pixels are damaged, or in an encoding that GDCM cannot decode"};
    for (int frame = 0; frame < frames && pixmap.GetPlanarConfiguration() == 1; frame++)
      interleave(&pixels[frame * frameBytes]);
    const gdcm::PhotometricInterpretation colours = pixmap.GetPhotometricInterpretation();
    isYbr = colours == colours.YBR_FULL || colours == colours.YBR_FULL_422;
    decoded.swap(pixels);
  }

  void interleave(char *frame) const {
    const size_t bytes = file.frameBytes(), samples = file.samples, width = file.bitsAllocated / 8;
    const std::string planes(frame, bytes);
    for (size_t at = 0; at < bytes / width; at++)
      memcpy(frame + at * width, planes.data() + at % samples * (bytes / samples) + at / samples * width, width);
  }

  const RawFile &raw;
  const DicomFile &file;
  long bitsOffset = 0;  // of the pixels, if they are single bits
  const gdcm::ByteValue *inMemory = nullptr;
  std::vector<Fragment> fragments;
  std::vector<size_t> firstFragments;  // of each frame, and then their count
  std::string decoded;
  int held = -1;  // the first frame in that
};

}  // namespace dd

#endif
