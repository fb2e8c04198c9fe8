// The functions of diderot.h that describe, set and read inputs and outputs.
#include <string.h>

#include "capi/c-values.h"
#include "core/outputs.h"
#include "core/values.h"
#include "module/arrays.h"
#include "module/handles.h"

using namespace dd;

static diderot_variable describe(const Program &program, const char *name, const DataType &type) {
  const bool isText = type.scalar == Scalar::String;
  const diderot_scalar scalar = isText ? DIDEROT_STRING : diderot_scalar(sampleTypeOf(program, type.scalar));
  return {name, nullptr, type.text, scalar, type.components, 0, type.dynamic, false, nullptr};
}

bool diderot_program_input(const diderot_program *handle, int index, diderot_variable *described) {
  if (!handle || !described) return false;
  const Program &program = handle->module.program();
  for (const Input &input : program.inputs) {
    if (!input.name || index-- != 0) continue;
    *described = describe(program, input.name, input.type);
    described->description = input.description;
    described->dimension = input.dimension;
    described->has_default = input.hasDefault;
    described->default_file = input.file;
    if (isImage(input)) described->scalar = diderot_scalar(imageTypeOf(program, input).sample);
    return true;
  }
  return false;
}

bool diderot_program_output(const diderot_program *handle, int index, diderot_variable *described) {
  if (!handle || !described) return false;
  const Program &program = handle->module.program();
  for (const NamedState &state : program.namedState) {
    if (!state.output || index-- != 0) continue;
    *described = describe(program, state.name, state.type);
    return true;
  }
  return false;
}

// `kind` is "input" or "output".
template <class Variable, class Counts>
static const Variable &find(Span<const Variable> variables, const char *kind, const char *name, Counts counts) {
  required(name, "the name");
  for (const Variable &variable : variables) {
    if (counts(variable) && strcmp(variable.name, name) == 0) return variable;
  }
  Text known;
  for (const Variable &variable : variables) {
    if (counts(variable)) known.add(known.size() ? ", " : "").add(variable.name);
  }
  fail("there is no %s \"%s\"; the program has %s", kind, name, known.size() ? known.string() : "none");
}

static const Input &findInput(const Run &run, const char *name, bool isArray) {
  const Input &input = find(run.program.inputs, "input", name, [](const Input &each) { return each.name; });
  if (comesFromArray(input) != isArray) {
    fail("the input \"%s\" is %s, so it takes %s", name, input.type.text, isArray ? "a value" : "a file or an array");
  }
  return input;
}

static const Input &findValueInput(const Run &run, const char *name, const void *value, Size bytes) {
  const Input &input = findInput(run, name, false);
  const Size needed = bytesInC(run.program, input.type);
  if (bytes != needed) fail("the input \"%s\" is %s, which takes %lu bytes, not %lu", name, input.type.text, needed, bytes);
  requireValue(value, name);
  return input;
}

diderot_status diderot_run_set_value(diderot_run *handle, const char *name, const void *value, size_t bytes) {
  return attemptOn(handle, [&](Run &run) {
    run.require(Run::Stage::SettingInputs, "set an input");
    setFromC(run, findValueInput(run, name, value, bytes), value);
  });
}

diderot_status diderot_run_get_value(diderot_run *handle, const char *name, void *value, size_t bytes) {
  return attemptOn(handle, [&](Run &run) {
    const Input &input = findValueInput(run, name, value, bytes);
    if (!run.inputs.hasValue(input)) fail("undefined input \"%s\"", name);
    toC(run, input.type, run.valueOf(input), value);
  });
}

diderot_status diderot_run_set_file(diderot_run *handle, const char *name, const char *path) {
  return attemptOn(handle, [&](Run &run) {
    run.require(Run::Stage::SettingInputs, "set an input");
    run.inputs.load(findInput(run, name, true), {&required(path, "the path"), {}});
  });
}

diderot_status diderot_run_set_array(diderot_run *handle, const char *name, const diderot_array *given) {
  return attempt([&] {
    const Array array = borrowArray(required(given, "the array"));
    inTurn(required(handle, "the run").session.object, [&] {
      Run &run = *handle->run;
      run.require(Run::Stage::SettingInputs, "set an input");
      run.inputs.load(findInput(run, name, true), {nullptr, array});
    });
  });
}

diderot_status diderot_run_set_space(diderot_run *handle, const char *space) {
  return attemptOn(handle, [&](Run &run) {
    run.require(Run::Stage::SettingInputs, "choose the world space");
    run.inputs.space = space ? anatomicalSpaceNamed(space) : Space::None;
  });
}

diderot_status diderot_run_output(diderot_run *handle, const char *name, bool snapshot, diderot_array *values,
                                  diderot_array *lengths) {
  return attemptOn(handle, [&](Run &run) {
    run.require(Run::Stage::Created, "get an output");
    const NamedState &output =
        find(run.program.namedState, "output", name, [](const NamedState &each) { return each.output; });
    required(values, "the place for the values");
    if (output.type.dynamic) required(lengths, "the place for the lengths");
    ArrayReceiver receiver;
    sendOutput(run, output, snapshot ? int(DD_SET_ALL) : outputSet(run.program), receiver);
    receiver.handOver(*values, lengths);
  });
}
