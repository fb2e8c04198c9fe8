// A program that is loaded from a file while the process runs.
#ifndef DD_MODULE_MODULE_H
#define DD_MODULE_MODULE_H

#include "core/backend.h"

namespace dd {

// Of the target for which this copy of the runtime was built.
const Backend &ownBackend();

// It is a snapshot: the file may be replaced or removed afterwards, and loading it again gives the new program.
class Module : NoCopy {
 public:
  explicit Module(const char *path);

  const Program &program() const { return *loaded; }

 private:
  struct Descriptor : NoCopy {
    ~Descriptor();
    int number = -1;
  };
  struct Library : NoCopy {
    ~Library();
    void *handle = nullptr;
  };

  void load(const char *path);
  void nameCopy(Text &name);

  Descriptor copy;
  Library library;
  const Program *loaded = nullptr;
};

}  // namespace dd

#endif
