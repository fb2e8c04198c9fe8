"""The tasks in SciPy and NumPy, whose results are the reference."""

import numpy as np
from scipy import ndimage

# A cubic B-spline and its first two derivatives, at whole positions.
SPLINE = [[1 / 6, 4 / 6, 1 / 6], [-0.5, 0, 0.5], [1, -2, 1]]


def resample(data, _):
    matrix, offset = data.matrix[::-1, ::-1], data.offset[::-1]
    return lambda: ndimage.affine_transform(data.volume, matrix, offset, order=3, prefilter=False), None


def vesselness(data, _):
    def call():
        smooth = ndimage.gaussian_filter(data.volume, data.sigma, mode="nearest")
        hessian = np.zeros((*smooth.shape, 3, 3), "f4")
        for row, column in zip(*np.tril_indices(3)):
            entry = smooth
            for axis in range(3):
                entry = ndimage.correlate1d(entry, SPLINE[[row, column].count(axis)], axis, mode="nearest")
            hessian[..., row, column] = entry
        low, middle, high = np.moveaxis(np.linalg.eigvalsh(hessian), -1, 0)
        with np.errstate(all="ignore"):
            plate, blob = (middle / low) ** 2, high**2 / (middle * low)
            strength = (low**2 + middle**2 + high**2) / (2 * data.gamma**2)
            value = (1 - np.exp(-2 * plate)) * np.exp(-2 * blob) * (1 - np.exp(-strength))
        # The measure jumps where two eigenvalues cancel, so there rounding alone decides it.
        return np.where(np.abs(high + middle) < 1e-6, np.nan, np.where((middle < 0) & (high <= -middle), value, 0))

    return call, None


def streamlines(data, _):
    components = np.moveaxis(data.flow, -1, 0).copy()

    def velocity(pos):
        return np.stack([ndimage.map_coordinates(each, pos.T[::-1], order=1, mode="nearest") for each in components], 1)

    def call():
        pos, alive = data.seeds, np.arange(len(data.seeds))
        points, lengths = np.zeros((len(pos), data.steps, 3), "f4"), np.zeros(len(pos), "i4")
        for step in range(data.steps):
            inside = ((pos >= 0) & (pos < len(data.flow) - 1)).all(1)
            pos, alive = pos[inside], alive[inside]
            points[alive, step], lengths[alive] = pos, step + 1
            pos = pos + data.stride * velocity(pos + 0.5 * data.stride * velocity(pos))
        return points, lengths

    return call, None


def gaussian_weights(sigma):
    """SciPy's, for the libraries that must smooth by themselves."""
    reach = int(4 * sigma + 0.5)
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    return (weights / weights.sum()).astype("f4")
