// All of a run's outputs in memory at once, for a file of points or lines, which interleaves them.
#ifndef DD_CORE_RESULTS_H
#define DD_CORE_RESULTS_H

#include "core/run.h"
#include "io/shapes.h"

namespace dd {

// The header of the run's first image(3), or null.
const ArrayHeader *referenceOf(Run &run);

// It refers to the run's images, so the run must not be reset meanwhile.
class RunResults : public Results, NoCopy {
 public:
  explicit RunResults(Run &run);

  // The output's place among `outputs`.
  Size numberOf(const NamedState &output) const;

 private:
  Objects<Result> owned;
};

}  // namespace dd

#endif
