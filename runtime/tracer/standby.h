// A step may be started before its inputs are made. Until then each is a hard link to one empty file, and a call that
// would read it is held. src/engine/execution/standby.ts has the other side.
#pragma once

#include <csignal>

#include "paths.h"

namespace tracer {

class AwaitedInputs {
public:
  explicit AwaitedInputs(const Settings &settings) { stat((settings.privateFolder + "/.awaited").c_str(), &awaited); }

  // Returns once the link has been replaced or removed. The signal is blocked, so one that comes before `sigwait` is not lost.
  void waitFor(const Place &place) const {
    sigset_t wakeUp;
    sigemptyset(&wakeUp);
    sigaddset(&wakeUp, SIGURG);
    struct stat status = place.status;
    for (int signal; isAwaited(status) && stat(place.real.c_str(), &status) == 0 && isAwaited(status);)
      sigwait(&wakeUp, &signal);
  }

private:
  struct stat awaited = {};

  bool isAwaited(const struct stat &status) const {
    return awaited.st_mode != 0 && status.st_ino == awaited.st_ino && status.st_dev == awaited.st_dev;
  }
};

} // namespace tracer
