// Measures an image's tiles, and maps its empty space, on the device.
#include "core/image-cache.h"
#include "gpu/host/hardware.h"

namespace dd {

// Only a sample of the blocks is counted, since all counts go to one word. A prime meets no pattern in the image's sizes.
constexpr Size BlocksCountedInFull = 4096, CountedStride = 61;

static Size blocksOf(const dd_block_test &test) { return Size(test.tiles[0]) * test.tiles[1] * test.tiles[2]; }

static dd_i32 sampleNumberOf(SampleType type) {
  return type == SampleType::Int8     ? DD_SAMPLE_I8
         : type == SampleType::UInt8  ? DD_SAMPLE_U8
         : type == SampleType::Int16  ? DD_SAMPLE_I16
         : type == SampleType::UInt16 ? DD_SAMPLE_U16
                                      : DD_SAMPLE_REAL;
}

// A run does not need its tables, so it goes on without one that the device has no room for.
static Array allocateTable(Device &device, const dd_block_test &test, Size itemBytes) {
  try {
    return allocateArray(device, tableHeader(test, itemBytes));
  } catch (const Error &) {
    return Array();
  }
}

Array DeviceHardware::measureTiles(ResidentImage &image, const dd_block_test &test) {
  finishLoading();
  // Where strands run in parts, none of them may have been opened yet.
  if (!device) return Array();
  device->activate();
  if (!image.onDevice) image.onDevice = upload(*device, image.onHost);
  const Array ranges = allocateTable(*device, test, sizeof(dd_range));
  if (!ranges) return ranges;
  const SampleType type = image.header.type;
  device->runHelper(Kernel::survey, blocksOf(test), test, sampleNumberOf(type), dd_i32(bytesOf(type)),
                    Handle(image.onDevice.samples), Handle(ranges.samples));
  return ranges;
}

Array DeviceHardware::mapBounds(const Array &tileRanges, const dd_block_test &test) {
  finishLoading();
  device->activate();
  const Array map = allocateTable(*device, test, sizeof(dd_range));
  if (map) device->runHelper(Kernel::bound, blocksOf(test), test, Handle(tileRanges.samples), Handle(map.samples));
  return map;
}

ClearanceMap DeviceHardware::mapClearance(const Array &tileRanges, const dd_block_test &test) {
  finishLoading();
  device->activate();
  const Array map = allocateTable(*device, test, 1), spare = allocateTable(*device, test, 1);
  if (!map || !spare) return {};
  const Size blocks = blocksOf(test), stride = blocks > BlocksCountedInFull ? CountedStride : 1;
  const Size counter = divideUp(blocks, sizeof(dd_u32)) * sizeof(dd_u32);  // among the spare bytes
  Handle from = spare.samples, to = map.samples;
  dd_u32 empty = 0;
  device->write(to, counter, &empty, sizeof empty);
  device->runHelper(Kernel::mark_empty, blocks, test, Handle(tileRanges.samples), from, dd_u32(stride), to, counter);
  for (dd_i32 axis = 0, apart = 1; axis < 3; apart *= test.tiles[axis++]) {
    device->runHelper(Kernel::spread_distances, blocks, dd_u32(blocks), test.tiles[axis], apart, from, to);
    exchange(from, to);
  }
  device->read(&empty, map.samples, counter, sizeof empty);
  return {map, double(empty) / double(divideUp(blocks, stride))};
}

}  // namespace dd
