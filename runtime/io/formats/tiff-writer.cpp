// Writes an uncompressed stack as ImageJ does: a page for each component of each slice. ImageJ reads such a stack as
// one block after the first page's offset, so the pages' directories come after all samples. libtiff cannot write that.
#include "io/formats/grid.h"
#include "io/formats/planes.h"
#include "io/formats/tiff-file.h"
#include "io/formats/tiff-stack.h"
#include "io/numbers.h"

namespace dd {

using namespace tiff;

namespace {

// Numbers are in the machine's byte order, which the header names.
struct DirectoryWriter {
  enum Type { Ascii = 2, Short = 3, Long = 4, Rational = 5, Long8 = 16 };

  Size offsetBytes() const { return isBig ? 8 : 4; }
  void put(Size value, Size bytes) {
    out.append(reinterpret_cast<char *>(&value) + (MachineIsBigEndian ? 8 - bytes : 0), bytes);
  }
  void putEntry(Tag tag, Type type, Size value, Size count = 1) {
    put(tag, 2), put(type, 2), put(count, offsetBytes());
    Size used = type == Short ? 2 : type == Long ? 4 : offsetBytes();
    put(value, used), put(0, offsetBytes() - used);
  }

  bool isBig;
  List<char> out;
};

// The two halves of a RATIONAL for 1 / spacing, as they lie in memory.
Size resolutionOf(double spacing) {
  constexpr double Largest = 4000000000;
  double scale = spacing > 1 ? Largest / spacing : Largest;
  dd_u32 halves[2] = {dd_u32(greater(scale, 1.0)), 0};
  halves[1] = dd_u32(greater(lesser(halves[0] * spacing + 0.5, Largest), 1.0));
  Size both;
  __builtin_memcpy(&both, halves, sizeof both);
  return both;
}

void describe(Text &text, const ArrayHeader &header, const Grid &grid, const char *path) {
  Size channels = componentsOf(header);
  text.format("ImageJ=1.11a\nimages=%lu\n", channels * grid.sizes[2]);
  if (channels > 1) text.format("channels=%lu\nhyperstack=true\nmode=grayscale\n", channels);
  if (grid.axes == 3) addNumber(text.format("slices=%lu\nspacing=", grid.sizes[2]), grid.spacing(2)), text.add("\n");
  text.add(isAnatomical(grid.space) ? "unit=mm\n" : "unit=unit\n");
  for (int axis = 0; axis < grid.axes && grid.isAligned(false); axis++) {
    if (grid.origin[axis] != 0)
      addNumber(text.format("%corigin=", "xyz"[axis]), -grid.origin[axis] / grid.spacing(axis)), text.add("\n");
  }
  Text note;
  addPlacementNote(note, header, path, false);
  if (note.size() > 0) text.format("%s=%s\n", TiffNoteKey, note.string());
}

void sendPages(OutgoingArray &array, Size pixels, Sink &sink) {
  const ArrayHeader &header = array.header;
  // A single slice may be too large to hold.
  if (componentsOf(header) == 1 || header.count() == pixels * componentsOf(header)) return sendComponentByComponent(array, sink);
  List<char> page(pixels * bytesOf(header.type));
  forEachSlab(array, pixels, [&](const char *values, Size) {
    for (Size component = 0; component < componentsOf(header); component++) {
      copyComponent(header, values, component, pixels, page.data());
      sink.write(page.data(), page.size());
    }
  });
}

void writeTiff(OutgoingArray &array, const char *path, OutputFiles &files) {
  constexpr Size DirectoryRoom = 320;
  const ArrayHeader &header = array.header;
  Grid grid(header);
  Text description;
  describe(description, header, grid, path);
  Size pages = componentsOf(header) * grid.sizes[2], pageBytes = header.bytes() / pages;
  DirectoryWriter writer = {(header.bytes() + pages * DirectoryRoom + 4096) >> 32 != 0, {}};

  // The header, the resolutions, the description, the samples, and the directories at an even offset.
  Size resolutions = 16, text = resolutions + 16, samples = divideUp(text + description.size() + 1, 16) * 16;
  Size directory = divideUp(samples + header.bytes(), 2) * 2,
       resolution[2] = {resolutionOf(grid.spacing(0)), resolutionOf(grid.spacing(1))};
  writer.out.append(MachineIsBigEndian ? "MM" : "II", 2);
  writer.put(writer.isBig ? 43 : 42, 2);
  if (writer.isBig) writer.put(8, 2), writer.put(0, 2);
  writer.put(directory, writer.offsetBytes());
  while (writer.out.size() < resolutions) writer.out.push(0);
  writer.put(resolution[0], 8), writer.put(resolution[1], 8);
  writer.out.append(description.string(), description.size());
  while (writer.out.size() < samples) writer.out.push(0);
  OutputFile &file = files.add(path);
  file.write(writer.out.data(), samples);
  sendPages(array, grid.sizes[0] * grid.sizes[1], file);
  file.write("", header.bytes() % 2);

  bool isSigned = header.type < SampleType::Float32 && int(header.type) % 2 == 0;
  DirectoryWriter::Type offsetType = writer.isBig ? writer.Long8 : writer.Long;
  for (Size page = 0; page < pages; page++) {
    writer.out.clear();
    writer.put(page == 0 ? 14 : 13, writer.isBig ? 8 : 2);
    writer.putEntry(ImageWidth, writer.Long, grid.sizes[0]);
    writer.putEntry(ImageLength, writer.Long, grid.sizes[1]);
    writer.putEntry(BitsPerSample, writer.Short, 8 * bytesOf(header.type));
    writer.putEntry(Compression, writer.Short, 1);
    writer.putEntry(Photometric, writer.Short, 1);
    if (page == 0) writer.putEntry(ImageDescription, writer.Ascii, text, description.size() + 1);
    writer.putEntry(StripOffsets, offsetType, samples + page * pageBytes);
    writer.putEntry(SamplesPerPixel, writer.Short, 1);
    writer.putEntry(RowsPerStrip, writer.Long, grid.sizes[1]);
    writer.putEntry(StripByteCounts, offsetType, pageBytes);
    writer.putEntry(XResolution, writer.Rational, writer.isBig ? resolution[0] : resolutions);
    writer.putEntry(YResolution, writer.Rational, writer.isBig ? resolution[1] : resolutions + 8);
    writer.putEntry(ResolutionUnit, writer.Short, 1);
    writer.putEntry(SampleFormat, writer.Short, isReal(header.type) ? Real : isSigned ? Signed : Unsigned);
    directory += writer.out.size() + writer.offsetBytes();
    writer.put(page + 1 < pages ? directory : 0, writer.offsetBytes());
    file.write(writer.out.data(), writer.out.size());
  }
}

}  // namespace

const OutputFormat tiffFormat = {refusesOtherThanGrids, writeTiff, false, nullptr};

}  // namespace dd
