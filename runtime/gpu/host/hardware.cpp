// Opens a session's device, and loads each program's code on it once.
#include "gpu/host/hardware.h"

#include <stdlib.h>
#include <string.h>

namespace dd {

// How many programs' code stays loaded: enough for the programs of a pipeline, or for undoing a few edits.
constexpr Size MostLoadedPrograms = 8;

DeviceHardware::DeviceHardware(const HardwareChoice &chosen, ImageCache &images, OpenDevice *open)
    : turn(chosen.turn), turns(chosen.turns), images(images), open(open), poolsMemory(chosen.poolsMemory) {
  choice.add(chosen.device ? chosen.device : "");
  // All work goes to one queue, and NVIDIA's driver starts and stops a quarter sooner without its other seven.
  if (chosen.ownsProcess) setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 0);
}

DeviceHardware::~DeviceHardware() {
  prepareToFree();
  for (LoadedCode *code : loaded) delete code;
}

Strands *DeviceHardware::openStrands(Services &services) {
  prepareToFree();
  LoadedCode *code = findLoaded(services.program);
  if (!code) {
    dropUnusedCode();
    code = &startLoading(services);
  }
  try {
    return openDeviceStrands(*this, *code, services);
  } catch (...) {
    finishLoading();  // the loader reads the services
    throw;
  }
}

// Loaded code is found by its content and not by its address, which a later program may have taken over.
LoadedCode *DeviceHardware::findLoaded(const Program &program) {
  const Size bytes = program.deviceCodeEnd - program.deviceCode;
  for (Size index = 0; index < loaded.size(); index++) {
    LoadedCode *found = loaded[index];
    if (!found->kernels || found->code.size() != bytes || memcmp(found->code.data(), program.deviceCode, bytes) != 0) {
      continue;
    }
    loaded.remove(index);
    loaded.push(found);
    return found;
  }
  return nullptr;
}

void DeviceHardware::dropUnusedCode() {
  for (Size index = 0; index < loaded.size();) {
    LoadedCode *code = loaded[index];
    if (code->users == 0 && (!code->kernels || loaded.size() >= MostLoadedPrograms)) {
      loaded.remove(index);
      delete code;
    } else {
      index++;
    }
  }
}

LoadedCode &DeviceHardware::startLoading(Services &services) {
  const Program &program = services.program;
  Owned<LoadedCode> fresh(new LoadedCode);
  fresh->code.append(program.deviceCode, program.deviceCodeEnd - program.deviceCode);
  loaded.push(&*fresh);
  LoadedCode &code = *fresh.release();
  loadingFor = &services;
  isLoading = pthread_create(&loader, nullptr, load, this) == 0;
  if (!isLoading) load(this);
  return code;
}

void *DeviceHardware::load(void *hardware) {
  DeviceHardware &self = *static_cast<DeviceHardware *>(hardware);
  LoadedCode &target = *self.loaded[self.loaded.size() - 1];
  const Program &program = self.loadingFor->program;
  Logged logged(self.loadingFor->log, "start device", 1);
  try {
    if (!self.device) {
      self.device.reset(self.open({0, self.choice.string(), false, false, self.turn, self.turns}, program));
      if (self.poolsMemory) self.device->poolMemory();
    }
    self.device->images = &self.images;
    self.device->activate();
    target.kernels.reset(self.device->load(program, {target.code.data(), target.code.size()}));
  } catch (const Error &error) {
    target.failure = error;
  } catch (...) {
    // Anything other than an Error comes from `new`, and so means that memory ran out.
  }
  return nullptr;
}

void DeviceHardware::finishLoading() {
  if (isLoading) pthread_join(loader, nullptr);
  isLoading = false;
}

Device &DeviceHardware::deviceFor(const LoadedCode &code) {
  finishLoading();
  if (!code.kernels) throw code.failure;
  device->activate();
  return *device;
}

void DeviceHardware::prepareToFree() noexcept {
  finishLoading();
  if (device) device->activateQuietly();
}

Array DeviceHardware::download(const Array &image) {
  finishLoading();
  device->activate();
  Array onHost = Array::allocate(image);
  device->read(onHost.samples, image.samples, 0, image.bytes());
  return onHost;
}

SharedMemory *DeviceHardware::sharedMemory() {
  finishLoading();
  if (!device) throw loaded[loaded.size() - 1]->failure;
  device->activate();
  return device->sharedMemory();
}

Hardware *openDeviceHardware(const HardwareChoice &choice, ImageCache &images, OpenDevice *open) {
  return new DeviceHardware(choice, images, open);
}

}  // namespace dd
