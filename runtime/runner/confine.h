// Keeps a file that was chosen in the page from leading out of the workspace.
#ifndef DD_RUNNER_CONFINE_H
#define DD_RUNNER_CONFINE_H

namespace dd {

// Fails unless the file, all that a folder holds, and the data files of a detached header really lie in the folder
// `root`, whose name has no links in it.
void requireInside(const char *root, const char *path);

}  // namespace dd

#endif
