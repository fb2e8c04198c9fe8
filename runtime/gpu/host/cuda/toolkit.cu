// The helper kernels and CUB's algorithms. Each is instantiated for one type only, since this file is slow to compile.
#include <cub/block/block_reduce.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "gpu/host/cuda/toolkit.h"
#include "gpu/kernels/helpers.h"
#include "gpu/kernels/combine.h"

namespace dd {

constexpr dd_u32 ReduceThreads = 256;

struct Combine {
  dd_u32 number, how;

  __device__ dd_u64 operator()(dd_u64 a, dd_u64 b) const { return dd_combine(number, how, a, b); }
};

// One level of the tree, over every `stride`-th word: each block folds its words into its first.
__global__ void __launch_bounds__(ReduceThreads)
    reduceKernel(dd_u64 *words, dd_u32 count, dd_u32 stride, Combine combine) {
  using BlockReduce = cub::BlockReduce<dd_u64, ReduceThreads>;
  __shared__ BlockReduce::TempStorage storage;
  const dd_u32 first = blockIdx.x * ReduceThreads, mine = first + threadIdx.x;
  const dd_u64 word = mine < count ? words[mine * stride] : 0;
  const dd_u64 total = BlockReduce(storage).Reduce(word, combine, int(min(count - first, ReduceThreads)));
  if (threadIdx.x == 0) words[first * stride] = total;
}

const void *helperFunction(Kernel helper) {
#define DD_FUNCTION(name) reinterpret_cast<const void *>(dd_##name),
  static const void *const functions[] = {DD_HELPERS(DD_FUNCTION)};
  return functions[int(helper) - int(Kernel::enrol)];
}

cudaError_t scanWords(void *scratch, size_t &scratchBytes, dd_u32 *words, dd_u32 count) {
  return cub::DeviceScan::ExclusiveSum(scratch, scratchBytes, words, words, count);
}

cudaError_t sortPairs(void *scratch, size_t &scratchBytes, dd_u32 *keys, dd_u32 *spareKeys, dd_u32 *values,
                      dd_u32 *sorted, dd_u32 count, int bits) {
  return cub::DeviceRadixSort::SortPairs(scratch, scratchBytes, keys, spareKeys, values, sorted, count, 0, bits);
}

cudaError_t reduceWords(dd_u64 *words, dd_u32 count, dd_u32 number, dd_u32 how) {
  for (dd_u32 stride = 1; count > 1; stride *= ReduceThreads) {
    const dd_u32 blocks = dd_u32(divideUp(count, ReduceThreads));
    reduceKernel<<<blocks, ReduceThreads>>>(words, count, stride, Combine{number, how});
    count = blocks;
  }
  return cudaGetLastError();
}

}  // namespace dd
