// OpenCL 1.2, which every vendor has, and the few helpers that the files here share.
#ifndef DD_GPU_HOST_OPENCL_API_H
#define DD_GPU_HOST_OPENCL_API_H

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "core/error.h"
#include "core/text.h"

namespace dd {

// Fails with "the OpenCL device failed to ACTION: REASON" unless the status is CL_SUCCESS.
void check(cl_int status, const char *action);

template <class T> T deviceInfo(cl_device_id device, cl_device_info which) {
  T value = {};
  clGetDeviceInfo(device, which, sizeof value, &value, nullptr);
  return value;
}

void addDeviceInfo(cl_device_id device, cl_device_info which, Text &text);

// Holds one OpenCL object, or none.
template <class T, cl_int (*release)(T)> struct Held : NoCopy {
  explicit Held(T object = nullptr) : object(object) {}
  ~Held() {
    if (object) release(object);
  }

  T object;
};

// Compiles the source, or takes the binary of an earlier run from the user's cache.
cl_program buildProgram(cl_context context, cl_device_id device, const char *source, Size length, const char *options);

}  // namespace dd

#endif
