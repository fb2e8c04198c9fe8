"""Three everyday tasks from Python: dbuild beside SciPy, Numba, Warp and Dr.Jit, as far as those are installed.

    python3 bench/python/tasks.py [--gpu] [--size 192] [--repeat 5]

Each time is the best of several whole calls, after one that compiles. It includes allocating the outputs and waiting
for the device. The inputs are already in each library's own arrays. Every result is checked against SciPy's.
"""

import argparse
import importlib
import sys
import time
import traceback
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "python"))

LIBRARIES = ["dbuild", "scipy", "numba", "warp", "drjit"]


def make_data(size):
    """Arrays are indexed [z, y, x], and positions are (x, y, z)."""
    random = np.random.default_rng(1)
    noise = [ndimage.gaussian_filter(random.standard_normal((size,) * 3, np.float32), 4) for _ in range(2)]
    # Two smooth functions vanish together along curves, which makes tubes.
    tubes = np.exp(-8 * sum((each / each.std()) ** 2 for each in noise))
    centre = np.full(3, (size - 1) / 2)
    matrix = 0.55 * Rotation.from_rotvec([0.3, 0.4, 0.5]).as_matrix()
    z, y, x = np.indices((size,) * 3, np.float32) / size - 0.5
    return SimpleNamespace(
        volume=(tubes + 0.02 * random.standard_normal(tubes.shape)).astype("f4"),
        matrix=matrix.astype("f4"),
        offset=(centre - matrix @ centre).astype("f4"),
        sigma=1.5,
        gamma=0.05,
        flow=np.stack([-3 * y + 0.3 * np.sin(9 * z), 3 * x, 0.3 + 0.2 * np.cos(7 * x)], -1).astype("f4"),
        seeds=random.uniform(0.1 * size, 0.9 * size, (size**3 // 100, 3)).astype("f4"),
        stride=size / 200,
        steps=200,
    )


def compare_volumes(got, expected):
    """NaN in the reference marks a value that is undecided."""
    decided = ~np.isnan(expected)
    error = np.abs(got - expected)[decided].max() / np.abs(expected[decided]).max()
    return error < 1e-3, f"largest error {error:.0e}; {decided.size - decided.sum()} voxels undecided"


def compare_lines(got, expected):
    """Lines come packed, or padded to one length. Rounding can decide whether a last point is inside."""
    (points, lengths), (reference, reference_lengths) = got, expected
    steps = np.arange(reference.shape[1])
    if points.ndim == 2:
        padded = np.zeros_like(reference)
        padded[steps < lengths[:, None]] = points
        points = padded
    error = np.abs(points - reference)[steps < np.minimum(lengths, reference_lengths)[:, None]].max()
    unequal = np.mean(lengths != reference_lengths)
    return error < 0.01 and unequal < 1e-3, f"largest error {error:.0e} voxels; {unequal:.2%} of lengths differ"


def measure(call, repeat, clock):
    result, best = call(), np.inf
    for _ in range(repeat):
        del result
        start = clock()
        result = call()
        best = min(best, clock() - start)
    return result, best


def run_task(task, compare, data, options):
    """A library's module gives, for each task, the call to time and a function that brings its result to NumPy."""
    start = options.clock()
    expected = getattr(importlib.import_module("with_scipy"), task)(data, False)[0]()
    reference_seconds, own_seconds, all_agree = options.clock() - start, np.nan, True
    print(task)
    for name in options.libraries:
        try:
            if name == "scipy":
                seconds, note = reference_seconds, "the reference: one call, on the CPU"
            else:
                call, to_numpy = getattr(importlib.import_module(f"with_{name}"), task)(data, options.gpu)
                result, seconds = measure(call, options.repeat, options.clock)
                agrees, note = compare(to_numpy(result), expected)
                note, all_agree = note if agrees else f"DIFFERS: {note}", all_agree and agrees
            own_seconds = seconds if name == "dbuild" else own_seconds
            print(f"  {name:7} {seconds * 1e3:10.2f} ms {seconds / own_seconds:8.2f} x dbuild   {note}", flush=True)
        except ModuleNotFoundError as error:
            print(f"  {name:7} is not installed ({error})")
        except Exception:
            print(f"  {name:7} FAILED\n{traceback.format_exc()[-1200:]}")
            all_agree = False
    return all_agree


if __name__ == "__main__":
    tasks = {"resample": compare_volumes, "vesselness": compare_volumes, "streamlines": compare_lines}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpu", action="store_true")
    parser.add_argument(
        "--cpu-time",
        dest="clock",
        action="store_const",
        const=time.process_time,
        default=time.perf_counter,
        help="for a busy machine; use it with taskset on one core",
    )
    parser.add_argument("--size", type=int, default=192)
    parser.add_argument("--repeat", type=int, default=5)
    parser.add_argument("--libraries", nargs="+", choices=LIBRARIES, default=LIBRARIES)
    parser.add_argument("--tasks", nargs="+", choices=tasks, default=tasks)
    options = parser.parse_args()
    data = make_data(options.size)
    agreements = [run_task(task, tasks[task], data, options) for task in options.tasks]
    sys.exit(not all(agreements))
