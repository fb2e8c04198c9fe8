// Writes points or lines as VTK's XML polygonal data, .vtp. The arrays follow the XML as raw bytes.
#include "io/formats/vti.h"
#include "io/shapes.h"

namespace dd {

// The XML names each array's offset, so the arrays are gone through twice: to describe them, and then to write them.
class VtpWriter {
 public:
  VtpWriter(const Shape &shape, OutputFile &file) : shape(shape), file(file) {}

  void write() {
    xml.format("<?xml version=\"1.0\"?>\n<VTKFile type=\"PolyData\" version=\"1.0\" byte_order=\"%sEndian\" ",
               MachineIsBigEndian ? "Big" : "Little");
    xml.add("header_type=\"UInt64\">\n<PolyData>\n");
    // 3D Slicer looks for this array, and without it takes the points to be in LPS.
    if (const char *space = anatomicalName(shape.space)) {
      xml.add("<FieldData>\n<Array type=\"String\" Name=\"SPACE\" NumberOfTuples=\"1\" format=\"ascii\">");
      xml.format("%d %d %d 0</Array>\n</FieldData>\n", space[0], space[1], space[2]);
    }
    addPiece();
    file.write(xml.add("</PolyData>\n<AppendedData encoding=\"raw\">\n_"));
    isDescribed = true;
    addPiece();
    file.write(Text().add("\n</AppendedData>\n</VTKFile>\n"));
  }

 private:
  template <class Send> void addArray(const char *name, SampleType type, Size components, Size rows, Send send) {
    const dd_u64 bytes = rows * components * bytesOf(type);
    xml.format("<DataArray type=\"%s\" Name=\"%s\" NumberOfComponents=\"%lu\" format=\"appended\" offset=\"%lu\"/>\n",
               VtkXmlTypes[int(type)], name, components, offset);
    offset += sizeof bytes + bytes;
    if (!isDescribed) return;
    file.write(&bytes, sizeof bytes);
    if (bytes > 0) send();
  }

  void writeRows(const Attribute &attribute, Size first, Size count) {
    file.write(attribute.row(first), attribute.row(first + count) - attribute.row(first));
  }

  // Viewers draw only cells, so a lone point is a cell of its own: a vertex.
  Size cellCount() const { return shape.hasLines ? shape.lines.size() : shape.points.rows; }
  Polyline cellAt(Size cell) const { return shape.hasLines ? shape.lines[cell] : Polyline{cell, cell, 1}; }
  // VTK crashes on a line of one point, so such a line lists its point twice.
  Size indicesIn(const Polyline &cell) const { return greater<Size>(cell.length, shape.hasLines ? 2 : 1); }

  void addCells() {
    List<dd_i64> ends, indices;
    Size end = 0;
    for (Size cell = 0; cell < cellCount(); cell++) ends.push(end += indicesIn(cellAt(cell)));
    addArray("connectivity", SampleType::Int64, 1, end, [&] {
      for (Size number = 0; number < cellCount(); number++) {
        const Polyline cell = cellAt(number);
        indices.clear();
        for (Size at = 0; at < indicesIn(cell); at++) indices.push(cell.first + lesser(at, cell.length - 1));
        file.write(indices.data(), indices.size() * sizeof(dd_i64));
      }
    });
    addArray("offsets", SampleType::Int64, 1, ends.size(), [&] { file.write(ends.data(), ends.size() * sizeof(dd_i64)); });
  }

  void writePoints() {
    const Attribute &points = shape.points;
    if (points.components == 3) return writeRows(points, 0, points.rows);
    for (Size point = 0; point < points.rows; point++) {
      writeRows(points, point, 1);
      file.write("\0\0\0\0\0\0\0", bytesOf(points.type));
    }
  }

  void addPiece() {
    const Size points = shape.points.rows, cells = cellCount();
    const char *cell = shape.hasLines ? "Lines" : "Verts";
    xml.format("<Piece NumberOfPoints=\"%lu\" NumberOf%s=\"%lu\">\n<PointData>\n", points, cell, cells);
    for (const Attribute &values : shape.ofPoints) {
      addArray(values.name, values.type, values.components, points, [&] { writeRows(values, 0, points); });
    }
    xml.add("</PointData>\n<CellData>\n");
    for (const Attribute &values : shape.ofLines) {
      addArray(values.name, values.type, values.components, cells, [&] {
        for (const Polyline &line : shape.lines) writeRows(values, line.strand, 1);
      });
    }
    xml.add("</CellData>\n<Points>\n");
    addArray(shape.points.name, shape.points.type, 3, points, [&] { writePoints(); });
    xml.format("</Points>\n<%s>\n", cell);
    addCells();
    xml.format("</%s>\n</Piece>\n", cell);
  }

  const Shape &shape;
  OutputFile &file;
  Text xml;
  Size offset = 0;
  bool isDescribed = false;
};

void writeVtp(const Shape &shape, const char *, OutputFile &file) { VtpWriter(shape, file).write(); }

}  // namespace dd
