// ../particles.diderot, directly in C++. Each step sorts the particles into a uniform grid: by counting into its rows,
// then along each row. The particles of a cell share one list of candidates, whose forces are added a vector at a time.
#ifdef __AVX__
#include <immintrin.h>
#endif
#include <omp.h>

#include <utility>

#include "particles.h"

struct Particle { V3 p; int column; };

// Cubes one radius wide over [-1,1]^3, where the surface lies, with a border of empty ones.
struct Grid {
    int side;
    float scale;

    FN int along(float x) const { return int(clamp(1, side - 2, (x + 1) * scale + 1)); }
    FN int row(V3 p) const { return along(p.z) * side + along(p.y); }
};

#ifdef __AVX512F__
constexpr int lanes = 16;
#else
constexpr int lanes = 8;
#endif
typedef float Floats __attribute__((vector_size(4 * lanes), aligned(4)));

FN Floats root(Floats v) {
#if defined(__AVX512F__)
    return _mm512_sqrt_ps(v);
#elif defined(__AVX__)
    return _mm256_sqrt_ps(v);
#else
    for (int k = 0; k < lanes; k++) v[k] = sqrtf(v[k]);
    return v;
#endif
}

// The sum of each of four vectors.
FN V4 sums(const Floats (&v)[4]) {
    V4 quarters[4][lanes / 4], q[4] = {};
    memcpy(quarters, v, sizeof v);
    for (int c = 0; c < 4; c++)
        for (int k = 0; k < lanes / 4; k++) q[c] += quarters[c][k];
    V4 a = V4{q[0][0], q[1][0], q[0][1], q[1][1]} + V4{q[0][2], q[1][2], q[0][3], q[1][3]};
    V4 b = V4{q[2][0], q[3][0], q[2][1], q[3][1]} + V4{q[2][2], q[3][2], q[2][3], q[3][3]};
    return V4{a[0], a[1], b[0], b[1]} + V4{a[2], a[3], b[2], b[3]};
}

// Positions, axis by axis, with room to read and write whole vectors.
struct Points {
    std::vector<float> axes[3];

    explicit Points(int most) { for (auto &axis : axes) axis.resize(most + 2 * lanes); }
    FN Floats &at(int axis, int i) { return *reinterpret_cast<Floats *>(&axes[axis][i]); }

    // A far point adds nothing. The particle itself adds no force and an energy of 1.
    FN V4 forceAndEnergy(int count, V3 p, float shrink) {
        Floats total[4] = {};
        for (int k = 0; k < count; k += lanes) {
            Floats x = shrink * (p.x - at(0, k)), y = shrink * (p.y - at(1, k)), z = shrink * (p.z - at(2, k));
            Floats distance = root(x * x + y * y + z * z), overlap = distance < 1 ? 1 - distance : 0;
            Floats weight = overlap * overlap / (distance + 0.01f);
            total[0] += weight * x, total[1] += weight * y, total[2] += weight * z, total[3] += overlap * overlap * overlap;
        }
        return sums(total) - V4{0, 0, 0, 1};
    }
};

struct System {
    Surface surface;
    Grid grid;
    int n, rows;
    std::vector<Particle> loose, sorted;
    Points points;  // the sorted positions again
    std::vector<V4> results;  // a force and an energy; at the end, a position and an energy
    std::vector<int> columns, starts, cursors;

    explicit System(Surface s)
        : surface(s), grid{int(2 / s.radius()) + 3, 1 / s.radius()}, n(s.size * s.size), rows(grid.side * grid.side),
          loose(n), sorted(n), points(n), results(n), columns(n + lanes), starts(rows + 1), cursors(size_t(rows) * omp_get_max_threads()) {}

    // All threads call this.
    void sort() {
        int threads = omp_get_num_threads(), *mine = &cursors[size_t(rows) * omp_get_thread_num()];
        std::fill_n(mine, rows, 0);
#pragma omp for schedule(static)
        for (int i = 0; i < n; i++) mine[grid.row(loose[i].p)]++;
#pragma omp for schedule(static)
        for (int row = 0; row < rows; row++) {
            int total = 0;
            for (int t = 0; t < threads; t++) total += std::exchange(cursors[size_t(rows) * t + row], total);
            starts[row + 1] = total;
        }
#pragma omp single
        for (int row = 0; row < rows; row++) starts[row + 1] += starts[row];
#pragma omp for schedule(static)
        for (int i = 0; i < n; i++) {
            int row = grid.row(loose[i].p);
            sorted[starts[row] + mine[row]++] = {loose[i].p, grid.along(loose[i].p.x)};
        }
        // Few particles change cells, so a row is nearly in order already.
#pragma omp for schedule(dynamic, 256)
        for (int row = 0; row < rows; row++) {
            for (int i = starts[row] + 1; i < starts[row + 1]; i++)
                for (int j = i; j > starts[row] && sorted[j - 1].column > sorted[j].column; j--) std::swap(sorted[j - 1], sorted[j]);
            for (int i = starts[row]; i < starts[row + 1]; i++) {
                V3 p = sorted[i].p;
                points.axes[0][i] = p.x, points.axes[1][i] = p.y, points.axes[2][i] = p.z, columns[i] = sorted[i].column;
            }
        }
    }

    // `near` takes the particles of the 27 cells around each cell in turn.
    void addForces(int row, Points &near) {
        int first[9], past[9], end[9];
        for (int k = 0; k < 9; k++) {
            int other = row + (k / 3 - 1) * grid.side + k % 3 - 1;
            first[k] = past[k] = starts[other], end[k] = starts[other + 1];
        }
        for (int i = starts[row]; i < starts[row + 1];) {
            int column = sorted[i].column, count = 0;
            for (int k = 0; k < 9; k++) {
                first[k] = skip(first[k], end[k], column - 1), past[k] = skip(past[k], end[k], column + 2);
                int j = first[k];
                do for (int axis = 0; axis < 3; axis++) near.at(axis, count + j - first[k]) = points.at(axis, j);
                while ((j += lanes) < past[k]);
                count += past[k] - first[k];
            }
            for (int axis = 0; axis < 3; axis++) near.at(axis, count) = Floats{} + 9;
            for (; i < starts[row + 1] && sorted[i].column == column; i++) results[i] = near.forceAndEnergy(count, sorted[i].p, grid.scale);
        }
    }

    // The first particle from `from` on that lies in `column` or beyond, or else `end`. It counts, to spare branches.
    FN int skip(int from, int end, int column) const {
        for (int passed = lanes; passed == lanes; from += passed) {
            const int *at = &columns[from];
            passed = 0;
#pragma omp simd reduction(+ : passed)
            for (int k = 0; k < lanes; k++) passed += (at[k] < column) & (k < end - from);
        }
        return from;
    }

    // Moves the particles of a row, in a loop of their own so that a core overlaps them. Returns their pushes.
    float move(int row, float gain, bool last) {
        const Surface local = surface;
        float pushes = 0;
        for (int i = starts[row]; i < starts[row + 1]; i++) {
            V3 p = sorted[i].p;
            if (last) results[i] = V4{p.x, p.y, p.z, results[i][3]};
            else pushes += local.slide(p, {results[i][0], results[i][1], results[i][2]}, gain);
            loose[i].p = p;
        }
        return pushes;
    }

    void run(int steps) {
        std::vector<double> pushes(steps + 1);
#pragma omp parallel
        {
            Points near(n);
#pragma omp for
            for (int i = 0; i < n; i++) loose[i].p = surface.place(i / surface.size, i % surface.size);
            for (int step = 0; step <= steps; step++) {
                sort();
                float gain = step == 0 ? 0 : surface.gainFor(float(pushes[step - 1] / n));
                double mine = 0;
#pragma omp for schedule(dynamic, 8) nowait
                for (int row = 0; row < rows; row++) {
                    if (starts[row] == starts[row + 1]) continue;
                    addForces(row, near);
                    mine += move(row, gain, step == steps);
                }
#pragma omp atomic
                pushes[step] += mine;
#pragma omp barrier
            }
        }
    }
};

int main(int argc, char **argv) {
    int size = 160, steps = 50;
    std::string output = options(argc, argv, {{"-size", &size}, {"-steps", &steps}}, "result.nrrd");
    System system({load("pebble.nrrd", 3), size});
    timed([&] { system.run(steps); });
    save(output, system.results, {4, system.results.size()}, "4-vector list");
}
