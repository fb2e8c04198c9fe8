// What outlives runs and programs: the threads or the device.
#ifndef DD_CORE_SESSION_H
#define DD_CORE_SESSION_H

#include "core/backend.h"

namespace dd {

// A session and its runs take one call at a time. The runs must be destroyed first.
class Session : NoCopy {
 public:
  explicit Session(const Backend &backend) : backend(backend) {}

  const HardwareChoice &choice() const { return chosen; }
  // Closes the hardware, unless it is what is asked for. No run may have strands on it.
  void choose(HardwareChoice choice);
  // Opens it if need be.
  Hardware &hardware();

  const Backend &backend;

 private:
  HardwareChoice chosen;
  Text deviceName;
  Owned<Hardware> opened;
};

}  // namespace dd

#endif
