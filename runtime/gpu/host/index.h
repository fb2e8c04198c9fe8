// Builds the index that gpu/kernels/query.h reads, on the device, before each step.
#ifndef DD_GPU_HOST_INDEX_H
#define DD_GPU_HOST_INDEX_H

#include "gpu/host/bindings.h"

namespace dd {

// A report has only the upper half of a radius's bits.
float radiusOf(dd_u32 reported);

class SpatialIndex : NoCopy {
 public:
  explicit SpatialIndex(Bindings &bound) : bound(bound) {}

  // Makes room for the store as it is now. Until `build`, every query is empty.
  void prepare();
  // Whether cells would help, but no query has yet shown how wide they should be.
  bool needsRadius() const { return hasCells() && radius == 0; }
  // Takes the radii and the crowding of a whole step as an estimate for the next.
  void learn(const dd_report &step);
  void build();

  // Builds the next step's index before the host has seen this step's report, unless that would need a wait.
  void buildAhead();
  // Uses that index, if there is one and its cells still suit the queries.
  bool takeAhead();
  // The strands have changed since the step.
  void forgetAhead() { isAhead = false; }
  // The strands have new numbers.
  void forgetOrder() { bound.launch.ordered = 0; }

  float radius = 0;  // of a typical query; 0 until one has been made

 private:
  bool hasCells() const;
  void gather();

  Bindings &bound;
  const Program &program = bound.program;
  bool crowded = true, isAhead = false;
  Size stepsInOrder = 0, sortedStrands = 0;  // since, and at, the last sort of the order in which strands run
};

}  // namespace dd

#endif
