// The strands' state on the device: one column a variable, in order of creation.
#ifndef DD_GPU_HOST_STORE_H
#define DD_GPU_HOST_STORE_H

#include "gpu/host/bindings.h"

namespace dd {

// A strand's number shares a word with DD_AFTER_START, and may not be DD_NOBODY.
constexpr Size MostDeviceStrands = DD_AFTER_START - 1;

// Some of the strands.
struct Selection {
  dd_u32 statuses;  // DD_ANY_*
  Size count;
};

class Store : NoCopy {
 public:
  explicit Store(Bindings &bound) : bound(bound), places(bound.device) {}

  // Makes room for the first strands, which are unborn.
  void create(const Domain &domain);
  // Drops the dead, unless the debugger must keep their numbers, and leaves room for `extra` more strands.
  void compact(Size alive, Size extra);

  Size offsetOf(const Column &column) const { return Size(bound.launch.capacity) * Size(column.offset); }
  void readColumn(const Column &column, Selection selection, Sink &sink);
  void readElements(const Column &column, dd_u32 statuses, Sink &sink);

  // Runs a helper kernel that begins with DD_SEQUENCE_COLUMN, on `team` threads a strand.
  template <class... T> void runOnSequences(Kernel helper, Size team, const Column &column, dd_u32 statuses, T... more) {
    const dd_u32 strands = bound.launch.strands;
    bound.device.runHelper(helper, strands * team, strands, bound.status.handle(), statuses, bound.state.handle(),
                          offsetOf(column), dd_u32(column.elementBytes), more...);
  }

 private:
  void resize(Size capacity, Buffer &state, Buffer &status);
  void findPlaces(Selection selection);
  void gather(Selection selection, int bytes, const Buffer &from, Size fromOffset, Buffer &to, Size toOffset);

  Bindings &bound;
  const Program &program = bound.program;
  Buffer places;  // by strand: where its value goes
};

}  // namespace dd

#endif
