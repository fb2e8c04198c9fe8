// The parallel target: strands on as many threads as the user asks for.
#include "cpu/runner.h"

namespace dd {

static Strands *open(Services &services) {
  return new Runner(services, services.workers ? services.workers : countCores());
}

const Backend backend = {open, nullptr, countCores};

}  // namespace dd
