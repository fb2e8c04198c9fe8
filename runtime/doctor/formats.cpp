// For `dbuild doctor`: tries to load each library of the file formats. Prints a line of fields for each: its name, its
// purpose, its path if it was found, and its packages.
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>

#include "../io/libraries.h"

int main() {
  for (const dd::Library *library : dd::AllLibraries) {
    link_map *found = nullptr;
    for (const char *file : library->files) {
      if (void *handle = file && !found ? dlopen(file, RTLD_LAZY) : nullptr) dlinfo(handle, RTLD_DI_LINKMAP, &found);
    }
    printf("%s\t%s\t%s\t%s\t%s\n", library->name, library->purpose, found ? found->l_name : "", library->debian,
           library->conda);
  }
}
