// Rewrites an image's vectors and tensors for another coordinate system.
#ifndef DD_CORE_COMPONENTS_H
#define DD_CORE_COMPONENTS_H

#include "core/array.h"

namespace dd {

// Gives false if the matrix is singular.
bool invert(const double matrix[3][3], double inverse[3][3]);

// The rows of the matrix that an axis holds; 0 if it holds none.
int matrixSide(const ArrayAxis &components);
// Whether the values on this axis are vectors or tensors of the world space. Colours and lists are not.
bool isGeometric(const ArrayAxis &components, const Geometry &geometry);

// A linear map from the components of one value to those of another.
class ComponentMap {
 public:
  // For new coordinates = change * old ones. `unpack` makes a full matrix of a symmetric or masked one.
  ComponentMap(const ArrayAxis &components, const Geometry &geometry, const double change[3][3], bool unpack);

  bool changesNothing() const { return isIdentity; }
  // The values at `from` lie `stride` samples apart, and those at `to` are dense. The two may be the same memory.
  void apply(const char *from, Size stride, char *to, SampleType type, Size values) const;

 private:
  void mapVector(const double change[3][3], int dimension, bool isCovariant);
  void mapMatrix(const ArrayAxis &components, const double change[3][3], bool unpack);

  static constexpr int MostComponents = 10;
  int inputs, outputs;
  bool appliesMask;
  bool isIdentity = true;
  double weights[MostComponents][MostComponents] = {};
};

}  // namespace dd

#endif
