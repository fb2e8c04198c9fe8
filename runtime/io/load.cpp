// Checks an array against its Diderot type, and normalises an image's orientation as `unu dnorm` does.
#include "io/load.h"

#include "io/source.h"
#include "core/values.h"

namespace dd {

// World position = directions * index + origin. Axes that the image lacks keep the identity.
struct Orientation {
  double directions[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
  double origin[3] = {0, 0, 0};
};

static bool exists(double value) { return __builtin_isfinite(value); }

static bool isSpatial(const NrrdAxisInfo &axis) {
  return axis.kind == nrrdKindUnknown || axis.kind == nrrdKindDomain || axis.kind == nrrdKindSpace ||
         axis.kind == nrrdKindTime;
}

static Span<const NrrdAxisInfo> spatialAxes(const Nrrd &header, const Input &input) {
  for (unsigned index = 1; index < header.dim; index++) {
    if (isSpatial(header.axis[index])) continue;
    fail("its axis %u has the kind \"%s\", but only axis 0 may hold components", index,
         airEnumStr(nrrdKind, header.axis[index].kind));
  }
  unsigned first = isSpatial(header.axis[0]) ? 0 : 1;
  int dimension = header.dim - first;
  Size components = first ? header.axis[0].size : 1;
  if (dimension != input.dimension) {
    bool lacksKind = first == 0 && dimension == input.dimension + 1 && input.type.components > 1;
    fail("it has %d spatial ax%cs, but %s needs %d%s", dimension, dimension == 1 ? 'i' : 'e', input.type.text,
         input.dimension, lacksKind ? "; if axis 0 holds the components, mark it with `unu axinfo -a 0 -k list`" : "");
  }
  if (components != Size(input.type.components)) {
    fail("it has %lu component%s in a sample, but %s needs %d", components, components == 1 ? "" : "s", input.type.text,
         input.type.components);
  }
  if (header.spaceDim != 0 && int(header.spaceDim) != dimension) {
    fail("its space has %u dimensions, but it has %d spatial axes", header.spaceDim, dimension);
  }
  return {header.axis + first, Size(dimension)};
}

static Orientation orientationOf(const Nrrd &header, Span<const NrrdAxisInfo> axes) {
  Orientation result;
  bool hasBounds = true;
  for (const NrrdAxisInfo &axis : axes) hasBounds = hasBounds && exists(axis.min) && exists(axis.max);
  for (Size a = 0; a < axes.count; a++) {
    const NrrdAxisInfo &axis = axes[a];
    if (header.spaceDim > 0) {
      for (Size i = 0; i < axes.count && exists(axis.spaceDirection[0]); i++) {
        result.directions[i][a] = axis.spaceDirection[i];
      }
      if (exists(header.spaceOrigin[a])) result.origin[a] = header.spaceOrigin[a];
    } else if (hasBounds) {
      bool onNodes = axis.center == nrrdCenterNode;
      double spacing = (axis.max - axis.min) / double(axis.size - onNodes);
      result.directions[a][a] = spacing;
      result.origin[a] = onNodes ? axis.min : axis.min + spacing / 2;
    } else if (exists(axis.spacing)) {
      result.directions[a][a] = axis.spacing;
    }
  }
  return result;
}

static void invert(const Orientation &orientation, double toIndex[3][4]) {
  const auto &m = orientation.directions;
  auto cofactor = [&](int row, int column) {
    int r1 = (row + 1) % 3, r2 = (row + 2) % 3, c1 = (column + 1) % 3, c2 = (column + 2) % 3;
    return m[r1][c1] * m[r2][c2] - m[r1][c2] * m[r2][c1];
  };
  double determinant = m[0][0] * cofactor(0, 0) + m[0][1] * cofactor(0, 1) + m[0][2] * cofactor(0, 2);
  if (determinant == 0 || !exists(determinant)) fail("its axes do not span its space");
  for (int a = 0; a < 3; a++) {
    toIndex[a][3] = 0;
    for (int i = 0; i < 3; i++) {
      toIndex[a][i] = cofactor(i, a) / determinant;
      toIndex[a][3] -= toIndex[a][i] * orientation.origin[i];
    }
  }
}

static dd_samples layoutOf(Span<const NrrdAxisInfo> axes, int components) {
  dd_samples layout = {};
  dd_i64 scalars = components;
  for (Size a = 0; a < 3; a++) {
    Size size = a < axes.count ? axes[a].size : 1;
    if (size > 0x7fffffff) fail("it has more than 2147483647 samples on one axis");
    layout.size[a] = dd_i32(size);
    layout.stride[a] = scalars;
    if (__builtin_mul_overflow(scalars, size, &scalars) || scalars >> 56) fail("its sizes are beyond any memory");
  }
  // Probes reckon within a row, and count rows, in 32 bits.
  if (layout.stride[1] > 0x7fffffff) fail("it has more than 2147483647 numbers in one row");
  if (scalars / layout.stride[1] > 0x7fffffff) fail("it has more than 2147483647 rows");
  layout.huge = scalars > 0x7fffffff;
  return layout;
}

static int nrrdTypeOfSample(int sample) {
  switch (sample) {
    case DD_SAMPLE_I8: return nrrdTypeChar;
    case DD_SAMPLE_U8: return nrrdTypeUChar;
    case DD_SAMPLE_I16: return nrrdTypeShort;
    case DD_SAMPLE_U16: return nrrdTypeUShort;
    default: return nrrdTypeOf(Scalar::Real);
  }
}

// Runs `use` on the array, and says in any failure what was being loaded.
template <class Use> static void withSource(ArrayOrigin origin, const char *kind, const char *name, Use use) {
  try {
    Source source = origin.path ? Source(origin.path) : Source(static_cast<const Nrrd *>(origin.nrrd));
    use(source);
  } catch (const Error &error) {
    Text subject;
    subject.add(kind);
    if (origin.path) subject.format(" \"%s\"", origin.path);
    if (name) subject.format(" for \"%s\"", name);
    fail("cannot load the %s: %s", subject.string(), error.message);
  }
}

void loadImage(ArrayOrigin origin, const Input &input, char *image, List<char> &samples) {
  withSource(origin, "image", input.name, [&](Source &source) {
    Span<const NrrdAxisInfo> axes = spatialAxes(source.header(), input);
    double toIndex[3][4];
    invert(orientationOf(source.header(), axes), toIndex);
    dd_samples layout = layoutOf(axes, input.type.components);

    int type = nrrdTypeOfSample(input.sample);
    Size bytes = source.scalars() * nrrdTypeSize[type];
    List<char> fresh(bytes);
    source.read(fresh.data(), type, Fit::Exactly);
    if (exists(source.header().measurementFrame[0][0])) {
      fprintf(stderr, "Warning: the measurement frame of \"%s\" is not applied\n",
              origin.path ? origin.path : input.name);
    }

    samples.swap(fresh);
    layout.samples = reinterpret_cast<dd_address>(samples.data());
    storeAs(image, layout);
    for (int entry = 0; entry < 12; entry++) {
      storeReal(image + sizeof layout + entry * table.realBytes, toIndex[entry / 4][entry % 4]);
    }
  });
}

static Size sequenceLength(const Nrrd &header, const DataType &type) {
  if (header.spaceDim > 0) fail("it has a space, so it is an image");
  if (header.dim == 1 && type.components == 1) return header.axis[0].size;
  if (header.dim == 2 && header.axis[0].size == Size(type.components)) return header.axis[1].size;
  Text sizes;
  for (unsigned index = 0; index < header.dim; index++) sizes.format(index ? " x %zu" : "%zu", header.axis[index].size);
  fail("its sizes are %s, but %s needs %d x N: a row of %d for each element", sizes.string(), type.text,
       type.components, type.components);
}

// `allocate` gives the memory for so many elements.
template <class Allocate>
static void readSequence(ArrayOrigin origin, const DataType &type, const char *name, Allocate allocate) {
  if (!origin.path && static_cast<const Nrrd *>(origin.nrrd)->dim == 0) return;
  withSource(origin, "sequence", name, [&](Source &source) {
    Fit fit = type.scalar == Scalar::Bool ? Fit::NonZero : Fit::Truncate;
    source.read(allocate(sequenceLength(source.header(), type)), nrrdTypeOf(type.scalar), fit);
  });
}

dd_seq loadSequence(ArrayOrigin origin, const DataType &type, const char *name) {
  dd_seq sequence = {};
  try {
    readSequence(origin, type, name,
                 [&](Size length) { return elementsOf(sequence = allocateSequence(length, bytesOf(type))); });
  } catch (const Error &) {
    freeSequence(sequence);
    throw;
  }
  return sequence;
}

void loadElements(const void *nrrd, const DataType &type, const char *name, List<char> &elements) {
  readSequence({nullptr, nrrd}, type, name, [&](Size length) { return elements.extend(length * bytesOf(type)); });
}

}  // namespace dd
