// Works out why a driver refuses the program. The driver's own messages give neither versions nor a remedy.
#include "gpu/host/cuda/mismatch.h"

#include <cuda_runtime_api.h>

#include "core/error.h"

namespace dd {

namespace {

struct Version {
  explicit constexpr Version(int number) : major{number / 1000}, minor{number % 1000 / 10} {}

  int major, minor;
};

constexpr Version Toolkit(CUDART_VERSION);
// The oldest architecture that the toolkit compiles for, as in 75 for sm_75.
constexpr int OldestArchitecture = Toolkit.major >= 13 ? 75 : Toolkit.major == 12 ? 50 : 35;

// The newest CUDA that the driver supports.
Version driverVersion() {
  int number = 0;
  cudaDriverGetVersion(&number);
  return Version(number);
}

int architectureOf(int device) {
  int major = 0, minor = 0;
  cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device);
  cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, device);
  return 10 * major + minor;
}

}  // namespace

void failForOldDriver() {
  const Version driver = driverVersion();
  fail("no CUDA device: the NVIDIA driver is too old: it supports CUDA %d.%d, and this program was built with CUDA "
       "%d.%d; update the driver, or build with the toolkit of CUDA %d.%d or older",
       driver.major, driver.minor, Toolkit.major, Toolkit.minor, driver.major, driver.minor);
}

void failIfMismatched(int status, const char *deviceName, int device) {
  const bool otherGpu = status == cudaErrorNoKernelImageForDevice;
  const bool newerPtx = status == cudaErrorUnsupportedPtxVersion;
  const bool noCompiler = status == cudaErrorJitCompilerNotFound || status == cudaErrorJitCompilationDisabled;
  if (!otherGpu && !newerPtx && !noCompiler && status != cudaErrorInvalidPtx) return;

  const int architecture = architectureOf(device);
  if (architecture < OldestArchitecture) {
    fail("%s is too old for this program: it is sm_%d, and CUDA %d.%d compiles only for sm_%d and newer; build with the "
         "toolkit of CUDA %d, or for the opencl target",
         deviceName, architecture, Toolkit.major, Toolkit.minor, OldestArchitecture, architecture >= 50 ? 12 : 11);
  }
  if (otherGpu) {
    fail("this program was built for other GPUs than %s, which is sm_%d; build it with --gpu-arch=sm_%d", deviceName,
         architecture, architecture);
  }
  if (newerPtx) {
    const Version driver = driverVersion();
    fail("the NVIDIA driver is too old to compile this program for %s: it supports CUDA %d.%d, and the program was "
         "built with CUDA %d.%d; build it with --gpu-arch=sm_%d, or update the driver",
         deviceName, driver.major, driver.minor, Toolkit.major, Toolkit.minor, architecture);
  }
  if (noCompiler) {
    fail("the NVIDIA driver's compiler is missing or turned off, and this program has no machine code for %s; build it "
         "with --gpu-arch=sm_%d",
         deviceName, architecture);
  }
}

}  // namespace dd
