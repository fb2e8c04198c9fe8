// Keeps a file that was chosen in the page from leading out of the workspace.
#ifndef DD_RUNNER_CONFINE_H
#define DD_RUNNER_CONFINE_H

#include "io/formats.h"

namespace dd {

// Fails unless the file, all that a folder holds, and all else that its reader opens really lie in the folder `root`,
// whose name has no links in it. `name` may end in choices.
void requireInside(const char *root, const char *name, Wanted wanted);

}  // namespace dd

#endif
