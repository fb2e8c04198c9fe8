// A *parcel* is a tile's strands between two steps, as bytes on the host, so that another rank's device can go on with them.
#ifndef DD_GPU_HOST_PARCEL_H
#define DD_GPU_HOST_PARCEL_H

#include "gpu/host/halo.h"

namespace dd {

// After this come each strand's status, each column's values, and the heap of sequences.
struct ParcelHead {
  Size strands, heapBytes;
  // These shape the next step's index and halo, and so the order in which neighbours are found.
  float radius;
  dd_u32 ordered;
  Lookout lookout;
};

// The parts of a parcel, which it does not own.
struct Parcel {
  Parcel(const Program &program, const char *bytes);

  const char *valuesOf(const Column &column) const { return columns[&column - program.columns.items]; }
  const char *end() const { return heap + head.heapBytes; }

  const Program &program;
  const ParcelHead head;
  const unsigned char *const statuses;
  List<const char *> columns;
  const char *heap;
};

}  // namespace dd

#endif
