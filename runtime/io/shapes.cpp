// Chooses a format for points or lines, and sorts a program's outputs into positions and attributes.
#include "io/shapes.h"

#include <string.h>

#include "core/error.h"

namespace dd {

static const ShapeFormat shapeFormats[] = {
    {".vtp", true, true, false, writeVtp},  {".ply", true, false, false, writePly}, {".csv", true, false, true, writeCsv},
    {".tck", false, true, false, writeTck}, {".trk", false, true, false, writeTrk},
};

const ShapeFormat *shapeFormatFor(const char *path, const ArrayHeader &outline, bool isDynamic) {
  for (const ShapeFormat &format : shapeFormats) {
    // For a dynamic sequence, a name that asks for no lines is a prefix.
    if (!hasEnding(path, format.ending) || (isDynamic && !format.takesLines)) continue;
    const Size components = componentsOf(outline);
    const bool isPosition = isReal(outline.type) && (components == 2 || components == 3);
    if (format.takesAnyValues || (isPosition && (isDynamic || format.takesPoints))) return &format;
    const char *holds = !format.takesLines    ? "points, from an output of type vec2 or vec3"
                        : !format.takesPoints ? "lines, from an output of type vec2[] or vec3[]"
                                              : "points or lines, from an output of type vec2, vec3, vec2[] or vec3[]";
    fail("cannot write \"%s\": a %s file holds %s", path, format.ending, holds);
  }
  return nullptr;
}

const char *anatomicalName(Space space) {
  return space == Space::RAS ? "RAS" : space == Space::LAS ? "LAS" : space == Space::LPS ? "LPS" : nullptr;
}

double Attribute::at(Size index, Size component) const {
  const char *sample = row(index) + component * bytesOf(type);
  if (type == SampleType::Float32) return *reinterpret_cast<const float *>(sample);
  double value;
  convertSamples(sample, type, reinterpret_cast<char *>(&value), SampleType::Float64, 1);
  return value;
}

Text &Attribute::nameComponent(Text &text, Size component) const {
  if (components == 1) return text.add(name);
  if (kind == AxisKind::Vector && components <= 3) return text.format("%s_%c", name, "xyz"[component]);
  return text.format("%s_%lu", name, component);
}

Text &Shape::nameBesideCoordinates(Text &text, const Attribute &attribute, Size component) const {
  const bool isTaken = attribute.components == 1 && strlen(attribute.name) == 1 && strchr("xyz", attribute.name[0]);
  return attribute.nameComponent(text, component).add(isTaken ? "_value" : "");
}

static Attribute attributeOf(const char *name, const Array &array) {
  const Size components = componentsOf(array);
  return {name, array.samples, array.type, array.axes[0].kind, components, array.count() / components};
}

static void findLines(const Array &lengths, Shape &shape) {
  const Attribute pairs = attributeOf("", lengths);
  Size next = 0;
  for (Size strand = 0; strand < pairs.rows; strand++) {
    const Size length = Size(pairs.at(strand, 1));
    if (length > 0) shape.lines.push({strand, next, length});
    next += length;
  }
  if (next != shape.points.rows) fail("the lengths of \"%s\" do not add up to its elements", shape.points.name);
}

static bool haveSameLengths(const Result &a, const Result &b) {
  return a.lengths.bytes() == b.lengths.bytes() && memcmp(a.lengths.samples, b.lengths.samples, a.lengths.bytes()) == 0;
}

void writeShape(const ShapeFormat &format, const Results &results, Size chosen, const char *path, OutputFiles &files) {
  const Result &positions = results.outputs[chosen];
  Shape shape = {attributeOf(positions.name, positions.values), bool(positions.lengths), {}, {}, {}, results.space,
                 results.reference};
  if (shape.hasLines) findLines(positions.lengths, shape);
  const Size strands = shape.hasLines ? positions.lengths.count() / 2 : shape.points.rows;
  for (const Result &other : results.outputs) {
    if (&other == &positions) continue;
    const Attribute attribute = attributeOf(other.name, other.values);
    if (other.lengths) {
      if (shape.hasLines && haveSameLengths(other, positions)) shape.ofPoints.push(attribute);
    } else if (attribute.rows == strands) {
      (shape.hasLines ? shape.ofLines : shape.ofPoints).push(attribute);
    }
  }
  format.write(shape, path, files.add(path));
}

}  // namespace dd
