// Gaussian smoothing of a whole image, equally wide in every direction of world space.
#ifndef DD_CORE_SMOOTHING_H
#define DD_CORE_SMOOTHING_H

#include "core/backend.h"
#include "core/cancellation.h"
#include "core/image-cache.h"

namespace dd {

struct Smoothing {
  double deviation;     // in world units
  int border;           // DD_CLAMP, DD_MIRROR, DD_WRAP or DD_CONSTANT
  const double *fills;  // for DD_CONSTANT: each component's value outside the image
  unsigned threads;     // at most; 0 for as many as pay
  const Cancellation &cancellation;
};

// One pass of a smoothing.
struct LineFilter {
  const dd_i64 *step;           // from one tap to the next, in samples along each of three axes
  const List<double> &weights;  // of the taps at the distances 0, 1 and so on
  const Smoothing &how;
};

// Gives a new image with samples of the type `real`, on the host or on the device. `header` places the source in the
// run's world space. See image.h for what an image is.
Array smoothGaussian(ResidentImage &source, const ArrayHeader &header, SampleType real, const Smoothing &how,
                     Hardware &hardware);

}  // namespace dd

#endif
