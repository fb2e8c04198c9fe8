// What outlives runs and programs: the threads or the device, and the loaded images.
#ifndef DD_CORE_SESSION_H
#define DD_CORE_SESSION_H

#include "core/backend.h"
#include "core/image-cache.h"
#include "core/job.h"

namespace dd {

// A session and its runs take one call at a time. The runs must be destroyed first.
class Session : NoCopy {
 public:
  // An executable's session `isForOneRun`, so it keeps nothing for later.
  explicit Session(const Backend &backend, bool isForOneRun = false) : backend(backend), isForOneRun(isForOneRun) {}

  const HardwareChoice &choice() const { return chosen; }
  // Closes the hardware, unless it is what is asked for. No run may have strands on it.
  void choose(HardwareChoice choice);
  // Opens it if need be.
  Hardware &hardware();

  const Backend &backend;
  const bool isForOneRun;
  Job *job = nullptr;  // null unless other processes share its run
  // As a run starts, the images that no run holds are trimmed to this.
  Size spareImageBytes = 1 << 30;

 private:
  HardwareChoice chosen;
  Text deviceName;
  Owned<Hardware> opened;

 public:
  // After the hardware, so that their buffers are freed before it.
  ImageCache images;
};

}  // namespace dd

#endif
