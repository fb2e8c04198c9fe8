// Preloaded into a program, this gives the machine's OpenCL driver the flaw that the variable FLAW names.
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

static int has(const char *flaw) { return strcmp(getenv("FLAW"), flaw) == 0; }

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info which, size_t size, void *value, size_t *needed) {
  const cl_int status = REAL(clGetDeviceInfo)(device, which, size, value, needed);
  char *doubles = has("no-doubles") && which == CL_DEVICE_EXTENSIONS && value ? strstr(value, "cl_khr_fp64") : NULL;
  if (doubles) memset(doubles, ' ', strlen("cl_khr_fp64"));
  return status;
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **texts, const size_t *lengths,
                                     cl_int *status) {
  if (has("no-compiler")) {
    *status = CL_COMPILER_NOT_AVAILABLE;
    return NULL;
  }
  if (has("slow-compiler")) {
    puts("compiling");
    sleep(1);
  }
  if (!has("padded-structs")) return REAL(clCreateProgramWithSource)(context, count, texts, lengths, status);
  const char *both[] = {"#define struct struct __attribute__((aligned(256)))\n", texts[0]};
  const size_t both_lengths[] = {0, lengths[0]};
  return REAL(clCreateProgramWithSource)(context, 2, both, both_lengths, status);
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id *devices,
                                     const size_t *lengths, const unsigned char **binaries, cl_int *statuses,
                                     cl_int *status) {
  if (has("crashing-loader")) _exit(134);
  return REAL(clCreateProgramWithBinary)(context, count, devices, lengths, binaries, statuses, status);
}

static size_t group_limit(void) { return (size_t)atoi(getenv("GROUP_LIMIT")); }

// The device's own limit stays as it is, as on a GPU whose kernels need many registers.
cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info which, size_t size,
                                void *value, size_t *needed) {
  const cl_int status = REAL(clGetKernelWorkGroupInfo)(kernel, device, which, size, value, needed);
  if (has("small-groups") && which == CL_KERNEL_WORK_GROUP_SIZE) *(size_t *)value = group_limit();
  return status;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint axes, const size_t *offset,
                              const size_t *threads, const size_t *block, cl_uint waits, const cl_event *events,
                              cl_event *done) {
  if (has("failing-launch")) return CL_OUT_OF_RESOURCES;
  if (has("small-groups") && *block > group_limit()) return CL_INVALID_WORK_GROUP_SIZE;
  return REAL(clEnqueueNDRangeKernel)(queue, kernel, axes, offset, threads, block, waits, events, done);
}
