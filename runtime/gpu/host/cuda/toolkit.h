// The part of the CUDA runtime that nvcc compiles: the helper kernels, and CUB's scan, sort and reduction.
#ifndef DD_GPU_HOST_CUDA_TOOLKIT_H
#define DD_GPU_HOST_CUDA_TOOLKIT_H

#include <cuda_runtime_api.h>

#include "gpu/host/device.h"

namespace dd {

// What cudaLaunchKernel takes for it.
const void *helperFunction(Kernel helper);

// As in CUB, these two only set `scratchBytes` when `scratch` is null.
cudaError_t scanWords(void *scratch, size_t &scratchBytes, dd_u32 *words, dd_u32 count);
cudaError_t sortPairs(void *scratch, size_t &scratchBytes, dd_u32 *keys, dd_u32 *spareKeys, dd_u32 *values,
                      dd_u32 *sorted, dd_u32 count, int bits);

// Leaves the result in the first word.
cudaError_t reduceWords(dd_u64 *words, dd_u32 count, dd_u32 number, dd_u32 how);

}  // namespace dd

#endif
