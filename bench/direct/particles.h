// What one particle of ../particles.diderot does, for the direct versions.
#pragma once
#include "common.h"

struct Surface {
    Image shape;
    int size;

    FN float radius() const { return 6.f / size; }
    FN V3 slope(V3 p) const { return shape.toWorld(Probe(shape, shape.index(p)).gradient()); }

    // One Newton step towards the surface.
    FN V3 project(V3 p) const {
        Probe probe(shape, shape.index(p));
        V3 g = shape.toWorld(probe.gradient());
        return p - (probe.value() / dot(g, g)) * g;
    }

    static FN float scatter(int a, int b) {
        int x = (7919 * a + 6007 * b + 13) % 32749;
        x = (x * x + 31 * a) % 32749;
        return (x * x + 17 * b) % 32749 / 32749.f;
    }

    FN V3 place(int i, int j) const {
        float z = 2 * (i + 0.05f + 0.9f * scatter(i, j)) / size - 1, r = sqrtf(1 - z * z);
        float angle = 6.2831853f * (j + 0.05f + 0.9f * scatter(j + size, i)) / size;
        return project(project(project(0.68f * V3{r * cosf(angle), r * sinf(angle), z})));
    }

    // Adds the part of a neighbour that lies `away` radii from the particle.
    static FN void repel(V3 away, V3 &force, float &energy) {
        float distance = length(away), overlap = greater(0, 1 - distance);
        energy += overlap * overlap * overlap;
        force = force + (overlap * overlap / (distance + 0.01f)) * away;
    }

    // Moves p along the surface, and returns the strength of the force there.
    FN float slide(V3 &p, V3 force, float gain) const {
        V3 normal = normalize(slope(p));
        force = force - dot(force, normal) * normal;
        p = project(p + gain * force);
        return length(force);
    }

    FN float gainFor(float meanPush) const { return 0.012f * radius() / (0.1f + meanPush); }
};
