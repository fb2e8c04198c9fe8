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

// The size of a new strand's record.
Size childBytes(const Program &program);

class Store : NoCopy {
 public:
  explicit Store(Bindings &bound) : bound(bound) {}

  // Makes room for the first strands, which are unborn.
  void create(Size strands);
  void create(const Domain &domain);
  // Makes room for more strands. All keep their numbers, so that no result depends on the device's memory.
  void reserve(Size extra);
  void dropDead(Size alive);
  // Numbers the strands whose byte is in the set, or with `firstborn` their children. See gpu/kernels/census.h.
  void takeCensus(const Buffer &bytes, dd_u32 set, Handle firstborn = nullptr);
  // Moves the values of the strands whose byte is in the set together in another buffer.
  void compact(const Buffer &bytes, dd_u32 set, Span<const dd_column_move> columns, Buffer &to, Handle toStatus);

  Size offsetOf(const Column &column) const { return Size(bound.launch.capacity) * Size(column.offset); }
  void readColumn(const Column &column, Selection selection, Sink &sink);
  // Of the strands whose byte is in the set. An int can count those elements.
  void readElements(const Column &column, const Buffer &bytes, dd_u32 set, Sink &sink);

  // Runs a helper kernel that begins with DD_SEQUENCE_COLUMN, on `team` threads a strand.
  template <class... T>
  void runOnSequences(Kernel helper, Size team, const Column &column, const Buffer &bytes, dd_u32 set, T... more) {
    const dd_u32 strands = bound.launch.strands;
    bound.device.runHelper(helper, strands * team, strands, bytes.handle(), set, bound.state.handle(), offsetOf(column),
                           dd_u32(column.elementBytes), more...);
  }

 private:
  Size capacityFor(Size strands);
  void reserveMarks(Size capacity);

  Bindings &bound;
  const Program &program = bound.program;
  Buffer moves{bound.device};
  Buffer spareState{bound.device}, spareStatus{bound.device};  // what dropDead copies into
};

}  // namespace dd

#endif
