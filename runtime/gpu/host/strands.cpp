// A run's strands on a device. The first call that needs the device waits for it, and then a Population does the work.
#include "gpu/host/hardware.h"
#include "gpu/host/population.h"

namespace dd {

class DeviceStrands final : public Strands {
 public:
  DeviceStrands(DeviceHardware &hardware, LoadedCode &code, Services &services)
      : hardware(hardware), code(code), services(services) {
    code.users++;
  }

  ~DeviceStrands() override {
    hardware.prepareToFree();
    code.users--;
  }

  void setGlobals(const GlobalsView &globals) override { ready().setGlobals(globals); }
  void create(const Domain &domain) override { ready().create(domain); }
  void runStarts() override { ready().runStarts(); }
  Size run(Size limit) override { return ready().run(limit); }
  Counts counts() override { return population ? population->counts() : Counts{}; }

  double reduceReal(int term, int how, int set) override {
    const bool isDouble = services.program.realBytes == sizeof(double);
    const dd_u64 word = ready().reduce({isDouble ? DD_NUMBER_DOUBLE : DD_NUMBER_FLOAT, term, how, set});
    return realOfBits(services.program, word);
  }
  dd_i64 reduceInt(int term, int how, int set) override {
    const dd_u64 word = ready().reduce({DD_NUMBER_INT, term, how, set});
    return services.program.intBytes == sizeof(dd_i32) ? dd_i32(word) : dd_i64(word);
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

  Population &ready() {
    Device &device = hardware.deviceFor(code);
    if (!population) population.reset(new Population(services, device, *code.kernels));
    return *population;
  }

 private:
  DeviceHardware &hardware;
  LoadedCode &code;
  Services &services;
  Owned<Population> population;
};

Population &populationOf(Strands &strands) { return static_cast<DeviceStrands &>(strands).ready(); }

Strands *openDeviceStrands(DeviceHardware &hardware, LoadedCode &code, Services &services) {
  return new DeviceStrands(hardware, code, services);
}

}  // namespace dd
