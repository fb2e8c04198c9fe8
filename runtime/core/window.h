// The samples around a probe, for code that runs on the host. Free of standard headers.
#ifndef DD_CORE_WINDOW_H
#define DD_CORE_WINDOW_H

#include "core/context.h"
#include "include/probes/form.h"

namespace dd {

struct Window {
  const char *corner;
  dd_i64 row, plane;  // in bytes
};

// For windows that may leave the image: copies their samples, mapped by the border control, to where the next call
// overwrites them. `cells` holds where `count` positions lie along axis 0, then along 1 and 2. `wanted` has a bit
// for each window to copy; the corners of the others are readable too. The result has the copies' strides.
template <class Real>
Window copyWindows(dd_context *cx, const dd_samples &image, const dd_form &form, const Real *cells, int count,
                   dd_u32 wanted, const char **corners);

}  // namespace dd

#endif
