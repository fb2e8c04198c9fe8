// The functions of diderot.h that bring an output into memory: the runtime's, the host's or a device's.
#include <stdlib.h>

#include "core/outputs.h"
#include "core/results.h"
#include "module/arrays.h"
#include "module/handles.h"

using namespace dd;

namespace {

// Fills memory that is large enough. Without an address, it discards what it is given.
class RoomSink final : public Sink {
 public:
  explicit RoomSink(Room room) : next(room) {}

  void write(const void *bytes, Size count) override {
    if (next.address && count > 0) memcpy(claim(count).address, bytes, count);
  }
  Room claim(Size count) override {
    const Room claimed = next;
    if (next.address) next.address += count;
    return claimed;
  }

 private:
  Room next;
};

// Releases its array unless that is handed over.
struct HeldArray : NoCopy {
  ~HeldArray() {
    if (array.release) array.release(array.owner);
  }
  void handOver(diderot_array *to) {
    if (array.rank > 0) *to = array;
    array.release = nullptr;
  }

  diderot_array array = {};
};

}  // namespace

static void fill(OutgoingArray &array, Room room) {
  RoomSink sink(room);
  array.send(sink);
}

// Calls `receive(isLengths, array)` for each array of the output.
template <class Receive>
static void receiveOutput(Run &run, const char *name, bool snapshot, const void *values, const void *lengths, Receive receive) {
  struct Receiver final : OutputReceiver {
    explicit Receiver(Receive &function) : function(function) {}
    void receive(Part part, OutgoingArray &array) override { function(part == Part::Lengths, array); }
    Receive &function;
  } receiver(receive);

  run.require(Run::Stage::Created, "get an output");
  const NamedState &output = findNamed(run.program.namedState, "output", name);
  if (!values) fail("the place for the values is NULL");
  if (output.type.dynamic && !lengths) fail("the place for the lengths is NULL");
  sendOutput(run, output, snapshot ? int(DD_SET_ALL) : outputSet(run.program), receiver);
}

// The samples come from malloc and go back to free, so they also outlive this library.
static void collectOnHost(OutgoingArray &from, diderot_array &to) {
  to = describeArray(from.header);
  to.samples = to.owner = reallocate(nullptr, from.header.bytes(), 1);
  to.release = free;
  fill(from, {static_cast<char *>(to.samples), false});
}

static void releaseShared(void *buffer) { delete static_cast<SharedBuffer *>(buffer); }

static void collectOnDevice(OutgoingArray &from, diderot_array &to, SharedMemory &memory) {
  to = describeArray(from.header);
  // Even an empty array gets an address.
  SharedBuffer *buffer = memory.allocateShared(greater<Size>(from.header.bytes(), 1));
  to.samples = buffer->address;
  to.owner = buffer;
  to.release = releaseShared;
  to.is_on_device = true;
  to.device = memory.deviceNumber();
  fill(from, {buffer->address, true});
  memory.finishWork();
}

static diderot_status collect(diderot_run *handle, const char *name, bool snapshot, bool staysOnDevice,
                              diderot_array *values, diderot_array *lengths) {
  return attemptOn(handle, [&](Run &run) {
    HeldArray heldValues, heldLengths;
    receiveOutput(run, name, snapshot, values, lengths, [&](bool isLengths, OutgoingArray &array) {
      if (isLengths) collectOnHost(array, heldLengths.array);
      else if (staysOnDevice) collectOnDevice(array, heldValues.array, sharedMemoryOf(run));
      else collectOnHost(array, heldValues.array);
    });
    heldValues.handOver(values);
    heldLengths.handOver(lengths);
  });
}

diderot_status diderot_run_output(diderot_run *handle, const char *name, bool snapshot, diderot_array *values,
                                  diderot_array *lengths) {
  return collect(handle, name, snapshot, false, values, lengths);
}

diderot_status diderot_run_share_output(diderot_run *handle, const char *name, bool snapshot, diderot_array *values,
                                        diderot_array *lengths) {
  return collect(handle, name, snapshot, true, values, lengths);
}

diderot_status diderot_run_describe_output(diderot_run *handle, const char *name, bool snapshot, diderot_array *values,
                                           diderot_array *lengths) {
  return attemptOn(handle, [&](Run &run) {
    receiveOutput(run, name, snapshot, values, lengths, [&](bool isLengths, OutgoingArray &array) {
      *(isLengths ? lengths : values) = describeArray(array.header);
      if (isLengths) fill(array, {});  // which counts the elements
    });
  });
}

static char *roomFor(const ArrayHeader &header, const diderot_array &given, const char *name) {
  if (given.is_on_device || headerOf(given).bytes() != header.bytes()) {
    fail("the array for the output \"%s\" is not the one that diderot_run_describe_output gives now", name);
  }
  requireSamples(given, header);
  return static_cast<char *>(given.samples);
}

diderot_status diderot_run_copy_output(diderot_run *handle, const char *name, bool snapshot, const diderot_array *values,
                                       const diderot_array *lengths) {
  return attemptOn(handle, [&](Run &run) {
    receiveOutput(run, name, snapshot, values, lengths, [&](bool isLengths, OutgoingArray &array) {
      fill(array, {roomFor(array.header, *(isLengths ? lengths : values), name), false});
    });
  });
}

diderot_status diderot_run_lend_output(diderot_run *handle, const char *name, const diderot_array *values) {
  return attemptOn(handle, [&](Run &run) {
    const NamedState &output = findNamed(run.program.namedState, "output", name);
    if (!run.program.grid || output.type.dynamic) fail("the output \"%s\" is not a grid of values", name);
    receiveOutput(run, name, false, values, nullptr, [&](bool, OutgoingArray &array) {
      char *room = roomFor(array.header, *values, name);
      if (array.header.count() > 0) run.strands().lendColumn(output.column, room);
    });
  });
}

diderot_status diderot_run_world(diderot_run *handle, diderot_array *world) {
  return attemptOn(handle, [&](Run &run) {
    run.require(Run::Stage::Created, "get the world space");
    const ArrayHeader *reference = referenceOf(run);
    required(world, "the place for the world") = reference ? describeArray(*reference) : diderot_array{};
    world->space = anatomicalName(run.createdGlobals().worldSpace());
  });
}

diderot_status diderot_array_download(const diderot_array *array, size_t offset, size_t bytes, void *to) {
  return attempt([&] {
    if (required(array, "the array").release != releaseShared) fail("the array is not from diderot_run_share_output");
    const Size whole = headerOf(*array).bytes();
    if (offset > whole || bytes > whole - offset) fail("the array has only %lu bytes", whole);
    if (bytes == 0) return;
    static_cast<SharedBuffer *>(array->owner)->download(&required(static_cast<char *>(to), "the memory"), offset, bytes);
  });
}
