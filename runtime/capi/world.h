// What a library's host calls a world: a session with one run in it, and the errors that the host has yet to fetch.
#ifndef DD_CAPI_WORLD_H
#define DD_CAPI_WORLD_H

#include "core/api.h"
#include "core/run.h"

namespace dd {

struct World {
  explicit World(const Program &program) : session(program.backend), run(session, program) {}

  // Each gives the run, or fails if the world is not initialized or the run is at another stage.
  // `action` completes "cannot ...".
  Run &initialized(const char *action);
  Run &settingInputs(const char *action);
  Run &created(const char *action);

  void record(const char *message);

  bool isInitialized = false;
  Text errors, logFile;
  Session session;
  Run run;
};

// Runs `work`, and gives whether it failed. No exception reaches the host program.
template <class Work> bool attempt(World *world, Work work) {
  if (!world) return true;
  try {
    work();
    return false;
  } catch (const Error &error) {
    world->record(error.message);
  } catch (...) {
    world->record("out of memory");
  }
  return true;
}

}  // namespace dd

#endif
