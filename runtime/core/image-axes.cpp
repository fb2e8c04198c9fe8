// A file's kinds say where its components are. Where they do not, the image's type does.
#include "core/image-axes.h"

#include "core/components.h"
#include "core/error.h"

namespace dd {

static bool hasDirections(const ArrayHeader &file) {
  bool any = false;
  for (int axis = 0; axis < file.rank; axis++) any = any || file.axes[axis].hasDirection;
  return any;
}

// How much speaks against an axis being spatial: 0 if nothing does.
static int doubtAbout(const ArrayHeader &file, const ImageAxes &found, int place) {
  const ArrayAxis &axis = file.axes[found.spatial[place]];
  if (axis.kind == AxisKind::Time) return 3;
  if (hasDirections(file)) return axis.hasDirection ? 0 : 2;
  bool isOuter = place == 0 || place == found.dimension - 1;
  return isOuter && (axis.kind == AxisKind::Unknown || found.dimension > 3);
}

static int takeOut(ImageAxes &found, int place) {
  int axis = found.spatial[place];
  for (found.dimension--; place < found.dimension; place++) found.spatial[place] = found.spatial[place + 1];
  return axis;
}

// Of several axes of length 1, one that is hardly spatial goes first, and else the last.
static void dropAxesOfOne(const ArrayHeader &file, ImageAxes &found, int keep) {
  while (found.dimension > keep) {
    int chosen = -1;
    for (int place = 0; place < found.dimension; place++) {
      if (file.axes[found.spatial[place]].size != 1) continue;
      if (chosen < 0 || doubtAbout(file, found, chosen) < 2 || doubtAbout(file, found, place) >= 2) chosen = place;
    }
    if (chosen < 0) return;
    takeOut(found, chosen);
  }
}

static void inferComponents(const ArrayHeader &file, ImageAxes &found, const ImageType &type) {
  int chosen = -1, rival = -1, most = 1;
  for (int place = 0; place < found.dimension; place++) {
    int doubt = doubtAbout(file, found, place);
    if (file.axes[found.spatial[place]].size != Size(type.components) || doubt < most) continue;
    rival = doubt == most ? chosen : -1;
    chosen = place;
    most = doubt;
  }
  if (rival >= 0) {
    fail("its axis %d or its axis %d could hold the components of %s; mark the one with `unu axinfo -a AXIS -k list`",
         found.spatial[rival], found.spatial[chosen], type.text);
  }
  if (chosen >= 0) found.components = takeOut(found, chosen);
}

int axisOfSize(const ArrayHeader &file, Size size) {
  int found = -1;
  for (int index = 0; index < file.rank; index++) {
    const ArrayAxis &axis = file.axes[index];
    if (axis.kind >= AxisKind::List && axis.size > 1) return axis.size == size ? index : -1;
    bool isOuter = index == 0 || index == file.rank - 1;
    bool mayHold = axis.kind == AxisKind::Time || (axis.kind == AxisKind::Unknown && !axis.hasDirection && isOuter);
    if (mayHold && axis.size == size && file.rank > 3 && found < 0) found = index;
  }
  return found;
}

// Tools disagree on the order of a symmetric tensor's components, and any order gives plausible numbers.
static void checkTensorOrder(const ArrayHeader &file, const ImageType &type) {
  if (!type.matrix || type.components != 9 || axisOfSize(file, 9) >= 0) return;
  for (Size size = 6; size <= 7; size++) {
    int axis = axisOfSize(file, size);
    if (axis < 0 || file.axes[axis].kind > AxisKind::Matrix) continue;
    fail("it does not say in which order its %lu components make a tensor. Add the order to its name, as in %s", size,
         size == 7 ? "FILE#tensor=mask,xx,xy,xz,yy,yz,zz"
                   : "FILE#tensor=xx,xy,xz,yy,yz,zz, or the tool that made it: FILE#tensor=fsl or FILE#tensor=mrtrix");
  }
}

ImageAxes findImageAxes(const ArrayHeader &file, const ImageType &type) {
  checkTensorOrder(file, type);
  ImageAxes found;
  for (int axis = 0; axis < file.rank; axis++) {
    if (file.axes[axis].kind < AxisKind::List) found.spatial[found.dimension++] = axis;
    else if (file.axes[axis].size == 1) continue;
    else if (found.components < 0) found.components = axis;
    else fail("its axes %d and %d both hold components, but an image has one such axis", found.components, axis);
  }
  if (found.components < 0 && type.components > 1) {
    dropAxesOfOne(file, found, type.dimension + 1);
    if (found.dimension > type.dimension) inferComponents(file, found, type);
  }
  dropAxesOfOne(file, found, type.dimension);

  if (found.dimension != type.dimension) {
    bool lacksKind = found.components < 0 && found.dimension == type.dimension + 1 && type.components > 1;
    fail("it has %d spatial ax%cs, but %s needs %d%s", found.dimension, found.dimension == 1 ? 'i' : 'e', type.text,
         type.dimension, lacksKind ? "; if one holds the components, mark it with `unu axinfo -a AXIS -k list`" : "");
  }
  ArrayAxis components = found.components < 0 ? ArrayAxis() : file.axes[found.components];
  int side = matrixSide(components);
  found.unpack = type.matrix && components.kind > AxisKind::Matrix && side * side == type.components;
  if (!found.unpack && components.size != Size(type.components)) {
    fail("it has %lu component%s in a sample, but %s needs %d", components.size, components.size == 1 ? "" : "s",
         type.text, type.components);
  }
  int placed = file.geometry.dimension;
  if (placed > 0 && placed < type.dimension) {
    fail("its space has %d dimension%s, but it has %d spatial axes", placed, placed == 1 ? "" : "s", type.dimension);
  }
  for (int place = 0; place < found.dimension && file.geometry.hasTime; place++) {
    if (file.axes[found.spatial[place]].kind != AxisKind::Time) continue;
    fail("its axis %d is time, but %s needs %d axes in space", found.spatial[place], type.text, type.dimension);
  }
  return found;
}

}  // namespace dd
