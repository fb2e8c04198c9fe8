// Asks OpenCL's drivers for their devices.
#include "gpu/host/opencl/devices.h"

#include <string.h>

#include "gpu/host/device.h"

namespace dd {

bool hasExtension(cl_device_id device, const char *name) {
  Text extensions;
  addDeviceInfo(device, CL_DEVICE_EXTENSIONS, extensions);
  return strstr(extensions.string(), name) != nullptr;
}

const char *problemWith(cl_device_id device, const Program &program) {
  if (!deviceInfo<cl_bool>(device, CL_DEVICE_AVAILABLE)) return "is not available";
  if (bool(deviceInfo<cl_bool>(device, CL_DEVICE_ENDIAN_LITTLE)) != (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)) {
    return "has another byte order than the host";
  }
  if (program.realBytes == sizeof(double) && !hasExtension(device, "cl_khr_fp64")) {
    return "has no double precision; build the program without --double";
  }
  if (hasSequences(program) && !hasExtension(device, "cl_khr_int64_base_atomics")) {
    return "has no 64-bit atomics, which dynamic sequences need";
  }
  return nullptr;
}

static Candidate describe(cl_device_id device, const Program &program) {
  const cl_device_type type = deviceInfo<cl_device_type>(device, CL_DEVICE_TYPE);
  Candidate candidate = {};
  Text name;
  addDeviceInfo(device, CL_DEVICE_NAME, name);
  snprintf(candidate.name, sizeof candidate.name, "%s", name.string());
  candidate.kind = type & CL_DEVICE_TYPE_GPU ? "gpu" : type & CL_DEVICE_TYPE_CPU ? "cpu" : "accelerator";
  candidate.integrated = deviceInfo<cl_bool>(device, CL_DEVICE_HOST_UNIFIED_MEMORY);
  candidate.memoryBytes = deviceInfo<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE);
  candidate.speed = double(deviceInfo<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS)) *
                    deviceInfo<cl_uint>(device, CL_DEVICE_MAX_CLOCK_FREQUENCY);
  candidate.problem = problemWith(device, program);
  return candidate;
}

void findDevices(const Program &program, List<cl_device_id> &devices, List<Candidate> &candidates) {
  // Drivers start on the first call, and some cannot do that on two threads at once.
  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  Locked locked(mutex);
  cl_uint count = 0;
  if (clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS || count == 0) {
    fail("no OpenCL device: no driver is installed (for the CPU, Debian has pocl-opencl-icd)");
  }
  List<cl_platform_id> platforms(count);
  check(clGetPlatformIDs(count, platforms.data(), nullptr), "start");
  for (const cl_platform_id platform : platforms) {
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS || count == 0) continue;
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, devices.extend(count), nullptr), "start");
  }
  if (devices.size() == 0) fail("no OpenCL device: the installed drivers list none");
  for (const cl_device_id device : devices) candidates.push(describe(device, program));
}

}  // namespace dd
