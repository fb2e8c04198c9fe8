// Follows the links, folders and detached headers behind a file's name.
#include "runner/confine.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "io/choices.h"

namespace dd {

namespace {

// Deeper than any format's folders, so that only a cycle of links gets there.
constexpr int DeepestFolder = 32;

struct Listing : NoCopy {
  explicit Listing(const char *path) : folder(opendir(path)) {}
  ~Listing() {
    if (folder) closedir(folder);
  }

  DIR *const folder;
};

void requireTreeInside(const char *root, const char *path, const char *chosen, int depth) {
  char real[PATH_MAX];
  if (!realpath(path, real)) fail("cannot open all of \"%s\": %s", chosen, strerror(errno));
  const Size length = strlen(root);
  if (strncmp(real, root, length) != 0 || (length > 1 && real[length] != '/')) {
    fail("\"%s\" leads out of the workspace, so it cannot be chosen here; name it in the manifest", chosen);
  }
  if (depth > DeepestFolder) fail("the links in \"%s\" form a cycle", chosen);
  const Listing listing(real);
  while (const dirent *entry = listing.folder ? readdir(listing.folder) : nullptr) {
    if (entry->d_type == DT_REG || strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0) continue;
    requireTreeInside(root, Text().add(real).add("/").add(entry->d_name).string(), chosen, depth + 1);
  }
}

}  // namespace

void requireInside(const char *root, const char *name, Wanted wanted) {
  Text path;
  requireTreeInside(root, addPathOf(path, name).string(), name, 0);
  InputFile file(path.string());
  try {
    Choices choices(choicesIn(name));
    wanted.choices = &choices;
    delete openReader(file, wanted);
  } catch (const Error &) {
    // The load reports it, unless it is about a file outside.
  }
  const FileNames &others = file.dataFiles;
  for (const char *other = others.first(); other; other = others.after(other)) requireTreeInside(root, other, name, 0);
}

}  // namespace dd
