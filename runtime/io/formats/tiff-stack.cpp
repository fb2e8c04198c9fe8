// Reads the three kinds of description.
#include "io/formats/tiff-stack.h"

#include <string.h>

#include "core/error.h"
#include "io/formats/grid.h"
#include "io/formats/numpy.h"
#include "io/formats/xml.h"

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

void TiffStack::describeImageJ(const char *description, Size pagesInFile) {
  auto count = [&](const char *key, Size fallback) {
    return asCount(imageJNumber(description, key, double(fallback)), key);
  };
  Size images = count("images", pagesInFile), channels = count("channels", 1), frames = count("frames", 1);
  addPageAxis(channels, AxisKind::List);
  ArrayAxis &z = addPageAxis(count("slices", images / channels / greater<Size>(frames, 1)), AxisKind::Space);
  addPageAxis(frames, AxisKind::Time);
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
  if (imageJValue(description, TiffNoteKey, note)) applyPlacementNote(note.string(), header);
}

static const XmlElement &chooseOmeImage(const XmlDocument &document, const char *chosen) {
  const XmlElement *found = nullptr;
  Text names;
  int count = 0;
  for (const XmlElement *element : document.elements) {
    if (!element->isNamed("Pixels") || !element->parent) continue;
    names.format("%s%d (\"%.40s\")", count ? ", " : "", count + 1, element->parent->attribute("Name", ""));
    count++;
    if (!chosen || strcmp(chosen, Text().format("%d", count).string()) == 0) found = element;
  }
  if (count == 0) fail("its OME description is in another file, which is not supported");
  if (!found || (!chosen && count > 1))
    fail("it holds the series %s. Choose one by adding to its name, as in FILE#series=1", names.string());
  return *found;
}

void TiffStack::describeOme(const char *description, Choices &choices) {
  XmlDocument document;
  if (document.parse(description, strlen(description))) document.parse("", 0);
  const XmlElement &pixels = chooseOmeImage(document, choices.take("series"));
  const char *order = pixels.require("DimensionOrder");
  if (strlen(order) != 5 || !strchr(order + 2, 'Z') || !strchr(order + 2, 'C') || !strchr(order + 2, 'T'))
    fail("its DimensionOrder is \"%.10s\"", order);
  Size samples = header.count() / header.axes[x].size / header.axes[x + 1].size, sizes[3];
  auto name = [](const char *start, char letter, const char *end, Text &&text) {
    return text.format("%s%c%s", start, letter, end).string();
  };
  auto applySpacing = [&](ArrayAxis &axis, char letter) {
    const char *unit = pixels.attribute(name("PhysicalSize", letter, "Unit", {}), "um");
    double ratio = unitRatio(unit, pixels.attribute("PhysicalSizeXUnit", "um"));
    if (double size = pixels.number(name("PhysicalSize", letter, "", {}), 0)) axis.spacing = size * ratio;
  };
  applySpacing(header.axes[x], 'X');
  applySpacing(header.axes[x + 1], 'Y');
  for (int index = 0; index < 3; index++) {
    char letter = order[2 + index];
    sizes[index] =
        asCount(pixels.number(name("Size", letter, "", {}), 1), "its OME description") / (letter == 'C' ? samples : 1);
    ArrayAxis &axis = addPageAxis(sizes[index], letter == 'Z'   ? AxisKind::Space
                                                : letter == 'T' ? AxisKind::Time
                                                                : AxisKind::List);
    if (letter == 'Z') applySpacing(axis, 'Z');
  }

  constexpr Size MostPlanes = 1 << 24;
  if (planes > MostPlanes) fail("its OME description claims %lu planes", planes);
  pages.resize(planes);
  pages.fillBytes(0xff);
  const char *fileName = nullptr;
  for (const XmlElement *element : document.elements) {
    if (const char *named = element->isNamed("UUID") ? element->attribute("FileName") : nullptr) {
      if (fileName && strcmp(fileName, named) != 0) fail("its planes are in several files, which is not supported");
      fileName = named;
    }
    if (element->parent != &pixels || !element->isNamed("TiffData")) continue;
    Size plane = 0, page = asCount(element->number("IFD", 0), "its TiffData");
    for (int index = 2; index >= 0; index--)
      plane =
          plane * sizes[index] + asCount(element->number(name("First", order[2 + index], "", {}), 0), "its TiffData");
    Size count = asCount(element->number("PlaneCount", element->attribute("IFD") ? 1 : double(planes)), "its TiffData");
    while (count-- > 0 && plane < planes) pages[plane++] = page++;
  }
}

// tifffile writes the array's shape as JSON, and sometimes a letter for each axis. Its pages are the last axes.
bool TiffStack::describeShape(const char *description, Size pagesInFile, const ImageType *image) {
  const char *key = "\"shape\": [", *lettersStart = "\"axes\": \"", *sizes = strstr(description, key);
  if (description[0] != '{' || !sizes) return false;
  sizes += strlen(key);
  Text list;
  double shape[MostAxes], product = 1;
  int rank = readNumbers(list.add(sizes, strcspn(sizes, "]")).string(), shape, MostAxes, "its shape");
  for (int index = 0; index < rank; index++) product *= shape[index];
  // Pages that were added one at a time each have a shape of their own.
  if (product < double(header.count()) * double(pagesInFile)) return false;
  const char *letters = strstr(description, lettersStart);
  if (letters && strcspn(letters += strlen(lettersStart), "\"") != Size(rank)) letters = nullptr;
  for (int index = rank - 1, next = 0; index >= 0; index--) {
    Size size = asCount(shape[index], "its shape");
    while (next < pageRank && header.axes[next].size == 1) next++;
    if (size == 1) continue;
    if (next < pageRank && header.axes[next].size != size) fail("the shape in its description does not fit its pages");
    ArrayAxis &axis = next < pageRank ? header.axes[next++] : addPageAxis(size, AxisKind::Unknown);
    char letter = letters ? letters[index] : 'Q';
    if (strchr("XYZ", letter)) axis.kind = AxisKind::Space;
    else if (letter == 'T') axis.kind = AxisKind::Time;
    else if (letter == 'C' || letter == 'S') axis.kind = AxisKind::List;
    // tifffile takes a first axis of length 3 or 4 for colours, whatever it is.
    else if (&axis > header.axes || x == 0) axis.kind = AxisKind::Unknown;
  }
  if (!letters) markComponents(header, storage, image);
  return true;
}

void TiffStack::describe(const char *description, Size pagesInFile, const Wanted &wanted) {
  pageRank = storage.rank;
  if (strncmp(description, "ImageJ=", 7) == 0) describeImageJ(description, pagesInFile);
  else if (description[0] == '<' && (strstr(description, "<OME") || strstr(description, ":OME ")))
    describeOme(description, *wanted.choices);
  else if (!describeShape(description, pagesInFile, wanted.image)) addPageAxis(pagesInFile, AxisKind::Space);
}

}  // namespace dd
