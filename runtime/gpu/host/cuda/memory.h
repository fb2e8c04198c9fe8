// A CUDA device's memory. cudaMalloc and cudaFree can take longer than a run, so a lasting session uses a pool.
#ifndef DD_GPU_HOST_CUDA_MEMORY_H
#define DD_GPU_HOST_CUDA_MEMORY_H

#include "core/backend.h"
#include "gpu/host/cuda/toolkit.h"

namespace dd {

// The device is the calling thread's current one. Pooled memory comes and goes in the order of the default stream.
class CudaAllocator : NoCopy {
 public:
  // The pool is shared by all sessions, and lasts as long as the process. A device without pools does without.
  void usePool(int device, Size deviceBytes);
  cudaError_t allocate(void *&memory, Size bytes);
  void release(void *memory) noexcept;
  // Hands allocated memory to an owner that may outlive this allocator.
  SharedBuffer *share(void *memory, int device);

 private:
  cudaMemPool_t pool = nullptr;
};

}  // namespace dd

#endif
