// The order of events in a run, which is the same for every target.
#include "core/run.h"

#include "core/paged-image.h"

namespace dd {

Run::Run(Session &session, const Program &program)
    : session(session), program(program), first(program.axes), sizes(program.axes), full(program.axes) {
  if (&program.backend != &session.backend) fail("the program was built for another target than the session's");
  owner = &program;
  printed = &text;
  strings = &services.strings;
}

void Run::require(Stage needed, const char *action) const {
  if (current == needed) return;
  if (current == Stage::Ended) fail("cannot %s: an earlier error or cancellation has ended this run; reset it", action);
  fail("cannot %s %s the strands are created", action, needed == Stage::Created ? "before" : "after");
}

void Run::open() {
  if (opened) return;
  opened.reset(session.job ? session.job->openStrands(session, services, maySpill() ? spillFolder : nullptr)
                           : session.hardware().openStrands(services));
}

void Run::reset() {
  close();
  services.pagedImages.clear();
  globals.reset();
  scratch.reset();
  text.clear();
  hasStrands = started = false;
  steps = 0;
  current = Stage::SettingInputs;
  services.cancellation.clear();
  inputs.refresh();
}

// Code that has probed a page which could not be read has seen zeros.
void Run::printGlobalText() {
  if (services.cancellation.isForFailure()) services.cancellation.throwIfRequested();
  services.printer.print(text);
}

template <class Code> void Run::runGlobalCode(Place where, const char *event, Code code) {
  Logged logged(services.log, event);
  place = where;
  try {
    code();
  } catch (const Error &) {
    printGlobalText();
    throw;
  }
  printGlobalText();
  globals->keepSequences();
  scratch.reset();
  globalsChanged = true;
}

Strands &Run::informedStrands() {
  printGlobalText();
  if (globalsChanged) {
    globals->emptySpace().dropOutdated();
    opened->setGlobals(globals->view());
  }
  globalsChanged = false;
  return *opened;
}

bool Run::maySpill() const { return spillFolder && canRunInParts(program); }

void Run::planMemory(Size strands) {
  if (!maySpill() || !shouldRunInParts(program, strands)) return requireMemoryForStrands(program, strands);
  if (services.verbose) fprintf(stderr, "running them in parts, with their outputs in %s\n", spillFolder);
  spillFiles.reset(new SpillFiles(program, spillFolder, strands));
  opened.reset(openSpilledStrands(session.hardware(), services, *spillFiles));
}

Size Run::measureDomain(const List<dd_i64> &last) {
  double strands = 1;
  Size most = maySpill() ? Size(1) << 48 : MaxStrands;
  for (int axis = 0; axis < program.axes; axis++) {
    full[axis] = last[axis] < first[axis] ? 0 : lesser(Size(last[axis]) - Size(first[axis]), MaxStrands) + 1;
    sizes[axis] = divideUp(full[axis], stride);
    strands *= double(sizes[axis]);
    if (Size(full[axis]) > MaxStrands) most = MaxStrands;
  }
  if (strands > double(most)) fail("too many strands: a program can have at most %lu", most);
  return Size(strands);
}

void Run::create() {
  require(Stage::SettingInputs, "create the strands");
  open();
  inputs.complete();
  globals.reset(new Globals(session, program, inputs));
  // Only now is it known which of the session's images this run needs.
  session.images.trim(session.spareImageBytes);

  current = Stage::Ended;  // unless all goes well
  services.cancellation.throwIfRequested();
  globals->listPagedImages(services.pagedImages);
  const PageAccess access(services.pagedImages, services.cancellation);
  List<dd_i64> last(program.axes);
  runGlobalCode(Place::Globals, "initialize globals",
                [&] { program.globalCode.initialize(this, globals->bytes(), first.data(), last.data()); });
  globals->fixSequences();
  Size count = measureDomain(last);
  if (services.verbose) fprintf(stderr, "creating %lu strands\n", count);
  // The ranks of a job each plan for their share.
  if (!session.job) planMemory(count);
  Logged logged(services.log, "create strands");
  informedStrands().create({first.data(), sizes.data(), count, dd_i64(stride)});
  hasStrands = true;
  access.check();
  services.printer.flush();
  current = Stage::Created;
}

Size Run::advance(Size limit) {
  require(Stage::Created, "run");
  current = Stage::Ended;  // unless all goes well
  services.cancellation.throwIfRequested();
  const PageAccess access(services.pagedImages, services.cancellation);
  const Size taken = takeSteps(limit);
  access.check();
  services.printer.flush();
  current = Stage::Created;
  return taken;
}

Size Run::takeSteps(Size limit) {
  EmptySpace &emptySpace = globals->emptySpace();
  if (emptySpace.dropBorrowed()) noteGlobalsChanged();
  if (!started && program.hasGlobalStart) {
    runGlobalCode(Place::GlobalStart, "global start", [&] { program.globalCode.start(this, globals->bytes()); });
  }
  started = true;
  Size done = 0;
  while (done < limit && counts().active > 0) {
    services.cancellation.throwIfRequested();
    Size taken;
    {
      Logged logged(services.log, program.stepped ? "step" : "steps");
      const Size most = program.stepped ? 1 : limit - done;
      if (emptySpace.prepare(session, services, counts().active, most)) noteGlobalsChanged();
      taken = informedStrands().run(most);
    }
    if (program.hasGlobalUpdate) {
      runGlobalCode(Place::GlobalUpdate, "global update", [&] { program.globalCode.update(this, globals->bytes()); });
    }
    done += taken;
    steps += taken;
    if (program.stepped) services.progress.reportStep(steps, counts().active);
  }
  return done;
}

// Global code stores to the globals as it goes, so the strands must see them anew at each call.
static Strands &strandsOf(dd_context *cx) {
  Run &run = *static_cast<Run *>(cx);
  run.noteGlobalsChanged();
  return run.informedStrands();
}

Size countStrands(dd_context *cx, int set) { return static_cast<Run *>(cx)->counts().of(set); }
double reduceReal(dd_context *cx, int term, int how, int set) { return strandsOf(cx).reduceReal(term, how, set); }
dd_i64 reduceInt(dd_context *cx, int term, int how, int set) { return strandsOf(cx).reduceInt(term, how, set); }
void smoothImage(dd_context *cx, int number, int source, int border, double deviation, const double *fills) {
  Run &run = *static_cast<Run *>(cx);
  const Smoothing how = {deviation, border, fills, run.session.choice().workers, run.services.cancellation};
  run.createdGlobals().smooth(number, source, how);
}
void stabilizeAll(dd_context *cx) { strandsOf(cx).stabilizeAll(); }
void killAll(dd_context *cx) { static_cast<Run *>(cx)->strands().killAll(); }

}  // namespace dd
