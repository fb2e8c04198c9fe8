// Turns a header's geometry into an affine map, and back.
#include "io/formats/grid.h"

#include <string.h>

#include "core/error.h"
#include "io/numbers.h"

namespace dd {

Grid::Grid(const ArrayHeader &header) : axes(gridAxesOf(header)), space(header.geometry.space) {
  dimension = greater(header.geometry.dimension, axes);
  for (int index = 0; index < axes; index++) {
    const ArrayAxis &axis = header.axes[header.rank - axes + index];
    sizes[index] = axis.size;
    if (axis.hasDirection) memcpy(steps[index], axis.direction, sizeof axis.direction);
    else steps[index][index] = axis.spacing;
    origin[index] = axis.start;
  }
  if (header.geometry.hasOrigin) memcpy(origin, header.geometry.origin, sizeof origin);
  if (axes != 2 || dimension != 3) return;
  for (int i = 0; i < 3; i++)
    steps[2][i] = steps[0][(i + 1) % 3] * steps[1][(i + 2) % 3] - steps[0][(i + 2) % 3] * steps[1][(i + 1) % 3];
  double length = spacing(2);
  for (double &coordinate : steps[2]) coordinate /= length;
}

double Grid::spacing(int axis) const {
  const double *step = steps[axis];
  return __builtin_sqrt(step[0] * step[0] + step[1] * step[1] + step[2] * step[2]);
}

bool Grid::isAligned(bool allowBackwards) const {
  for (int entry = 0; entry < 3 * axes; entry++) {
    double value = steps[entry / 3][entry % 3];
    if (entry % 4 == 0 ? value < 0 && !allowBackwards : value != 0) return false;
  }
  return true;
}

void Grid::place(ArrayHeader &header) const {
  Geometry &geometry = header.geometry;
  geometry.space = space;
  geometry.dimension = dimension;
  geometry.hasOrigin = true;
  for (int i = 0; i < 3; i++) {
    if (!__builtin_isfinite(geometry.origin[i] = origin[i])) fail("its origin is not a finite position");
  }
  for (int index = 0, placed = 0; index < header.rank && placed < 3; index++) {
    ArrayAxis &axis = header.axes[index];
    if (axis.kind != AxisKind::Space) continue;
    axis.hasDirection = true;
    memcpy(axis.direction, steps[placed++], sizeof axis.direction);
  }
}

const char *refusesOtherThanGrids(const ArrayHeader &header, const char *) {
  int axes = gridAxesOf(header);
  return axes >= 1 && axes <= 3 ? nullptr : "this format needs a grid of up to 3 axes";
}

// A note has the space, the kind of the components, and the world's dimension; then the three steps and the origin.
static const char *const noteSpaces[] = {"none", "RAS", "LAS", "LPS"};
static const struct {
  const char *name;
  AxisKind kind;
} noteKinds[] = {{"list", AxisKind::List}, {"vector", AxisKind::Vector}, {"matrix", AxisKind::Matrix}};

void addPlacementNote(Text &note, const ArrayHeader &header, const char *path, bool allowBackwards) {
  Grid grid(header);
  if (!grid.isAligned(allowBackwards)) {
    fprintf(stderr, "Warning: \"%s\" cannot tell other programs which way its axes point. NIfTI, NRRD and .vti can\n",
            path);
  } else if (!isAnatomical(grid.space) && grid.dimension == grid.axes) {
    return;
  }
  const char *kind = "list";
  for (const auto &entry : noteKinds) kind = entry.kind == header.axes[0].kind ? entry.name : kind;
  note.format("%s %s %d", noteSpaces[isAnatomical(grid.space) ? int(grid.space) : 0], kind, grid.dimension);
  for (int entry = 0; entry < 12; entry++)
    addNumber(note.add(" "), entry < 9 ? grid.steps[entry / 3][entry % 3] : grid.origin[entry - 9]);
}

void applyPlacementNote(const char *note, ArrayHeader &header) {
  char space[8], kind[8];
  int length = 0;
  double numbers[13];
  if (sscanf(note, "%7s %7s%n", space, kind, &length) != 2) return;
  readExactly(note + length, numbers, 13, "dbuild's note on its place");
  Grid grid;
  grid.space = strcmp(space, noteSpaces[0]) == 0 ? Space::None : anatomicalSpaceNamed(space);
  grid.dimension = int(lesser<Size>(asCount(numbers[0], "its dimension"), 3));
  memcpy(grid.steps, numbers + 1, sizeof grid.steps);
  memcpy(grid.origin, numbers + 10, sizeof grid.origin);
  for (int index = 0, placed = 0; index < header.rank && placed < 3; index++) {
    if (header.axes[index].kind != AxisKind::Space) continue;
    if (__builtin_fabs(__builtin_fabs(header.axes[index].spacing) / grid.spacing(placed++) - 1) > 1e-5) return;
  }
  grid.place(header);
  for (int index = 0; index < header.rank; index++) {
    for (const auto &entry : noteKinds) {
      if (header.axes[index].kind == AxisKind::List && strcmp(kind, entry.name) == 0)
        header.axes[index].kind = entry.kind;
    }
  }
}

// As OME-Zarr, OME-TIFF and ImageJ spell them.
static double metresIn(const char *unit) {
  static const struct {
    const char *names;
    double metres;
  } units[] = {{" m meter ", 1},          {" cm centimeter ", 1e-2},
               {" mm millimeter ", 1e-3}, {" um \u00b5m \u03bcm \\u00B5m micron microns micrometer ", 1e-6},
               {" nm nanometer ", 1e-9},  {" \u00c5 angstrom ", 1e-10},
               {" pm picometer ", 1e-12}, {" in inch ", 0.0254}};
  for (const auto &entry : units) {
    if (strstr(entry.names, Text().add(" ").add(unit).add(" ").string())) return entry.metres;
  }
  fail("its axes have different units, of which \"%.40s\" is unknown", unit);
}

double unitRatio(const char *from, const char *to) {
  return from && to && strcmp(from, to) != 0 ? metresIn(from) / metresIn(to) : 1;
}

int readNumbers(const char *text, double *to, int most, const char *subject) {
  const char *const separators = " \t\r\n,";
  int count = 0;
  for (Size length; *(text += strspn(text, separators)); text += length) {
    Text word;
    word.add(text, length = strcspn(text, separators));
    if (count == most) fail("%s has more than %d numbers", subject, most);
    bool isNumber = parseNumber(word.string(), SampleType::Float64, to + count) == Parsed::Whole;
    if (!isNumber || !__builtin_isfinite(to[count++]))
      fail("%s has \"%.40s\", which is not a number", subject, word.string());
  }
  return count;
}

void readExactly(const char *text, double *to, int count, const char *subject) {
  if (readNumbers(text, to, count, subject) < count)
    fail("%s needs %d number%s", subject, count, count == 1 ? "" : "s");
}

Size asCount(double number, const char *subject) {
  if (!(number >= 0 && number < 0x1p62) || double(Size(number)) != number)
    fail("%s has %g, which is not a count", subject, number);
  return Size(number);
}

}  // namespace dd
