"""The tasks in Dr.Jit, with its own textures for interpolation."""

import importlib
import math

import drjit as dr
from with_scipy import gaussian_weights


def backend(gpu):
    return importlib.import_module("drjit.cuda" if gpu else "drjit.llvm")


def texture(b, array):
    """Hardware interpolation has only 8 bits, so it is turned off."""
    return b.Texture3f(b.TensorXf(array), use_accel=False)


def voxels(b, n):
    index = dr.arange(b.UInt32, n**3)
    return b.Array3i(index % n, index // n % n, index // (n * n))


def finished(*arrays):
    dr.eval(*arrays)
    dr.sync_thread()
    return arrays


def resample(data, gpu):
    b, n = backend(gpu), len(data.volume)
    volume = texture(b, data.volume[..., None])
    matrix, offset = b.Matrix3f(data.matrix.tolist()), b.Array3f(data.offset.tolist())

    def call():
        return finished(volume.eval_cubic((matrix @ b.Array3f(voxels(b, n)) + offset + 0.5) / n)[0])

    return call, lambda result: result[0].numpy().reshape(n, n, n)


def vesselness(data, gpu):
    b, n = backend(gpu), len(data.volume)
    volume, weights = b.Float(data.volume.ravel()), gaussian_weights(data.sigma).tolist()

    def at(samples, position):
        x, y, z = dr.clip(position, 0, n - 1)
        return dr.gather(b.Float, samples, b.UInt32((z * n + y) * n + x))

    def derivatives(before, here, after):
        return (before + 4 * here + after) * (1 / 6), 0.5 * (after - before), before - 2 * here + after

    def call():
        p, smooth, steps = voxels(b, n), volume, (-1, 0, 1)
        for axis in (b.Array3i(1, 0, 0), b.Array3i(0, 1, 0), b.Array3i(0, 0, 1)):
            smooth = sum(w * at(smooth, p + axis * tap) for tap, w in enumerate(weights, -(len(weights) // 2)))
            dr.eval(smooth)
        rows = [[derivatives(*(at(smooth, p + b.Array3i(i, j, k)) for i in steps)) for j in steps] for k in steps]

        def entry(dx, dy, dz):
            return derivatives(*(derivatives(*(row[dx] for row in plane))[dy] for plane in rows))[dz]

        diagonal = b.Array3f(entry(2, 0, 0), entry(0, 2, 0), entry(0, 0, 2))
        mixed = b.Array3f(entry(0, 1, 1), entry(1, 0, 1), entry(1, 1, 0))
        mean = dr.sum(diagonal) / 3
        d = diagonal - mean
        radius = dr.sqrt((dr.dot(d, d) + 2 * dr.dot(mixed, mixed)) / 6)
        det = dr.prod(d) + 2 * dr.prod(mixed) - dr.dot(d, mixed * mixed)
        angle = dr.acos(dr.clip(det / (2 * radius**3 + 1e-37), -1, 1)) / 3
        high, low = mean + 2 * radius * dr.cos(angle), mean + 2 * radius * dr.cos(angle + 2 * math.pi / 3)
        middle = 3 * mean - high - low
        strength = (low**2 + middle**2 + high**2) / (2 * data.gamma**2)
        value = (1 - dr.exp(-2 * (middle / low) ** 2)) * dr.exp(-2 * high**2 / (middle * low)) * (1 - dr.exp(-strength))
        return finished(dr.select((middle < 0) & (high <= -middle), value, 0))

    return call, lambda result: result[0].numpy().reshape(n, n, n)


def streamlines(data, gpu):
    b, n, count = backend(gpu), len(data.flow), len(data.seeds)
    flow, seeds = texture(b, data.flow), b.Array3f(data.seeds.T.copy())

    def velocity(p):
        return b.Array3f(flow.eval((p + 0.5) / n))

    def call():
        points = dr.empty(b.Float, count * data.steps * 3)

        def goes_on(_, p, step):
            return (step < data.steps) & dr.all((p >= 0) & (p < n - 1))

        def advance(line, p, step):
            dr.scatter(points, p, line * data.steps + step)
            return line, p + data.stride * velocity(p + 0.5 * data.stride * velocity(p)), step + 1

        state = dr.arange(b.UInt32, count), b.Array3f(seeds), dr.zeros(b.UInt32, count)
        return finished(points, dr.while_loop(state, goes_on, advance)[2])

    return call, lambda lines: (lines[0].numpy().reshape(count, data.steps, 3), lines[1].numpy())
