// Reads and writes the XML of a .vti file: the grid, and the arrays on it.
#include "io/formats/vti.h"

#include <string.h>

#include "core/error.h"
#include "io/formats/grid.h"
#include "io/numbers.h"

namespace dd {

// Whether the array is the one that its <PointData> or <CellData> names for a role, such as "Vectors".
static bool hasRole(const XmlElement &array, const char *role) {
  const char *name = array.parent->attribute(role);
  return name && strcmp(name, array.attribute("Name", "")) == 0;
}

// Among arrays with the wanted number of components, one that has a role goes before the others.
static int meritOf(const XmlElement &array, const ImageType *image) {
  double components = array.number("NumberOfComponents", 1);
  bool fits = !image || components == image->components || (image->matrix && image->components == 9 && components == 6);
  return 2 * fits + (hasRole(array, "Scalars") || hasRole(array, "Vectors") || hasRole(array, "Tensors"));
}

static const XmlElement &chooseArray(const XmlDocument &document, const Wanted &wanted) {
  const char *chosen = wanted.choices->take("array");
  const XmlElement *best = nullptr;
  int most = -1, rivals = 0, pieces = 0;
  Text names;
  for (const XmlElement *element : document.elements) {
    if ((pieces += element->isNamed("Piece")) > 1) fail("it is in several pieces; save it as one");
    const XmlElement *parent = element->parent;
    if (!element->isNamed("DataArray") || !parent || !(parent->isNamed("PointData") || parent->isNamed("CellData")))
      continue;
    const char *name = element->attribute("Name", "");
    names.format("%s\"%s\"", names.size() ? ", " : "", name);
    if (chosen && strcmp(name, chosen) != 0) continue;
    int merit = meritOf(*element, wanted.image);
    rivals = merit > most ? 0 : rivals + (merit == most);
    if (merit > most) best = element, most = merit;
  }
  if (names.size() == 0) fail("it holds no array");
  if (!best || rivals > 0)
    fail("it holds the arrays %s. Choose one by adding to its name, as in FILE#array=NAME", names.string());
  return *best;
}

static void addComponents(ArrayHeader &header, const XmlElement &array) {
  int type = 0;
  while (type < int(SampleType::Bool) && strcmp(VtkXmlTypes[type], array.require("type")) != 0) type++;
  if (type == int(SampleType::Bool))
    fail("its samples have the type \"%.40s\", which is not supported", array.require("type"));
  header.type = SampleType(type);
  Size size = asCount(array.number("NumberOfComponents", 1), "NumberOfComponents");
  if (size == 1) return;
  ArrayAxis &axis = header.addAxis(size, AxisKind::List);
  if (hasRole(array, "Vectors")) axis.kind = AxisKind::Vector;
  if (hasRole(array, "Normals")) axis.kind = AxisKind::CovariantVector;
  if (hasRole(array, "Tensors") && size == 9) axis.kind = AxisKind::Matrix;
  if (hasRole(array, "Tensors") && size == 6) setTensorOrder(axis, VtkTensorOrder);
}

static void addGridAxes(ArrayHeader &header, const XmlElement &image, const XmlElement &piece, bool onCells) {
  double extent[6], spacings[3], turn[9];
  Grid grid;
  readExactly(piece.require("Extent"), extent, 6, "its Extent");
  readExactly(image.attribute("Origin", "0 0 0"), grid.origin, 3, "its Origin");
  readExactly(image.attribute("Spacing", "1 1 1"), spacings, 3, "its Spacing");
  readExactly(image.attribute("Direction", "1 0 0 0 1 0 0 0 1"), turn, 9, "its Direction");
  for (int index = 0; index < 3; index++) {
    Size points = asCount(extent[2 * index + 1] - extent[2 * index] + 1, "the length of its Extent");
    // The value of a cell lies at its centre, between two points.
    bool isBetween = onCells && points > 1;
    header.addAxis(points - isBetween, AxisKind::Space).spacing = spacings[index];
    for (int i = 0; i < 3; i++) {
      grid.steps[index][i] = turn[3 * i + index] * spacings[index];
      grid.origin[i] += (extent[2 * index] + 0.5 * isBetween) * grid.steps[index][i];
    }
  }
  // VTK has no other way to store a 2-D image, so one in the plane of x and y keeps its origin.
  bool isFlat = header.axes[header.rank - 1].size == 1 && grid.steps[0][2] == 0 && grid.steps[1][2] == 0;
  if (grid.isAligned(true)) {
    for (int index = 0; index < 3; index++) {
      ArrayAxis &axis = header.axes[header.rank - 3 + index];
      axis.spacing = grid.steps[index][index];
      axis.start = grid.origin[index];
    }
    return;
  }
  if (isFlat && grid.origin[2] == 0) grid.dimension = 2, header.rank--;
  grid.place(header);
}

Reader *openVti(InputFile &file, Wanted wanted) {
  if (!file.isSeekable()) fail("a .vti file cannot be read from a pipe or through gzip");
  XmlDocument document("AppendedData");
  rewind(file.stream());
  List<char> piece;
  do {
    piece.clear();
    file.readSome(piece, 1 << 16);
  } while (document.parse(piece.data(), piece.size()));
  const XmlElement *image = document.find("ImageData"), *part = document.find("Piece");
  if (!document.find("VTKFile") || !image || !part) fail("it is an XML file, but not a VTK image");
  const XmlElement &array = chooseArray(document, wanted);
  ArrayHeader header;
  addComponents(header, array);
  addGridAxes(header, *image, *part, array.parent->isNamed("CellData"));
  return openVtkDataArray(file, document, array, header);
}

static void writeVti(OutgoingArray &array, const char *path, OutputFiles &files) {
  const ArrayHeader &header = array.header;
  Grid grid(header);
  Text text, extent;
  extent.format("0 %lu 0 %lu 0 %lu", grid.sizes[0] - 1, grid.sizes[1] - 1, grid.sizes[2] - 1);
  text.format(
      "<?xml version=\"1.0\"?>\n<VTKFile type=\"ImageData\" version=\"1.0\" byte_order=\"%sEndian\" "
      "header_type=\"UInt64\">\n",
      MachineIsBigEndian ? "Big" : "Little");
  text.format("<ImageData WholeExtent=\"%s\"", extent.string());
  for (int i = 0; i < 3; i++) addNumber(text.add(i ? " " : " Origin=\""), grid.origin[i] + 0.0);
  for (int i = 0; i < 3; i++) addNumber(text.add(i ? " " : "\" Spacing=\""), grid.spacing(i));
  for (int i = 0; i < 9; i++)
    addNumber(text.add(i ? " " : "\" Direction=\""), grid.steps[i % 3][i / 3] / grid.spacing(i % 3) + 0.0);
  Size components = componentsOf(header);
  AxisKind kind = header.axes[0].kind;
  const char *role = components == 3 && kind == AxisKind::Vector   ? "Vectors"
                     : components == 9 && kind == AxisKind::Matrix ? "Tensors"
                                                                   : "Scalars";
  text.format("\">\n<Piece Extent=\"%s\">\n<PointData %s=\"values\">\n", extent.string(), role);
  text.format("<DataArray type=\"%s\" Name=\"values\" NumberOfComponents=\"%lu\" format=\"appended\" offset=\"0\"/>\n",
              VtkXmlTypes[int(header.type)], components);
  OutputFile &file = files.add(path);
  file.write(text.add("</PointData>\n</Piece>\n</ImageData>\n<AppendedData encoding=\"raw\">\n_"));
  dd_u64 bytes = header.bytes();
  file.write(&bytes, sizeof bytes);
  array.send(file);
  file.write(Text().add("\n</AppendedData>\n</VTKFile>\n"));
}

const OutputFormat vtiFormat = {refusesOtherThanGrids, writeVti, false, nullptr};

}  // namespace dd
