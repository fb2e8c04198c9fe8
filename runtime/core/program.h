// A compiled program as a value: its description and its code. The runtime names no program, so one process can hold
// many, linked in or loaded from modules. Free of standard headers, since each program's description.cpp includes it.
#ifndef DD_CORE_PROGRAM_H
#define DD_CORE_PROGRAM_H

#include "core/description.h"

namespace dd {

struct Backend;     // core/backend.h
struct GlobalCode;  // core/global-code.h
struct StrandCode;  // cpu/worker.h

struct Program : Description {
  const Backend &backend;
  const GlobalCode &globalCode;
  const StrandCode *strandCode;  // null for a device
  // For a device: a fat binary, or OpenCL source.
  const char *deviceCode, *deviceCodeEnd;
};

}  // namespace dd

#endif
