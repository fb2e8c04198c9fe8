// Runs independent strands a part at a time, and writes each part's outputs to temporary files. So a grid may have more
// strands than memory could hold.
#ifndef DD_CORE_SPILLED_STRANDS_H
#define DD_CORE_SPILLED_STRANDS_H

#include "core/backend.h"

namespace dd {

// Whether parts of the strands, each run to its end before the next is created, print and give what all at once would.
bool canRunInParts(const Program &program);
// Whether so many strands take too much memory to be run at once.
bool shouldRunInParts(const Program &program, Size strands);
// Fails if so many strands cannot be in memory at once.
void requireMemoryForStrands(const Program &program, Size strands);

// Its `run` may be called once, and then only the outputs can be read. The folder's name outlives it.
Strands *openSpilledStrands(Hardware &hardware, Services &services, const char *folder);

}  // namespace dd

#endif
