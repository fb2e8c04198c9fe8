// The DICOM decoder: answers requests on its standard input, which is a socket, until that is closed.
#include <fcntl.h>
#include <gdcmPixmapReader.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "dicom-decoder/attributes.h"

using namespace dd;

// GDCM sets aside whatever length a file claims for an attribute, so the file's own size bounds each allocation.
static size_t mostBytes = ~size_t(0);

void *operator new(size_t bytes) {
  void *memory = bytes <= mostBytes ? malloc(bytes + !bytes) : nullptr;
  if (!memory) throw std::bad_alloc();
  return memory;
}
void operator delete(void *memory) noexcept { free(memory); }
void operator delete(void *memory, size_t) noexcept { free(memory); }

static const DicomStatus Fine = {};
static const Problem Damaged = {"it is truncated or damaged"}, Truncated = {"it is truncated: its pixels end early"};

static void reply(const void *bytes, size_t count) {
  for (ssize_t sent; count > 0; count -= sent, bytes = static_cast<const char *>(bytes) + sent) {
    if ((sent = send(0, bytes, count, MSG_NOSIGNAL)) < 0) _exit(0);
  }
}

struct RawFile {
  explicit RawFile(const char *path) : descriptor(open(path, O_RDONLY)), size(lseek(descriptor, 0, SEEK_END)) {
    mostBytes = 8 * size + (64 << 20);
  }
  ~RawFile() { close(descriptor); }

  // Gives 0 beyond the end.
  uint32_t wordAt(long offset, bool isBigEndian = false) const {
    unsigned char bytes[4] = {};
    if (pread(descriptor, bytes, 4, offset) != 4) return 0;
    uint32_t word = bytes[0] | bytes[1] << 8 | bytes[2] << 16 | uint32_t(bytes[3]) << 24;
    return isBigEndian ? __builtin_bswap32(word) : word;
  }

  int descriptor;
  long size;
};

// GDCM pads pixels that end early, so their length is checked here. `start` is where the reader has stopped.
static void locatePixels(const RawFile &raw, long start, const Attributes &top, DicomFile &file) {
  constexpr uint32_t PixelTag = 0x00107fe0, BigEndianPixelTag = 0x1000e07f, Item = 0xe000fffe, End = 0xe0ddfffe,
                     Undefined = ~0u;
  uint32_t tag = raw.wordAt(start - 8) == PixelTag ? PixelTag : raw.wordAt(start - 12);
  if (tag != PixelTag && tag != BigEndianPixelTag) throw Problem{"it is truncated, or has no Pixel Data of integers"};
  long length = raw.wordAt(start - 4, tag == BigEndianPixelTag);
  if (length == Undefined) {
    while (raw.wordAt(start) == Item) start += 8 + long(raw.wordAt(start + 4));
    if (raw.wordAt(start) != End) throw Truncated;
    return;
  }
  if (start + length > raw.size) throw Truncated;
  if (*file.unsupported) return;
  // An odd length is padded by one byte.
  double excess = double(length) - double(file.frameBytes()) * file.frames;
  if (excess < 0 || (excess > 1 && excess >= file.frameBytes()))
    throw Problem{"the length of its pixels does not fit its rows, columns and frames"};
  bool isPlanar = file.samples > 1 && top.integer(PlanarConfiguration, 0) == 1;
  if (tag == PixelTag && !isPlanar && top.integer(HighBit, file.bitsStored - 1) == file.bitsStored - 1)
    file.offset = start;
}

static void describe(const char *path) {
  RawFile raw(path);
  gdcm::Reader reader;
  reader.SetFileName(path);
  std::set<gdcm::Tag> skipped;
  skipped.insert(gdcm::Tag(PixelData));
  bool isRead = reader.ReadUpToTag(gdcm::Tag(PixelData), skipped);
  const gdcm::TransferSyntax &syntax = reader.GetFile().GetHeader().GetDataSetTransferSyntax();
  // A file that is deflated as a whole can only be read as a whole.
  gdcm::Reader whole;
  if (syntax.IsEncoded()) whole.SetFileName(path), isRead = whole.Read();
  if (!isRead) throw Damaged;
  Attributes top(&(syntax.IsEncoded() ? whole : reader).GetFile().GetDataSet());
  DicomFile file = {};
  describeFile(top, file);
  if (file.frames > raw.size) throw Problem{"it claims more frames than it has bytes"};
  if (file.frames > 0 && !syntax.IsEncoded()) locatePixels(raw, long(reader.GetStreamCurrentPosition()), top, file);
  // GDCM mixes up the bytes of the first, and writers disagree on the order of the halves of the second.
  if (syntax == gdcm::TransferSyntax::RLELossless && file.samples > 1 && file.bitsAllocated > 8)
    strcpy(file.unsupported, "it has colours of more than 8 bits in RLE");
  if (syntax == gdcm::TransferSyntax::ExplicitVRBigEndian && file.bitsAllocated == 32)
    strcpy(file.unsupported, "it has big-endian samples of 32 bits");
  std::string frames(file.frames * sizeof(DicomFrame), 0);
  if (file.frames > 0) describeFrames(top, reinterpret_cast<DicomFrame *>(&frames[0]), file.frames);
  reply(&Fine, sizeof Fine);
  reply(&file, sizeof file);
  reply(frames.data(), frames.size());
}

// The frames of the file that was decoded last.
static struct {
  std::string path, pixels;
  DicomFile file;
  bool isPlanar;
} decoded;

static void decodeFile(const char *path) {
  RawFile raw(path);
  gdcm::PixmapReader reader;
  reader.SetFileName(path);
  if (!reader.Read()) throw Damaged;
  decoded.path.clear();
  describeFile(Attributes(&reader.GetFile().GetDataSet()), decoded.file);
  const gdcm::Pixmap &pixmap = reader.GetPixmap();
  size_t bytes = decoded.file.frameBytes() * decoded.file.frames;
  const gdcm::ByteValue *plain = pixmap.GetDataElement().GetByteValue();
  if (pixmap.GetBufferLength() != bytes || (plain && plain->GetLength() < bytes))
    throw Problem{"its pixels do not fit its rows, columns and frames"};
  mostBytes += 4 * bytes;
  decoded.pixels.resize(bytes);
  if (!pixmap.GetBuffer(&decoded.pixels[0]))
    throw Problem{"its pixels are damaged, or in an encoding that GDCM cannot decode"};
  decoded.isPlanar = pixmap.GetPlanarConfiguration() == 1;
  decoded.path = path;
}

static void sendFrame(const char *path, int frame) {
  if (decoded.path != path) decodeFile(path);
  if (frame >= decoded.file.frames) throw Damaged;
  size_t bytes = decoded.file.frameBytes(), samples = decoded.file.samples, width = decoded.file.bitsAllocated / 8;
  const char *pixels = &decoded.pixels[frame * bytes];
  std::string interleaved(decoded.isPlanar ? bytes : 0, 0);
  for (size_t at = 0; at < interleaved.size() / width; at++) {
    memcpy(&interleaved[at * width], pixels + at % samples * (bytes / samples) + at / samples * width, width);
  }
  reply(&Fine, sizeof Fine);
  reply(decoded.isPlanar ? interleaved.data() : pixels, bytes);
}

int main() {
  // A core dump would hold a patient's data.
  const rlimit none = {};
  setrlimit(RLIMIT_CORE, &none);
  gdcm::Trace::WarningOff();
  gdcm::Trace::ErrorOff();
  reply(&Fine, sizeof Fine);
  for (DicomRequest request; recv(0, &request, sizeof request, MSG_WAITALL) == sizeof request;) {
    DicomStatus status = {};
    try {
      if (request.frame < 0) describe(request.path);
      else sendFrame(request.path, request.frame);
    } catch (const Problem &problem) {
      snprintf(status.problem, sizeof status.problem, "%s", problem.text);
    } catch (...) {
      snprintf(status.problem, sizeof status.problem, "%s", Damaged.text);
    }
    if (*status.problem) reply(&status, sizeof status);
  }
}
