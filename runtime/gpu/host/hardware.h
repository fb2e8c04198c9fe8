// A session's device, with the kernels of the programs that it has run lately.
#ifndef DD_GPU_HOST_HARDWARE_H
#define DD_GPU_HOST_HARDWARE_H

#include "gpu/host/device.h"

namespace dd {

// One program's device code. Loading it can take as long as a short run, so later runs of equal code reuse it.
struct LoadedCode {
  List<char> code;
  Owned<Kernels> kernels;
  Error failure = {"out of memory"};  // why there are no kernels
  unsigned users = 0;
};

class DeviceHardware final : public Hardware {
 public:
  DeviceHardware(const HardwareChoice &choice, ImageCache &images, OpenDevice *open);
  ~DeviceHardware() override;

  Strands *openStrands(Services &services) override;
  Array download(const Array &image) override;
  Array filterOnDevice(const Array &image, const LineFilter &line) override;
  Array measureTiles(ResidentImage &image, const dd_block_test &test) override;
  Array mapBounds(const Array &tileRanges, const dd_block_test &test) override;
  ClearanceMap mapClearance(const Array &tileRanges, const dd_block_test &test) override;
  SharedMemory *sharedMemory() override;

  // Waits until the code is loaded, or throws why it cannot be. The device is then ready for the calling thread.
  Device &deviceFor(const LoadedCode &code);
  // The same before memory is freed, whether or not there is a device.
  void prepareToFree() noexcept;

 private:
  LoadedCode *findLoaded(const Program &program);
  void dropUnusedCode();
  LoadedCode &startLoading(Services &services);
  static void *load(void *hardware);
  void finishLoading();

  Text choice;
  const unsigned turn, turns;
  ImageCache &images;
  OpenDevice *const open;
  const bool poolsMemory;
  Owned<Device> device;
  List<LoadedCode *> loaded;  // the most recently used comes last

  // The device starts, and code is loaded, on a thread of its own while the run's files are read.
  pthread_t loader;
  bool isLoading = false;
  Services *loadingFor = nullptr;
};

// The strands of one run, in the code that the hardware has loaded or is loading.
Strands *openDeviceStrands(DeviceHardware &hardware, LoadedCode &code, Services &services);

}  // namespace dd

#endif
