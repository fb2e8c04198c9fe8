// Loads a library on its first use. It then stays loaded.
#include "io/libraries.h"

#include <dlfcn.h>

#include "core/error.h"

namespace dd {

void *findFunction(const Library &library, const char *name, bool isOptional) {
  for (const char *file : library.files) {
    void *handle = file ? dlopen(file, RTLD_LAZY | RTLD_LOCAL) : nullptr;
    if (!handle) continue;
    void *function = dlsym(handle, name);
    if (!function && !isOptional) fail("%s is too old: it has no %s", file, name);
    return function;
  }
  fail("%s needs %s (%s), which was not found. Install the package %s (Debian) or %s (conda-forge)", library.purpose,
       library.name, library.files[0], library.debian, library.conda);
}

}  // namespace dd
