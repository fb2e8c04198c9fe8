"""The tasks in NVIDIA Warp. On the CPU it uses one thread."""

import warp as wp
from with_scipy import gaussian_weights

wp.set_module_options({"enable_backward": False, "fast_math": True})
Volume = wp.array3d(dtype=float)
Flow = wp.array3d(dtype=wp.vec3)


@wp.func
def at(volume: Volume, z: int, y: int, x: int):
    last = volume.shape[0] - 1
    return volume[wp.clamp(z, 0, last), wp.clamp(y, 0, last), wp.clamp(x, 0, last)]


@wp.func
def spline(t: float):
    s = 1.0 - t
    return wp.vec4(s * s * s, 4.0 + t * t * (3.0 * t - 6.0), 4.0 + s * s * (3.0 * s - 6.0), t * t * t) / 6.0


@wp.kernel
def resample_kernel(volume: Volume, matrix: wp.mat33, offset: wp.vec3, out: Volume):
    z, y, x = wp.tid()
    p = matrix * wp.vec3(float(x), float(y), float(z)) + offset
    cell = wp.vec3(wp.floor(p[0]), wp.floor(p[1]), wp.floor(p[2]))
    wx = spline(p[0] - cell[0])
    wy = spline(p[1] - cell[1])
    wz = spline(p[2] - cell[2])
    total = 0.0
    for k in range(4):
        for j in range(4):
            for i in range(4):
                sample = at(volume, int(cell[2]) + k - 1, int(cell[1]) + j - 1, int(cell[0]) + i - 1)
                total += wz[k] * wy[j] * wx[i] * sample
    out[z, y, x] = total


@wp.kernel
def smooth_kernel(volume: Volume, weights: wp.array(dtype=float), step: wp.vec3i, out: Volume):
    z, y, x = wp.tid()
    total = float(0.0)  # noqa: UP018 (Warp takes a bare literal for a constant)
    for tap in range(weights.shape[0]):
        d = tap - weights.shape[0] // 2
        total += weights[tap] * at(volume, z + d * step[0], y + d * step[1], x + d * step[2])
    out[z, y, x] = total


@wp.kernel
def frangi_kernel(volume: Volume, gamma: float, out: Volume):
    z, y, x = wp.tid()
    w0 = wp.vec3(1.0, 4.0, 1.0) / 6.0
    w1 = wp.vec3(-0.5, 0.0, 0.5)
    w2 = wp.vec3(1.0, -2.0, 1.0)
    diagonal = wp.vec3()
    mixed = wp.vec3()
    for k in range(3):
        for j in range(3):
            row = wp.vec3(
                at(volume, z + k - 1, y + j - 1, x - 1),
                at(volume, z + k - 1, y + j - 1, x),
                at(volume, z + k - 1, y + j - 1, x + 1),
            )
            value = wp.dot(w0, row)
            slope = wp.dot(w1, row)
            diagonal += wp.vec3(w0[k] * w0[j] * wp.dot(w2, row), w0[k] * w2[j] * value, w2[k] * w0[j] * value)
            mixed += wp.vec3(w1[k] * w1[j] * value, w1[k] * w0[j] * slope, w0[k] * w1[j] * slope)
    mean = (diagonal[0] + diagonal[1] + diagonal[2]) / 3.0
    d = diagonal - wp.vec3(mean)
    p = wp.sqrt((wp.dot(d, d) + 2.0 * wp.dot(mixed, mixed)) / 6.0)
    det = d[0] * d[1] * d[2] + 2.0 * mixed[0] * mixed[1] * mixed[2] - wp.dot(d, wp.cw_mul(mixed, mixed))
    angle = wp.acos(wp.clamp(det / (2.0 * p * p * p + 1e-37), -1.0, 1.0)) / 3.0
    high = mean + 2.0 * p * wp.cos(angle)
    low = mean + 2.0 * p * wp.cos(angle + 2.0943951)
    middle = 3.0 * mean - high - low
    measure = 0.0
    if middle < 0.0 and high <= -middle:
        strength = (low * low + middle * middle + high * high) / (2.0 * gamma * gamma)
        measure = (1.0 - wp.exp(-2.0 * middle * middle / (low * low))) * wp.exp(-2.0 * high * high / (middle * low))
        measure *= 1.0 - wp.exp(-strength)
    out[z, y, x] = measure


@wp.func
def velocity(flow: Flow, position: wp.vec3):
    last = flow.shape[0] - 1
    p = wp.min(wp.max(position, wp.vec3(0.0)), wp.vec3(float(last)))
    i = wp.min(int(p[0]), last - 1)
    j = wp.min(int(p[1]), last - 1)
    k = wp.min(int(p[2]), last - 1)
    t = p - wp.vec3(float(i), float(j), float(k))
    a = wp.lerp(flow[k, j, i], flow[k, j, i + 1], t[0])
    b = wp.lerp(flow[k, j + 1, i], flow[k, j + 1, i + 1], t[0])
    c = wp.lerp(flow[k + 1, j, i], flow[k + 1, j, i + 1], t[0])
    d = wp.lerp(flow[k + 1, j + 1, i], flow[k + 1, j + 1, i + 1], t[0])
    return wp.lerp(wp.lerp(a, b, t[1]), wp.lerp(c, d, t[1]), t[2])


@wp.kernel
def trace_kernel(
    flow: Flow,
    seeds: wp.array(dtype=wp.vec3),
    stride: float,
    points: wp.array2d(dtype=wp.vec3),
    lengths: wp.array(dtype=int),
):
    line = wp.tid()
    p = seeds[line]
    step = int(0)  # noqa: UP018, RUF046
    while step < points.shape[1] and wp.min(p) >= 0.0 and wp.max(p) < float(flow.shape[0] - 1):
        points[line, step] = p
        p += stride * velocity(flow, p + 0.5 * stride * velocity(flow, p))
        step += 1
    lengths[line] = step


def put(array, dtype, gpu):
    return wp.array(array, dtype=dtype, device="cuda" if gpu else "cpu")


def over_voxels(kernel, volume, *arguments):
    out = wp.empty_like(volume)
    wp.launch(kernel, volume.shape, [volume, *arguments, out], device=volume.device)
    return out


def finished(result):
    wp.synchronize()
    return result


def resample(data, gpu):
    volume, matrix, offset = put(data.volume, float, gpu), wp.mat33(*data.matrix.flat), wp.vec3(*data.offset)
    return lambda: finished(over_voxels(resample_kernel, volume, matrix, offset)), wp.array.numpy


def vesselness(data, gpu):
    volume, weights = put(data.volume, float, gpu), put(gaussian_weights(data.sigma), float, gpu)

    def call():
        smooth = volume
        for step in (wp.vec3i(1, 0, 0), wp.vec3i(0, 1, 0), wp.vec3i(0, 0, 1)):
            smooth = over_voxels(smooth_kernel, smooth, weights, step)
        return finished(over_voxels(frangi_kernel, smooth, data.gamma))

    return call, wp.array.numpy


def streamlines(data, gpu):
    flow, seeds = put(data.flow, wp.vec3, gpu), put(data.seeds, wp.vec3, gpu)

    def call():
        points = wp.empty((len(seeds), data.steps), wp.vec3, flow.device)
        lengths = wp.empty(len(seeds), int, flow.device)
        wp.launch(trace_kernel, len(seeds), [flow, seeds, data.stride, points, lengths], device=flow.device)
        return finished((points, lengths))

    return call, lambda lines: tuple(each.numpy() for each in lines)
