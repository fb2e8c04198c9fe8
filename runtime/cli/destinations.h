// The files that an executable writes: their names, the checks before the run, and the writing of its outputs.
#ifndef DD_CLI_DESTINATIONS_H
#define DD_CLI_DESTINATIONS_H

#include "cli/options.h"

namespace dd {

// Fails if a file could not be written, if two outputs would be one file, or if a name that the user did not choose
// would replace an input. `logFile` is null if there is no log.
void checkDestinations(const Settings &settings, const char *logFile);

// Whether a run that found nothing can say so in its files. A NRRD cannot be empty.
bool outputsCanBeEmpty(const Settings &settings);

// Each of these replaces all its files or none.
// Adds the name of a folder for outputs that memory cannot hold: that of the first output that is a file.
Text &addSpillFolder(Text &text, const Settings &settings);

void writeOutputs(Run &run, const Settings &settings);
void writeSnapshot(Run &run, const Settings &settings, Size step);

}  // namespace dd

#endif
