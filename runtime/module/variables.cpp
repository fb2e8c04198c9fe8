// The functions of diderot.h that describe a program's variables, and set its inputs.
#include <string.h>

#include "capi/c-values.h"
#include "core/values.h"
#include "module/arrays.h"
#include "module/handles.h"

using namespace dd;

static_assert(sizeof(diderot_literal) == sizeof(Literal), "diderot.h lays a default out as the runtime does");

static diderot_variable describe(const Program &program, const char *name, const DataType &type) {
  const bool isText = type.scalar == Scalar::String;
  const diderot_scalar scalar = isText ? DIDEROT_STRING : diderot_scalar(sampleTypeOf(program, type.scalar));
  return {name, nullptr, type.text, scalar, type.components, 0, type.dynamic, false, nullptr, nullptr, 0};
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
    described->default_scalars = reinterpret_cast<const diderot_literal *>(input.values);
    described->default_count = input.valueCount;
    if (isImage(input)) described->scalar = diderot_scalar(imageTypeOf(program, input).sample);
    return true;
  }
  return false;
}

static bool describeState(const diderot_program *handle, bool isOutput, int index, diderot_variable *described) {
  if (!handle || !described) return false;
  const Program &program = handle->module.program();
  for (const NamedState &state : program.namedState) {
    if (state.output != isOutput || index-- != 0) continue;
    *described = describe(program, state.name, state.type);
    return true;
  }
  return false;
}

bool diderot_program_output(const diderot_program *handle, int index, diderot_variable *described) {
  return describeState(handle, true, index, described);
}

bool diderot_program_state(const diderot_program *handle, int index, diderot_variable *described) {
  return describeState(handle, false, index, described);
}

static const Input &findInput(const Run &run, const char *name, bool isArray) {
  const Input &input = findNamed(run.program.inputs, "input", name);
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

// An image stays on the device. A sequence comes to the host, since global code reads it.
static Array fromDevice(Run &run, const Input &input, const Array &array, int device) {
  const int own = sharedMemoryOf(run).deviceNumber();
  if (device != own) fail("the array for \"%s\" is on CUDA device %d, and the session on %d", input.name, device, own);
  if (!array.isDense()) fail("the array for \"%s\" is on a device, so it must be dense", input.name);
  if (!isImage(input)) return array.count() > 0 ? run.session.hardware().download(array) : Array();
  // A probe loads a sample of two or four reals at once.
  const int components = input.type.components;
  if ((components == 2 || components == 4) && reinterpret_cast<Size>(array.samples) % 16 != 0) {
    fail("the array for \"%s\" is on a device, so it must begin at a multiple of 16 bytes", input.name);
  }
  return array;
}

diderot_status diderot_run_set_array(diderot_run *handle, const char *name, const diderot_array *given) {
  return attempt([&] {
    const Array array = borrowArray(required(given, "the array"));
    inTurn(required(handle, "the run").session.object, [&] {
      Run &run = *handle->run;
      run.require(Run::Stage::SettingInputs, "set an input");
      const Input &input = findInput(run, name, true);
      const char *choices = given->choices ? given->choices : "";
      if (*choices && *choices != '#') fail("an array's choices begin with \"#\", unlike \"%s\"", choices);
      run.inputs.load(input, {nullptr, given->is_on_device ? fromDevice(run, input, array, given->device) : array, choices});
    });
  });
}

diderot_status diderot_run_set_default_files(diderot_run *handle, const char *folder) {
  return attemptOn(handle, [&](Run &run) {
    run.require(Run::Stage::SettingInputs, "set an input");
    for (const Input &input : run.program.inputs) {
      if (!input.file || run.inputs.hasValue(input)) continue;
      Text path;
      if (input.file[0] != '/') path.add(&required(folder, "the folder")).add("/");
      run.inputs.load(input, {path.add(input.file).string(), {}});
    }
  });
}

diderot_status diderot_run_set_space(diderot_run *handle, const char *space) {
  return attemptOn(handle, [&](Run &run) {
    run.require(Run::Stage::SettingInputs, "choose the world space");
    run.inputs.space = space ? anatomicalSpaceNamed(space) : Space::None;
  });
}
