// OpenCL's errors and descriptions, as text.
#include "gpu/host/opencl/api.h"

namespace dd {

void check(cl_int status, const char *action) {
  const auto failBecause = [&](const char *reason) {
    fail("the OpenCL device failed to %s: %s (error %d)", action, reason, status);
  };
  switch (status) {
    case CL_SUCCESS: return;
    case CL_MEM_OBJECT_ALLOCATION_FAILURE: return failBecause("too little device memory");
    case CL_OUT_OF_HOST_MEMORY: return failBecause("too little memory");
    case CL_OUT_OF_RESOURCES: return failBecause("it ran out of resources");
    case CL_DEVICE_NOT_AVAILABLE: return failBecause("it is not available");
    case CL_COMPILER_NOT_AVAILABLE: return failBecause("it has no compiler");
    case CL_INVALID_WORK_GROUP_SIZE: return failBecause("it does not support the block size");
    case CL_INVALID_ARG_SIZE: return failBecause("it lays data out differently from the host");
    default: return failBecause("the driver refused");
  }
}

void addDeviceInfo(cl_device_id device, cl_device_info which, Text &text) {
  size_t bytes = 0;
  if (clGetDeviceInfo(device, which, 0, nullptr, &bytes) != CL_SUCCESS || bytes == 0) return;
  List<char> value(bytes);
  if (clGetDeviceInfo(device, which, bytes, value.data(), nullptr) == CL_SUCCESS) text.add(value.data());
}

}  // namespace dd
