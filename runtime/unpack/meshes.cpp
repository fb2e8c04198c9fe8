// Reads the points of a .ply file, and the points and cells of a .vtp file, with their attributes.
#include <string.h>

#include "core/error.h"
#include "io/formats/grid.h"
#include "io/formats/vti.h"
#include "io/numbers.h"
#include "unpack/unpack.h"

namespace dd {

static SampleType plyTypeNamed(const char *name) {
  // Two spellings for each SampleType that PLY has.
  const char *const names[] = {"char",  "int8", "uchar",  "uint8", "short", "int16", "ushort", "uint16", "int",     "int32",
                               "uint", "uint32", "", "", "", "", "float", "float32", "double", "float64"};
  for (const char *const &known : names) {
    if (strcmp(name, known) == 0) return SampleType((&known - names) / 2);
  }
  fail("its vertices have a property of the type \"%s\"", name);
}

void unpackPly(InputFile &file) {
  List<SampleType> types;
  Text names;
  names.add("the vertices");
  char encoding[32] = "", first[64], second[256];
  Space space = Space::None;
  Size vertices = 0, count;
  bool inVertices = false;
  for (List<char> line; line.size() == 0 || strncmp(line.data(), "end_header", 10) != 0;) {
    line.clear();
    if (!file.readLine(line)) fail("it is truncated within its header");
    line.push(0);
    sscanf(line.data(), "format %31s", encoding);
    if (sscanf(line.data(), "comment SPACE=%3s", first) == 1) space = anatomicalSpaceNamed(first);
    if (sscanf(line.data(), "element %63s %lu", first, &count) == 2) {
      inVertices = strcmp(first, "vertex") == 0;
      if (inVertices) vertices = count;
      else if (count > 0) fail("it holds more than points");
    }
    if (inVertices && sscanf(line.data(), "property %63s %255s", first, second) == 2) {
      types.push(plyTypeNamed(first));
      names.add(", ").add(second);
    }
  }
  if (types.size() == 0) fail("it has no vertices");
  List<double> values;
  for (Size vertex = 0; vertex < vertices; vertex++) {
    for (SampleType type : types) {
      char stored[8];
      if (strcmp(encoding, "ascii") != 0) {
        file.readNext(stored, bytesOf(type));
        if ((strcmp(encoding, "binary_big_endian") == 0) != MachineIsBigEndian) swapBytes(stored, type, 1);
      } else if (fscanf(file.stream(), "%63s", first) != 1 || parseNumber(first, type, stored) != Parsed::Whole) {
        fail("vertex %lu is missing or damaged", vertex);
      }
      convertSamples(stored, type, reinterpret_cast<char *>(values.extend(1)), SampleType::Float64, 1);
    }
  }
  sendPart(names.string(), listOf(values.data(), SampleType::Float64, types.size(), vertices, space), true);
}

class VtpReader {
 public:
  explicit VtpReader(InputFile &file) : file(file), document("AppendedData") {
    rewind(file.stream());
    List<char> piece;
    do {
      piece.clear();
      file.readSome(piece, 1 << 16);
    } while (document.parse(piece.data(), piece.size()));
  }

  void unpack() {
    for (const XmlElement *element : document.elements) {
      if (!element->parent || !element->parent->parent) continue;
      const XmlElement &group = *element->parent, &piece = *group.parent;
      const char *name = element->attribute("Name", "");
      if (group.isNamed("FieldData") && strcmp(name, "SPACE") == 0) readSpace(*element);
      if (!element->isNamed("DataArray") || !piece.isNamed("Piece")) continue;
      if (group.isNamed("Points")) send("the points", *element, countOf(piece, "Points"));
      if (group.isNamed("PointData")) send(Text().format("the points' %s", name).string(), *element, countOf(piece, "Points"));
      Size cells = 0;
      for (const char *kind : CellKinds) {
        cells += countOf(piece, kind);
        if (group.isNamed(kind) && strcmp(name, "offsets") == 0) sendCells(kind, *element, countOf(piece, kind));
      }
      if (group.isNamed("CellData")) send(Text().format("the cells' %s", name).string(), *element, cells);
    }
  }

 private:
  static constexpr const char *CellKinds[] = {"Verts", "Lines", "Strips", "Polys"};

  static Size countOf(const XmlElement &piece, const char *kind) {
    return asCount(piece.number(Text().format("NumberOf%s", kind).string(), 0), "a count");
  }

  static SampleType typeOf(const XmlElement &array) {
    for (const char *const &known : VtkXmlTypes) {
      if (strcmp(known, array.require("type")) == 0) return SampleType(&known - VtkXmlTypes);
    }
    fail("an array has the type \"%.40s\"", array.require("type"));
  }

  Array read(const XmlElement &array, Size rows, SampleType stored, SampleType type) {
    const Size components = asCount(array.number("NumberOfComponents", 1), "NumberOfComponents");
    const ArrayHeader header = listOf(nullptr, stored, components, rows, space);
    if (rows == 0) return listOf(nullptr, type, components, 0, space);
    Owned<Reader> reader(openVtkDataArray(file, document, array, header));
    return readWhole(*reader, type);
  }

  void readSpace(const XmlElement &array) {
    const Array letters = read(array, 4, SampleType::UInt8, SampleType::UInt8);
    space = anatomicalSpaceNamed(Text().add(letters.samples, 3).string());
  }

  void send(const char *name, const XmlElement &array, Size rows) { sendPart(name, read(array, rows, typeOf(array), typeOf(array))); }

  void sendCells(const char *kind, const XmlElement &offsets, Size cells) {
    if (cells == 0) return;
    const Array ends = read(offsets, cells, typeOf(offsets), SampleType::Int64);
    sendPart(Text().format("the ends of the %s", kind).string(), ends);
    for (const XmlElement *element : document.elements) {
      if (element->parent != offsets.parent || strcmp(element->attribute("Name", ""), "connectivity") != 0) continue;
      const Size length = reinterpret_cast<const dd_i64 *>(ends.samples)[cells - 1];
      sendPart(Text().format("the indices of the %s", kind).string(), read(*element, length, typeOf(*element), SampleType::Int64));
    }
  }

  InputFile &file;
  XmlDocument document;
  Space space = Space::None;
};

void unpackVtp(InputFile &file) { VtpReader(file).unpack(); }

}  // namespace dd
