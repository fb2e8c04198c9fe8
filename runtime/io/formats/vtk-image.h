// What VTK's legacy format and its XML format have in common: a grid, and several arrays on it.
#ifndef DD_IO_FORMATS_VTK_IMAGE_H
#define DD_IO_FORMATS_VTK_IMAGE_H

#include "io/formats/grid.h"

namespace dd {

// The legacy format's names. The first of each type is written.
inline constexpr struct {
  const char *name;
  SampleType type;
} VtkLegacyTypes[] = {
    {"char", SampleType::Int8},           {"signed_char", SampleType::Int8},      {"unsigned_char", SampleType::UInt8},
    {"short", SampleType::Int16},         {"unsigned_short", SampleType::UInt16}, {"int", SampleType::Int32},
    {"unsigned_int", SampleType::UInt32}, {"vtktypeint64", SampleType::Int64},    {"vtktypeuint64", SampleType::UInt64},
    {"long", SampleType::Int64},          {"unsigned_long", SampleType::UInt64},  {"float", SampleType::Float32},
    {"double", SampleType::Float64},      {"unsigned_char", SampleType::Bool},    {"vtkIdType", SampleType::Int32},
};

struct VtkGrid {
  // Adds the three axes to a header that has only its components.
  void addAxes(ArrayHeader &header, bool onCells) const;
  // The number of points or cells along an axis.
  Size size(int axis, bool onCells) const;

  double extent[6] = {0, -1, 0, -1, 0, -1};  // the first and the last point on each axis
  double origin[3] = {}, spacings[3] = {1, 1, 1}, turn[9] = {1, 0, 0, 0, 1, 0, 0, 0, 1};
  Space space = Space::None;
};

// VTK has no anatomical spaces, so dbuild notes a volume's in the file. Gives its name, or null if it has none.
const char *vtkSpaceName(const Grid &grid);

// Finds the array that the user names, or else the one that suits the image best.
class VtkArrayChoice {
 public:
  explicit VtkArrayChoice(const Wanted &wanted) : image(wanted.image), name(wanted.choices->take("array")) {}

  // An array `hasRole` if it is the file's scalars, vectors or tensors. Gives whether it is the best so far.
  bool consider(const char *own, Size components, bool hasRole, bool onCells);
  bool hasFit() const { return most >= Fits; }
  // Whether no array could be better.
  bool isSettled() const { return most == Fits + IsData + HasRole + OnPoints || (name && most >= 0); }
  // Fails unless one was the best.
  void check();

 private:
  enum Merit { OnPoints = 1, HasRole = 2, IsData = 4, Fits = 8 };

  const ImageType *image;
  const char *name;
  int most = -1, rivals = 0;
  Text names;
};

}  // namespace dd

#endif
