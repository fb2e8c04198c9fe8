// The C functions that read and set inputs and, for a debugger, the state of single strands.
#include <string.h>

#include "capi/nrrds.h"
#include "capi/session.h"
#include "core/values.h"

namespace dd {
namespace api {

static void requireValue(const void *value, const char *name) {
  if (!value) fail("the value for \"%s\" is NULL", name);
}

// C has pointers where the program has string numbers. All else is laid out alike.
static void fromC(World &world, const DataType &type, const char *name, const void *value, List<char> &stored) {
  if (type.scalar != Scalar::String) return stored.append(static_cast<const char *>(value), bytesOf(type));
  for (const char *text : Span<const char *const>{static_cast<const char *const *>(value), Size(type.components)}) {
    requireValue(text, name);
    storeAs(stored.extend(sizeof(dd_string)), world.services.strings.intern(text));
  }
}

static void toC(World &world, const DataType &type, const char *stored, void *value) {
  for (int index = 0; index < type.components; index++) {
    Size bytes = bytesOf(type.scalar);
    const char *from = stored + index * bytes;
    if (type.scalar != Scalar::String) memcpy(static_cast<char *>(value) + index * bytes, from, bytes);
    else static_cast<const char **>(value)[index] = world.services.strings[loadAs<dd_string>(from)];
  }
}

bool setInput(CWorld *session, int index, const void *value) {
  const Input &input = table.inputs[index];
  return attempt(session, [&](CWorld &s) {
    s.require(Stage::Initialized, "set an input");
    requireValue(value, input.name);
    if (comesFromArray(input)) return s.world.globals.load(input, sourceOfNrrd(value, input.name));
    List<char> stored;
    fromC(s.world, input.type, input.name, value, stored);
    s.world.globals.set(input, stored.data());
  });
}

bool loadInput(CWorld *session, int index, const char *path) {
  return attempt(session, [&](CWorld &s) {
    s.require(Stage::Initialized, "set an input");
    requireValue(path, table.inputs[index].name);
    s.world.globals.load(table.inputs[index], {path, {}});
  });
}

static const char *storedInput(CWorld &session, const Input &input) {
  if (session.stage != Stage::Created) session.require(Stage::Initialized, "get an input");
  return session.world.globals.bytes() + input.offset;
}

void getInput(CWorld *session, int index, void *value) {
  const Input &input = table.inputs[index];
  attempt(session, [&](CWorld &s) {
    requireValue(value, input.name);
    if (comesFromArray(input)) *static_cast<void **>(value) = nullptr;
    else toC(s.world, input.type, storedInput(s, input), value);
  });
}

dd_u64 getInputSize(CWorld *session, int index) {
  const Input &input = table.inputs[index];
  Size size = 0;
  attempt(session, [&](CWorld &s) {
    const char *stored = storedInput(s, input);
    s.world.globals.loadDefault(input);
    if (isImage(input)) {
      dd_samples image = loadAs<dd_samples>(stored);
      size = Size(image.size[0]) * image.size[1] * image.size[2];
    } else {
      size = input.type.dynamic ? loadAs<dd_seq>(stored).length
                                : strlen(s.world.services.strings[loadAs<dd_string>(stored)]);
    }
  });
  return size;
}

dd_u32 countCreated(CWorld *session) {
  Size count = 0;
  attempt(session, [&](CWorld &s) { count = s.stage == Stage::Created ? s.world.strands().everCreated() : 0; });
  return dd_u32(count);
}

static int statusOf(CWorld &session, dd_u32 strand) {
  session.require(Stage::Created, "look at a strand");
  Strands &strands = session.world.informedStrands();
  if (strand >= strands.everCreated()) {
    fail("there is no strand %u: %lu have been created", strand, strands.everCreated());
  }
  return strands.status(strand);
}

bool getStatus(CWorld *session, dd_u32 strand, int *status) {
  return attempt(session, [&](CWorld &s) {
    requireValue(status, "status");
    *status = statusOf(s, strand);
  });
}

static Strands &withLivingStrand(CWorld &session, dd_u32 strand) {
  if (statusOf(session, strand) == DD_DEAD) fail("strand %u is dead", strand);
  return session.world.strands();
}

bool getState(CWorld *session, int index, dd_u32 strand, void *value) {
  const NamedState &state = table.namedState[index];
  return attempt(session, [&](CWorld &s) {
    requireValue(value, state.name);
    MemorySink stored;
    withLivingStrand(s, strand).readState(strand, state.column, stored);
    NrrdReceiver receiver(nullptr, value);
    if (state.type.dynamic) sendElements(state.type, stored.bytes, receiver);
    else toC(s.world, state.type, stored.bytes.data(), value);
  });
}

static void loadElements(const NamedState &state, const void *nrrd, List<char> &elements) {
  struct Loaded {
    ~Loaded() { freeSequence(sequence); }
    dd_seq sequence;
  } loaded = {loadSequence(sourceOfNrrd(nrrd, state.name), elementTypeOf(state.type), state.name)};
  elements.append(elementsOf(loaded.sequence), Size(loaded.sequence.length) * bytesOf(state.type));
}

bool setState(CWorld *session, int index, dd_u32 strand, const void *value) {
  const NamedState &state = table.namedState[index];
  return attempt(session, [&](CWorld &s) {
    requireValue(value, state.name);
    Strands &strands = withLivingStrand(s, strand);
    List<char> stored;
    if (state.type.dynamic) loadElements(state, value, stored);
    else fromC(s.world, state.type, state.name, value, stored);
    strands.writeState(strand, state.column, stored.data(), stored.size());
  });
}

}  // namespace api
}  // namespace dd
