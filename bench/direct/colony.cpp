// ../colony.diderot, directly in C++. The cells live in blocks, each of which keeps its own children and closes its own
// gaps, so nothing is ever moved between threads. The output's order is therefore not that of creation.
#include "common.h"

FN int next(int luck) { return (25173 * luck + 13849) % 65536; }

struct Cell { float x, y; int luck, age, generation; };

void advance(const Image flow, int step, int fertility, std::vector<Cell> &cells, std::vector<Cell> &children) {
    if (children.size() < cells.size()) children.resize(cells.size());
    size_t kept = 0, born = 0;
    for (Cell c : cells) {
        V3 u = flow.index({c.x, c.y, 0});
        c.x = clamp(-0.95f, 0.95f, c.x + 0.004f * bilinear<2>(flow, u.x, u.y, 0));
        c.y = clamp(-0.95f, 0.95f, c.y + 0.004f * bilinear<2>(flow, u.x, u.y, 1));
        c.age++;
        c.luck = next(c.luck);
        // Fates are random, so each cell is written in both places, and counted where it belongs.
        cells[kept] = children[born] = c;
        born += c.luck / 64 < fertility;
        kept += c.age <= 6 + c.luck / 4096;
    }
    cells.resize(kept + born);
    for (size_t i = 0; i < born; i++) {
        const Cell &c = children[i];
        cells[kept + i] = {0.98f * c.x + 0.002f * (c.luck % 8 - 3.5f), 0.98f * c.y + 0.002f * (c.luck / 8 % 8 - 3.5f),
                           next((c.luck + 977 * step + 31 * c.age) % 65536), 0, c.generation + 1};
    }
}

int main(int argc, char **argv) {
    int size = 200, steps = 120;
    std::string output = options(argc, argv, {{"-size", &size}, {"-steps", &steps}}, "result.nrrd");
    Image flow = load("flow.nrrd", 2, 2);
    std::vector<std::vector<Cell>> blocks(size);
    std::vector<long> counts(steps + 1);
    timed([&] {
#pragma omp parallel
        {
            std::vector<Cell> children;
#pragma omp for
            for (int i = 0; i < size; i++)
                for (int j = 0; j < size; j++)
                    blocks[i].push_back({0.9f * centre(j, size), 0.9f * centre(i, size), next((7919 * i + 6007 * j) % 65536), 0, 0});
            for (int step = 0; step < steps; step++) {
                long room = long(size) * size * (step / 30 % 2 == 0 ? 16 : 4), mine = 0;
                int fertility = step == 0 ? 0 : counts[step] < room ? 300 : 40;
#pragma omp for schedule(dynamic) nowait
                for (int i = 0; i < size; i++) advance(flow, step, fertility, blocks[i], children), mine += blocks[i].size();
#pragma omp atomic
                counts[step + 1] += mine;
#pragma omp barrier
            }
        }
    });
    std::vector<V4> results;
    results.reserve(counts[steps]);
    for (const auto &block : blocks)
        for (const Cell &c : block) results.push_back(V4{c.x, c.y, 0.1f * c.age, 0.1f * c.generation});
    save(output, results, {4, results.size()}, "4-vector list");
}
