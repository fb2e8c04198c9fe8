"""Holds a built program of this folder to NumPy and SciPy. It runs in an empty folder, and fails with the difference.

judge.py NAME EXECUTABLE
"""

import hashlib
import subprocess
import sys
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage, stats

TYPES = {"float": "<f4", "double": "<f8", "int": "<i4", "long long int": "<i8"}
TURN = np.linalg.qr(np.array([[3.0, 1, 0.5], [-1, 3, 1], [0.3, -1, 3]]))[0]
SPACING = np.array([0.8, 1.25, 2.0])
ORIGIN = np.array([-30.0, 12, 45])


def vector(values):
    return "(" + ",".join(map(repr, map(float, values))) + ")"


def write_scan(name, samples, steps):
    """`samples` is indexed z, y, x and perhaps by component."""
    extra = samples.ndim == 4
    Path(name).write_bytes(
        f"NRRD0005\ntype: float\ndimension: {samples.ndim}\nsizes: {' '.join(map(str, samples.shape[::-1]))}\n"
        f"space: RAS\nkinds: {'list ' * extra}space space space\nspace origin: {vector(ORIGIN)}\n"
        f"space directions: {'none ' * extra}{' '.join(map(vector, steps.T))}\nendian: little\nencoding: raw\n\n".encode()
        + samples.astype("<f4").tobytes()
    )


def read(name):
    header, samples = Path(f"{name}.nrrd").read_bytes().split(b"\n\n", 1)
    fields = dict(line.split(": ", 1) for line in header.decode().splitlines() if ": " in line)
    shape = [int(size) for size in reversed(fields["sizes"].split())]
    return np.frombuffer(samples, TYPES[fields["type"]]).reshape(shape), fields


def run(*options):
    subprocess.run([sys.argv[2], *map(str, options)], check=True)


def map_over(scan, steps, *options):
    write_scan("scan.nrrd", scan, steps)
    write_scan("pairs.nrrd", np.stack([scan, -2 * scan], axis=-1), steps)
    run("-scan", "scan.nrrd", "-pairs", "pairs.nrrd", *options)


def voxels():
    scan = np.random.default_rng(1).normal(size=(5, 7, 9)).astype("f4")
    steps = TURN * SPACING
    indices = np.stack(np.indices(scan.shape)[::-1], axis=-1)

    for space, signs in [("RAS", np.ones(3)), ("LPS", np.array([-1, -1, 1]))]:
        map_over(scan, steps, "--space", space)
        position, fields = read("position")
        assert_allclose(position, (indices @ steps.T + ORIGIN) * signs, atol=1e-4)
        assert fields["space"][0] == space[0].lower()
        assert fields["space origin"] == vector(ORIGIN * signs).replace(".0", "")
        written = [step.strip("()").split(",") for step in fields["space directions"].split()[1:]]
        assert_allclose(np.array(written, float), steps.T * signs)
        assert_allclose(read("index")[0], indices, atol=1e-4)
        places = [ORIGIN, steps @ [1, 2, 3] + ORIGIN, steps[:, 0], steps[:, 1], steps @ [2, 2, 0] + ORIGIN]
        facts = [SPACING, *(np.array(places) * signs), [scan.max(), scan.size, 0]]
        assert_allclose(read("facts")[0][0, 0, 0], np.ravel(facts), atol=1e-4)

    widths = 1.5 / SPACING[::-1]
    modes = ["nearest", "reflect", "wrap", "constant"]
    expected = [ndimage.gaussian_filter(scan, widths, mode=mode, cval=3) for mode in modes]
    assert_allclose(read("smoothed")[0], np.stack(expected, axis=-1), atol=2e-6)
    expected = [ndimage.gaussian_filter(k * scan, widths, mode="constant", cval=fill) for k, fill in [(1, 1), (-2, 2)]]
    assert_allclose(read("softPair")[0], np.stack(expected, axis=-1), atol=2e-6)

    # A NaN stays in its own voxel, and each border decides what lies beyond the image.
    scan[2, 3, 4] = np.nan
    for shift in [(0.3, -0.4, 0.45), (2.6, -8.2, 1.4), (-3.3, 1.2, 0)]:
        map_over(scan, steps, "-shift", *(steps @ shift))
        x, y, z = np.moveaxis(np.floor(indices + shift + 0.5).astype(int) + 20, -1, 0)
        padded = [np.pad(scan, 20, mode) for mode in ["edge", "symmetric", "wrap"]]
        padded += [np.pad(scan, 20, constant_values=-7), np.pad(np.ones_like(scan), 20)]
        assert_array_equal(read("nearby")[0], np.stack([each[z, y, x] for each in padded], axis=-1))
        assert_array_equal(read("pair")[0][..., 1], -2 * padded[0][z, y, x])
    map_over(scan, steps, "-shift", "nan", 0, 0)
    assert np.isnan(read("nearby")[0][..., :4]).all()

    # On a sheared grid, a point still spreads into a ball in world space.
    point = np.zeros((21, 41, 31), "f4")
    point[10, 20, 15] = 1
    map_over(point, TURN @ np.array([[1, 0, 0], [0, 1, 0.9], [0, 0, 1.6]]), "-width", 3)
    weights, offsets = read("smoothed")[0][..., 0].ravel(), read("position")[0].reshape(-1, 3)
    assert_allclose(np.cov(offsets.T, aweights=weights, ddof=0), 9 * np.eye(3), atol=0.03)

    for width, message in [(-1, "must be 0 or more"), (1e9, "at most 1000 samples")]:
        refused = subprocess.run(
            [sys.argv[2], "-scan", "scan.nrrd", "-pairs", "pairs.nrrd", "-width", str(width)], capture_output=True
        )
        assert refused.returncode == 1 and message.encode() in refused.stderr, refused


def walkers(seed):
    run("-reals", "reals.txt", "-seed", seed)
    who, first, later, whole = (read(name)[0] for name in ["who", "first", "later", "whole"])
    order = np.lexsort((first, who[:, 1], who[:, 0]))
    return who[order], first[order], later[order], whole[order]


def chance():
    reals = [2.9, -2.9, 0.4, -0.0, 16777216, 1e30, -1e30, np.inf, -np.inf, np.nan]
    Path("reals.txt").write_text("\n".join(map(str, reals)))
    who, first, later, whole = walkers(0)
    ends = np.iinfo(whole.dtype)
    assert whole[who[:, 1] == 0][:10].T.tolist() == [
        [2, -2, 0, 0, 16777216, ends.max, ends.min, ends.max, ends.min, 0],
        [2, 2, 2, 2, 2, 2, 2, 0, 0, 1],
    ]

    assert len(who) == 5 * 4000
    other = walkers(1)
    for sample, law in [(first, "uniform"), (later[:, 0], "uniform"), (later[:, 1], "norm"), (other[1], "uniform")]:
        assert stats.kstest(sample, law).pvalue > 1e-3
    assert_allclose([later[who[:, 0] % 4 == k, 2].var() for k in range(4)], np.arange(1, 5) / 12, rtol=0.08)
    assert len(set(later[:, 3])) == 1 and later[0, 3] != other[2][0, 3]
    # Within a strand, from parent to child, between neighbours and between seeds.
    series = [first, later[:, 0], later[:, 1], np.roll(later[:, 0], 1), np.roll(later[:, 0], 5), other[2][:, 0]]
    assert np.abs(np.corrcoef(series) - np.eye(len(series))).max() < 0.03
    # No target, precision or release may change the numbers.
    drawn = np.stack([first, later[:, 0], later[:, 3]]).astype("<f4").tobytes()
    assert hashlib.sha256(drawn).hexdigest().startswith("3e47d14d528ce812")


{"voxels": voxels, "chance": chance}[sys.argv[1]]()
