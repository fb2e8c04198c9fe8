// The C functions that make, run and end a world.
#include <string.h>

#include "io/outputs.h"
#include "capi/session.h"

namespace dd {

void Session::require(Stage needed, const char *action) const {
  if (stage == needed) return;
  if (stage == Stage::Broken) fail("cannot %s: an earlier error has ended this world", action);
  if (stage == Stage::New) fail("cannot %s before the world is initialized", action);
  if (needed == Stage::Created) fail("cannot %s before the strands are created", action);
  fail("cannot %s after the %s", action, stage == Stage::Created ? "strands are created" : "world is initialized");
}

void Session::record(const char *message) {
  // Without memory for the message, the failing result must do.
  try {
    errors.format("[DIDEROT] %s\n", message);
  } catch (const Error &) {
  }
}

namespace api {

Session *newWorld(const char *logFile) {
  try {
    Owned<Session> session(new Session);
    session->logFile.add(logFile);
    return session.release();
  } catch (...) {
    return nullptr;
  }
}

bool initWorld(Session *session) {
  return attempt(session, [](Session &s) {
    s.require(Stage::New, "initialize the world");
    s.world.globals.installDefaults();
    s.stage = Stage::Initialized;
  });
}

bool createStrands(Session *session) {
  return attempt(session, [](Session &s) {
    s.require(Stage::Initialized, "create the strands");
    s.world.open();
    s.world.globals.completeInputs();
    s.runCode([&] { s.world.create(); });
  });
}

dd_u32 run(Session *session, dd_u32 limit) {
  Size steps = 0;
  attempt(session, [&](Session &s) {
    s.require(Stage::Created, "run");
    double start = now();
    s.runCode([&] { steps = s.world.run(limit ? limit : NoLimit); });
    if (s.world.services.verbose) fprintf(stderr, "done: %lu steps, in %g seconds\n", steps, now() - start);
  });
  return dd_u32(lesser<Size>(steps, ~dd_u32(0)));
}

void shutdown(Session *session) {
  if (!session) return;
  if (table.runtimeLog) {
    session->errors.clear();
    bool failed = attempt(session, [](Session &s) { s.world.services.log.write(s.logFile.string()); });
    if (failed && anyErrors(session)) fputs(session->errors.string(), stderr);
  }
  delete session;
}

dd_u32 countStrands(Session *session, int set) {
  Size count = 0;
  attempt(session, [&](Session &s) { count = s.stage == Stage::Created ? s.world.counts().of(set) : 0; });
  return dd_u32(count);
}

bool anyErrors(Session *session) { return session && session->errors.size() > 0; }

char *takeErrors(Session *session) {
  char *messages = nullptr;
  attempt(session, [&](Session &s) {
    messages = strdup(s.errors.string());
    s.errors.clear();
  });
  return messages;
}

void setVerbose(Session *session, bool mode) {
  if (session) session->world.services.verbose = mode;
}

bool getVerbose(Session *session) { return session && session->world.services.verbose; }

bool setPrinter(Session *session, bool (*printer)(void *, char *), void *data) {
  return attempt(session, [&](Session &s) { s.world.services.printer.sendToCallback(printer, data); });
}

bool setLogFile(Session *session, const char *path) {
  return attempt(session, [&](Session &s) {
    if (!path) fail("the name of the log file is NULL");
    s.logFile.clear();
    s.logFile.add(path);
  });
}

dd_u32 getCores(Session *) { return backend.countCores(); }

dd_u32 getWorkers(Session *session) {
  return session && session->world.services.workers ? session->world.services.workers : backend.countCores();
}

bool setWorkers(Session *session, dd_u32 workers) {
  bool tooMany = workers > backend.countCores();
  bool failed = attempt(session, [&](Session &s) {
    s.require(Stage::Initialized, "set the number of workers");
    s.world.close();
    s.world.services.workers = tooMany ? 0 : workers;
  });
  return failed || tooMany;
}

char *listDevices(Session *session) {
  char *lines = nullptr;
  attempt(session, [&](Session &) {
    Text text;
    backend.listDevices(text);
    lines = strdup(text.string());
  });
  return lines;
}

bool setDevice(Session *session, const char *device) {
  return attempt(session, [&](Session &s) {
    s.require(Stage::Initialized, "choose a device");
    s.world.close();
    s.device.clear();
    s.world.services.device = device ? s.device.add(device).string() : nullptr;
  });
}

static bool getArrays(Session *session, int state, int set, void *lengths, void *data) {
  return attempt(session, [&](Session &s) {
    s.require(Stage::Created, "get an output");
    copyOutput(s.world, table.namedState[state], set, lengths, data);
  });
}

bool getOutput(Session *session, int state, void *lengths, void *data) {
  return getArrays(session, state, outputSet(), lengths, data);
}

bool getSnapshot(Session *session, int state, void *lengths, void *data) {
  return getArrays(session, state, DD_SET_ALL, lengths, data);
}

}  // namespace api
}  // namespace dd
