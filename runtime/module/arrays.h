// Turns the arrays of diderot.h into the runtime's, and back.
#ifndef DD_MODULE_ARRAYS_H
#define DD_MODULE_ARRAYS_H

#include "core/array.h"
#include "module/diderot.h"

namespace dd {

// Fails unless the host has described a valid array.
ArrayHeader headerOf(const diderot_array &given);
void requireSamples(const diderot_array &given, const ArrayHeader &header);
// The result's last copy releases the given array, as does a failure.
Array borrowArray(const diderot_array &given);
// A dense array that has no samples yet.
diderot_array describeArray(const ArrayHeader &header);

}  // namespace dd

#endif
