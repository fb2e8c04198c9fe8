// What a program's kernels are given. Each part of the device runtime looks after its own buffers and fields here.
#ifndef DD_GPU_HOST_BINDINGS_H
#define DD_GPU_HOST_BINDINGS_H

#include "gpu/host/device.h"

namespace dd {

struct Bindings {
  explicit Bindings(Device &device) : device(device) {}

  void start(Kernel kernel, Size blocks, unsigned blockSize) {
#define DD_ARGUMENT(type, name) {&name.memory, sizeof(Handle)},
    const Argument arguments[] = {{&launch, sizeof launch}, globals, DD_BUFFERS(DD_ARGUMENT)};
    if (blocks > 0) device.launch(kernel, blocks, blockSize, {arguments, sizeof arguments / sizeof(Argument)});
  }
  void start(Kernel kernel, Size threads) { start(kernel, divideUp(threads, HelperBlockSize), HelperBlockSize); }

  Device &device;
  dd_launch launch = {};
  Argument globals = {};
#define DD_BUFFER(type, name) Buffer name{device};
  DD_BUFFERS(DD_BUFFER)
};

}  // namespace dd

#endif
