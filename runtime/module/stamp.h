// What marks a shared object as a module. Free of standard headers, since a module's description.cpp includes it.
#ifndef DD_MODULE_STAMP_H
#define DD_MODULE_STAMP_H

#include "core/program.h"

namespace dd {

// It lies in a section of its own, so that a loader can refuse a module before any of its code is mapped or run.
// Its layout and the section's name must stay the same in every version.
struct ModuleStamp {
  char target[16];
  char version[48];
};

}  // namespace dd

#define DD_STAMP_SECTION ".diderot"

#define DD_DEFINE_MODULE(program, target, version)                                                         \
  extern "C" __attribute__((visibility("default"), section(DD_STAMP_SECTION)))                             \
  const dd::ModuleStamp dd_module_stamp = {target, version};                                               \
  extern "C" __attribute__((visibility("default"))) const dd::Program *const dd_module_program = &program;

#endif
