// Lets Ctrl-C stop a run in a host such as Python, whose own handler only notes the signal until the call returns.
#ifndef DD_MODULE_INTERRUPTS_H
#define DD_MODULE_INTERRUPTS_H

#include "core/run.h"

namespace dd {

// While one exists, SIGINT cancels the run and then reaches the host's handler. A null run asks for nothing.
class CancelOnInterrupt : NoCopy {
 public:
  explicit CancelOnInterrupt(Run *run);
  ~CancelOnInterrupt();

 private:
  bool isInstalled = false;
};

}  // namespace dd

#endif
