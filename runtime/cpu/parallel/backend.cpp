// The parallel target: strands on as many threads as the user asks for.
#include "cpu/hardware.h"
#include "cpu/runner.h"

namespace dd {

class Threads final : public CpuHardware {
 public:
  using CpuHardware::CpuHardware;

  Strands *openStrands(Services &services) override { return new Runner(services, pool); }
};

static Hardware *openHardware(const HardwareChoice &choice, ImageCache &) {
  return new Threads(choice.workers ? choice.workers : countCores());
}

extern const Backend parallelBackend = {openHardware, nullptr, countCores};

}  // namespace dd
