// A stand-in for an NVIDIA driver and GPU that refuse a program. It is compiled twice: as libcuda.so.1, and with -DHOST
// as a host of sprouts.diderot, whose functions take the place of the CUDA runtime's.
// The variables DRIVER, ARCHITECTURE, START_STATUS and LOAD_STATUS say what it answers.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int setting(const char *name) { return getenv(name) ? atoi(getenv(name)) : 0; }

#ifdef HOST
#include "sprouts.h"

enum { ComputeCapabilityMajor = 75, ComputeCapabilityMinor = 76 };

int cudaGetDeviceCount(int *count) {
  *count = 1;
  return setting("START_STATUS");
}
int cudaDriverGetVersion(int *version) {
  *version = setting("DRIVER");
  return 0;
}
int cudaDeviceGetAttribute(int *value, int which) {
  const int architecture = setting("ARCHITECTURE");
  *value = which == ComputeCapabilityMajor ? architecture / 10 : which == ComputeCapabilityMinor ? architecture % 10 : 0;
  return 0;
}
int cudaSetDevice(void) { return 0; }
int cudaFree(void) { return 0; }
int cudaMallocHost(void) { return 0; }
int cudaFreeHost(void) { return 0; }

int main(void) {
  Diderot_world_t *world = Diderot_new_world();
  if (Diderot_init_world(world) || Diderot_create_strands(world)) puts(Diderot_get_errors(world));
}
#else
int cuModuleLoadData(void) { return setting("LOAD_STATUS"); }
int cuDeviceGetName(char *name) { return !strcpy(name, "Abacus"); }
int cuDeviceTotalMem_v2(void) { return 0; }
void cuGetErrorString(void) {}
void cuModuleUnload(void) {}
void cuModuleGetFunction(void) {}
void cuFuncGetAttribute(void) {}
void cuLaunchKernel(void) {}
void cuOccupancyMaxActiveBlocksPerMultiprocessor(void) {}
#endif
