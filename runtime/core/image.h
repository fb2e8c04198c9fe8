// An image is a dense Array whose axis 0 holds the components of one value, and whose other axes are spatial.
// These functions turn a file's axes and frames into the program's, in the same way for every format.
#ifndef DD_CORE_IMAGE_H
#define DD_CORE_IMAGE_H

#include "core/reader.h"

namespace dd {

// What a program wants of an image.
struct ImageType {
  int dimension;
  int components;
  SampleType sample;
  bool matrix;       // whether a value is a square matrix, which a file may store as a symmetric or a masked one
  const char *text;  // as the language writes it, for messages

  bool operator==(const ImageType &other) const {
    return dimension == other.dimension && components == other.components && sample == other.sample &&
           matrix == other.matrix;
  }
};

// The anatomical space on which the image's probes depend, or None.
Space spaceOf(const ArrayHeader &image);
// The same image in another anatomical space. Samples that another Array shares are never changed.
Array inSpace(Array image, Space space);

// Index coordinate a of the world position p is the sum of toIndex[a][i] * p[i], plus toIndex[a][3].
void worldToIndex(const ArrayHeader &image, double toIndex[3][4]);
// Its inverse, in the same form: column a is the step along axis a, and column 3 the first sample's position.
void indexToWorld(const ArrayHeader &image, double toWorld[3][4]);
// The image as probes see it.
dd_samples samplesOf(const ArrayHeader &image, const void *samples);

}  // namespace dd

#endif
