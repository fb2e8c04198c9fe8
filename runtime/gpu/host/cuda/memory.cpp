// Allocates from a pool where there is one, and frees memory that other libraries have used.
#include "gpu/host/cuda/memory.h"

#include "core/error.h"

namespace dd {

// The pool keeps this share of the device's memory when it is idle, and leaves the rest to other libraries.
constexpr Size KeptShare = 16;

static void freeMemory(void *memory, bool isPooled) {
  if (isPooled) cudaFreeAsync(memory, nullptr);
  else cudaFree(memory);
}

namespace {

// The calling thread may be another library's, and at work on another device.
class OnDevice : NoCopy {
 public:
  explicit OnDevice(int device) : device(device), previous(device) {
    cudaGetDevice(&previous);
    cudaSetDevice(device);
  }
  ~OnDevice() {
    if (previous != device) cudaSetDevice(previous);
  }

 private:
  int device, previous;
};

class CudaBuffer final : public SharedBuffer {
 public:
  CudaBuffer(void *memory, int device, bool isPooled) : device(device), isPooled(isPooled) {
    address = static_cast<char *>(memory);
  }

  // Its users may have left work on it in any stream, so each of these waits for the whole device.
  ~CudaBuffer() override {
    OnDevice current(device);
    cudaDeviceSynchronize();
    freeMemory(address, isPooled);
  }

  void download(void *to, Size offset, Size bytes) const override {
    OnDevice current(device);
    cudaError_t status = cudaDeviceSynchronize();
    if (status == cudaSuccess) status = cudaMemcpy(to, address + offset, bytes, cudaMemcpyDeviceToHost);
    if (status != cudaSuccess) fail("cannot copy an array from CUDA device %d: %s", device, cudaGetErrorString(status));
  }

 private:
  const int device;
  const bool isPooled;
};

}  // namespace

static cudaMemPool_t createPool(int device, Size deviceBytes) {
  cudaMemPoolProps properties = {};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = device;
  cudaMemPool_t pool;
  if (cudaMemPoolCreate(&pool, &properties) != cudaSuccess) {
    cudaGetLastError();  // or CUB would find it
    return nullptr;
  }
  dd_u64 kept = deviceBytes / KeptShare;
  cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept);
  return pool;
}

// Outputs outlive their session, and so must the pool that they came from.
void CudaAllocator::usePool(int device, Size deviceBytes) {
  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  static List<cudaMemPool_t> pools;
  Locked locked(mutex);
  while (pools.size() <= Size(device)) pools.push(nullptr);
  if (!pools[device]) pools[device] = createPool(device, deviceBytes);
  pool = pools[device];
}

cudaError_t CudaAllocator::allocate(void *&memory, Size bytes) {
  return pool ? cudaMallocFromPoolAsync(&memory, bytes, pool, nullptr) : cudaMalloc(&memory, bytes);
}

void CudaAllocator::release(void *memory) noexcept { freeMemory(memory, pool); }

SharedBuffer *CudaAllocator::share(void *memory, int device) {
  try {
    return new CudaBuffer(memory, device, pool);
  } catch (...) {
    release(memory);
    throw;
  }
}

}  // namespace dd
