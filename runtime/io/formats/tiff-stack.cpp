// Reads the descriptions of ImageJ and tifffile.
#include "io/formats/tiff-stack.h"

#include <string.h>

#include "core/error.h"
#include "io/formats/grid.h"
#include "io/formats/numpy.h"

namespace dd {

ArrayAxis &TiffStack::addAxis(Size size, Size chunk, AxisKind kind) {
  storage.addAxis({size, chunk, header.rank});
  return header.addAxis(size, kind);
}

ArrayAxis &TiffStack::addPageAxis(Size size, AxisKind kind) {
  ArrayAxis &axis = addAxis(size, 1, kind);
  if (header.count() == 0) fail("its description gives an axis the size 0");
  planes *= size;
  return axis;
}

// ImageJ writes lines of `key=value`. Gives null if the key is absent.
static const char *imageJValue(const char *description, const char *key, Text &value) {
  Text start;
  const char *found = strstr(description, start.add("\n").add(key).add("=").string());
  return found ? value.add(found + start.size(), strcspn(found + start.size(), "\r\n")).string() : nullptr;
}

static double imageJNumber(const char *description, const char *key, double fallback) {
  Text value;
  if (imageJValue(description, key, value)) readExactly(value.string(), &fallback, 1, key);
  return fallback;
}

// ImageJ stores signed 16-bit values, such as a CT's, as unsigned ones with a straight line to take them back.
void TiffStack::applyCalibration(const char *description) {
  enum { StraightLine = 0, None = 20 };
  const double function = imageJNumber(description, "cf", None);
  if (function == None) return;
  if (function != StraightLine) fail("ImageJ has calibrated its values with a curve. Convert it to 32 bits there");
  storage.rescale = {imageJNumber(description, "c1", 1), imageJNumber(description, "c0", 0)};
  const bool isSigned =
      storage.type == SampleType::UInt16 && storage.rescale.slope == 1 && storage.rescale.intercept == -32768;
  if (!storage.rescale.changesNothing()) header.type = isSigned ? SampleType::Int16 : SampleType::Float64;
}

void TiffStack::describeImageJ(const char *description, Size pagesInFile) {
  auto count = [&](const char *key, Size fallback) {
    return asCount(imageJNumber(description, key, double(fallback)), key);
  };
  Size images = count("images", pagesInFile), channels = count("channels", 1), frames = count("frames", 1);
  const Size slices = count("slices", images / greater<Size>(channels * frames, 1));
  // Bio-Formats counts the colours of one page as channels, and may count them as images too.
  if (page.samples > 1 && channels == page.samples && slices * frames >= pagesInFile) {
    if (images == channels * slices * frames) images /= channels;
    channels = 1;
  }
  // Micro-Manager says which axis changes fastest.
  Text given;
  const char *order = imageJValue(description, "order", given) ?: "czt";
  if (strlen(order) != 3 || !strpbrk(order, "cC") || !strpbrk(order, "zZ") || !strpbrk(order, "tT"))
    fail("its description has the order \"%.10s\"", order);
  ArrayAxis &z = header.axes[header.rank + strcspn(order, "zZ")];
  for (; *order; order++) {
    if (strchr("cC", *order)) addPageAxis(channels, AxisKind::List);
    else if (strchr("zZ", *order)) addPageAxis(slices, AxisKind::Space);
    else addPageAxis(frames, AxisKind::Time);
  }
  if (planes != images) fail("its description has %lu images, but channels, slices and frames for %lu", images, planes);
  z.spacing = imageJNumber(description, "spacing", 0) ?: 1;
  Text unit, yUnit, zUnit, note;
  const char *own = imageJValue(description, "unit", unit);
  header.axes[x + 1].spacing *= unitRatio(imageJValue(description, "yunit", yUnit), own);
  z.spacing *= unitRatio(imageJValue(description, "zunit", zUnit), own);
  // ImageJ's origin is the pixel at which the coordinate is 0.
  header.axes[x].start = -imageJNumber(description, "xorigin", 0) * header.axes[x].spacing;
  header.axes[x + 1].start = -imageJNumber(description, "yorigin", 0) * header.axes[x + 1].spacing;
  z.start = -imageJNumber(description, "zorigin", 0) * z.spacing;
  applyCalibration(description);
  if (imageJValue(description, TiffNoteKey, note)) applyPlacementNote(note.string(), header);
}

static const char *const ShapeKey = "\"shape\": [";

bool isShapeDescription(const char *description) { return description[0] == '{' && strstr(description, ShapeKey); }

bool hasSliceSpacing(const char *description) {
  return strstr(description, "\nspacing=") || strstr(description, "PhysicalSizeZ=");
}

// Puts the header's axes x, y and z in that order. Takes a letter for each axis.
void TiffStack::sortAxes(char *letters) {
  for (int first = 0; first < header.rank; first++) {
    for (int second = first + 1; second < header.rank; second++) {
      if (letters[second] < 'X' || letters[first] > 'Z' || letters[first] <= letters[second]) continue;
      exchange(letters[first], letters[second]);
      exchange(header.axes[first], header.axes[second]);
      for (int index = 0; index < storage.rank; index++) {
        int &axis = storage.axes[index].axis;
        axis = axis == first ? second : axis == second ? first : axis;
      }
    }
  }
}

// tifffile writes the array's shape as JSON, and sometimes a letter for each axis. Its pages are the last axes.
bool TiffStack::describeShape(const char *description, Size pagesInFile, const ImageType *image) {
  if (!isShapeDescription(description)) return false;
  const char *lettersStart = "\"axes\": \"", *sizes = strstr(description, ShapeKey) + strlen(ShapeKey);
  Text list;
  double shape[MostAxes], product = 1;
  int rank = readNumbers(list.add(sizes, strcspn(sizes, "]")).string(), shape, MostAxes, "its shape");
  for (int index = 0; index < rank; index++) product *= shape[index];
  // Pages that were added one at a time each have a shape of their own.
  if (product < double(header.count()) * double(pagesInFile)) return false;
  const char *letters = strstr(description, lettersStart);
  if (letters && strcspn(letters += strlen(lettersStart), "\"") != Size(rank)) letters = nullptr;
  char named[MostAxes] = {};
  for (int index = rank - 1, next = 0; index >= 0; index--) {
    Size size = asCount(shape[index], "its shape");
    while (next < pageRank && header.axes[next].size == 1) next++;
    if (size == 1) continue;
    if (next < pageRank && header.axes[next].size != size) fail("the shape in its description does not fit its pages");
    ArrayAxis &axis = next < pageRank ? header.axes[next++] : addPageAxis(size, AxisKind::Unknown);
    char letter = named[&axis - header.axes] = letters ? letters[index] : 'Q';
    if (strchr("XYZ", letter)) axis.kind = AxisKind::Space;
    else if (letter == 'T') axis.kind = AxisKind::Time;
    else if (letter == 'C' || letter == 'S') axis.kind = AxisKind::List;
    else if (axis.kind != AxisKind::Color) axis.kind = AxisKind::Unknown;
  }
  // tifffile takes an axis of length 3 or 4 before the rows for colours, whatever it is.
  const Size samples = page.samples;
  if (page.isPlanar && header.axes[2].kind == AxisKind::Color) {
    const bool isWanted = image && Size(image->components) == samples && header.rank == image->dimension + 1;
    const bool hasRival =
        header.axes[0].size == samples || (header.rank > 3 && header.axes[header.rank - 1].size == samples);
    if (!isWanted || hasRival) header.axes[2].kind = AxisKind::Unknown;
  }
  if (letters) sortAxes(named);
  else markComponents(header, storage, image);
  // Channels may lie between the slices and the rows too, as in ImageJ.
  if (ArrayAxis *axes = header.axes; !letters && image && image->dimension == 3 && header.rank == 4) {
    const Size size = image->components;
    if (axes[2].size == size && axes[0].size != size && axes[3].size != size) axes[2].kind = AxisKind::List;
  }
  if (header.rank == 2) addPageAxis(1, AxisKind::Space);
  return true;
}

void TiffStack::describe(const char *description, Size pagesInFile, const ImageType *image) {
  if (strncmp(description, "ImageJ=", 7) == 0) describeImageJ(description, pagesInFile);
  else if (!describeShape(description, pagesInFile, image)) addPageAxis(pagesInFile, AxisKind::Space);
}

void TiffStack::findSlices(const ImageType *image) {
  if (!image || image->dimension != 3 || Size(image->components) != page.samples || planes == 1) return;
  ArrayAxis *z = nullptr, *pages = nullptr;
  for (int index = pageRank; index < header.rank; index++) {
    ArrayAxis &axis = header.axes[index];
    if (axis.kind == AxisKind::Space && axis.size == 1) z = &axis;
    if (axis.size == planes) pages = &axis;
  }
  if (!z || !pages) return;
  exchange(*z, *pages);
  exchange(z->size, pages->size);
}

}  // namespace dd
