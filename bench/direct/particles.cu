// ../particles.diderot, directly in CUDA. Each step sorts the particles into a uniform grid by counting, and nothing
// waits for the host. Particles stay in the grid's order, so the output's order and rounding vary from run to run.
#include <cub/block/block_reduce.cuh>
#include <cub/device/device_scan.cuh>

#include "particles.h"

constexpr int threads = 128;
constexpr int batch = 32;  // neighbours that a thread gathers before it uses them
constexpr int stride = 4;  // candidates that it loads at a time

// Cubes one radius wide over [-1,1]^3, where the surface lies, with a border of empty ones.
struct Grid {
    int side;
    float scale;

    FN int along(float x) const { return int(clamp(1, side - 2, (x + 1) * scale + 1)); }
    FN int cell(V3 p) const { return (along(p.z) * side + along(p.y)) * side + along(p.x); }
};

struct Step {
    Surface surface;
    Grid grid;
    int n;
    V4 *loose, *sorted;  // a position and, until it is sorted, its place within its cell
    unsigned *counts, *starts;
    float *pushes;  // their sum, after each step

    __device__ void drop(int i, V3 p) const { loose[i] = {p.x, p.y, p.z, __uint_as_float(atomicAdd(counts + grid.cell(p), 1))}; }
};

FN V3 position(V4 v) { return {v[0], v[1], v[2]}; }

__global__ void placeKernel(const Step s) {
    int i = blockIdx.x * threads + threadIdx.x;
    if (i < s.n) s.drop(i, s.surface.place(i / s.surface.size, i % s.surface.size));
}

__global__ void sortKernel(const Step s) {
    int i = blockIdx.x * threads + threadIdx.x;
    if (i >= s.n) return;
    V4 v = s.loose[i];
    int cell = s.grid.cell(position(v));
    s.sorted[s.starts[cell] + __float_as_uint(v[3])] = v;
    s.counts[cell] = 0;
}

// Finding neighbours and adding their forces are separate loops, since only a third of the candidates are near enough.
__device__ void gatherForces(const Step &s, unsigned self, V3 p, V3 &force, float &energy) {
    const V4 *__restrict__ others = s.sorted;
    const float radius = s.surface.radius(), shrink = 1 / radius;
    __shared__ unsigned near[batch][threads];
    int count = 0, centre = s.grid.cell(p);
    auto use = [&] {
        for (int k = 0; k < count; k++) Surface::repel(shrink * (p - position(others[near[k][threadIdx.x]])), force, energy);
        count = 0;
    };
    for (int dz = -1; dz <= 1; dz++)
        for (int dy = -1; dy <= 1; dy++) {
            int row = centre + (dz * s.grid.side + dy) * s.grid.side;
            for (unsigned j = s.starts[row - 1], end = s.starts[row + 2]; j < end; j += stride) {
                if (count > batch - stride) use();
#pragma unroll
                for (unsigned k = 0; k < stride; k++) {
                    V3 away = p - position(others[j + k]);
                    if ((dot(away, away) < radius * radius) & (j + k < end) & (j + k != self)) near[count++][threadIdx.x] = j + k;
                }
            }
        }
    use();
}

__global__ void __launch_bounds__(threads) stepKernel(const Step s, int step, bool last) {
    int i = blockIdx.x * threads + threadIdx.x;
    float push = 0;
    if (i < s.n) {
        V3 p = position(s.sorted[i]), force{0, 0, 0};
        float energy = 0;
        gatherForces(s, i, p, force, energy);
        if (last) {
            s.loose[i] = {p.x, p.y, p.z, energy};
        } else {
            push = s.surface.slide(p, force, step == 0 ? 0 : s.surface.gainFor(s.pushes[step - 1] / s.n));
            s.drop(i, p);
        }
    }
    __shared__ cub::BlockReduce<float, threads>::TempStorage storage;
    push = cub::BlockReduce<float, threads>(storage).Sum(push);
    if (threadIdx.x == 0) atomicAdd(s.pushes + step, push);
}

int main(int argc, char **argv) {
    int size = 160, steps = 50;
    std::string output = options(argc, argv, {{"-size", &size}, {"-steps", &steps}}, "result.nrrd");
    Surface surface{load("pebble.nrrd", 3), size};
    Grid grid{int(2 / surface.radius()) + 3, 1 / surface.radius()};
    int n = size * size, cells = grid.side * grid.side * grid.side + 1, blocks = (n + threads - 1) / threads;
    Step s{surface, grid, n, allocate<V4>(n), allocate<V4>(n + stride), allocate<unsigned>(cells), allocate<unsigned>(cells), allocate<float>(steps + 1)};
    size_t bytes;
    check(cub::DeviceScan::ExclusiveSum(nullptr, bytes, s.counts, s.starts, cells));
    char *scratch = allocate<char>(bytes);

    timed([&] {
        check(cudaMemsetAsync(s.counts, 0, cells * sizeof(unsigned)));
        check(cudaMemsetAsync(s.pushes, 0, (steps + 1) * sizeof(float)));
        placeKernel<<<blocks, threads>>>(s);
        for (int step = 0; step <= steps; step++) {
            check(cub::DeviceScan::ExclusiveSum(scratch, bytes, s.counts, s.starts, cells));
            sortKernel<<<blocks, threads>>>(s);
            stepKernel<<<blocks, threads>>>(s, step, step == steps);
        }
    });
    save(output, collect(s.loose, n), {4, size_t(n)}, "4-vector list");
}
