// ../tracts.diderot, directly in CUDA. A thread follows one tract, and writes into room for the longest path. Point k of
// all tracts lies together, so a warp's stores coalesce. As for dbuild, -t leaves out packing the paths for the file.
#include <cub/device/device_scan.cuh>

#include "common.h"

constexpr int threads = 128;
constexpr float stride = 0.01f;

// Trilinear interpolation. Returns false outside the data.
__device__ __forceinline__ bool probe(const Image &image, V3 p, V3 (&d)[3]) {
    V3 u = image.index(p);
    int nx = image.nx, ny = image.ny;
    if (!(u.x > 0 && u.x < nx - 1 && u.y > 0 && u.y < ny - 1 && u.z > 0 && u.z < image.nz - 1)) return false;
    int i = int(u.x), j = int(u.y), k = int(u.z);
    const float *corner = image.data + 9 * ((k * ny + j) * nx + i);
    auto line = [&](const float *at) { return fetch(at) + (u.x - i) * (fetch(at + 9) - fetch(at)); };
    auto plane = [&](const float *at) { return line(at) + (u.y - j) * (line(at + 9 * nx) - line(at)); };
    auto blend = [&](const float *at) { return plane(at) + (u.z - k) * (plane(at + 9 * nx * ny) - plane(at)); };
#pragma unroll
    for (int row = 0; row < 3; row++) d[row] = {blend(corner + 3 * row), blend(corner + 3 * row + 1), blend(corner + 3 * row + 2)};
    return true;
}

FN V3 deflect(const V3 (&d)[3], V3 v) {
    v = {dot(d[0], v), dot(d[1], v), dot(d[2], v)};
    return normalize({dot(d[0], v), dot(d[1], v), dot(d[2], v)});
}

FN float anisotropy(const V3 (&d)[3]) {
    float squares = dot(d[0], d[0]) + dot(d[1], d[1]) + dot(d[2], d[2]), trace = d[0].x + d[1].y + d[2].z;
    return sqrtf(greater(1.5f - 0.5f * trace * trace / squares, 0));
}

__global__ void __launch_bounds__(threads) traceKernel(const Image diffusion, int size, int steps, V4 *__restrict__ paths, int *lengths) {
    int seeds = size * size * size, seed = blockIdx.x * threads + threadIdx.x, length = 0;
    if (seed >= seeds) return;
    V3 p = 0.95f * V3{centre(seed % size, size), centre(seed / size % size, size), centre(seed / size / size, size)};
    V3 heading{0.6f, 0.64f, 0.48f}, d[3];
    while (length < steps && probe(diffusion, p, d)) {
        float strength = anisotropy(d);
        if (strength < 0.3f) break;
        paths[size_t(length++) * seeds + seed] = {p.x, p.y, p.z, strength};
        heading = deflect(d, heading);
        if (!probe(diffusion, p + 0.5f * stride * heading, d)) break;
        heading = deflect(d, heading);
        p = p + stride * heading;
    }
    lengths[seed] = length;
}

__global__ void packKernel(const V4 *paths, const int *starts, int seeds, V4 *points) {
    int seed = blockIdx.x * threads + threadIdx.x;
    if (seed >= seeds) return;
    for (int at = starts[seed], k = 0; at < starts[seed + 1]; at++, k++) points[at] = paths[size_t(k) * seeds + seed];
}

int main(int argc, char **argv) {
    int size = 40, steps = 200;
    std::string prefix = options(argc, argv, {{"-size", &size}, {"-steps", &steps}}, "path");
    Image diffusion = load("fibres.nrrd", 3, 9);
    int seeds = size * size * size, blocks = (seeds + threads - 1) / threads;
    V4 *paths = allocate<V4>(size_t(seeds) * steps);
    int *lengths = allocate<int>(seeds + 1), *starts = allocate<int>(seeds + 1);
    timed([&] { traceKernel<<<blocks, threads>>>(diffusion, size, steps, paths, lengths); });

    size_t bytes;
    check(cub::DeviceScan::ExclusiveSum(nullptr, bytes, lengths, starts, seeds + 1));
    check(cub::DeviceScan::ExclusiveSum(allocate<char>(bytes), bytes, lengths, starts, seeds + 1));
    std::vector<int> firsts = collect(starts, seeds + 1), spans;
    size_t total = firsts[seeds];
    V4 *points = allocate<V4>(total);
    packKernel<<<blocks, threads>>>(paths, starts, seeds, points);
    for (int seed = 0; seed < seeds; seed++) spans.insert(spans.end(), {firsts[seed], firsts[seed + 1] - firsts[seed]});
    std::ofstream spansFile(prefix + "-len.nrrd", std::ios::binary);
    spansFile << "NRRD0003\ntype: int\ndimension: 2\nsizes: 2 " << seeds << "\nkinds: 2-vector list\nendian: little\nencoding: raw\n\n";
    if (!spansFile.write((const char *)spans.data(), spans.size() * sizeof(int)).flush()) fail("cannot write " + prefix);
    save(prefix + "-data.nrrd", collect(points, total), {4, total}, "4-vector list");
}
