"""Checks the Python package on a real CUDA device, with PyTorch, CuPy and JAX.

    python3 test/gpu/dlpack.py [torch] [cupy] [jax] [numpy]

Each library gets a process of its own, and each check a line, so that one failure hides no other.
"""

import faulthandler
import functools
import gc
import os
import subprocess
import sys
import threading
import traceback
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "python"))
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

import diderot

COPY = """#version 2.0
input image(3)[] img;
input real gain = 1;
strand S(int z, int y, int x) {
  output real value = 0;
  output bool large = false;
  update { value = gain * (img ⊛ tent)([x, y, z]); large = value > 50; stabilize; }
}
create_array { S(z, y, x) | z in 0..size(img)[2] - 1, y in 0..size(img)[1] - 1, x in 0..size(img)[0] - 1 }
"""
FLOW = """#version 2.0
input image(2)[2] flow;
input vec2[] seeds;
vec2 drift = (flow ⊛ tent)([0, 0]);
strand S(vec2 seed) {
  vec2 pos = seed;
  output vec2[] path = {};
  update { if (pos[0] >= 3) stabilize; path = path @ pos; pos += (flow ⊛ tent)(pos) + drift; }
}
create_collection { S(seed) | seed in seeds }
"""
VOLUME = np.random.default_rng(1).integers(0, 100, (48, 56, 64)).astype("f4")
LARGE = (256, 256, 256)


@functools.cache
def program(text, **options):
    return diderot.compile(text, target="cuda", **options)


class Torch:
    def __init__(self):
        import torch

        self.xp = torch
        self.stream = lambda: torch.cuda.stream(torch.cuda.Stream())

    def put(self, array):
        return self.xp.from_numpy(array).cuda()

    def get(self, array):
        return array.cpu().numpy()

    def address(self, array):
        return array.data_ptr()

    def take(self, array):
        return self.xp.from_dlpack(array)

    def views(self, array):
        return array.permute(2, 0, 1), array[:, ::2], array.bfloat16(), array.clone().requires_grad_()


class CuPy:
    def __init__(self):
        import cupy

        self.put, self.get, self.take = cupy.asarray, cupy.asnumpy, cupy.from_dlpack
        self.stream = lambda: cupy.cuda.Stream(non_blocking=True)

    def address(self, array):
        return array.data.ptr

    def views(self, array):
        return array.transpose(2, 0, 1), array[:, ::2], array[::-1]


class Jax:
    def __init__(self):
        import contextlib

        import jax

        self.put = lambda array: jax.device_put(array, jax.devices("gpu")[0])
        self.get, self.take, self.stream = np.asarray, jax.numpy.from_dlpack, contextlib.nullcontext

    def address(self, array):
        return array.unsafe_buffer_pointer()

    def views(self, array):
        return array.transpose(2, 0, 1), array.astype("bfloat16")


def in_and_out(library):
    result = program(COPY)(img=library.put(VOLUME), gain=2)
    taken = library.take(result.value)
    assert library.address(taken) == result.value.address, "the output was copied"
    assert_array_equal(result.value.numpy(), 2 * VOLUME)
    large = library.take(result.large)
    del result
    program(COPY)(img=library.put(VOLUME), gain=5)
    assert_array_equal(library.get(taken), 2 * VOLUME)
    assert_array_equal(library.get(large), 2 * VOLUME > 50)


def input_is_shared(library):
    for dtype in ("f4", "i2"):
        array = library.put(VOLUME.astype(dtype))
        with program(COPY).steps(img=array) as run:
            assert run._arguments.arrays[0][1].samples == library.address(array)
            assert_array_equal(run.finish().value.numpy(), VOLUME)


def changed_input(library):
    array = library.put(VOLUME)
    program(COPY)(img=array)
    array += 1
    assert_array_equal(program(COPY)(img=array).value.numpy(), VOLUME + 1)


def other_types_and_layouts(library):
    for dtype in ("f2", "f8", "i4", "?"):
        assert_array_equal(program(COPY)(img=library.put(VOLUME.astype(dtype))).value.numpy(), VOLUME.astype(dtype))
    odd = VOLUME[:, 1:, 1:].copy()
    assert_array_equal(program(COPY)(img=library.put(odd)[1:]).value.numpy(), odd[1:])
    for view in library.views(library.put(VOLUME)):
        expected = library.get(view.detach().float() if hasattr(view, "detach") else view).astype("f4")
        assert_array_equal(program(COPY)(img=view).value.numpy(), expected)


def waits_for_the_producer(library):
    zeros = library.put(np.zeros(LARGE, "f4"))
    for _ in range(3):
        library.get(zeros[0, 0])
        with library.stream():
            array = zeros + 0
            for _ in range(500):
                array += 1
            value = program(COPY)(img=array).value
        assert (value.numpy() == 500).all()


def outlives_work_of_the_consumer(library):
    ones = library.put(np.ones(LARGE, "f4"))
    library.get(ones[0, 0])
    with library.stream():
        taken = library.take(program(COPY)(img=ones).value)
        total = taken * 0
        for _ in range(500):
            total += taken
        del taken
        gc.collect()
        for _ in range(3):
            program(COPY, keep_on_gpu=True)(img=np.zeros(LARGE, "f4"))
            program(COPY)(img=ones, gain=7)
        assert (library.get(total) == 500).all()


def sequences_and_vectors(library):
    flow = np.broadcast_to(np.float32([0.5, 0.25]), (8, 8, 2)).copy()
    seeds = np.float32([[0, 0], [2, 1], [5, 5]])
    lines = program(FLOW)(flow=library.put(flow), seeds=library.put(seeds)).path
    assert [line.numpy().tolist() for line in lines] == [[[0, 0], [1, 0.5], [2, 1]], [[2, 1]], []]
    assert_allclose(library.get(library.take(lines[0])), [[0, 0], [1, 0.5], [2, 1]])


def host_arrays(_):
    assert_array_equal(program(COPY)(img=VOLUME[::-1], gain=2).value, 2 * VOLUME[::-1])
    lines = program(FLOW)(flow=np.ones((4, 4, 2)), seeds=[[0, 0], [9, 9]]).path
    assert [line.tolist() for line in lines] == [[[0, 0], [2, 2]], []]


def chained_programs(_):
    first = program(COPY, keep_on_gpu=True)(img=VOLUME, gain=2)
    assert_array_equal(program(COPY, keep_on_gpu=False)(img=first.value, gain=3).value, 6 * VOLUME)
    assert_array_equal(program(COPY)(img=first.to_image("value")).value.numpy(), 2 * VOLUME)
    assert first._repr_png_().startswith(b"\x89PNG")


def threads(_):
    def work(gain):
        results[gain] = [program(COPY, keep_on_gpu=True)(img=VOLUME, gain=gain).value for _ in range(20)]

    results = {}
    program(COPY, keep_on_gpu=True)
    workers = [threading.Thread(target=work, args=[gain]) for gain in range(8)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    for gain in range(8):
        for value in results.pop(gain):
            assert_array_equal(value.numpy(), gain * VOLUME)


def no_leak(_):
    import cupy

    array = cupy.asarray(VOLUME)

    def free_after(calls):
        for _ in range(calls):
            cupy.from_dlpack(program(COPY)(img=array).value)
        cupy.cuda.Device().synchronize()
        return cupy.cuda.runtime.memGetInfo()[0]

    lost = free_after(100) - free_after(10_000)
    assert lost <= 0, f"{lost} bytes"


SHARED = [
    in_and_out,
    input_is_shared,
    changed_input,
    other_types_and_layouts,
    waits_for_the_producer,
    outlives_work_of_the_consumer,
    sequences_and_vectors,
]
GROUPS = {
    "numpy": (lambda: None, [host_arrays, chained_programs, threads, no_leak]),
    "torch": (Torch, SHARED),
    "cupy": (CuPy, SHARED),
    "jax": (Jax, SHARED),
}


def check_group(name):
    open_library, checks = GROUPS[name]
    library, failures = open_library(), 0
    for check in checks:
        try:
            check(library)
            print(f"ok      {name} {check.__name__}", flush=True)
        except Exception:
            print(f"FAILED  {name} {check.__name__}\n{traceback.format_exc(-3)[-900:]}", flush=True)
            failures += 1
    return failures


if __name__ == "__main__":
    names = sys.argv[1:] or list(GROUPS)
    if len(names) == 1:
        faulthandler.enable(sys.stdout)
        sys.exit(check_group(names[0]))
    statuses = {name: subprocess.call([sys.executable, __file__, name]) for name in names}
    print("exit statuses:", statuses)
    sys.exit(any(statuses.values()))
