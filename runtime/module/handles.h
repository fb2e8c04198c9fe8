// What the pointers of diderot.h point to, and the guards around each of its functions.
#ifndef DD_MODULE_HANDLES_H
#define DD_MODULE_HANDLES_H

#include <string.h>
#include <unistd.h>

#include "core/run.h"
#include "module/diderot.h"
#include "module/module.h"

namespace dd {

// The caller holds one reference, and each run another.
struct Counted : NoCopy {
  long references = 1;
};

template <class T> void release(T *object) {
  if (object && __atomic_sub_fetch(&object->references, 1, __ATOMIC_ACQ_REL) == 0) delete object;
}

template <class T> class Reference : NoCopy {
 public:
  explicit Reference(T &object) : object(object) { __atomic_add_fetch(&object.references, 1, __ATOMIC_RELAXED); }
  ~Reference() { release(&object); }

  T &object;
};

}  // namespace dd

struct diderot_program : dd::Counted {
  explicit diderot_program(const char *path) : module(path) {}

  dd::Module module;
};

struct diderot_session : dd::Counted {
  // A child of fork has none of the session's threads, and may have caught it in the middle of a call.
  bool isInherited() const { return getpid() != process; }

  const pid_t process = getpid();
  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  dd::Session session{dd::ownBackend()};
};

struct diderot_run : dd::NoCopy {
  diderot_run(diderot_session &session, diderot_program &program) : session(session), program(program) {}

  dd::Reference<diderot_session> session;
  dd::Reference<diderot_program> program;
  dd::Owned<dd::Run> run;  // made and destroyed while the session is locked
  void (*print)(void *, const char *) = nullptr;
  void *printData = nullptr;
  unsigned interruptsToCancel = 0;
};

namespace dd {

// Keeps the message for diderot_error.
diderot_status report(const Error &error);

template <class T> T &required(T *pointer, const char *what) {
  if (!pointer) fail("%s is NULL", what);
  return *pointer;
}

// `kind` is "input" or "output".
template <class Variable> const Variable &findNamed(Span<const Variable> variables, const char *kind, const char *name) {
  required(name, "the name");
  for (const Variable &variable : variables) {
    if (variable.name && strcmp(variable.name, name) == 0) return variable;
  }
  Text known;
  for (const Variable &variable : variables) {
    if (variable.name) known.add(known.size() ? ", " : "").add(variable.name);
  }
  fail("there is no %s \"%s\"; the program has %s", kind, name, known.size() ? known.string() : "none");
}

inline SharedMemory &sharedMemoryOf(Run &run) {
  run.open();
  SharedMemory *memory = run.session.hardware().sharedMemory();
  if (!memory) fail("only the cuda target takes and gives arrays on a device");
  return *memory;
}

// No exception reaches the host.
template <class Work> diderot_status attempt(Work work) {
  try {
    work();
    return DIDEROT_OK;
  } catch (const Error &error) {
    return report(error);
  } catch (...) {
    return report({"out of memory"});
  }
}

// Runs `work` when no other call is using the session.
template <class Work> void inTurn(diderot_session &session, Work work) {
  if (session.isInherited()) fail("the session was opened before this process was forked; open a new one");
  Locked locked(session.mutex);
  work();
}

template <class Work> diderot_status attemptOn(diderot_run *handle, Work work) {
  return attempt([&] { inTurn(required(handle, "the run").session.object, [&] { work(*handle->run); }); });
}

}  // namespace dd

#endif
