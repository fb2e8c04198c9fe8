// For `dbuild doctor`: prints a line for each GPU that CUDA can use, or else the reason why there is none.

#include <cuda_runtime_api.h>
#include <stdio.h>

int main() {
  int count = 0, driver = 0;
  cudaError_t status = cudaGetDeviceCount(&count);
  cudaDriverGetVersion(&driver);
  if (status == cudaErrorInsufficientDriver && driver) {
    printf("none: the driver supports CUDA %d.%d, which is too old for the toolkit; update it, or install that toolkit\n",
           driver / 1000, driver % 1000 / 10);
  } else if (status != cudaSuccess) {
    printf("none: %s\n", driver ? cudaGetErrorString(status) : "no NVIDIA driver is installed");
  }
  for (int device = 0; status == cudaSuccess && device < count; device++) {
    cudaDeviceProp about;
    if (cudaGetDeviceProperties(&about, device) != cudaSuccess) continue;
    printf("%s, sm_%d%d, %zu MiB\n", about.name, about.major, about.minor, about.totalGlobalMem >> 20);
  }
}
