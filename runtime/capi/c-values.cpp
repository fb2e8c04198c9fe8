// Copies values between a host and a run.
#include "capi/c-values.h"

#include <string.h>

#include "core/values.h"

namespace dd {

void requireValue(const void *value, const char *name) {
  if (!value) fail("the value for \"%s\" is NULL", name);
}

Size bytesInC(const Program &program, const DataType &type) {
  return type.scalar == Scalar::String ? type.components * sizeof(const char *) : bytesOf(program, type);
}

void fromC(Run &run, const DataType &type, const char *name, const void *value, List<char> &stored) {
  if (type.scalar != Scalar::String) return stored.append(static_cast<const char *>(value), bytesOf(run.program, type));
  for (const char *text : Span<const char *const>{static_cast<const char *const *>(value), Size(type.components)}) {
    requireValue(text, name);
    storeAs(stored.extend(sizeof(dd_string)), run.services.strings.intern(text));
  }
}

void toC(Run &run, const DataType &type, const char *stored, void *value) {
  const Size bytes = bytesOf(run.program, type.scalar);
  for (int index = 0; index < type.components; index++) {
    const char *from = stored + index * bytes;
    if (type.scalar != Scalar::String) memcpy(static_cast<char *>(value) + index * bytes, from, bytes);
    else static_cast<const char **>(value)[index] = run.services.strings[loadAs<dd_string>(from)];
  }
}

void setFromC(Run &run, const Input &input, const void *value) {
  List<char> stored;
  fromC(run, input.type, input.name, value, stored);
  run.inputs.set(input, stored.data());
}

}  // namespace dd
