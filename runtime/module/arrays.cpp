// Checks a host's arrays, and describes outputs to it.
#include "module/arrays.h"

#include "core/error.h"
#include "io/shapes.h"

namespace dd {

static_assert(int(DIDEROT_BOOL) == int(SampleType::Bool) && int(DIDEROT_FLOAT32) == int(SampleType::Float32) &&
                  int(DIDEROT_MOST_AXES) == MostAxes,
              "diderot.h numbers these as the runtime does");

// In the order of diderot_axis_kind.
constexpr AxisKind Kinds[] = {AxisKind::Space, AxisKind::List, AxisKind::Vector, AxisKind::Matrix};
constexpr unsigned KindCount = sizeof Kinds / sizeof *Kinds;

// A host in C may have stored any number in an enumeration.
template <class Enumeration> static unsigned numberOf(const Enumeration &value) {
  unsigned number;
  static_assert(sizeof number == sizeof value, "an enumeration is as wide as an int");
  __builtin_memcpy(&number, &value, sizeof number);
  return number;
}

// In the order of LengthUnit.
static const char *const UnitNames[] = {nullptr, "m", "mm", "um"};

static LengthUnit unitOf(const diderot_array &given) {
  if (!given.unit) return LengthUnit::Unknown;
  for (int unit = 1; unit <= int(LengthUnit::Micrometre); unit++) {
    if (__builtin_strcmp(given.unit, UnitNames[unit]) == 0) return LengthUnit(unit);
  }
  fail("the unit must be m, mm or um, not \"%s\"", given.unit);
}

ArrayHeader headerOf(const diderot_array &given) {
  if (numberOf(given.scalar) > DIDEROT_BOOL) fail("an array cannot hold the scalar type %u", numberOf(given.scalar));
  if (given.rank < 1 || given.rank > MostAxes) fail("an array has 1 to %d axes, not %d", MostAxes, given.rank);
  if (given.world_dimension < 0 || given.world_dimension > 3) {
    fail("an array's world space has 0 to 3 dimensions, not %d", given.world_dimension);
  }
  ArrayHeader header;
  header.type = SampleType(given.scalar);
  Geometry &geometry = header.geometry;
  geometry.dimension = given.world_dimension;
  geometry.hasOrigin = geometry.dimension > 0;
  geometry.unit = unitOf(given);
  if (geometry.dimension > 0 && given.space) geometry.space = anatomicalSpaceNamed(given.space);
  if (given.space && geometry.dimension % 3 != 0) fail("an array in the space %s has 3 world dimensions", given.space);
  const auto copyVector = [&](double *to, const double *from) {
    for (int i = 0; i < geometry.dimension; i++) {
      if (!__builtin_isfinite(to[i] = from[i])) fail("an array's directions and origin must be finite");
    }
  };
  copyVector(geometry.origin, given.origin);

  for (const diderot_axis &from : Span<const diderot_axis>{given.axes, Size(given.rank)}) {
    if (from.size < 0) fail("an array's axis cannot have the size %ld", from.size);
    if (numberOf(from.kind) >= KindCount) fail("an array's axis cannot have the kind %u", numberOf(from.kind));
    ArrayAxis &axis = header.addAxis(Size(from.size), Kinds[from.kind]);
    axis.hasDirection = geometry.dimension > 0 && from.kind == DIDEROT_AXIS_SPACE;
    if (axis.hasDirection) copyVector(axis.direction, from.direction);
  }
  return header;
}

void requireSamples(const diderot_array &given, const ArrayHeader &header) {
  if (header.count() > 0 && !given.samples) fail("the array's samples are NULL");
}

Array borrowArray(const diderot_array &given) {
  ArrayHeader header;
  try {
    header = headerOf(given);
    requireSamples(given, header);
  } catch (...) {
    if (given.release) given.release(given.owner);
    throw;
  }
  dd_i64 strides[MostAxes];
  for (int axis = 0; axis < header.rank; axis++) strides[axis] = given.axes[axis].stride;
  const Memory memory = given.is_on_device ? Memory::Device : Memory::Borrowed;
  return Array::wrap(header, given.samples, strides, memory, given.release, given.owner);
}

// A grid that has only spacings lies along the world's axes.
static void describeGeometry(const ArrayHeader &header, diderot_array &array) {
  const Geometry &geometry = header.geometry;
  const int axes = gridAxesOf(header);
  bool isPlaced = geometry.dimension > 0;
  for (int index = 0; index < axes && index < 3; index++) {
    const ArrayAxis &from = header.axes[header.rank - axes + index];
    double *direction = array.axes[header.rank - axes + index].direction;
    if (from.hasDirection) __builtin_memcpy(direction, from.direction, sizeof from.direction);
    else direction[index] = from.spacing;
    array.origin[index] = from.start;
    isPlaced = isPlaced || from.spacing != 1 || from.start != 0;
  }
  if (geometry.hasOrigin) __builtin_memcpy(array.origin, geometry.origin, sizeof array.origin);
  array.world_dimension = geometry.dimension > 0 ? geometry.dimension : isPlaced ? axes : 0;
  array.space = anatomicalName(geometry.space);
  array.unit = UnitNames[int(geometry.unit)];
}

diderot_array describeArray(const ArrayHeader &header) {
  diderot_array array = {};
  array.scalar = diderot_scalar(header.type);
  array.rank = header.rank;
  dd_i64 stride = bytesOf(header.type);
  for (int index = 0; index < header.rank; index++) {
    diderot_axis &axis = array.axes[index];
    axis = {dd_i64(header.axes[index].size), stride, DIDEROT_AXIS_LIST, {}};
    for (unsigned kind = 0; kind < KindCount; kind++) {
      if (Kinds[kind] == header.axes[index].kind) axis.kind = diderot_axis_kind(kind);
    }
    stride *= axis.size;
  }
  describeGeometry(header, array);
  return array;
}

}  // namespace dd
