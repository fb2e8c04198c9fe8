// For `dbuild doctor`: prints a line for each OpenCL device, or else the reason why there is none.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>

constexpr cl_uint MOST = 64;

static void describe(cl_device_id device, const char *platform) {
  char name[256] = "";
  cl_device_type type = 0;
  cl_ulong memory = 0;
  cl_device_fp_config doubles = 0;
  clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, nullptr);
  clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, nullptr);
  clGetDeviceInfo(device, CL_DEVICE_GLOBAL_MEM_SIZE, sizeof memory, &memory, nullptr);
  clGetDeviceInfo(device, CL_DEVICE_DOUBLE_FP_CONFIG, sizeof doubles, &doubles, nullptr);
  const char *kind = type & CL_DEVICE_TYPE_GPU ? "GPU" : type & CL_DEVICE_TYPE_CPU ? "CPU" : "accelerator";
  printf("%s (%s, %s), %llu MiB%s\n", name, kind, platform, static_cast<unsigned long long>(memory >> 20),
         doubles ? "" : ", no double precision");
}

int main() {
  cl_platform_id platforms[MOST];
  cl_uint platformCount = 0, total = 0;
  if (clGetPlatformIDs(MOST, platforms, &platformCount) != CL_SUCCESS) platformCount = 0;
  for (cl_uint p = 0; p < platformCount && p < MOST; p++) {
    char platform[256] = "";
    cl_device_id devices[MOST];
    cl_uint count = 0;
    clGetPlatformInfo(platforms[p], CL_PLATFORM_NAME, sizeof platform, platform, nullptr);
    if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MOST, devices, &count) != CL_SUCCESS) continue;
    for (cl_uint d = 0; d < count && d < MOST; d++, total++) describe(devices[d], platform);
  }
  if (total == 0) printf("none: %s\n", platformCount ? "no driver finds a device" : "no OpenCL driver is installed");
}
