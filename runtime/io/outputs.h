// Outputs and snapshots, as files or as a host program's arrays.
#ifndef DD_IO_OUTPUTS_H
#define DD_IO_OUTPUTS_H

#include "core/world.h"

namespace dd {

// The strands of an output. A snapshot has all living ones.
inline int outputSet() { return table.grid ? DD_SET_ALL : DD_SET_STABLE; }

// Fails if the output could not be written to this file, or under this prefix if it is dynamic.
void checkDestination(const NamedState &output, const char *path);

// Writes the file `path` + `suffix`; for a dynamic sequence, two with "-len" and "-data" before the suffix.
// The path /dev/null discards the output, whatever the suffix.
void writeOutput(World &world, const NamedState &output, int set, const char *path, const char *suffix);

// Fills Nrrd objects. `lengths` is used only for a dynamic sequence.
void copyOutput(World &world, const NamedState &output, int set, void *lengths, void *data);

// Fills a Nrrd with the elements of one sequence.
void copySequence(const DataType &type, const List<char> &elements, void *nrrd);

}  // namespace dd

#endif
