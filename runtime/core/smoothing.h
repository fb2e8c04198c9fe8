// Gaussian smoothing of a whole image, equally wide in every direction of world space.
#ifndef DD_CORE_SMOOTHING_H
#define DD_CORE_SMOOTHING_H

#include "core/array.h"
#include "core/cancellation.h"

namespace dd {

struct Smoothing {
  double deviation;     // in world units
  int border;           // DD_CLAMP, DD_MIRROR, DD_WRAP or DD_CONSTANT
  const double *fills;  // for DD_CONSTANT: each component's value outside the image
  unsigned threads;     // at most; 0 for as many as pay
  const Cancellation &cancellation;
};

// Gives a new image with samples of the type `real`. See image.h for what an image is.
Array smoothGaussian(const Array &image, SampleType real, const Smoothing &how);

}  // namespace dd

#endif
