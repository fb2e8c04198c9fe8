// ../colony.diderot, directly in CUDA. A step is one kernel, which appends the survivors and their children to a second
// array, and nothing waits for the host. Blocks append as they finish, so the output's order varies from run to run.
#include <cub/block/block_scan.cuh>

#include "common.h"

constexpr int threads = 256, cellsPerThread = 4;

FN int next(int luck) { return (25173 * luck + 13849) % 65536; }

struct alignas(16) Cell { float x, y; int luck; short age, generation; };

__global__ void sowKernel(int size, Cell *cells, int *counts) {
    int at = blockIdx.x * threads + threadIdx.x, i = at / size, j = at % size;
    if (at == 0) counts[0] = size * size;
    if (i < size) cells[at] = {0.9f * centre(j, size), 0.9f * centre(i, size), next((7919 * i + 6007 * j) % 65536), 0, 0};
}

__global__ void __launch_bounds__(threads)
stepKernel(const Image flow, int size, int step, const Cell *__restrict__ from, Cell *__restrict__ to, int *counts) {
    typedef cub::BlockScan<int, threads> Scan;
    __shared__ Scan::TempStorage storage;
    __shared__ Cell staged[2 * threads * cellsPerThread];
    __shared__ int first;
    int count = counts[step], room = size * size * (step / 30 % 2 == 0 ? 16 : 4);
    int fertility = step == 0 ? 0 : count < room ? 300 : 40;
    for (int begin = blockIdx.x * threads * cellsPerThread; begin < count; begin += gridDim.x * threads * cellsPerThread) {
        Cell cells[cellsPerThread];
        bool lives[cellsPerThread], divides[cellsPerThread];
        int mine = 0, place, total;
#pragma unroll
        for (int k = 0; k < cellsPerThread; k++) {
            int at = begin + k * threads + threadIdx.x;
            Cell &c = cells[k] = from[min(at, count - 1)];
            V3 u = flow.index({c.x, c.y, 0});
            c.x = clamp(-0.95f, 0.95f, c.x + 0.004f * bilinear<2>(flow, u.x, u.y, 0));
            c.y = clamp(-0.95f, 0.95f, c.y + 0.004f * bilinear<2>(flow, u.x, u.y, 1));
            c.age++;
            c.luck = next(c.luck);
            mine += divides[k] = at < count && c.luck / 64 < fertility;
            mine += lives[k] = at < count && c.age <= 6 + c.luck / 4096;
        }
        Scan(storage).ExclusiveSum(mine, place, total);
        if (threadIdx.x == 0) first = atomicAdd(counts + step + 1, total);
#pragma unroll
        for (int k = 0; k < cellsPerThread; k++) {
            const Cell &c = cells[k];
            if (lives[k]) staged[place++] = c;
            if (divides[k])
                staged[place++] = {0.98f * c.x + 0.002f * (c.luck % 8 - 3.5f), 0.98f * c.y + 0.002f * (c.luck / 8 % 8 - 3.5f),
                                   next((c.luck + 977 * step + 31 * c.age) % 65536), 0, short(c.generation + 1)};
        }
        __syncthreads();
        for (int at = threadIdx.x; at < total; at += threads) to[first + at] = staged[at];
        __syncthreads();
    }
}

__global__ void resultKernel(const Cell *cells, int count, V4 *results) {
    int at = blockIdx.x * threads + threadIdx.x;
    if (at < count) results[at] = {cells[at].x, cells[at].y, 0.1f * cells[at].age, 0.1f * cells[at].generation};
}

int main(int argc, char **argv) {
    int size = 200, steps = 120, processors;
    std::string output = options(argc, argv, {{"-size", &size}, {"-steps", &steps}}, "result.nrrd");
    Image flow = load("flow.nrrd", 2, 2);
    check(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0));
    size_t most = size_t(32) * size * size;  // the largest room, if all cells divide at once
    Cell *cells[2] = {allocate<Cell>(most), allocate<Cell>(most)};
    int *counts = allocate<int>(steps + 1);
    timed([&] {
        check(cudaMemsetAsync(counts, 0, (steps + 1) * sizeof(int)));
        sowKernel<<<(size * size + threads - 1) / threads, threads>>>(size, cells[0], counts);
        for (int step = 0; step < steps; step++)
            stepKernel<<<6 * processors, threads>>>(flow, size, step, cells[step % 2], cells[1 - step % 2], counts);
    });
    int count = collect(counts + steps, 1)[0];
    V4 *results = allocate<V4>(count);
    resultKernel<<<count / threads + 1, threads>>>(cells[steps % 2], count, results);
    save(output, collect(results, count), {4, size_t(count)}, "4-vector list");
}
