// ../sparse-vr.diderot, directly in C++ and CUDA. Like the other direct versions, it probes every sample of a ray.
#include "common.h"

struct Ray {
    static constexpr int strip = 1;
    Image density;
    int size, samples;
    float thin, thick;
    Camera camera{};

    FN void operator()(int row, int col, V4 *rgba) const {
        const float reach = 1.5f, absorption = 90, stride = 2 * reach / samples;
        const V3 heading = camera.heading(row, col, size), halfway = normalize(camera.lamp - heading);
        const V3 eye = density.index(camera.eye), along = density.direction(heading);
        V3 light{0, 0, 0};
        float clear = 1;
        for (float depth = camera.distance - reach; depth <= camera.distance + reach; depth += stride) {
            V3 u = eye + depth * along;
            if (!density.inside(u)) continue;
            Probe probe(density, u);
            float d = probe.value();
            if (!(d > thin)) continue;

            float amount = lesser(1, (d - thin) * (1 / (thick - thin)));
            V3 slope = density.toWorld(probe.gradient());
            V3 normal = (-1 / (length(slope) + 0.001f)) * slope;
            float diffuse = greater(0, dot(normal, camera.lamp));
            float g = greater(0, dot(normal, halfway)), g2 = g * g, g4 = g2 * g2, g8 = g4 * g4;
            float gloss = 0.3f * (g8 * g8 * g8);
            V3 paint = V3{0.9f, 0.35f, 0.2f} + amount * V3{0.1f, 0.6f, 0.6f};
            V3 colour = (0.15f + 0.8f * diffuse) * paint + V3{gloss, gloss, gloss};
            float alpha = 1 - expf(-absorption * stride * amount);
            light = light + clear * alpha * colour;
            clear *= 1 - alpha;
            if (clear < 0.01f) break;
        }
        *rgba = V4{light.x, light.y, light.z, 1 - clear};
    }
};

int main(int argc, char **argv) {
    int size = 800, samples = 1024, thin = 600, thick = 2800;
    std::string output = options(argc, argv, {{"-size", &size}, {"-samples", &samples}, {"-thin", &thin}, {"-thick", &thick}}, "rgba.nrrd");
    Ray ray{load("scan.nrrd", 3), size, samples, float(thin), float(thick)};
    size_t n = size;
    V4 *rgba = allocate<V4>(n * n);
    timed([&] { picture(ray, size, rgba); });
    save(output, collect(rgba, n * n), {4, n, n}, "4-vector space space");
}
