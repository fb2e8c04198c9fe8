// Runs independent strands a part at a time, and writes each part's outputs to temporary files. So a grid may have more
// strands than memory could hold.
#ifndef DD_CORE_SPILLED_STRANDS_H
#define DD_CORE_SPILLED_STRANDS_H

#include "core/backend.h"
#include "core/spill-file.h"

namespace dd {

// Whether parts of the strands, each run to its end before the next is created, print and give what all at once would.
bool canRunInParts(const Program &program);
// Whether so many strands take too much memory to be run at once.
bool shouldRunInParts(const Program &program, Size strands);
// Fails if a rank's share of so many strands cannot be in memory at once. Without MPI, `ranks` is 0.
void requireMemoryForStrands(const Program &program, Size strands, int ranks = 0);

// The temporary files of a process's outputs. Several domains can share them, if one runs after another.
struct SpillFiles {
  // Fails unless the disk has room for the outputs of so many strands. The folder's name outlives it.
  SpillFiles(const Program &program, const char *folder, Size strands);

  Objects<Owned<SpillFile>> values, elements;  // by column; null for those that are no outputs
};

// Its `run` may be called once, and then only the outputs can be read. The files outlive it.
Strands *openSpilledStrands(Hardware &hardware, Services &services, SpillFiles &files);

}  // namespace dd

#endif
