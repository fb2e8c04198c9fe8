// Points, lines and tables: the files that take their positions from one output, and carry the others as attributes.
#ifndef DD_IO_SHAPES_H
#define DD_IO_SHAPES_H

#include "io/formats.h"

namespace dd {

// An output, as dense arrays with the axes that `sendOutput` gives.
struct Result {
  const char *name;
  Array values;   // of a dynamic sequence, all elements
  Array lengths;  // of a dynamic sequence, each strand's offset and length; else null
};

struct Results {
  Span<const Result> outputs;  // all of the same strands
  Space space;                 // the program's world space
  // An image(3) in that space, or null. Some formats name the scan that their lines belong to.
  const ArrayHeader *reference;
};

// An output as a table, with a row for each point or for each strand. It does not own its samples.
struct Attribute {
  const char *row(Size index) const { return samples + index * components * bytesOf(type); }
  double at(Size row, Size component) const;
  // Its name if it has one component; else that and "_x", "_y" and "_z" for a vector, or "_0", "_1" and so on.
  Text &nameComponent(Text &text, Size component) const;

  const char *name;
  const char *samples;
  SampleType type;
  AxisKind kind;
  Size components, rows;
};

struct Polyline {
  Size strand;
  Size first, length;  // among the points; a line is never empty
};

struct Shape {
  // The third coordinate of a point in 2-D is 0.
  double coordinate(Size point, Size axis) const { return axis < points.components ? points.at(point, axis) : 0; }
  // The name of an attribute's component in a file whose coordinates are called x, y and z.
  Text &nameBesideCoordinates(Text &text, const Attribute &attribute, Size component) const;

  Attribute points;
  bool hasLines;
  List<Polyline> lines;
  List<Attribute> ofPoints, ofLines;  // the rows of the latter are strands
  Space space;
  const ArrayHeader *reference;
};

struct ShapeFormat {
  const char *ending;
  bool takesPoints, takesLines;
  bool takesAnyValues;  // in place of positions
  void (*write)(const Shape &shape, const char *path, OutputFile &file);
};

// Null if the name asks for none of these formats. Fails if it does and the output does not fit. Only the type and the
// components of `outline` are looked at.
const ShapeFormat *shapeFormatFor(const char *path, const ArrayHeader &outline, bool isDynamic);
// The output with the number `chosen` gives the points or the lines.
void writeShape(const ShapeFormat &format, const Results &results, Size chosen, const char *path, OutputFiles &files);

void writeVtp(const Shape &shape, const char *path, OutputFile &file);
void writePly(const Shape &shape, const char *path, OutputFile &file);
void writeCsv(const Shape &shape, const char *path, OutputFile &file);
void writeTck(const Shape &shape, const char *path, OutputFile &file);
void writeTrk(const Shape &shape, const char *path, OutputFile &file);

// "RAS", "LAS" or "LPS"; null for a space that is not anatomical.
const char *anatomicalName(Space space);

}  // namespace dd

#endif
