// A request that a run should stop. Any thread, or a signal handler, may make it.
#ifndef DD_CORE_CANCELLATION_H
#define DD_CORE_CANCELLATION_H

#include "core/error.h"

namespace dd {

class Cancellation {
 public:
  void request() { __atomic_store_n(&requested, true, __ATOMIC_RELAXED); }
  void clear() { __atomic_store_n(&requested, false, __ATOMIC_RELAXED); }
  __attribute__((always_inline)) bool isRequested() const { return __atomic_load_n(&requested, __ATOMIC_RELAXED); }
  void throwIfRequested() const {
    if (isRequested()) throw Error{"the run was cancelled", true};
  }

 private:
  bool requested = false;
};

}  // namespace dd

#endif
