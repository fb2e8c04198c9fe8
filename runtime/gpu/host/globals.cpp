// Brings the globals, with their images and sequences, to the device.
#include "gpu/host/globals.h"

#include <string.h>

#include "core/image-cache.h"

namespace dd {

// See include/probes/gpu.h.
constexpr dd_i64 MostPlaneScalars = 0x7fffffff;

DeviceGlobals::DeviceGlobals(Bindings &bound, Heap &heap, BrickLoader &bricks)
    : bound(bound),
      heap(heap),
      bricks(bricks),
      bytes(Size(program.globalBytes)),
      sequences(program.globalSequences.count),
      buffer(bound.device) {
  bytes.fillBytes(0);
  sequences.fillBytes(0);
  if (tuning(program, Tuning::GlobalsByValue)) {
    bound.globals = {bytes.data(), bytes.size()};
  } else {
    buffer.reserve(bytes.size());
    handle = buffer.handle();
    bound.globals = {&handle, sizeof handle};
  }
}

void DeviceGlobals::bindImages(const GlobalsView &view) {
  bricks.adopt(view);
  for (int image = 0; image < program.images; image++) {
    ResidentImage &resident = *view.images[image];
    if (resident.parts) {
      bound.images.push({nullptr, &static_cast<BrickPool &>(*resident.parts).memory()});
      continue;
    }
    const auto *samples = reinterpret_cast<const dd_samples *>(view.bytes + image * program.imageBytes);
    const dd_i64 plane = samples->stride[0] * samples->size[0] * samples->size[1];
    if (plane > MostPlaneScalars)
      fail("an image has %ld values in one plane, and a device takes at most %ld", plane, MostPlaneScalars);
    if (!resident.onDevice) resident.onDevice = upload(bound.device, resident.onHost);
    if (!resident.staysOnHost && !resident.isPaged()) resident.onHost = Array();
    bound.images.push({resident.onDevice.samples});
  }
}

bool DeviceGlobals::set(const GlobalsView &view) {
  previous.clear();
  previous.append(bytes.data(), bytes.size());
  if (bound.images.size() == 0) bindImages(view);
  memcpy(bytes.data(), view.bytes, bytes.size());
  for (int image = 0; image < program.images; image++) {
    reinterpret_cast<dd_samples *>(bytes.data() + image * program.imageBytes)->samples = dd_address(image);
  }
  bricks.describe(bytes.data());
  // A map of empty space is bound like one more image.
  bound.images.resize(program.images);
  for (Size rule = 0; rule < program.skipRules.count; rule++) {
    reinterpret_cast<dd_clearance *>(bytes.data() + program.images * program.imageBytes)[rule].distances = bound.images.size();
    bound.images.push({view.clearances[rule]});
  }
  for (Size index = 0; index < sequences.size(); index++) {
    const dd_seq now = *reinterpret_cast<const dd_seq *>(view.bytes + program.globalSequences[index].offset);
    Copied &copied = sequences[index];
    if (now.tag != FixedSequence || memcmp(&now, &copied.onHost, sizeof now) != 0) copied = {now, {}};
  }
  publish();
  return memcmp(previous.data(), bytes.data(), bytes.size()) != 0;
}

void DeviceGlobals::addSequencesAgain() {
  for (Copied &copied : sequences) copied.onDevice = {};
  publish();
}

void DeviceGlobals::publish() {
  for (Size index = 0; index < sequences.size(); index++) {
    const GlobalSequence &global = program.globalSequences[index];
    Copied &copied = sequences[index];
    if (copied.onDevice.length == 0) {
      const void *elements = reinterpret_cast<const void *>(copied.onHost.data);
      copied.onDevice = heap.add(elements, Size(copied.onHost.length), global.elementBytes);
    }
    memcpy(bytes.data() + global.offset, &copied.onDevice, sizeof(dd_seq));
  }
  if (handle) buffer.write(0, bytes.data(), bytes.size());
}

}  // namespace dd
