// Translates between Teem's arrays and the runtime's.
#include "io/teem-arrays.h"

#include "io/nrrd-header.h"
#include "io/teem.h"

namespace dd {

static bool exists(double value) { return __builtin_isfinite(value); }

// Any two of the spacing and the bounds place an axis. A bound is the first or last sample's position if the axis is
// centred on nodes, and else the outer edge of that sample's cell.
static void placeByBounds(const NrrdAxisInfo &from, ArrayAxis &axis) {
  bool onNodes = from.center == nrrdCenterNode;
  double steps = double(from.size - onNodes), margin = onNodes ? 0 : 0.5;
  if (exists(from.min) && exists(from.max) && steps > 0) axis.spacing = (from.max - from.min) / steps;
  else if (exists(from.spacing)) axis.spacing = from.spacing;
  if (exists(from.min)) axis.start = from.min + margin * axis.spacing;
  else if (exists(from.max)) axis.start = from.max - (steps - margin) * axis.spacing;
}

static void placeByDirection(const NrrdAxisInfo &from, const Geometry &geometry, ArrayAxis &axis) {
  const double *step = from.spaceDirection;
  if (geometry.hasTime && step[0] == 0 && step[1] == 0 && step[2] == 0) {
    if (axis.kind < AxisKind::List) axis.kind = AxisKind::Time;
    if (step[3] != 0) axis.spacing = step[3];
    return;
  }
  axis.hasDirection = true;
  for (int i = 0; i < geometry.dimension; i++) axis.direction[i] = step[i];
}

static LengthUnit unitNamed(const char *name) {
  const char *const micrometres[] = {"um", "µm", "μm", "micron", "microns", "micrometer", "micrometre"};
  for (const char *spelling : micrometres) {
    if (name && strcmp(name, spelling) == 0) return LengthUnit::Micrometre;
  }
  return name && strcmp(name, "m") == 0 ? LengthUnit::Metre : LengthUnit::Unknown;
}

ArrayHeader headerOfNrrd(const void *given) {
  const Nrrd &nrrd = *static_cast<const Nrrd *>(given);
  ArrayHeader header;
  header.type = typeNamed(airEnumStr(nrrdType, nrrd.type));
  Geometry &geometry = header.geometry;
  geometry.space = nrrd.space ? spaceNamed(airEnumStr(nrrdSpace, nrrd.space)) : Space::None;
  geometry.dimension = int(lesser(nrrd.spaceDim, 3u));
  geometry.unit = unitNamed(nrrd.spaceUnits[0]);
  geometry.hasTime = nrrd.spaceDim > 3;
  geometry.hasOrigin = nrrd.spaceDim > 0 && exists(nrrd.spaceOrigin[0]);
  for (int i = 0; i < geometry.dimension; i++) {
    if (geometry.hasOrigin) geometry.origin[i] = nrrd.spaceOrigin[i];
    // Teem holds the frame column by column.
    for (int column = 0; column < geometry.dimension && exists(nrrd.measurementFrame[0][0]); column++) {
      geometry.frame[i][column] = nrrd.measurementFrame[column][i];
    }
  }
  for (unsigned index = 0; index < nrrd.dim; index++) {
    const NrrdAxisInfo &from = nrrd.axis[index];
    ArrayAxis &axis =
        header.addAxis(from.size, from.kind ? kindNamed(airEnumStr(nrrdKind, from.kind)) : AxisKind::Unknown);
    if (nrrd.spaceDim > 0 && exists(from.spaceDirection[0])) placeByDirection(from, geometry, axis);
    else placeByBounds(from, axis);
  }
  header.count();
  return header;
}

Array borrowNrrd(const void *given) {
  const Nrrd *nrrd = static_cast<const Nrrd *>(given);
  if (nrrd->dim == 0) return Array();
  if (!nrrd->data) fail("it is empty");
  TeemCall().check(nrrdCheck(nrrd));
  return Array::wrap(headerOfNrrd(nrrd), nrrd->data, nullptr, Memory::Borrowed);
}

void copyToNrrd(OutgoingArray &array, void *given) {
  Nrrd *nrrd = static_cast<Nrrd *>(given);
  MemorySink samples;
  samples.bytes.reserve(array.header.bytes());
  array.send(samples);
  nrrdEmpty(nrrd);
  if (array.header.count() == 0) return;
  Text header;
  IoState io;
  io->skipData = true;
  TeemCall().check(nrrdStringRead(nrrd, addNrrdHeader(header, array.header).string(), io));
  nrrd->data = samples.bytes.release();
}

void applyTeemComments(const char *comments, ArrayHeader &table) {
  // Teem gets one row of zeros, so that it reads the fields and none of the numbers.
  Text text;
  text.add(comments);
  for (Size column = 0; column < table.axes[0].size; column++) text.add("0 ");
  text.add("\n");
  OpenFile file;
  file.reset(fmemopen(text.string(), text.size(), "rb"));
  if (!file.stream) fail("out of memory");
  OwnedNrrd nrrd;
  TeemCall().check(nrrdRead(nrrd, file.stream, nullptr));
  nrrd->axis[nrrd->dim - 1].size = table.axes[1].size;
  SampleType type = table.type;
  table = headerOfNrrd(nrrd);
  table.type = type;
}

void encodePng(const ArrayHeader &header, const unsigned char *pixels, FILE *stream) {
  size_t sizes[MostAxes];
  for (int axis = 0; axis < header.rank; axis++) sizes[axis] = header.axes[axis].size;
  NrrdView picture;
  TeemCall().check(nrrdWrap_nva(picture, const_cast<unsigned char *>(pixels), nrrdTypeUChar, header.rank, sizes));
  IoState io;
  io->format = nrrdFormatPNG;
  io->encoding = nrrdEncodingRaw;
  TeemCall().check(nrrdWrite(stream, picture, io));
}

}  // namespace dd
