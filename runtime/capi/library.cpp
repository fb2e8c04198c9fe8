// The C functions that make, run and end a world.
#include <string.h>

#include "capi/nrrds.h"
#include "capi/session.h"

namespace dd {

void CWorld::require(Stage needed, const char *action) const {
  if (stage == needed) return;
  if (stage == Stage::Broken) fail("cannot %s: an earlier error has ended this world", action);
  if (stage == Stage::New) fail("cannot %s before the world is initialized", action);
  if (needed == Stage::Created) fail("cannot %s before the strands are created", action);
  fail("cannot %s after the %s", action, stage == Stage::Created ? "strands are created" : "world is initialized");
}

void CWorld::record(const char *message) {
  // Without memory for the message, the failing result must do.
  try {
    errors.format("[DIDEROT] %s\n", message);
  } catch (const Error &) {
  }
}

namespace api {

CWorld *newWorld(const Program &program, const char *logFile) {
  try {
    Owned<CWorld> session(new CWorld(program));
    session->logFile.add(logFile);
    return session.release();
  } catch (...) {
    return nullptr;
  }
}

bool initWorld(CWorld *session) {
  return attempt(session, [](CWorld &s) {
    s.require(Stage::New, "initialize the world");
    s.world.globals.installDefaults();
    s.stage = Stage::Initialized;
  });
}

bool createStrands(CWorld *session) {
  return attempt(session, [](CWorld &s) {
    s.require(Stage::Initialized, "create the strands");
    s.world.open();
    s.world.globals.completeInputs();
    s.runCode([&] { s.world.create(); });
  });
}

dd_u32 run(CWorld *session, dd_u32 limit) {
  Size steps = 0;
  attempt(session, [&](CWorld &s) {
    s.require(Stage::Created, "run");
    double start = now();
    s.runCode([&] { steps = s.world.run(limit ? limit : NoLimit); });
    if (s.world.services.verbose) fprintf(stderr, "done: %lu steps, in %g seconds\n", steps, now() - start);
  });
  return dd_u32(lesser<Size>(steps, ~dd_u32(0)));
}

void shutdown(CWorld *session) {
  if (!session) return;
  if (table.runtimeLog) {
    session->errors.clear();
    bool failed = attempt(session, [](CWorld &s) { s.world.services.log.write(s.logFile.string()); });
    if (failed && anyErrors(session)) fputs(session->errors.string(), stderr);
  }
  delete session;
}

dd_u32 countStrands(CWorld *session, int set) {
  Size count = 0;
  attempt(session, [&](CWorld &s) { count = s.stage == Stage::Created ? s.world.counts().of(set) : 0; });
  return dd_u32(count);
}

bool anyErrors(CWorld *session) { return session && session->errors.size() > 0; }

char *takeErrors(CWorld *session) {
  char *messages = nullptr;
  attempt(session, [&](CWorld &s) {
    messages = strdup(s.errors.string());
    s.errors.clear();
  });
  return messages;
}

void setVerbose(CWorld *session, bool mode) {
  if (session) session->world.services.verbose = mode;
}

bool getVerbose(CWorld *session) { return session && session->world.services.verbose; }

bool setPrinter(CWorld *session, bool (*printer)(void *, char *), void *data) {
  return attempt(session, [&](CWorld &s) { s.world.services.printer.sendToCallback(printer, data); });
}

bool setSpace(CWorld *session, const char *name) {
  return attempt(session, [&](CWorld &s) {
    s.require(Stage::Initialized, "choose the world space");
    s.world.globals.space = name ? anatomicalSpaceNamed(name) : Space::None;
  });
}

bool setLogFile(CWorld *session, const char *path) {
  return attempt(session, [&](CWorld &s) {
    if (!path) fail("the name of the log file is NULL");
    s.logFile.clear();
    s.logFile.add(path);
  });
}

dd_u32 getCores(const Program &program) { return program.backend.countCores(); }

dd_u32 getWorkers(const Program &program, CWorld *session) {
  return session && session->session.choice().workers ? session->session.choice().workers : getCores(program);
}

bool setWorkers(CWorld *session, dd_u32 workers) {
  bool tooMany = session && workers > getCores(session->world.program);
  bool failed = attempt(session, [&](CWorld &s) {
    s.require(Stage::Initialized, "set the number of workers");
    s.world.close();
    s.session.choose({tooMany ? 0 : workers});
  });
  return failed || tooMany;
}

char *listDevices(CWorld *session) {
  char *lines = nullptr;
  attempt(session, [&](CWorld &s) {
    Text text;
    s.session.backend.listDevices(s.world.program, text);
    lines = strdup(text.string());
  });
  return lines;
}

bool setDevice(CWorld *session, const char *device) {
  return attempt(session, [&](CWorld &s) {
    s.require(Stage::Initialized, "choose a device");
    s.world.close();
    s.session.choose({0, device});
  });
}

static bool getArrays(CWorld *session, int state, int set, void *lengths, void *data) {
  return attempt(session, [&](CWorld &s) {
    s.require(Stage::Created, "get an output");
    Logged logged(s.world.services.log, "copy output");
    const NamedState &output = table.namedState[state];
    if (!data || (output.type.dynamic && !lengths)) fail("the array for \"%s\" is NULL", output.name);
    if (s.world.counts().of(set) == 0) {
      fail("no %s strands, so no output \"%s\"", set == DD_SET_STABLE ? "stable" : "living", output.name);
    }
    NrrdReceiver receiver(lengths, data);
    sendOutput(s.world, output, set, receiver);
  });
}

bool getOutput(CWorld *session, int state, void *lengths, void *data) {
  return getArrays(session, state, outputSet(), lengths, data);
}

bool getSnapshot(CWorld *session, int state, void *lengths, void *data) {
  return getArrays(session, state, DD_SET_ALL, lengths, data);
}

}  // namespace api
}  // namespace dd
