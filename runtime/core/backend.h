// What a target's part of the runtime offers: threads or a device, on which the strands of many runs can live.
#ifndef DD_CORE_BACKEND_H
#define DD_CORE_BACKEND_H

#include "core/array.h"
#include "core/strands.h"
#include "include/skipping/blocks.h"

namespace dd {

class ImageCache;
struct LineFilter;

struct HardwareChoice {
  unsigned workers = 0;          // 0 asks for one a core
  const char *device = nullptr;  // as the user typed it; null asks for the best
  bool ownsProcess = false;      // whether it may set variables of the environment, which a library must not
  bool poolsMemory = false;      // whether a device keeps freed memory for later runs
  unsigned turn = 0, turns = 1;  // of the processes that share this machine's best devices: this one, and their number
};

// A device's memory that outlives its session. Any thread may read it or destroy it.
class SharedBuffer : NoCopy {
 public:
  virtual ~SharedBuffer() = default;
  virtual void download(void *to, Size offset, Size bytes) const = 0;

  char *address = nullptr;
};

// What a CUDA device has in common with the other libraries of the process.
class SharedMemory {
 public:
  virtual int deviceNumber() const = 0;
  virtual SharedBuffer *allocateShared(Size bytes) = 0;
  // Waits for the work that was asked of the device, so that another library's stream may read its results.
  virtual void finishWork() = 0;

 protected:
  ~SharedMemory() = default;
};

// A table with an item for each tile or block of an image. Vectors are read beyond its last item.
constexpr Size SpareTableBytes = 16;
inline ArrayHeader tableHeader(const dd_block_test &test, Size itemBytes) {
  ArrayHeader header;
  header.type = SampleType::UInt8;
  header.addAxis(itemBytes * test.tiles[0] * test.tiles[1] * test.tiles[2] + SpareTableBytes);
  return header;
}

struct ClearanceMap {
  Array distances;  // see include/skipping/spots.h
  double emptyShare = 0;
};

// A session's threads or device.
class Hardware : NoCopy {
 public:
  virtual ~Hardware() = default;

  // Comes before the run's files are loaded. Slow preparations go on meanwhile, and report their failure later.
  // The strands must be destroyed before the hardware.
  virtual Strands *openStrands(Services &services) = 0;
  // Gives the samples of an image that the strands were given, in the host's memory.
  virtual Array download(const Array &image) { return image; }
  // Filters an image into floats on the device, wherever the image lies. Null where there is no device.
  virtual Array filterOnDevice(const Array &, const LineFilter &) { return Array(); }
  // For skipping empty space: the dd_range of each tile of such an image, and two kinds of map from those. All lie where
  // the strands run, and each may be missing.
  virtual Array measureTiles(ResidentImage &, const dd_block_test &) { return Array(); }
  virtual Array mapBounds(const Array &, const dd_block_test &) { return Array(); }
  virtual ClearanceMap mapClearance(const Array &, const dd_block_test &) { return {}; }
  // Null unless the hardware is a CUDA device. Comes after `openStrands`.
  virtual SharedMemory *sharedMemory() { return nullptr; }
};

struct Backend {
  // A device that runs out of memory drops the images that no run holds.
  Hardware *(*open)(const HardwareChoice &choice, ImageCache &images);
  // Null unless the target has devices. Adds a line for each, which says so if it cannot run the program.
  void (*listDevices)(const Program &program, Text &lines);
  // Null unless the target has worker threads.
  unsigned (*countCores)();
};

}  // namespace dd

#endif
