// What an array's axes mean, and where its samples lie in the world.
#ifndef DD_CORE_GEOMETRY_H
#define DD_CORE_GEOMETRY_H

#include "core/memory.h"

namespace dd {

// The first three are anatomical: their letters say where x, y and z point in the patient (right or left, anterior or
// posterior, superior). Only those can be converted into one another.
enum class Space { None, RAS, LAS, LPS, RightUp, RightDown, Scanner, RightHanded, LeftHanded };

inline bool isAnatomical(Space space) { return space == Space::RAS || space == Space::LAS || space == Space::LPS; }

// Takes "RAS", "LAS" or "LPS", in any case, and fails on any other name.
Space anatomicalSpaceNamed(const char *name);

// Those from List on hold the components of one value. Those from Vector on change with the coordinate system.
enum class AxisKind {
  Unknown,
  Space,
  Time,
  List,
  Color,
  Vector,
  CovariantVector,        // a gradient or a normal
  Matrix,                 // row by row
  MaskedMatrix,           // a confidence, then the matrix
  SymmetricMatrix,        // the upper triangle, row by row
  MaskedSymmetricMatrix,  // a confidence, then the upper triangle
};

struct ArrayAxis {
  Size size = 1;
  AxisKind kind = AxisKind::Unknown;
  // The step in world space from one sample to the next.
  bool hasDirection = false;
  double direction[3] = {};
  // For an axis without a direction: the step along its own coordinate, and where the first sample lies on it.
  double spacing = 1, start = 0;
  // For a symmetric matrix: where each entry of the upper triangle is stored, not counting a confidence.
  unsigned char places[6] = {0, 1, 2, 3, 4, 5};
};

// These are the units that NIfTI has, with its numbers for them.
enum class LengthUnit { Unknown, Metre, Millimetre, Micrometre };

struct Geometry {
  Space space = Space::None;
  LengthUnit unit = LengthUnit::Unknown;  // only a label, which passes to outputs: nothing is converted
  int dimension = 0;     // of the world space, up to 3; 0 if the file gives none
  bool hasTime = false;  // whether the file's coordinates go on after those, as in RAS with time
  bool hasOrigin = false;
  double origin[3] = {};  // the position of the first sample
  // The measurement frame: world vector = frame * stored vector.
  double frame[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
};

}  // namespace dd

#endif
