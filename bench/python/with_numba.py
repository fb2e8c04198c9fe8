"""The tasks in Numba, in single precision. The CPU and the GPU share the code for one voxel or line."""

import functools
import math
from types import SimpleNamespace

import numba
import numpy as np
from numba import float32 as f4
from with_scipy import gaussian_weights


@functools.cache
def kernels(gpu):
    if gpu:
        from numba import cuda
    inline = cuda.jit(device=True, fastmath=True) if gpu else numba.njit(fastmath=True, error_model="numpy")

    @inline
    def clamp(index, size):
        return min(max(index, 0), size - 1)

    @inline
    def spline(position):
        cell = int(math.floor(position))  # noqa: RUF046
        t = position - f4(cell)
        s, sixth, middle = f4(1) - t, f4(1 / 6), f4(2 / 3)
        inner = middle + t * t * (f4(0.5) * t - f4(1)), middle + s * s * (f4(0.5) * s - f4(1))
        return cell - 1, (sixth * s * s * s, inner[0], inner[1], sixth * t * t * t)

    @inline
    def resample(z, y, x, volume, m):
        n, a, b, c = len(volume), f4(x), f4(y), f4(z)
        i0, wx = spline(m[0, 0] * a + m[0, 1] * b + m[0, 2] * c + m[0, 3])
        j0, wy = spline(m[1, 0] * a + m[1, 1] * b + m[1, 2] * c + m[1, 3])
        k0, wz = spline(m[2, 0] * a + m[2, 1] * b + m[2, 2] * c + m[2, 3])
        xs = clamp(i0, n), clamp(i0 + 1, n), clamp(i0 + 2, n), clamp(i0 + 3, n)
        total = f4(0)
        for k in range(4):
            for j in range(4):
                row = volume[clamp(k0 + k, n), clamp(j0 + j, n)]
                along = wx[0] * row[xs[0]] + wx[1] * row[xs[1]] + wx[2] * row[xs[2]] + wx[3] * row[xs[3]]
                total += wz[k] * wy[j] * along
        return total

    def smoothing(dz, dy, dx):
        @inline
        def smooth(z, y, x, volume, weights):
            n, total = len(volume), f4(0)
            for tap in range(len(weights)):
                d = tap - len(weights) // 2
                total += weights[tap] * volume[clamp(z + d * dz, n), clamp(y + d * dy, n), clamp(x + d * dx, n)]
            return total

        return smooth

    @inline
    def derivatives(a, b, c):
        return (a + f4(4) * b + c) * f4(1 / 6), f4(0.5) * (c - a), a - f4(2) * b + c

    @inline
    def in_row(row, x):
        return derivatives(row[max(x - 1, 0)], row[x], row[min(x + 1, len(row) - 1)])

    @inline
    def in_plane(plane, y, x):
        a, b, c = in_row(plane[max(y - 1, 0)], x), in_row(plane[y], x), in_row(plane[min(y + 1, len(plane) - 1)], x)
        return derivatives(a[0], b[0], c[0]), derivatives(a[1], b[1], c[1]), derivatives(a[2], b[2], c[2])

    @inline
    def frangi(z, y, x, volume, gamma):
        a, b = in_plane(volume[max(z - 1, 0)], y, x), in_plane(volume[z], y, x)
        c = in_plane(volume[min(z + 1, len(volume) - 1)], y, x)
        xx, xy = derivatives(a[2][0], b[2][0], c[2][0])[0], derivatives(a[1][1], b[1][1], c[1][1])[0]
        yy, xz = derivatives(a[0][2], b[0][2], c[0][2])[0], derivatives(a[1][0], b[1][0], c[1][0])[1]
        yz, zz = derivatives(a[0][1], b[0][1], c[0][1])[1], derivatives(a[0][0], b[0][0], c[0][0])[2]
        mean = (xx + yy + zz) * f4(1 / 3)
        xx, yy, zz = xx - mean, yy - mean, zz - mean
        p = math.sqrt((xx * xx + yy * yy + zz * zz + f4(2) * (xy * xy + xz * xz + yz * yz)) * f4(1 / 6))
        det = xx * (yy * zz - yz * yz) - xy * (xy * zz - yz * xz) + xz * (xy * yz - yy * xz)
        angle = math.acos(min(max(det / (f4(2) * p * p * p + f4(1e-37)), f4(-1)), f4(1))) * f4(1 / 3)
        high, low = mean + f4(2) * p * math.cos(angle), mean + f4(2) * p * math.cos(angle + f4(2 * math.pi / 3))
        middle = f4(3) * mean - high - low
        if middle >= 0 or high > -middle:
            return f4(0)
        plate, blob = middle * middle / (low * low), high * high / (middle * low)
        strength = (low * low + middle * middle + high * high) / (f4(2) * gamma * gamma)
        return (f4(1) - math.exp(f4(-2) * plate)) * math.exp(f4(-2) * blob) * (f4(1) - math.exp(-strength))

    @inline
    def cell_of(position, size):
        position = min(max(position, f4(0)), f4(size - 1))
        cell = min(int(position), size - 2)
        return cell, position - f4(cell)

    @inline
    def velocity(flow, x, y, z):
        (i, s), (j, t), (k, r) = cell_of(x, len(flow)), cell_of(y, len(flow)), cell_of(z, len(flow))
        u = v = w = f4(0)
        for c in range(2):
            for b in range(2):
                for a in range(2):
                    weight = (r if c else f4(1) - r) * (t if b else f4(1) - t) * (s if a else f4(1) - s)
                    u += weight * flow[k + c, j + b, i + a, 0]
                    v += weight * flow[k + c, j + b, i + a, 1]
                    w += weight * flow[k + c, j + b, i + a, 2]
        return u, v, w

    @inline
    def trace(seed, flow, stride, path):
        x, y, z, half = seed[0], seed[1], seed[2], f4(0.5) * stride
        for step in range(len(path)):
            if min(x, y, z) < f4(0) or max(x, y, z) >= f4(len(flow) - 1):
                return step
            path[step, 0], path[step, 1], path[step, 2] = x, y, z
            u, v, w = velocity(flow, x, y, z)
            u, v, w = velocity(flow, x + half * u, y + half * v, z + half * w)
            x, y, z = x + stride * u, y + stride * v, z + stride * w
        return len(path)

    def over_voxels(function):
        def on_gpu(volume, argument, out):
            x, y, z = cuda.grid(3)
            if max(x, y, z) < len(out):
                out[z, y, x] = function(z, y, x, volume, argument)

        def on_cpu(volume, argument, out):
            for z in numba.prange(len(out)):
                for y in range(len(out)):
                    for x in range(len(out)):
                        out[z, y, x] = function(np.int64(z), y, x, volume, argument)

        kernel = cuda.jit(on_gpu, fastmath=True) if gpu else numba.njit(on_cpu, parallel=True, fastmath=True)

        def apply(volume, argument):
            out, n = empty(volume.shape, "f4"), len(volume)
            (kernel[(-(-n // 32), -(-n // 4), -(-n // 2)), (32, 4, 2)] if gpu else kernel)(volume, argument, out)
            return out

        return apply

    def lines_on_gpu(seeds, flow, stride, points, lengths):
        line = cuda.grid(1)
        if line < len(seeds):
            lengths[line] = trace(seeds[line], flow, stride, points[line])

    def lines_on_cpu(seeds, flow, stride, points, lengths):
        for line in numba.prange(len(seeds)):
            lengths[line] = trace(seeds[line], flow, stride, points[line])

    empty = cuda.device_array if gpu else np.empty
    return SimpleNamespace(
        resample=over_voxels(resample),
        passes=[over_voxels(smoothing(*axis)) for axis in np.eye(3, dtype=int).tolist()],
        frangi=over_voxels(frangi),
        lines=cuda.jit(lines_on_gpu, fastmath=True) if gpu else numba.njit(lines_on_cpu, parallel=True, fastmath=True),
        empty=empty,
        put=cuda.to_device if gpu else np.asarray,
        get=(lambda array: array.copy_to_host()) if gpu else np.asarray,
        finished=lambda result: (gpu and cuda.synchronize()) or result,
    )


def resample(data, gpu):
    k = kernels(gpu)
    volume, affine = k.put(data.volume), k.put(np.column_stack([data.matrix, data.offset]))
    return lambda: k.finished(k.resample(volume, affine)), k.get


def vesselness(data, gpu):
    k = kernels(gpu)
    volume, weights = k.put(data.volume), k.put(gaussian_weights(data.sigma))

    def call():
        smooth = volume
        for apply in k.passes:
            smooth = apply(smooth, weights)
        return k.finished(k.frangi(smooth, np.float32(data.gamma)))

    return call, k.get


def streamlines(data, gpu):
    k = kernels(gpu)
    flow, seeds, count = k.put(data.flow), k.put(data.seeds), len(data.seeds)

    def call():
        points, lengths = k.empty((count, data.steps, 3), "f4"), k.empty(count, "i4")
        (k.lines[-(-count // 128), 128] if gpu else k.lines)(seeds, flow, np.float32(data.stride), points, lengths)
        return k.finished((points, lengths))

    return call, lambda lines: tuple(map(k.get, lines))
