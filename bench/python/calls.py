"""The time of a whole call to a program that does next to nothing, for volumes of several sizes.

python3 bench/python/calls.py [--target cuda]
"""

import argparse
import sys
import timeit
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "python"))

import diderot

PROBE = """#version 2.0
input image(3)[] volume;
input real gain = 1;
strand S(int i) { output real value = gain * (volume ⊛ tent)([i, 0, 0]); update { stabilize; } }
create_array { S(i) | i in 0..3 }
"""

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--target", default="parallel")
target = parser.parse_args().target
probe = diderot.compile(PROBE, target=target)

print(f"{'volume':>14} {'us a call':>10} {'over a copy of the volume':>26}")
for dtype in ("float32", "int16"):
    for size in (16, 128, 512):
        on_host = volume = np.zeros((size,) * 3, dtype)
        on_host[0, 0, :4] = [1, 2, 3, 4]
        if target == "cuda":
            import cupy

            volume = cupy.asarray(on_host)
        value = probe(volume=volume, gain=2).value
        assert (value.numpy() if target == "cuda" else value).tolist() == [2, 4, 6, 8]
        call = np.median(timeit.repeat("probe(volume=volume, gain=2).value", number=1, repeat=2000, globals=globals()))
        copy = min(timeit.repeat(on_host.copy, number=1, repeat=2))
        print(f"{dtype:>8} {size:>4}³ {call * 1e6:>10.1f} {call / copy:>26.4f}")
