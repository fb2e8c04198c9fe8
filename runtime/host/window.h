// The samples around a probe, for code that runs on the host. Free of standard headers.
#ifndef DD_HOST_WINDOW_H
#define DD_HOST_WINDOW_H

#include "host/context.h"
#include "kernel/form.h"

namespace dd {

struct Window {
  const char *corner;
  dd_i64 row, plane;  // in bytes
};

// For windows that may leave the image: copies their samples, mapped by the border control, to where the next call
// overwrites them. `first` holds the first tap of `count` windows along axis 0, then along 1 and 2. `wanted` has a bit
// for each window to copy; the corners of the others are readable too. The result has the copies' strides.
Window copyWindows(dd_context *cx, const dd_samples &image, const dd_form &form, int sampleBytes, const dd_i32 *first,
                   int count, dd_u32 wanted, const char **corners);

// The same for the lanes of a vector, from the cells that their positions lie in.
template <class Real>
Window copyWindowsAt(dd_context *cx, const dd_samples &image, const dd_form &form, const Real *cells, int count,
                     dd_u32 wanted, const char **corners);

}  // namespace dd

#endif
