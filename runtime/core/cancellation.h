// A request that a run should stop. Any thread, or a signal handler, may make it.
#ifndef DD_CORE_CANCELLATION_H
#define DD_CORE_CANCELLATION_H

#include "core/error.h"

namespace dd {

class Cancellation {
 public:
  void request() { __atomic_store_n(&requested, true, __ATOMIC_RELAXED); }
  // For a failure that cannot be thrown where it happens. The error outlives the run.
  void request(const Error *failure) {
    __atomic_store_n(&cause, failure, __ATOMIC_RELEASE);
    request();
  }
  void clear() {
    __atomic_store_n(&requested, false, __ATOMIC_RELAXED);
    cause = nullptr;
  }
  bool isForFailure() const { return __atomic_load_n(&cause, __ATOMIC_ACQUIRE); }
  __attribute__((always_inline)) bool isRequested() const { return __atomic_load_n(&requested, __ATOMIC_RELAXED); }
  void throwIfRequested() const {
    if (isForFailure()) throw *cause;
    if (isRequested()) throw Error{"the run was cancelled", true};
  }

 private:
  bool requested = false;
  const Error *cause = nullptr;
};

}  // namespace dd

#endif
