// Values as a host holds them. C has pointers where the program has string numbers; all else is laid out alike.
#ifndef DD_CAPI_C_VALUES_H
#define DD_CAPI_C_VALUES_H

#include "core/run.h"

namespace dd {

// `name` is the variable's, for messages.
void requireValue(const void *value, const char *name);

Size bytesInC(const Program &program, const DataType &type);
// Adds the value to `stored`, as the program holds it.
void fromC(Run &run, const DataType &type, const char *name, const void *value, List<char> &stored);
void toC(Run &run, const DataType &type, const char *stored, void *value);
// The input is neither an image nor dynamic.
void setFromC(Run &run, const Input &input, const void *value);

}  // namespace dd

#endif
