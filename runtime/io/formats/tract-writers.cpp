// Writes lines in the two formats of tractography: MRtrix's .tck and TrackVis's .trk. Both hold 32-bit reals in RAS.
#include <string.h>

#include "core/error.h"
#include "core/image.h"
#include "io/formats/trk.h"
#include "io/shapes.h"

namespace dd {

// What a coordinate is multiplied by on its way to RAS. A space that is not anatomical is taken to be RAS.
static double signToRas(Space space, Size axis) {
  return (axis == 0 && (space == Space::LAS || space == Space::LPS)) || (axis == 1 && space == Space::LPS) ? -1 : 1;
}

// In a .tck file a NaN would cut the line in two, and an infinity would end the file.
static void findInRas(const Shape &shape, const Polyline &line, Size point, const char *path, double ras[3]) {
  for (Size axis = 0; axis < 3; axis++) {
    ras[axis] = signToRas(shape.space, axis) * shape.coordinate(line.first + point, axis);
    if (__builtin_isfinite(float(ras[axis]))) continue;
    fail("cannot write \"%s\": point %lu of strand %lu is not finite", path, point, line.strand);
  }
}

void writeTck(const Shape &shape, const char *path, OutputFile &file) {
  constexpr Size HeaderBytes = 96;
  Text header;
  header.format("mrtrix tracks\ndatatype: Float32%s\ncount: %lu\n", MachineIsBigEndian ? "BE" : "LE", shape.lines.size());
  header.format("file: . %lu\nEND\n", HeaderBytes);
  while (header.size() < HeaderBytes) header.add("", 1);
  file.write(header);
  List<float> reals;
  for (const Polyline &line : shape.lines) {
    reals.clear();
    for (Size point = 0; point < line.length; point++) {
      double ras[3];
      findInRas(shape, line, point, path, ras);
      for (double coordinate : ras) reals.push(float(coordinate));
    }
    for (int axis = 0; axis < 3; axis++) reals.push(__builtin_nanf(""));
    file.write(reals.data(), reals.size() * sizeof(float));
  }
  const float end[] = {__builtin_inff(), __builtin_inff(), __builtin_inff()};
  file.write(end, sizeof end);
}

// Readers work the voxel order out from the matrix, and turn the points if the header names another. So an image serves
// as the reference only if each of its axes clearly lies along one of the world's.
static bool referToImage(const ArrayHeader &image, Space space, TrkHeader &header) {
  double toWorld[3][4];
  indexToWorld(image, toWorld);
  int taken = 0;
  for (int axis = 0; axis < 3; axis++) {
    double squares = 0;
    int along = 0;
    for (int i = 0; i < 3; i++) {
      header.voxelToRas[i][axis] = float(signToRas(space, i) * toWorld[i][axis]);
      squares += toWorld[i][axis] * toWorld[i][axis];
      if (__builtin_fabs(toWorld[i][axis]) > __builtin_fabs(toWorld[along][axis])) along = i;
    }
    const Size size = image.axes[axis + 1].size;
    if (toWorld[along][axis] * toWorld[along][axis] < 0.6 * squares || taken & 1 << along || size > 0x7fff) return false;
    taken |= 1 << along;
    header.sizes[axis] = short(size);
    header.spacings[axis] = float(__builtin_sqrt(squares));
    header.voxelOrder[axis] = (header.voxelToRas[along][axis] > 0 ? "RAS" : "LPI")[along];
    header.voxelToRas[axis][3] = float(signToRas(space, axis) * toWorld[axis][3]);
  }
  return true;
}

// Without an image, the reference is a grid just around the lines.
static void referToBounds(const Shape &shape, const char *path, TrkHeader &header) {
  double low[3] = {}, high[3] = {}, widest = 0;
  for (const Polyline &line : shape.lines) {
    for (Size point = 0; point < line.length; point++) {
      double ras[3];
      findInRas(shape, line, point, path, ras);
      for (int axis = 0; axis < 3; axis++) {
        const bool isFirst = line.first + point == 0;
        low[axis] = isFirst ? ras[axis] : lesser(low[axis], ras[axis]);
        high[axis] = isFirst ? ras[axis] : greater(high[axis], ras[axis]);
        widest = greater(widest, high[axis] - low[axis]);
      }
    }
  }
  const float spacing = float(widest / 200) > 0 ? float(widest / 200) : 1;
  for (int axis = 0; axis < 3; axis++) {
    for (int i = 0; i < 3; i++) header.voxelToRas[i][axis] = i == axis ? spacing : 0;
    header.voxelToRas[axis][3] = float(low[axis]);
    header.sizes[axis] = short((high[axis] - low[axis]) / spacing + 2);
    header.spacings[axis] = spacing;
    header.voxelOrder[axis] = "RAS"[axis];
  }
}

static void nameAttributes(const List<Attribute> &offered, const char *path, TrkHeader::Attributes &names, List<Attribute> &kept) {
  for (const Attribute &attribute : offered) {
    Text name;
    name.add(attribute.name);
    if (attribute.components > 1) name.add("", 1).format("%lu", attribute.components);
    if (kept.size() == 10 || name.size() > sizeof names.names[0] || names.components + attribute.components > 0x7fff) {
      fprintf(stderr, "Warning: \"%s\" has no room for \"%s\": it takes 10 attributes of each kind, with names of 20 bytes\n",
              path, attribute.name);
      continue;
    }
    memcpy(names.names[kept.size()], name.string(), name.size());
    names.components += short(attribute.components);
    kept.push(attribute);
  }
}

// Vectors and matrices turn into RAS with the points.
static void addInRas(const List<Attribute> &attributes, Size row, Space space, List<float> &reals) {
  for (const Attribute &attribute : attributes) {
    const bool isVector = attribute.kind == AxisKind::Vector && attribute.components == 3;
    const bool isTensor = attribute.kind == AxisKind::Matrix && attribute.components == 9;
    for (Size at = 0; at < attribute.components; at++) {
      const double sign = isVector ? signToRas(space, at) : isTensor ? signToRas(space, at / 3) * signToRas(space, at % 3) : 1;
      reals.push(float(sign * attribute.at(row, at)));
    }
  }
}

// The inverse of the header's own matrix, which has been rounded to 32 bits.
static void findRasToIndex(const TrkHeader &header, double toIndex[3][4]) {
  ArrayHeader grid;
  grid.geometry.dimension = 3;
  grid.addAxis(1, AxisKind::List);
  for (int axis = 0; axis < 3; axis++) {
    ArrayAxis &along = grid.addAxis(1, AxisKind::Space);
    along.hasDirection = true;
    for (int i = 0; i < 3; i++) along.direction[i] = header.voxelToRas[i][axis];
    grid.geometry.origin[axis] = header.voxelToRas[axis][3];
  }
  worldToIndex(grid, toIndex);
}

void writeTrk(const Shape &shape, const char *path, OutputFile &file) {
  TrkHeader header = {};
  strcpy(header.magic, "TRACK");
  header.lines = dd_i32(shape.lines.size());
  header.version = 2;
  header.headerBytes = sizeof header;
  header.voxelToRas[3][3] = 1;
  if (!shape.reference || !referToImage(*shape.reference, shape.space, header)) referToBounds(shape, path, header);
  List<Attribute> ofPoints, ofLines;
  // NiBabel cannot open a file that names attributes and has no line.
  if (header.lines > 0) {
    nameAttributes(shape.ofPoints, path, header.ofPoints, ofPoints);
    nameAttributes(shape.ofLines, path, header.ofLines, ofLines);
  }
  file.write(&header, sizeof header);

  double toIndex[3][4];
  findRasToIndex(header, toIndex);
  List<float> reals;
  for (const Polyline &line : shape.lines) {
    reals.clear();
    for (Size point = 0; point < line.length; point++) {
      double ras[3];
      findInRas(shape, line, point, path, ras);
      for (int axis = 0; axis < 3; axis++) {
        const double *row = toIndex[axis];
        reals.push(float((row[0] * ras[0] + row[1] * ras[1] + row[2] * ras[2] + row[3] + 0.5) * header.spacings[axis]));
      }
      addInRas(ofPoints, line.first + point, shape.space, reals);
    }
    addInRas(ofLines, line.strand, shape.space, reals);
    const dd_i32 length = dd_i32(line.length);
    file.write(&length, sizeof length);
    file.write(reals.data(), reals.size() * sizeof(float));
  }
}

}  // namespace dd
