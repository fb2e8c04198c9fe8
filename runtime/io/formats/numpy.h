// NumPy's conventions, which .npy files, Zarr arrays and tifffile's stacks share.
#ifndef DD_IO_FORMATS_NUMPY_H
#define DD_IO_FORMATS_NUMPY_H

#include "core/image.h"
#include "core/text.h"
#include "io/chunked-reader.h"

namespace dd {

// Takes a type string such as "<f4", or a name such as "float32".
void setDtype(Storage &storage, const char *dtype);
Text &addDtype(Text &text, SampleType type);

// For an array that has only a shape, whose axes are in the header from the last to the first. As in a picture, the
// last of the shape hold the components, if they fit the image's type. The two axes of a matrix become one.
void markComponents(ArrayHeader &header, Storage &storage, const ImageType *image);

}  // namespace dd

#endif
