// Connects the host to a Population. The device starts on a thread of its own, while the host loads files.
#include <stdlib.h>

#include "gpu/host/population.h"

namespace dd {

class DeviceStrands final : public Strands {
 public:
  explicit DeviceStrands(Services &services) : services(services) {
    // All work goes to one queue, and NVIDIA's driver starts and stops a quarter sooner without its other seven.
    if (tuning(Tuning::OwnsProcess)) setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 0);
    starting = pthread_create(&starter, nullptr, start, this) == 0;
    if (!starting) start(this);
  }

  ~DeviceStrands() override {
    join();
    try {
      if (device) device->activate();
    } catch (const Error &) {
      // A device that is lost has nothing left to free.
    }
  }

  void setGlobals(const GlobalsView &globals) override { ready().setGlobals(globals); }
  void create(const Domain &domain) override { ready().create(domain); }
  Size run(Size limit) override { return ready().run(limit); }
  Counts counts() override { return population ? population->counts() : Counts{}; }

  double reduceReal(int term, int how, int set) override {
    const bool isDouble = table.realBytes == sizeof(double);
    return realOfBits(ready().reduce({isDouble ? DD_NUMBER_DOUBLE : DD_NUMBER_FLOAT, term, how, set}));
  }
  dd_i64 reduceInt(int term, int how, int set) override {
    const dd_u64 word = ready().reduce({DD_NUMBER_INT, term, how, set});
    return table.intBytes == sizeof(dd_i32) ? dd_i32(word) : dd_i64(word);
  }

  void stabilizeAll() override { ready().stabilizeAll(); }
  void killAll() override { ready().killAll(); }
  void readColumn(int column, int set, Sink &sink) override { ready().readColumn(column, set, sink); }
  void readElements(int column, int set, Sink &sink) override { ready().readElements(column, set, sink); }

  Size everCreated() override { return ready().everCreated(); }
  int status(Size strand) override { return ready().status(strand); }
  void readState(Size strand, int column, Sink &sink) override { ready().readState(strand, column, sink); }
  void writeState(Size strand, int column, const void *bytes, Size count) override {
    ready().writeState(strand, column, bytes, count);
  }

 private:
  static void *start(void *strands) {
    DeviceStrands &self = *static_cast<DeviceStrands *>(strands);
    Logged logged(self.services.log, "start device", 1);
    try {
      self.device.reset(openDevice(self.services.device));
    } catch (const Error &error) {
      self.failure = error;
    } catch (...) {
      // Only `new` throws anything else.
    }
    return nullptr;
  }

  void join() {
    if (starting) pthread_join(starter, nullptr);
    starting = false;
  }

  Population &ready() {
    join();
    if (!device) throw failure;
    device->activate();
    if (!population) population.reset(new Population(*device, services));
    return *population;
  }

  Services &services;
  pthread_t starter;
  bool starting = false;
  Error failure = {"out of memory"};
  Owned<Device> device;
  Owned<Population> population;
};

static Strands *open(Services &services) { return new DeviceStrands(services); }

const Backend backend = {open, listDevices, nullptr};

}  // namespace dd
