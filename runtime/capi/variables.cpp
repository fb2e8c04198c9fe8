// The C functions that read and set inputs and, for a debugger, the state of single strands.
#include <string.h>

#include "capi/c-values.h"
#include "capi/nrrds.h"
#include "capi/world.h"
#include "core/values.h"

namespace dd {
namespace api {

bool setInput(World *world, int index, const void *value) {
  return attempt(world, [&] {
    Run &run = world->settingInputs("set an input");
    const Input &input = run.program.inputs[index];
    requireValue(value, input.name);
    if (comesFromArray(input)) run.inputs.load(input, sourceOfNrrd(value, input.name), true);
    else setFromC(run, input, value);
  });
}

bool loadInput(World *world, int index, const char *path) {
  return attempt(world, [&] {
    Run &run = world->settingInputs("set an input");
    requireValue(path, run.program.inputs[index].name);
    run.inputs.load(run.program.inputs[index], {path, {}});
  });
}

void getInput(World *world, int index, void *value) {
  attempt(world, [&] {
    const Input &input = world->run.program.inputs[index];
    requireValue(value, input.name);
    if (comesFromArray(input)) *static_cast<void **>(value) = nullptr;
    else toC(world->initialized("get an input"), input.type, world->run.valueOf(input), value);
  });
}

dd_u64 getInputSize(World *world, int index) {
  Size size = 0;
  attempt(world, [&] {
    Run &run = world->initialized("get an input");
    const Input &input = run.program.inputs[index];
    run.inputs.loadDefault(input);
    if (isImage(input)) size = run.inputs.headerOf(input).count() / greater(input.type.components, 1);
    else if (input.type.dynamic) size = loadAs<dd_seq>(run.valueOf(input)).length;
    else size = strlen(run.services.strings[loadAs<dd_string>(run.valueOf(input))]);
  });
  return size;
}

dd_u32 countCreated(World *world) {
  Size count = 0;
  attempt(world, [&] { count = world->run.stage() == Run::Stage::Created ? world->run.strands().everCreated() : 0; });
  return dd_u32(count);
}

static int statusOf(World &world, dd_u32 strand) {
  Strands &strands = world.created("look at a strand").informedStrands();
  if (strand >= strands.everCreated()) {
    fail("there is no strand %u: %lu have been created", strand, strands.everCreated());
  }
  return strands.status(strand);
}

bool getStatus(World *world, dd_u32 strand, int *status) {
  return attempt(world, [&] {
    requireValue(status, "status");
    *status = statusOf(*world, strand);
  });
}

static Strands &withLivingStrand(World &world, dd_u32 strand) {
  if (statusOf(world, strand) == DD_DEAD) fail("strand %u is dead", strand);
  return world.run.strands();
}

bool getState(World *world, int index, dd_u32 strand, void *value) {
  return attempt(world, [&] {
    Run &run = world->run;
    const NamedState &state = run.program.namedState[index];
    requireValue(value, state.name);
    MemorySink stored;
    withLivingStrand(*world, strand).readState(strand, state.column, stored);
    NrrdReceiver receiver(nullptr, value);
    if (state.type.dynamic) sendElements(run.program, state.type, stored.bytes, receiver);
    else toC(run, state.type, stored.bytes.data(), value);
  });
}

static void loadElements(const Program &program, const NamedState &state, const void *nrrd, List<char> &elements) {
  struct Loaded {
    ~Loaded() { freeSequence(sequence); }
    dd_seq sequence;
  } loaded = {loadSequence(sourceOfNrrd(nrrd, state.name), elementTypeOf(program, state.type), state.name)};
  elements.append(elementsOf(loaded.sequence), Size(loaded.sequence.length) * bytesOf(program, state.type));
}

bool setState(World *world, int index, dd_u32 strand, const void *value) {
  return attempt(world, [&] {
    Run &run = world->run;
    const NamedState &state = run.program.namedState[index];
    requireValue(value, state.name);
    Strands &strands = withLivingStrand(*world, strand);
    List<char> stored;
    if (state.type.dynamic) loadElements(run.program, state, value, stored);
    else fromC(run, state.type, state.name, value, stored);
    strands.writeState(strand, state.column, stored.data(), stored.size());
  });
}

}  // namespace api
}  // namespace dd
