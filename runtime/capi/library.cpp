// The C functions that make, run and end a world.
#include <string.h>

#include "capi/nrrds.h"
#include "capi/world.h"

namespace dd {

Run &World::initialized(const char *action) {
  if (!isInitialized) fail("cannot %s before the world is initialized", action);
  return run;
}

Run &World::settingInputs(const char *action) {
  initialized(action).require(Run::Stage::SettingInputs, action);
  return run;
}

Run &World::created(const char *action) {
  initialized(action).require(Run::Stage::Created, action);
  return run;
}

void World::record(const char *message) {
  // Without memory for the message, the failing result must do.
  try {
    errors.format("[DIDEROT] %s\n", message);
  } catch (const Error &) {
  }
}

namespace api {

World *newWorld(const Program &program, const char *logFile) {
  try {
    Owned<World> world(new World(program));
    world->logFile.add(logFile);
    return world.release();
  } catch (...) {
    return nullptr;
  }
}

bool initWorld(World *world) {
  return attempt(world, [&] {
    if (world->isInitialized) fail("cannot initialize the world after the world is initialized");
    world->isInitialized = true;
  });
}

bool createStrands(World *world) {
  return attempt(world, [&] { world->initialized("create the strands").create(); });
}

dd_u32 run(World *world, dd_u32 limit) {
  Size steps = 0;
  attempt(world, [&] {
    double start = now();
    steps = world->initialized("run").advance(limit ? limit : NoLimit);
    if (getVerbose(world)) fprintf(stderr, "done: %lu steps, in %g seconds\n", steps, now() - start);
  });
  return dd_u32(lesser<Size>(steps, ~dd_u32(0)));
}

void cancel(World *world) {
  if (world) world->run.cancel();
}

bool reset(World *world) {
  return attempt(world, [&] { world->initialized("reset the world").reset(); });
}

void shutdown(World *world) {
  if (!world) return;
  if (world->run.program.runtimeLog) {
    world->errors.clear();
    bool failed = attempt(world, [&] { world->run.services.log.write(world->logFile.string()); });
    if (failed && anyErrors(world)) fputs(world->errors.string(), stderr);
  }
  delete world;
}

dd_u32 countStrands(World *world, int set) {
  return world && world->run.stage() == Run::Stage::Created ? dd_u32(world->run.counts().of(set)) : 0;
}

bool anyErrors(World *world) { return world && world->errors.size() > 0; }

char *takeErrors(World *world) {
  char *messages = nullptr;
  attempt(world, [&] {
    messages = strdup(world->errors.string());
    world->errors.clear();
  });
  return messages;
}

void setVerbose(World *world, bool mode) {
  if (world) world->run.services.verbose = mode;
}

bool getVerbose(World *world) { return world && world->run.services.verbose; }

bool setPrinter(World *world, bool (*printer)(void *, char *), void *data) {
  return attempt(world, [&] { world->run.services.printer.sendToCallback(printer, data); });
}

bool setSpace(World *world, const char *name) {
  return attempt(world, [&] {
    Run &run = world->settingInputs("choose the world space");
    run.inputs.space = name ? anatomicalSpaceNamed(name) : Space::None;
  });
}

bool setLogFile(World *world, const char *path) {
  return attempt(world, [&] {
    if (!path) fail("the name of the log file is NULL");
    world->logFile.clear();
    world->logFile.add(path);
  });
}

dd_u32 getCores(const Program &program) { return program.backend.countCores(); }

dd_u32 getWorkers(const Program &program, World *world) {
  return world && world->session.choice().workers ? world->session.choice().workers : getCores(program);
}

static bool chooseHardware(World *world, const char *action, const HardwareChoice &choice) {
  return attempt(world, [&] {
    world->settingInputs(action).close();
    world->session.choose(choice);
  });
}

bool setWorkers(World *world, dd_u32 workers) {
  bool tooMany = world && workers > getCores(world->run.program);
  return chooseHardware(world, "set the number of workers", {tooMany ? 0 : workers}) || tooMany;
}

bool setDevice(World *world, const char *device) { return chooseHardware(world, "choose a device", {0, device}); }

char *listDevices(World *world) {
  char *lines = nullptr;
  attempt(world, [&] {
    Text text;
    world->session.backend.listDevices(world->run.program, text);
    lines = strdup(text.string());
  });
  return lines;
}

static bool getArrays(World *world, int state, bool isSnapshot, void *lengths, void *data) {
  return attempt(world, [&] {
    Run &run = world->created("get an output");
    Logged logged(run.services.log, "copy output");
    const NamedState &output = run.program.namedState[state];
    const int set = isSnapshot ? int(DD_SET_ALL) : outputSet(run.program);
    if (!data || (output.type.dynamic && !lengths)) fail("the array for \"%s\" is NULL", output.name);
    if (run.counts().of(set) == 0) {
      fail("no %s strands, so no output \"%s\"", set == DD_SET_STABLE ? "stable" : "living", output.name);
    }
    NrrdReceiver receiver(lengths, data);
    sendOutput(run, output, set, receiver);
  });
}

bool getOutput(World *world, int state, void *lengths, void *data) {
  return getArrays(world, state, false, lengths, data);
}

bool getSnapshot(World *world, int state, void *lengths, void *data) {
  return getArrays(world, state, true, lengths, data);
}

}  // namespace api
}  // namespace dd
