// Decides which of a file's axes are an image's spatial ones, and which holds its components.
#ifndef DD_CORE_IMAGE_AXES_H
#define DD_CORE_IMAGE_AXES_H

#include "core/image.h"

namespace dd {

// Numbers of the file's axes. Any other axis has the length 1.
struct ImageAxes {
  int components = -1;  // -1 if no axis holds any
  int spatial[MostAxes];
  int dimension = 0;
  bool unpack = false;  // whether the type wants a symmetric or masked matrix in full
};

// Fails if the file does not fit the type. What src/nrrd/image.ts tells the compiler must agree with this.
ImageAxes findImageAxes(const ArrayHeader &file, const ImageType &type);

// The axis that holds, or may hold, this many components; or -1.
int axisOfSize(const ArrayHeader &file, Size size);

}  // namespace dd

#endif
