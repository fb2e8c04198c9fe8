// The OpenCL devices of this machine, and whether each can run a program.
#ifndef DD_GPU_HOST_OPENCL_DEVICES_H
#define DD_GPU_HOST_OPENCL_DEVICES_H

#include "core/program.h"
#include "gpu/host/choice.h"
#include "gpu/host/opencl/api.h"

namespace dd {

bool hasExtension(cl_device_id device, const char *name);
// Null, or why the device cannot run the program, as in "DEVICE has no ...".
const char *problemWith(cl_device_id device, const Program &program);
// Fills both lists in the same order. Fails if there is no device.
void findDevices(const Program &program, List<cl_device_id> &devices, List<Candidate> &candidates);

}  // namespace dd

#endif
