// Lets Ctrl-C stop a run in a host such as Python, whose own handler only notes the signal until the call returns.
#ifndef DD_MODULE_INTERRUPTS_H
#define DD_MODULE_INTERRUPTS_H

#include "core/run.h"

namespace dd {

// While one exists, so many SIGINTs cancel the run, and each reaches the host's handler. 0 asks for nothing.
class CancelOnInterrupt : NoCopy {
 public:
  CancelOnInterrupt(Run &run, unsigned signals);
  ~CancelOnInterrupt();

 private:
  bool isInstalled = false;
};

}  // namespace dd

#endif
