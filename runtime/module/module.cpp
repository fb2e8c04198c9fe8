// Checks a module's stamp, and loads a private copy of its file.
//
// dlopen knows a library by its name, so after an edit it would give the old code for as long as that is loaded. And a
// file that is overwritten while it is mapped crashes the process. A copy in memory has neither problem.
#include "module/module.h"

#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "module/stamp.h"

// The build defines DD_TARGET, as in `parallel`, and DD_MODULE_VERSION.
#define DD_JOIN(a, b) a##b
#define DD_BACKEND_OF(target) DD_JOIN(target, Backend)
#define DD_QUOTE(word) #word
#define DD_NAME_OF(target) DD_QUOTE(target)

namespace dd {

extern const Backend DD_BACKEND_OF(DD_TARGET);

const Backend &ownBackend() { return DD_BACKEND_OF(DD_TARGET); }

template <class T> static T readAt(const List<char> &file, Size offset) {
  if (offset > file.size() || sizeof(T) > file.size() - offset) fail("it is cut short or damaged");
  T value;
  memcpy(&value, &file[offset], sizeof value);
  return value;
}

static ModuleStamp findStamp(const List<char> &file) {
  if (file.size() >= SELFMAG && memcmp(file.data(), ELFMAG, SELFMAG) == 0) {
    const Elf64_Ehdr header = readAt<Elf64_Ehdr>(file, 0);
    const auto section = [&](Size index) { return readAt<Elf64_Shdr>(file, header.e_shoff + index * sizeof(Elf64_Shdr)); };
    // The table of sections ends the file, so reading all of it also shows that the file is whole.
    Size stampOffset = 0;
    for (Size index = 0; index < header.e_shnum; index++) {
      struct Name {
        char text[sizeof DD_STAMP_SECTION];
      };
      const Name name = readAt<Name>(file, section(header.e_shstrndx).sh_offset + section(index).sh_name);
      if (memcmp(name.text, DD_STAMP_SECTION, sizeof name) == 0) stampOffset = section(index).sh_offset;
    }
    if (stampOffset > 0) return readAt<ModuleStamp>(file, stampOffset);
  }
  fail("it is not a module; `dbuild compile --module` builds one");
}

static void checkStamp(const ModuleStamp &stamp) {
  if (strncmp(stamp.version, DD_MODULE_VERSION, sizeof stamp.version) != 0) {
    fail("it was built by dbuild %.*s, and this runtime by dbuild %s; build both with the same dbuild",
         int(sizeof stamp.version), stamp.version, DD_MODULE_VERSION);
  }
  if (strncmp(stamp.target, DD_NAME_OF(DD_TARGET), sizeof stamp.target) != 0) {
    fail("it was built for the target %.*s, and this runtime is for %s", int(sizeof stamp.target), stamp.target,
         DD_NAME_OF(DD_TARGET));
  }
}

static void readWhole(int file, List<char> &bytes) {
  struct stat facts;
  if (file < 0 || fstat(file, &facts) != 0) fail("%s", strerror(errno));
  if (!S_ISREG(facts.st_mode)) fail("it is not a file; a module is the program.so in the folder that dbuild writes");
  bytes.resize(facts.st_size);
  for (Size done = 0; done < bytes.size();) {
    const ssize_t count = read(file, &bytes[done], bytes.size() - done);
    if (count < 0 && errno != EINTR) fail("%s", strerror(errno));
    if (count == 0) bytes.resize(done);
    if (count > 0) done += count;
  }
}

Module::Descriptor::~Descriptor() {
  if (number >= 0) close(number);
}

Module::Library::~Library() {
  if (handle) dlclose(handle);
}

Module::Module(const char *path) {
  try {
    load(path);
  } catch (const Error &error) {
    fail("cannot load the module \"%s\": %s", path, error.message);
  }
}

void Module::load(const char *path) {
  List<char> bytes;
  Descriptor file;
  file.number = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  readWhole(file.number, bytes);
  checkStamp(findStamp(bytes));

  copy.number = memfd_create("diderot-module", MFD_CLOEXEC);
  if (copy.number < 0 || write(copy.number, bytes.data(), bytes.size()) != ssize_t(bytes.size())) {
    fail("cannot copy it into memory: %s", strerror(errno));
  }
  Text name;
  nameCopy(name);
  library.handle = dlopen(name.string(), RTLD_NOW | RTLD_LOCAL);
  const void *symbol = library.handle ? dlsym(library.handle, "dd_module_program") : nullptr;
  if (!symbol) fail("%s", dlerror());
  loaded = *static_cast<const Program *const *>(symbol);
  if (&loaded->backend != &ownBackend()) {
    fail("this process loaded another runtime for %s first, and it can use only one", DD_NAME_OF(DD_TARGET));
  }
}

// The descriptor stays open, which reserves its name. But a library that could not be unloaded keeps an old one.
void Module::nameCopy(Text &name) {
  // A debugger opens the name too, so it cannot say "self".
  char process[32] = "self";
  const ssize_t length = readlink("/proc/self", process, sizeof process - 1);
  if (length > 0) process[length] = 0;
  for (;;) {
    name.clear();
    name.format("/proc/%s/fd/%d", process, copy.number);
    Library namesake;
    namesake.handle = dlopen(name.string(), RTLD_LAZY | RTLD_NOLOAD);
    if (!namesake.handle) return;
    Descriptor taken;
    taken.number = copy.number;
    copy.number = fcntl(taken.number, F_DUPFD_CLOEXEC, taken.number + 1);
    if (copy.number < 0) fail("%s", strerror(errno));
  }
}

}  // namespace dd
