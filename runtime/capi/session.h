// A world as a host program holds it: with its pending errors, and with guards on the order of calls.
#ifndef DD_CAPI_SESSION_H
#define DD_CAPI_SESSION_H

#include "core/api.h"
#include "core/world.h"

namespace dd {

enum class Stage { New, Initialized, Created, Broken };

struct CWorld {
  explicit CWorld(const Program &program) : session(program.backend), world(session, program) {}
  // Fails unless the world is at that stage. `action` completes "cannot ...".
  void require(Stage needed, const char *action) const;
  void record(const char *message);

  // Runs work whose failure leaves the strands in no known state.
  template <class Work> void runCode(Work work) {
    stage = Stage::Broken;
    work();
    world.services.printer.flush();
    stage = Stage::Created;
  }

  Stage stage = Stage::New;
  Text errors, logFile;
  Session session;
  World world;
};

// Runs `work`, and gives whether it failed. No exception reaches the host program.
template <class Work> bool attempt(CWorld *session, Work work) {
  if (!session) return true;
  try {
    work(*session);
    return false;
  } catch (const Error &error) {
    session->record(error.message);
  } catch (...) {
    session->record("out of memory");
  }
  return true;
}

}  // namespace dd

#endif
