// A vector v becomes A v, a covariant one A⁻ᵀ v, and a tensor T becomes A T Aᵀ.
#include "core/components.h"

#include "core/error.h"

namespace dd {

bool invert(const double matrix[3][3], double inverse[3][3]) {
  typedef long double Wide;  // its range holds the product of any three spacings
  auto cofactor = [&](int row, int column) {
    int r1 = (row + 1) % 3, r2 = (row + 2) % 3, c1 = (column + 1) % 3, c2 = (column + 2) % 3;
    return Wide(matrix[r1][c1]) * matrix[r2][c2] - Wide(matrix[r1][c2]) * matrix[r2][c1];
  };
  Wide determinant = matrix[0][0] * cofactor(0, 0) + matrix[0][1] * cofactor(0, 1) + matrix[0][2] * cofactor(0, 2);
  if (determinant == 0 || !__builtin_isfinite(determinant)) return false;
  for (int entry = 0; entry < 9; entry++) inverse[entry / 3][entry % 3] = cofactor(entry % 3, entry / 3) / determinant;
  return true;
}

// A masked tensor with less confidence is no measurement, and reads as 0. Teem's tools draw the line there too.
constexpr double LeastConfidence = 0.5;

static bool isMasked(AxisKind kind) {
  return kind == AxisKind::MaskedMatrix || kind == AxisKind::MaskedSymmetricMatrix;
}
static bool isSymmetric(AxisKind kind) { return kind >= AxisKind::SymmetricMatrix; }

int matrixSide(const ArrayAxis &components) {
  for (int side = 2; side <= 3 && components.kind >= AxisKind::Matrix; side++) {
    int entries = isSymmetric(components.kind) ? side * (side + 1) / 2 : side * side;
    if (components.size == Size(entries + isMasked(components.kind))) return side;
  }
  return 0;
}

bool isGeometric(const ArrayAxis &components, const Geometry &geometry) {
  if (components.kind < AxisKind::Vector || geometry.dimension == 0) return false;
  if (components.kind >= AxisKind::Matrix) return matrixSide(components) == geometry.dimension;
  return components.size == Size(geometry.dimension) || components.size == Size(geometry.dimension + geometry.hasTime);
}

ComponentMap::ComponentMap(const ArrayAxis &components, const Geometry &geometry, const double change[3][3],
                           bool unpack)
    : inputs(int(components.size)), outputs(inputs), appliesMask(unpack && isMasked(components.kind)) {
  bool turns = isGeometric(components, geometry);
  if (!turns && !unpack) return;
  if (components.kind >= AxisKind::Matrix) mapMatrix(components, turns ? change : Geometry().frame, unpack);
  else mapVector(change, geometry.dimension, components.kind == AxisKind::CovariantVector);
  for (int entry = 0; entry < inputs * outputs; entry++) {
    int out = entry / inputs, in = entry % inputs;
    isIdentity = isIdentity && inputs == outputs && weights[out][in] == (out == in);
  }
}

void ComponentMap::mapVector(const double change[3][3], int dimension, bool isCovariant) {
  double inverse[3][3];
  if (!invert(change, inverse)) fail("its measurement frame does not span its space");
  weights[dimension][dimension] = 1;  // for a last component that is time
  for (int out = 0; out < dimension; out++) {
    for (int in = 0; in < dimension; in++) weights[out][in] = isCovariant ? inverse[in][out] : change[out][in];
  }
}

void ComponentMap::mapMatrix(const ArrayAxis &components, const double change[3][3], bool unpack) {
  double inverse[3][3];
  if (!invert(change, inverse)) fail("its measurement frame does not span its space");
  int side = matrixSide(components), entries = side * side;
  bool masked = isMasked(components.kind), symmetric = isSymmetric(components.kind);
  auto stored = [&](int row, int column) {
    if (!symmetric) return masked + row * side + column;
    int upper = lesser(row, column);
    return masked + components.places[upper * side - upper * (upper + 1) / 2 + greater(row, column)];
  };
  if (unpack) outputs = entries;
  else weights[0][0] = masked;
  for (int out = 0; out < entries; out++) {
    int row = out / side, column = out % side;
    if (symmetric && !unpack && column < row) continue;
    for (int in = 0; in < entries; in++) {
      weights[unpack ? out : stored(row, column)][stored(in / side, in % side)] +=
          change[row][in / side] * change[column][in % side];
    }
  }
}

void ComponentMap::apply(const char *from, Size stride, char *to, SampleType type, Size values) const {
  constexpr Size Piece = 256;
  double before[Piece * MostComponents], after[Piece * MostComponents];
  for (Size done = 0; done < values; done += Piece) {
    Size count = lesser(Piece, values - done);
    convertSamples(from + done * stride * bytesOf(type), type, reinterpret_cast<char *>(before), SampleType::Float64,
                   count * stride);
    __builtin_memset(after, 0, count * outputs * sizeof *after);
    for (int entry = 0; entry < inputs * outputs; entry++) {
      int out = entry / inputs, in = entry % inputs;
      // Skipping a weight of 0 also keeps a NaN out of the components that it has no part in.
      double weight = weights[out][in];
      for (Size at = 0; at < count && weight != 0; at++) after[at * outputs + out] += weight * before[at * stride + in];
    }
    for (Size at = 0; at < count && appliesMask; at++) {
      if (before[at * stride] < LeastConfidence) __builtin_memset(after + at * outputs, 0, outputs * sizeof *after);
    }
    convertSamples(reinterpret_cast<char *>(after), SampleType::Float64, to + done * outputs * bytesOf(type), type,
                   count * outputs);
  }
}

}  // namespace dd
