// Address ranges without memory behind them, and the signal handler that learns when a thread touches one.
// A container may forbid userfaultfd, but none can forbid this.
#ifndef DD_CORE_FAULTS_H
#define DD_CORE_FAULTS_H

#include <signal.h>

#include "core/memory.h"

namespace dd {

constexpr Size HugePageBytes = 2 << 20;

class AddressRange : NoCopy {
 public:
  // It begins and ends at multiples of HugePageBytes, and any access to it faults.
  explicit AddressRange(Size bytes);
  ~AddressRange();

  bool holds(const void *address) const { return Size(static_cast<const char *>(address) - begin) < bytes; }
  // Frees the memory of a part, which then faults again.
  void vacate(Size offset, Size count) const;

  char *begin;
  const Size bytes;

 private:
  char *outer;  // the range with its margins
  bool isReserved;
};

// While one exists, a fault on any thread first goes to `resolve`, and then, if that gives false, to the handler that
// the process had before. That one is put back at the end, so a host program finds its signals as it left them.
class FaultHandler : NoCopy {
 public:
  explicit FaultHandler(bool (*resolve)(const void *address));
  ~FaultHandler();

 private:
  stack_t hostStack;
  sigset_t hostMask;
};

}  // namespace dd

#endif
