// The chores and CUB's algorithms. Each is instantiated for one type only, since this file is slow to compile.
#include <cub/block/block_reduce.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "cuda/toolkit.h"
#include "gpu/chores.h"
#include "gpu/combine.h"

namespace dd {

constexpr dd_u32 ReduceThreads = 1024;

struct Combine {
  dd_u32 number, how;

  __device__ dd_u64 operator()(dd_u64 a, dd_u64 b) const { return dd_combine(number, how, a, b); }
};

__global__ void __launch_bounds__(ReduceThreads) reduceKernel(dd_u64 *words, dd_u32 count, Combine combine) {
  using BlockReduce = cub::BlockReduce<dd_u64, ReduceThreads>;
  __shared__ BlockReduce::TempStorage storage;
  dd_u64 total = threadIdx.x < count ? words[threadIdx.x] : 0;
#pragma unroll 8
  for (dd_u32 i = threadIdx.x + ReduceThreads; i < count; i += ReduceThreads) total = combine(total, words[i]);
  total = BlockReduce(storage).Reduce(total, combine, int(min(count, ReduceThreads)));
  if (threadIdx.x == 0) words[0] = total;
}

const void *choreFunction(Kernel chore) {
#define DD_FUNCTION(name) reinterpret_cast<const void *>(dd_##name),
  static const void *const functions[] = {DD_CHORES(DD_FUNCTION)};
  return functions[int(chore) - int(Kernel::flag)];
}

cudaError_t scanWords(void *scratch, size_t &scratchBytes, dd_u32 *words, dd_u32 count) {
  return cub::DeviceScan::ExclusiveSum(scratch, scratchBytes, words, words, count);
}

cudaError_t sortPairs(void *scratch, size_t &scratchBytes, dd_u32 *keys, dd_u32 *spareKeys, dd_u32 *values,
                      dd_u32 *sorted, dd_u32 count, int bits) {
  return cub::DeviceRadixSort::SortPairs(scratch, scratchBytes, keys, spareKeys, values, sorted, count, 0, bits);
}

cudaError_t reduceWords(dd_u64 *words, dd_u32 count, dd_u32 number, dd_u32 how) {
  reduceKernel<<<1, ReduceThreads>>>(words, count, Combine{number, how});
  return cudaGetLastError();
}

}  // namespace dd
