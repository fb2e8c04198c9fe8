// An image's <Pixels> give its axes. Each <TiffData> there puts some planes on consecutive pages of one file.
#include "io/formats/ome-tiff.h"

#include <string.h>

#include "core/error.h"
#include "io/formats/grid.h"

namespace dd {

bool isOmeDescription(const char *description) {
  return description[0] == '<' && (strstr(description, "<OME") || strstr(description, ":OME "));
}

// The file is another TIFF file, or XML alone.
static void readDescription(const char *path, Text &text) {
  InputFile file(path);
  if (!file.stream()) fail("it is a folder");
  if (isTiff(file)) return void(text.add(TiffFile(file).description()));
  for (List<char> piece; file.readSome(piece, 1 << 16) > 0; piece.clear()) text.add(piece.data(), piece.size());
}

void OmeDescription::parse() {
  document.reset(new XmlDocument);
  if (document->parse(text.string(), strlen(text.string()))) document->parse("", 0);
}

OmeDescription::OmeDescription(InputFile &file, const char *description) {
  text.add(description);
  parse();
  if (const XmlElement *pointer = document->find("BinaryOnly")) {
    Text path;
    file.dataFiles.add(addBeside(path, file.path, pointer->require("MetadataFile")).string());
    text.clear();
    try {
      readDescription(path.string(), text);
      parse();
    } catch (const Error &error) {
      fail("its description \"%s\": %s", path.string(), error.message);
    }
    isOwn = false;
  }
  const char *first = nullptr;
  for (const XmlElement *element : document->elements) {
    const char *name = element->isNamed("UUID") ? element->attribute("FileName") : nullptr;
    if (name) hasSeveral = hasSeveral || strcmp(name, first = first ? first : name) != 0;
  }
}

// A file may have been renamed, so it is known by its UUID, or by being the only one.
const char *OmeDescription::fileOf(const XmlElement &uuid) const {
  const char *own = document->elements[0]->attribute("UUID", ""), *given = text.data() + uuid.contentOffset;
  given += strspn(given, " \t\r\n");
  bool hasOwnUuid = *own && strncmp(given, own, strlen(own)) == 0 && strchr("< \t\r\n", given[strlen(own)]);
  return isOwn && (hasOwnUuid || !hasSeveral) ? nullptr : uuid.require("FileName");
}

bool OmeDescription::namesOtherFile(const char *name) const {
  for (const XmlElement *element : document->elements) {
    const char *other = element->isNamed("UUID") && element->attribute("FileName") ? fileOf(*element) : nullptr;
    if (other && strcmp(other, name) == 0) return true;
  }
  return false;
}

void OmeDescription::chooseImage(const char *series) {
  Text names;
  int count = 0;
  for (const XmlElement *element : document->elements) {
    if (!element->isNamed("Pixels") || !element->parent) continue;
    names.format("%s%d (\"%.40s\")", count ? ", " : "", count + 1, element->parent->attribute("Name", ""));
    count++;
    if (!series || strcmp(series, Text().format("%d", count).string()) == 0) pixels = element;
  }
  if (count == 0) fail("its OME description has no image");
  if (!pixels || (!series && count > 1))
    fail("it holds the series %s. Choose one by adding to its name, as in FILE#series=1", names.string());
}

// Takes the number of a <TiffData> among the elements.
PlanePlace OmeDescription::placeOf(Size index) const {
  const List<XmlElement *> &elements = document->elements;
  bool hasUuid = index + 1 < elements.size() && elements[index + 1]->isNamed("UUID");
  return {hasUuid ? fileOf(*elements[index + 1]) : nullptr, asCount(elements[index]->number("IFD", 0), "its TiffData")};
}

PlanePlace OmeDescription::firstPlace() const {
  for (Size index = 0; index < document->elements.size(); index++) {
    const XmlElement &element = *document->elements[index];
    if (element.parent == pixels && element.isNamed("TiffData")) return placeOf(index);
  }
  return {nullptr, 0};
}

void OmeDescription::describe(TiffStack &stack) const {
  const char *order = pixels->require("DimensionOrder");
  if (strlen(order) != 5 || !strchr(order + 2, 'Z') || !strchr(order + 2, 'C') || !strchr(order + 2, 'T'))
    fail("its DimensionOrder is \"%.10s\"", order);
  auto name = [](const char *start, char letter, const char *end, Text &&text) {
    return text.format("%s%c%s", start, letter, end).string();
  };
  auto applySpacing = [&](ArrayAxis &axis, char letter) {
    const char *unit = pixels->attribute(name("PhysicalSize", letter, "Unit", {}), "um");
    if (double size = pixels->number(name("PhysicalSize", letter, "", {}), 0))
      axis.spacing = size * unitRatio(unit, pixels->attribute("PhysicalSizeXUnit", "um"));
  };
  applySpacing(stack.header.axes[stack.x], 'X');
  applySpacing(stack.header.axes[stack.x + 1], 'Y');
  Size sizes[3];
  for (int index = 0; index < 3; index++) {
    char letter = order[2 + index];
    sizes[index] = asCount(pixels->number(name("Size", letter, "", {}), 1), "its OME description") /
                   (letter == 'C' ? stack.page.samples : 1);
    AxisKind kind = letter == 'Z' ? AxisKind::Space : letter == 'T' ? AxisKind::Time : AxisKind::List;
    ArrayAxis &axis = stack.addPageAxis(sizes[index], kind);
    if (letter == 'Z') applySpacing(axis, 'Z');
  }

  constexpr Size MostPlanes = 1 << 24;
  const Size planes = stack.planes;
  if (planes > MostPlanes) fail("its OME description claims %lu planes", planes);
  stack.places.resize(planes);
  for (PlanePlace &place : stack.places) place = {nullptr, ~Size(0)};
  for (Size index = 0; index < document->elements.size(); index++) {
    const XmlElement &data = *document->elements[index];
    if (data.parent != pixels || !data.isNamed("TiffData")) continue;
    Size plane = 0;
    for (int axis = 2; axis >= 0; axis--)
      plane = plane * sizes[axis] + asCount(data.number(name("First", order[2 + axis], "", {}), 0), "its TiffData");
    Size count = asCount(data.number("PlaneCount", data.attribute("IFD") ? 1 : double(planes)), "its TiffData");
    for (PlanePlace place = placeOf(index); count-- > 0 && plane < planes; place.page++) stack.places[plane++] = place;
  }
}

}  // namespace dd
