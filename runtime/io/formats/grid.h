// An array's grid as most formats describe it: up to three axes, and an affine map from indices to the world.
#ifndef DD_IO_FORMATS_GRID_H
#define DD_IO_FORMATS_GRID_H

#include "io/formats.h"

namespace dd {

struct Grid {
  Grid() = default;
  // Of an outgoing array. An axis that it lacks has one sample, and is at right angles to the others.
  explicit Grid(const ArrayHeader &header);

  double spacing(int axis) const;
  // Whether each axis runs along its own coordinate, forwards or, if allowed, backwards.
  bool isAligned(bool allowBackwards) const;
  Size points() const { return sizes[0] * sizes[1] * sizes[2]; }
  // Gives the header's axes of the kind Space these steps, in order, and gives it the origin and the space.
  void place(ArrayHeader &header) const;

  int axes = 3;
  int dimension = 3;  // of the world
  Size sizes[3] = {1, 1, 1};
  double steps[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};  // for each axis
  double origin[3] = {};
  Space space = Space::None;
};

// An OutputFormat's `refuses`, for a format that takes any grid of up to three axes.
const char *refusesOtherThanGrids(const ArrayHeader &header, const char *path);

// TIFF and Zarr have no place for a rotation or an anatomical space. dbuild keeps those in a note of its own, which is
// empty if there is nothing to keep. Warns if other programs will see the grid elsewhere.
void addPlacementNote(Text &note, const ArrayHeader &header, const char *path, bool allowBackwards);
// Leaves the header alone if its spacings are no longer the note's: another program has then changed the file.
void applyPlacementNote(const char *note, ArrayHeader &header);

// The factor that turns a length in the unit `from` into one in `to`. It is 1 if either is null.
double unitRatio(const char *from, const char *to);

// Reads numbers between blanks or commas, up to `most`, and gives how many. `subject` is for messages.
int readNumbers(const char *text, double *to, int most, const char *subject);
// Fails unless there are exactly so many.
void readExactly(const char *text, double *to, int count, const char *subject);
// Fails unless the number is a whole one, and not negative.
Size asCount(double number, const char *subject);

}  // namespace dd

#endif
