// The parallel target: strands on as many threads as the user asks for.
#include "core/backend.h"
#include "cpu/runner.h"

namespace dd {

class Threads final : public Hardware {
 public:
  explicit Threads(unsigned count) : pool(count) {}

  Strands *openStrands(Services &services) override { return new Runner(services, pool); }

 private:
  Pool pool;
};

static Hardware *openHardware(const HardwareChoice &choice, ImageCache &) {
  return new Threads(choice.workers ? choice.workers : countCores());
}

extern const Backend parallelBackend = {openHardware, nullptr, countCores};

}  // namespace dd
