// What a program's kernels are given. Each part of the device runtime looks after its own buffers and fields here.
#ifndef DD_GPU_HOST_BINDINGS_H
#define DD_GPU_HOST_BINDINGS_H

#include "gpu/host/device.h"

namespace dd {

// The session owns it. The buffer of bricks gets a new handle whenever any population makes it grow.
struct BoundImage {
  Handle whole;
  const Buffer *bricks = nullptr;
};

struct Bindings {
  Bindings(const Program &program, Device &device, Kernels &kernels)
      : program(program), device(device), kernels(kernels) {}

  void start(Kernel kernel, Size blocks, unsigned blockSize) {
#define DD_ARGUMENT(type, name) {&name.handle(), sizeof(Handle)},
    const Argument fixed[] = {{&launch, sizeof launch}, globals, DD_BUFFERS(DD_ARGUMENT)};
    arguments.clear();
    arguments.append(fixed, sizeof fixed / sizeof(Argument));
    for (const BoundImage &image : images) arguments.push({image.bricks ? &image.bricks->handle() : &image.whole, sizeof(Handle)});
    if (blocks > 0) kernels.launch(kernel, blocks, blockSize, {arguments.data(), arguments.size()});
  }
  void start(Kernel kernel, Size threads) { start(kernel, divideUp(threads, HelperBlockSize), HelperBlockSize); }

  const Program &program;
  Device &device;
  Kernels &kernels;
  dd_launch launch = {};
  Argument globals = {};
#define DD_BUFFER(type, name) Buffer name{this->device};
  DD_BUFFERS(DD_BUFFER)
  List<BoundImage> images;

 private:
  List<Argument> arguments;
};

}  // namespace dd

#endif
