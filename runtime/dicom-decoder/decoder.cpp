// The DICOM decoder: answers requests on its standard input, which is a socket, until that is closed.
#include <sys/resource.h>
#include <sys/socket.h>

#include <memory>

#include "dicom-decoder/colours.h"
#include "dicom-decoder/mosaic.h"
#include "dicom-decoder/order.h"
#include "dicom-decoder/pixels.h"

using namespace dd;

void *operator new(size_t bytes) {
  void *memory = bytes <= mostBytes ? malloc(bytes + !bytes) : nullptr;
  if (!memory) throw std::bad_alloc();
  return memory;
}
void operator delete(void *memory) noexcept { free(memory); }
void operator delete(void *memory, size_t) noexcept { free(memory); }

static const DicomStatus Fine = {};

static void reply(const void *bytes, size_t count) {
  for (ssize_t sent; count > 0; count -= sent, bytes = static_cast<const char *>(bytes) + sent) {
    if ((sent = send(0, bytes, count, MSG_NOSIGNAL)) < 0) _exit(0);
  }
}

// A file whose attributes have been read.
class Source {
 public:
  explicit Source(const char *path) : raw(path) {
    reader->SetFileName(path);
    bool isRead = reader->ReadUpToTag(gdcm::Tag(PixelData), {gdcm::Tag(PixelData)});
    syntax = reader->GetFile().GetHeader().GetDataSetTransferSyntax();
    // A file that is deflated as a whole can only be read as a whole.
    if (syntax.IsEncoded()) reader.reset(new gdcm::Reader), reader->SetFileName(path), isRead = reader->Read();
    if (!isRead) throw Damaged;
    top = Attributes(&reader->GetFile().GetDataSet());
    try {
      examine();
    } catch (const Problem &problem) {
      // It must not keep the other series of its folder from being read.
      file = stored;
      file.frames = 1;
      file.isDamaged = true;
      snprintf(file.unsupported, sizeof file.unsupported, "%s", problem.text);
      frames.assign(1, {});
    }
  }

  void sendDescription() const {
    reply(&Fine, sizeof Fine);
    reply(&file, sizeof file);
    reply(frames.data(), frames.size() * sizeof(DicomFrame));
  }

  void sendFrame(int number) {
    if (number >= file.frames || *file.unsupported) throw Damaged;
    const char *decoded = pixels.decode(mosaic.tiles ? 0 : number, top, syntax);
    std::string frame = mosaic.tiles ? mosaic.cut(decoded, stored, number) : std::string(decoded, stored.frameBytes());
    raw.allow(file.frameBytes());
    if (tables.exist()) frame = tables.apply(frame, stored);
    else if (pixels.isYbr && stored.samples == 3 && stored.bitsAllocated == 8) convertYbrToRgb(frame);
    reply(&Fine, sizeof Fine);
    reply(frame.data(), frame.size());
  }

  const RawFile raw;

 private:
  void refuse(const char *reason) {
    if (!*stored.unsupported) snprintf(stored.unsupported, sizeof stored.unsupported, "%s", reason);
  }

  void examine() {
    describeFile(top, stored);
    if (stored.frames > raw.size) throw Problem{"it claims more frames than it has bytes"};
    if (stored.frames > 0) examinePixels();
    file = stored;
    if (mosaic.tiles) mosaic.describe(file);
    if (tables.exist()) tables.describe(file);
    file.isDecodedWhole = file.frames > 1 && (mosaic.tiles || !pixels.hasSeparateFrames());
    frames.resize(file.frames);
    if (file.frames > 0) describeFrames(top, frames.data(), stored.frames);
    orderFrames(top, frames.data(), stored.frames);
    if (mosaic.tiles) mosaic.place(file, frames.data());
  }

  void examinePixels() {
    refuse(mosaic.read(reader->GetFile().GetDataSet(), stored));
    // A label map's palette is only for showing it.
    if (!stored.segments) refuse(tables.read(top, stored));
    const bool hasBits = top.integer(BitsAllocated, 0) == 1;
    if (hasBits && syntax.IsEncapsulated()) refuse("it has compressed samples of 1 bit");
    else if (stored.isReal || (hasBits && syntax.IsEncoded())) pixels.adopt(top);
    else if (!syntax.IsEncoded()) pixels.locate(long(reader->GetStreamCurrentPosition()), top);
    if (!mosaic.tiles && !tables.exist() && !pixels.isYbr) stored.offset = pixels.plainOffset;
    // GDCM mixes up the bytes of the first, and writers disagree on the order of the bytes of the second.
    if (syntax == gdcm::TransferSyntax::RLELossless && stored.samples > 1 && stored.bitsAllocated > 8)
      refuse("it has colours of more than 8 bits in RLE");
    if (syntax == gdcm::TransferSyntax::ExplicitVRBigEndian && (hasBits || stored.bitsAllocated >= 32 || tables.exist()))
      refuse("it has big-endian samples of 1, 32 or 64 bits, or a big-endian palette or Modality LUT");
  }

  std::unique_ptr<gdcm::Reader> reader{new gdcm::Reader};
  gdcm::TransferSyntax syntax;
  Attributes top;
  DicomFile stored = {}, file;  // as the pixels lie in the file, and as they are sent
  std::vector<DicomFrame> frames;
  StoredPixels pixels{raw, stored};
  Mosaic mosaic;
  LookupTables tables;
};

int main() {
  // A core dump would hold a patient's data.
  const rlimit none = {};
  setrlimit(RLIMIT_CORE, &none);
  gdcm::Trace::WarningOff();
  gdcm::Trace::ErrorOff();
  reply(&Fine, sizeof Fine);
  std::unique_ptr<Source> source;
  for (DicomRequest request; recv(0, &request, sizeof request, MSG_WAITALL) == sizeof request;) {
    DicomStatus status = {};
    try {
      if (source && source->raw.path != request.path) source.reset();
      if (!source) source.reset(new Source(request.path));
      if (request.frame < 0) source->sendDescription();
      else source->sendFrame(request.frame);
    } catch (const Problem &problem) {
      snprintf(status.problem, sizeof status.problem, "%s", problem.text);
    } catch (...) {
      snprintf(status.problem, sizeof status.problem, "%s", Damaged.text);
    }
    if (*status.problem) reply(&status, sizeof status);
  }
}
