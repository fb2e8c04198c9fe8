// Teem, made safe to call from C++: its arrays are owned, its errors thrown, and its threads and locale kept in order.
#ifndef DD_IO_TEEM_H
#define DD_IO_TEEM_H

// Teem includes <math.h>. This keeps libstdc++ from adding <cmath>, which costs more to compile than any file here.
#define _GLIBCXX_INCLUDE_NEXT_C_HEADERS
#include <teem/nrrd.h>
#undef _GLIBCXX_INCLUDE_NEXT_C_HEADERS

#include "core/error.h"
#include "core/log.h"
#include "core/text.h"

namespace dd {

template <class T, T *(*make)(), T *(*destroy)(T *)> class TeemObject : NoCopy {
 public:
  TeemObject() : object(make()) {
    if (!object) fail("out of memory");
  }
  ~TeemObject() { destroy(object); }

  operator T *() const { return object; }
  T *operator->() const { return object; }

 private:
  T *object;
};

typedef TeemObject<Nrrd, nrrdNew, nrrdNuke> OwnedNrrd;
typedef TeemObject<Nrrd, nrrdNew, nrrdNix> NrrdView;  // of samples that belong to another
typedef TeemObject<NrrdIoState, nrrdIoStateNew, nrrdIoStateNix> IoState;

// Surrounds calls that may fail. Teem keeps its errors in one global list, chatters, and follows the locale.
class TeemCall : NoCopy {
 public:
  TeemCall() { nrrdStateVerboseIO = 0; }
  ~TeemCall() { nrrdStateVerboseIO = verbosity; }

  // Throws the root cause if `status` is not 0.
  void check(int status) const {
    if (status == 0) return;
    char *report = biffGetDone(NRRD);
    Text cause;
    if (report) cause.add(lastCause(report));
    free(report);
    fail("%s", cause.string());
  }

 private:
  // The report's lines go from the outermost call inwards, each as "[nrrd] function: text".
  static const char *lastCause(char *report) {
    for (Size length = strlen(report); length > 0 && report[length - 1] == '\n';) report[--length] = 0;
    const char *line = strrchr(report, '\n');
    const char *text = strstr(line ? line : report, ": ");
    return text ? text + 2 : report;
  }

  static inline pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  Locked locked{mutex};
  PlainLocale plain;
  int verbosity = nrrdStateVerboseIO;
};

}  // namespace dd

#endif
