// ../tracts.diderot, directly in C++.
#include "common.h"

// The first eight entries of a 3 x 3 matrix lie in one vector.
typedef float V8 __attribute__((vector_size(32), aligned(4)));

struct Tracer {
    static constexpr float stride = 0.01f;
    Image diffusion;
    int size, steps;

    // Trilinear interpolation. Returns false outside the data.
    FN bool probe(V3 p, V3 (&d)[3]) const {
        V3 u = diffusion.index(p);
        int nx = diffusion.nx, ny = diffusion.ny;
        if (!(u.x > 0 && u.x < nx - 1 && u.y > 0 && u.y < ny - 1 && u.z > 0 && u.z < diffusion.nz - 1)) return false;
        int i = int(u.x), j = int(u.y), k = int(u.z);
        const float *corner = diffusion.data + 9 * ((k * ny + j) * nx + i);
        auto blend = [&](auto at) {
            auto line = [&](int first) { return at(first) + (u.x - i) * (at(first + 9) - at(first)); };
            auto plane = [&](int first) { return line(first) + (u.y - j) * (line(first + 9 * nx) - line(first)); };
            return plane(0) + (u.z - k) * (plane(9 * nx * ny) - plane(0));
        };
        V8 m = blend([&](int offset) -> V8 { return *reinterpret_cast<const V8 *>(corner + offset); });
        d[0] = {m[0], m[1], m[2]}, d[1] = {m[3], m[4], m[5]};
        d[2] = {m[6], m[7], blend([&](int offset) { return corner[offset + 8]; })};
        return true;
    }

    static FN V3 deflect(const V3 (&d)[3], V3 v) {
        v = {dot(d[0], v), dot(d[1], v), dot(d[2], v)};
        return normalize({dot(d[0], v), dot(d[1], v), dot(d[2], v)});
    }

    static FN float anisotropy(const V3 (&d)[3]) {
        float squares = dot(d[0], d[0]) + dot(d[1], d[1]) + dot(d[2], d[2]), trace = d[0].x + d[1].y + d[2].z;
        return sqrtf(greater(1.5f - 0.5f * trace * trace / squares, 0));
    }

    struct Tract { V3 p, heading; int seed, length; };

    // Adds a point to the path. Returns false at its end.
    FN bool advance(Tract &t, V4 *path) const {
        V3 d[3];
        if (t.length >= steps || !probe(t.p, d)) return false;
        float strength = anisotropy(d);
        if (strength < 0.3f) return false;
        path[t.length++] = V4{t.p.x, t.p.y, t.p.z, strength};
        t.heading = deflect(d, t.heading);
        if (!probe(t.p + 0.5f * stride * t.heading, d)) return false;
        t.heading = deflect(d, t.heading);
        t.p = t.p + stride * t.heading;
        return true;
    }

    // A tract is one long dependent chain, so a core steps a row of them in turn.
    void traceRow(int row, std::vector<V4> &paths, std::vector<V4> &points, int *lengths) const {
        std::vector<Tract> tracts(size);
        for (int k = 0; k < size; k++)
            tracts[k] = {0.95f * V3{centre(k, size), centre(row % size, size), centre(row / size, size)}, {0.6f, 0.64f, 0.48f}, k, 0};
        size_t total = 0;
        for (int alive = size; alive > 0;)
            for (int a = 0; a < alive; a++) {
                Tract &t = tracts[a];
                if (advance(t, &paths[size_t(t.seed) * steps])) continue;
                total += lengths[t.seed] = t.length;
                t = tracts[--alive];
            }
        points.reserve(total);
        for (int k = 0; k < size; k++) points.insert(points.end(), &paths[size_t(k) * steps], &paths[size_t(k) * steps] + lengths[k]);
    }
};

int main(int argc, char **argv) {
    int size = 40, steps = 200;
    std::string prefix = options(argc, argv, {{"-size", &size}, {"-steps", &steps}}, "path");
    Tracer tracer{load("fibres.nrrd", 3, 9), size, steps};
    std::vector<std::vector<V4>> rows(size * size);
    std::vector<int> lengths(rows.size() * size), spans;
    timed([&] {
        std::vector<V4> paths(size_t(size) * steps);
#pragma omp parallel for schedule(dynamic) firstprivate(tracer, paths)
        for (int row = 0; row < size * size; row++) tracer.traceRow(row, paths, rows[row], &lengths[size_t(row) * size]);
    });
    int total = 0;
    for (int length : lengths) spans.insert(spans.end(), {total, length}), total += length;
    std::ofstream spansFile(prefix + "-len.nrrd", std::ios::binary), pointsFile(prefix + "-data.nrrd", std::ios::binary);
    const char *rest = "\nendian: little\nencoding: raw\n\n";
    spansFile << "NRRD0003\ntype: int\ndimension: 2\nsizes: 2 " << lengths.size() << "\nkinds: 2-vector list" << rest;
    spansFile.write((const char *)spans.data(), spans.size() * sizeof(int));
    pointsFile << "NRRD0003\ntype: float\ndimension: 2\nsizes: 4 " << total << "\nkinds: 4-vector list" << rest;
    for (const auto &points : rows) pointsFile.write((const char *)points.data(), points.size() * sizeof(V4));
    if (!spansFile.flush() || !pointsFile.flush()) fail("cannot write " + prefix);
}
