// How a file's samples become an image's: which axes go where, and what happens to the components.
#ifndef DD_CORE_IMAGE_LAYOUT_H
#define DD_CORE_IMAGE_LAYOUT_H

#include "core/components.h"
#include "core/image-axes.h"

namespace dd {

struct ImageLayout {
  // Fails if the file does not fit the type.
  ImageLayout(const ArrayHeader &file, const ImageType &type);

  // The steps in bytes, for each of the file's axes, that put its samples into a dense array like `unmapped`.
  void findStrides(dd_i64 *strides) const;

  ImageAxes axes;
  ArrayAxis stored;  // the file's components
  // Before the map. A value has room for its stored form and its unpacked one, so that one becomes the other in place.
  ArrayHeader unmapped;
  ComponentMap map;
  ArrayHeader image;
};

// Gives the image in its own world space, with its measurement frame applied. It shares the reader's samples if they
// are in memory, and already have the type and layout.
Array readImage(Reader &reader, const ImageLayout &layout);

}  // namespace dd

#endif
