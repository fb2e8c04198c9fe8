// Parses the choices in a name, and marks the components as the user describes them.
#include "io/choices.h"

#include <string.h>

#include "core/error.h"
#include "core/image-axes.h"
#include "io/formats/grid.h"

namespace dd {

Choices::Choices(const char *text) {
  if (!*text) return;
  char *rest = words.add(text + 1).string();
  while (char *value = strsep(&rest, "#")) {
    const char *key = strsep(&value, "=");
    choices.push({key, value ? value : "", false});
  }
}

const char *Choices::take(const char *key) {
  for (Choice &choice : choices) {
    if (strcmp(choice.key, key) != 0) continue;
    choice.isTaken = true;
    return choice.value;
  }
  return nullptr;
}

void Choices::checkAllTaken() const {
  for (const Choice &choice : choices) {
    if (!choice.isTaken) fail("\"#%s=%s\" in its name does not apply to it", choice.key, choice.value);
  }
}

void setTensorOrder(ArrayAxis &axis, const char *order) {
  const char *const entries[6][2] = {{"xx", "xx"}, {"xy", "yx"}, {"xz", "zx"},
                                     {"yy", "yy"}, {"yz", "zy"}, {"zz", "zz"}};
  bool isMasked = strncmp(order, "mask,", 5) == 0;
  const char *names = order + 5 * isMasked;
  bool isValid = strlen(names) == 17;
  for (int entry = 0; entry < 6 && isValid; entry++) {
    const char *found = strstr(names, entries[entry][0]);
    if (!found) found = strstr(names, entries[entry][1]);
    isValid = found && (found - names) % 3 == 0;
    if (isValid) axis.places[entry] = static_cast<unsigned char>((found - names) / 3);
  }
  if (!isValid) {
    fail(
        "\"#tensor=%s\" must be fsl, mrtrix, or xx,xy,xz,yy,yz,zz in the file's order, after \"mask,\" if it has 7 "
        "components",
        order);
  }
  axis.kind = isMasked ? AxisKind::MaskedSymmetricMatrix : AxisKind::SymmetricMatrix;
}

void setFrame(Geometry &geometry, Space stored) {
  if (!isAnatomical(geometry.space)) fail("it has no anatomical space, so its values cannot be turned from one");
  memcpy(geometry.frame, Geometry().frame, sizeof geometry.frame);
  if ((stored == Space::RAS) != (geometry.space == Space::RAS)) geometry.frame[0][0] = -1;
  if ((stored == Space::LPS) != (geometry.space == Space::LPS)) geometry.frame[1][1] = -1;
}

// FSL's axes are the image's own, except that the first is reversed where they would be right-handed.
static void setFrameOfAxes(ArrayHeader &header, bool isFsl) {
  double (*frame)[3] = header.geometry.frame;
  int column = 0;
  for (int index = 0; index < header.rank && column < 3; index++) {
    if (!header.axes[index].hasDirection) continue;
    const double *step = header.axes[index].direction;
    double length = __builtin_sqrt(step[0] * step[0] + step[1] * step[1] + step[2] * step[2]);
    for (int row = 0; row < 3; row++) frame[row][column] = step[row] / length;
    column++;
  }
  if (isFsl && !isAnatomical(header.geometry.space))
    fail("it does not say how it lies in the patient, which FSL's frame depends on");
  double volume = 0;
  for (int i = 0; i < 3; i++)
    volume +=
        frame[0][i] * (frame[1][(i + 1) % 3] * frame[2][(i + 2) % 3] - frame[1][(i + 2) % 3] * frame[2][(i + 1) % 3]);
  bool isRightHanded = (volume > 0) != (header.geometry.space == Space::LAS);
  for (int row = 0; row < 3 && isFsl && isRightHanded; row++) frame[row][0] = -frame[row][0];
}

static void applyFrame(const char *frame, ArrayHeader &header) {
  const Size sizes[] = {3, 9, 6, 7};
  int index = -1;
  for (Size size : sizes) index = index < 0 ? axisOfSize(header, size) : index;
  if (index < 0) fail("\"#frame=%s\" is for vectors and tensors in 3-D, and it holds none", frame);
  ArrayAxis &axis = header.axes[index];
  if (axis.kind < AxisKind::Vector && (axis.size == 6 || axis.size == 7))
    fail("\"#frame=%s\" needs \"#tensor=\" too", frame);
  if (axis.kind < AxisKind::Vector) axis.kind = axis.size == 3 ? AxisKind::Vector : AxisKind::Matrix;
  if (strcasecmp(frame, "fsl") == 0 || strcmp(frame, "voxel") == 0) setFrameOfAxes(header, frame[0] != 'v');
  else if (strcasecmp(frame, "RAS") == 0 || strcasecmp(frame, "LPS") == 0)
    setFrame(header.geometry, anatomicalSpaceNamed(frame));
  else fail("\"#frame=%s\" must be RAS, LPS, voxel or fsl", frame);
}

// The axes keep their directions, and the first sample its place. One number stands for all axes.
static void applySpacing(const char *text, ArrayHeader &header) {
  double spacings[3];
  const int given = readNumbers(text, spacings, 3, "its #spacing");
  int axes = 0, needed = 0;
  for (int index = 0; index < header.rank && axes < 3; index++) {
    ArrayAxis &axis = header.axes[index];
    if (axis.kind > AxisKind::Space) continue;
    if (axis.size > 1) needed = axes + 1;
    if (axes++ >= given && given != 1) continue;
    const double spacing = spacings[given == 1 ? 0 : axes - 1], *step = axis.direction;
    if (!(spacing > 0)) fail("the numbers of \"#spacing=%s\" must be above 0", text);
    const double scale = spacing / __builtin_sqrt(step[0] * step[0] + step[1] * step[1] + step[2] * step[2]);
    for (int i = 0; i < 3 && axis.hasDirection; i++) axis.direction[i] *= scale;
    axis.spacing = __builtin_copysign(spacing, axis.spacing);
  }
  if (given == 0 || given > axes || (given != 1 && given < needed))
    fail("\"#spacing=%s\" must have one number, or one for each of its %d axes", text, axes);
}

void applyChoices(Choices &choices, ArrayHeader &header) {
  const char *tensor = choices.take("tensor"), *frame = choices.take("frame"), *spacing = choices.take("spacing");
  choices.checkAllTaken();
  if (tensor) {
    bool isFsl = strcasecmp(tensor, "fsl") == 0, isMrtrix = strcasecmp(tensor, "mrtrix") == 0;
    ArrayAxis named;
    setTensorOrder(named, isFsl ? "xx,xy,xz,yy,yz,zz" : isMrtrix ? "xx,yy,zz,xy,xz,yz" : tensor);
    named.size = named.kind == AxisKind::SymmetricMatrix ? 6 : 7;
    int index = axisOfSize(header, named.size);
    if (index < 0) fail("\"#tensor=%s\" is for %lu components in a sample, which it does not have", tensor, named.size);
    header.axes[index] = named;
    if (!frame) frame = isFsl ? "fsl" : isMrtrix && isAnatomical(header.geometry.space) ? "RAS" : nullptr;
  }
  if (frame) applyFrame(frame, header);
  if (spacing) applySpacing(spacing, header);
}

}  // namespace dd
