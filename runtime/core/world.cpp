// The order of events in a run, which is the same for every target.
#include "core/world.h"

namespace dd {

World::World(Session &session, const Program &program)
    : session(session), program(program), first(program.axes), sizes(program.axes) {
  owner = &program;
  printed = &text;
  strings = &services.strings;
}

void World::open() {
  if (!runner) runner.reset(session.hardware().openStrands(services));
}

template <class Code> void World::runGlobalCode(Place where, const char *event, Code code) {
  Logged logged(services.log, event);
  place = where;
  try {
    code();
  } catch (const Error &) {
    services.printer.print(text);
    throw;
  }
  services.printer.print(text);
  globals.keepSequences();
  scratch.reset();
  globalsChanged = true;
}

Strands &World::informedStrands() {
  services.printer.print(text);
  if (globalsChanged) runner->setGlobals(globals.view());
  globalsChanged = false;
  return *runner;
}

Size World::measureDomain(const List<dd_i64> &last) {
  double strands = 1;
  for (int axis = 0; axis < program.axes; axis++) {
    sizes[axis] = last[axis] < first[axis] ? 0 : lesser(Size(last[axis]) - Size(first[axis]), MaxStrands) + 1;
    strands *= double(sizes[axis]);
  }
  if (strands > MaxStrands) fail("too many strands: a program can have at most %lu", MaxStrands);
  return Size(strands);
}

void World::create() {
  List<dd_i64> last(program.axes);
  runGlobalCode(Place::Globals, "initialize globals",
                [&] { program.globalCode.initialize(this, globals.bytes(), first.data(), last.data()); });
  globals.fixSequences();
  Size count = measureDomain(last);
  if (services.verbose) fprintf(stderr, "creating %lu strands\n", count);
  Logged logged(services.log, "create strands");
  informedStrands().create({first.data(), sizes.data(), count});
  created = true;
}

Size World::run(Size limit) {
  if (!started && program.hasGlobalStart) {
    runGlobalCode(Place::GlobalStart, "global start", [&] { program.globalCode.start(this, globals.bytes()); });
  }
  started = true;
  Size done = 0;
  while (done < limit && counts().active > 0) {
    services.cancellation.throwIfRequested();
    Size taken;
    {
      Logged logged(services.log, program.stepped ? "step" : "steps");
      taken = informedStrands().run(program.stepped ? 1 : limit - done);
    }
    if (program.hasGlobalUpdate) {
      runGlobalCode(Place::GlobalUpdate, "global update", [&] { program.globalCode.update(this, globals.bytes()); });
    }
    done += taken;
    steps += taken;
    if (program.stepped) services.progress.reportStep(steps, counts().active);
  }
  return done;
}

// Global code stores to the globals as it goes, so the strands must see them anew at each call.
static Strands &strandsOf(dd_context *cx) {
  World &world = *static_cast<World *>(cx);
  world.noteGlobalsChanged();
  return world.informedStrands();
}

Size countStrands(dd_context *cx, int set) { return static_cast<World *>(cx)->counts().of(set); }
double reduceReal(dd_context *cx, int term, int how, int set) { return strandsOf(cx).reduceReal(term, how, set); }
dd_i64 reduceInt(dd_context *cx, int term, int how, int set) { return strandsOf(cx).reduceInt(term, how, set); }
void stabilizeAll(dd_context *cx) { strandsOf(cx).stabilizeAll(); }
void killAll(dd_context *cx) { static_cast<World *>(cx)->strands().killAll(); }

}  // namespace dd
