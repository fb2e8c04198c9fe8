// Writes a scan of real size for the `sparse-vr` benchmark: make-scan FILE SIZE
//
// It is a tree of bright vessels in noisy air, on [-1,1]^3, with 16-bit samples. Air is below 200, and vessels reach
// 4000. This is C++ because Python would take minutes.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

using Point = std::array<double, 3>;

static int size;
static std::vector<uint16_t> samples;

static double uniform(double low, double high) {
    static uint64_t state = 2012;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return low + (high - low) * double(state >> 11) / 9007199254740992.0;
}

// A ball whose brightness falls smoothly to nothing at its surface.
static void paint(Point centre, double radius) {
    const double cell = 2.0 / (size - 1);
    int first[3], last[3];
    for (int axis = 0; axis < 3; axis++) {
        first[axis] = std::max(0, int((centre[axis] - radius + 1) / cell));
        last[axis] = std::min(size - 1, int((centre[axis] + radius + 1) / cell));
    }
    for (int k = first[2]; k <= last[2]; k++)
        for (int j = first[1]; j <= last[1]; j++)
            for (int i = first[0]; i <= last[0]; i++) {
                const double x = i * cell - 1 - centre[0], y = j * cell - 1 - centre[1], z = k * cell - 1 - centre[2];
                const double depth = std::max(0.0, 1 - (x * x + y * y + z * z) / (radius * radius));
                uint16_t &sample = samples[(size_t(k) * size + j) * size + i];
                sample = std::max(sample, uint16_t(4000 * depth * depth * (3 - 2 * depth)));
            }
}

static void grow(Point at, Point heading, double radius, double length, int depth) {
    const Point bend = {uniform(-2, 2), uniform(-2, 2), uniform(-2, 2)};
    const double step = 0.2 * radius;
    for (int taken = 0; taken < length / step; taken++) {
        // Turn steadily, and away from the walls.
        for (int axis = 0; axis < 3; axis++) heading[axis] += step * (bend[axis] - 20 * std::pow(at[axis], 7));
        const double norm = std::hypot(heading[0], heading[1], heading[2]);
        for (int axis = 0; axis < 3; axis++) at[axis] += step * (heading[axis] /= norm);
        paint(at, radius);
    }
    if (depth == 0) return;
    const Point side = {uniform(-1, 1), uniform(-1, 1), uniform(-1, 1)};
    for (int sign : {1, -1}) {
        const Point turned = {heading[0] + sign * side[0], heading[1] + sign * side[1], heading[2] + sign * side[2]};
        grow(at, turned, 0.8 * radius, 0.9 * length, depth - 1);
    }
}

int main(int argc, char **argv) {
    size = argc > 2 ? atoi(argv[2]) : 0;
    FILE *file = size > 1 && argc == 3 ? fopen(argv[1], "wb") : nullptr;
    if (!file) return fprintf(stderr, "usage: make-scan FILE SIZE\n"), 1;
    samples.resize(size_t(size) * size * size);
    grow({0, 0, -0.8}, {0, 0, 1}, 0.1, 0.62, 7);

    const double cell = 2.0 / (size - 1);
    fprintf(file, "NRRD0005\ntype: unsigned short\ndimension: 3\nspace dimension: 3\nsizes: %d %d %d\n", size, size, size);
    fprintf(file, "space directions: (%.17g,0,0) (0,%.17g,0) (0,0,%.17g)\n", cell, cell, cell);
    fprintf(file, "kinds: space space space\nendian: little\nencoding: raw\nspace origin: (-1,-1,-1)\n\n");
    size_t filled = 0;
    uint32_t noise = 1;
    for (uint16_t *row = samples.data(); row < samples.data() + samples.size(); row += size) {
        for (int i = 0; i < size; i++) {
            noise = noise * 1664525 + 1013904223;
            row[i] += (noise >> 16) * 200 >> 16;
            filled += row[i] > 600;
        }
        fwrite(row, sizeof(uint16_t), size, file);
    }
    if (ferror(file) || fclose(file) != 0) return perror(argv[1]), 1;
    printf("%s: vessels fill %.1f%%\n", argv[1], 100.0 * filled / samples.size());
}
