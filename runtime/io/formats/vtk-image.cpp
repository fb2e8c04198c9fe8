// Places a VTK grid, and chooses among its arrays.
#include "io/formats/vtk-image.h"

#include <string.h>

#include "core/error.h"

namespace dd {

Size VtkGrid::size(int axis, bool onCells) const {
  const Size points = asCount(extent[2 * axis + 1] - extent[2 * axis] + 1, "the length of its Extent");
  return points - (onCells && points > 1);
}

void VtkGrid::addAxes(ArrayHeader &header, bool onCells) const {
  Grid grid;
  grid.space = space;
  memcpy(grid.origin, origin, sizeof origin);
  for (int index = 0; index < 3; index++) {
    // The value of a cell lies at its centre, between two points.
    const bool isBetween = onCells && size(index, false) > 1;
    header.addAxis(size(index, onCells), AxisKind::Space).spacing = spacings[index];
    for (int i = 0; i < 3; i++) {
      grid.steps[index][i] = turn[3 * i + index] * spacings[index];
      grid.origin[i] += (extent[2 * index] + 0.5 * isBetween) * grid.steps[index][i];
    }
  }
  if (space != Space::None) return grid.place(header);
  if (grid.isAligned(true)) {
    for (int index = 0; index < 3; index++) {
      ArrayAxis &axis = header.axes[header.rank - 3 + index];
      axis.spacing = grid.steps[index][index];
      axis.start = grid.origin[index];
    }
    return;
  }
  // VTK has no other way to store a 2-D image, so one in the plane of x and y keeps its origin.
  const bool isFlat = header.axes[header.rank - 1].size == 1 && grid.steps[0][2] == 0 && grid.steps[1][2] == 0;
  if (isFlat && grid.origin[2] == 0) grid.dimension = 2, header.rank--;
  grid.place(header);
}

const char *vtkSpaceName(const Grid &grid) {
  if (grid.axes != 3 || !isAnatomical(grid.space)) return nullptr;
  return grid.space == Space::RAS ? "RAS" : grid.space == Space::LAS ? "LAS" : "LPS";
}

bool VtkArrayChoice::consider(const char *own, Size components, bool hasRole, bool onCells) {
  names.format("%s\"%s\"", names.size() ? ", " : "", own);
  if (name && strcmp(own, name) != 0) return false;
  const bool fits =
      !image || components == Size(image->components) || (image->matrix && image->components == 9 && components == 6);
  // ParaView adds these to what it resamples or divides.
  const bool isData = strcmp(own, "vtkGhostType") != 0 && strcmp(own, "vtkValidPointMask") != 0;
  const int merit = Fits * fits + IsData * isData + HasRole * hasRole + OnPoints * !onCells;
  rivals += merit == most;
  if (merit <= most) return false;
  most = merit, rivals = 0;
  return true;
}

void VtkArrayChoice::check() {
  if (names.size() == 0) fail("it holds no array");
  if (most < 0 || rivals > 0)
    fail("it holds the arrays %s. Choose one by adding to its name, as in FILE#array=NAME", names.string());
}

}  // namespace dd
