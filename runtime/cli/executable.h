// The body of a built executable, for the fronts that call it.
#ifndef DD_CLI_EXECUTABLE_H
#define DD_CLI_EXECUTABLE_H

#include "core/job.h"

namespace dd {

// `job` is null for a process that runs alone. Throws an Error, whose message is empty if the user has been told.
void runCommandLine(const Program &program, int argc, char **argv, Job *job);
void reportFailure(const Error &failure);

}  // namespace dd

#endif
