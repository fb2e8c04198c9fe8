// Writes points with a row for each: as a table in .csv, and as the vertices of a .ply file.
#include "io/numbers.h"
#include "io/shapes.h"

namespace dd {

void writeCsv(const Shape &shape, const char *, OutputFile &file) {
  // Under the names x, y and z, the points can be read back as a sequence.
  const bool hasCoordinates = shape.points.kind == AxisKind::Vector && shape.points.components <= 3;
  Text row;
  for (Size component = 0; component < shape.points.components; component++) {
    if (hasCoordinates) row.format("%c,", "xyz"[component]);
    else shape.points.nameComponent(row, component).add(",");
  }
  for (const Attribute &attribute : shape.ofPoints) {
    for (Size component = 0; component < attribute.components; component++) {
      (hasCoordinates ? shape.nameBesideCoordinates(row, attribute, component) : attribute.nameComponent(row, component)).add(",");
    }
  }
  const auto endRow = [&] {
    row.string()[row.size() - 1] = '\n';
    file.write(row);
    row.clear();
  };
  endRow();
  for (Size point = 0; point < shape.points.rows; point++) {
    const auto addCells = [&](const Attribute &attribute) {
      for (Size component = 0; component < attribute.components; component++) {
        addNumber(row, attribute.row(point) + component * bytesOf(attribute.type), attribute.type);
        row.add(",");
      }
    };
    addCells(shape.points);
    for (const Attribute &attribute : shape.ofPoints) addCells(attribute);
    endRow();
  }
}

// PLY has no integers of 64 bits.
static SampleType storedInPly(SampleType type) { return bytesOf(type) == 8 ? SampleType::Float64 : type; }

void writePly(const Shape &shape, const char *, OutputFile &file) {
  // For each SampleType.
  const char *const types[] = {"char", "uchar", "short", "ushort", "int", "uint", "", "", "float", "double", "uchar"};
  const Attribute &points = shape.points;
  Text header;
  header.format("ply\nformat binary_%s_endian 1.0\n", MachineIsBigEndian ? "big" : "little");
  // 3D Slicer looks for this comment, and without it takes the points to be in LPS.
  if (const char *space = anatomicalName(shape.space)) header.format("comment SPACE=%s\n", space);
  header.format("element vertex %lu\n", points.rows);
  for (int axis = 0; axis < 3; axis++) header.format("property %s %c\n", types[int(points.type)], "xyz"[axis]);
  for (const Attribute &attribute : shape.ofPoints) {
    for (Size component = 0; component < attribute.components; component++) {
      header.format("property %s ", types[int(storedInPly(attribute.type))]);
      shape.nameBesideCoordinates(header, attribute, component).add("\n");
    }
  }
  file.write(header.add("element face 0\nproperty list uchar int vertex_indices\nend_header\n"));

  List<char> row;
  const auto addValues = [&row](const Attribute &attribute, Size point) {
    const SampleType stored = storedInPly(attribute.type);
    char *to = row.extend(attribute.components * bytesOf(stored));
    convertSamples(attribute.row(point), attribute.type, to, stored, attribute.components);
  };
  for (Size point = 0; point < points.rows; point++) {
    row.clear();
    addValues(points, point);
    if (points.components == 2) row.append("\0\0\0\0\0\0\0", bytesOf(points.type));
    for (const Attribute &attribute : shape.ofPoints) addValues(attribute, point);
    file.write(row.data(), row.size());
  }
}

}  // namespace dd
