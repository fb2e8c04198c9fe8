"""Collects test files, each with what a program should find in it. A script ends by printing them as JSON."""

import json
import os

import numpy as np

random = np.random.default_rng(14)
found = []


def noise(shape, dtype="int16"):
    return random.integers(1, 120, shape).astype(dtype)


def affine(spacing=(1, 1, 1), origin=(0, 0, 0), turn=None):
    matrix = np.eye(4)
    matrix[:3, :3] = (np.eye(3) if turn is None else turn) * spacing
    matrix[:3, 3] = origin
    return matrix


def rotation():
    turn, _ = np.linalg.qr(random.normal(size=(3, 3)))
    return turn * np.linalg.det(turn)


def from_zyx(array, dimension=3):
    """Reverses the spatial axes, and leaves the components last."""
    return np.transpose(array, [*reversed(range(dimension)), *range(dimension, array.ndim)])


def symmetric(shape):
    half = noise((*shape, 3, 3), "float32")
    return half + np.swapaxes(half, -1, -2)


def packed(tensors, order):
    return np.stack([tensors[..., "xyz".index(a), "xyz".index(b)] for a, b in order.split(",")], -1)


def reads(name, values, to_world=None, dimension=3, args=()):
    """`values` is indexed by x, y, z and then the components, and `to_world` takes those indices to positions."""
    sizes = values.shape[:dimension]
    indices = np.vstack([[0] * dimension, np.subtract(sizes, 1), random.integers(0, sizes, (60, dimension))])
    points = np.pad(indices, ((0, 0), (0, 3 - dimension)))
    matrix = np.eye(4) if to_world is None else to_world
    positions = f"positions-{len(found)}.npy"
    np.save(positions, points @ matrix[:3, :3].T + matrix[:3, 3])
    expected = values[tuple(indices.T)].astype(float).ravel().tolist()
    kind = f"image({dimension})[{','.join(map(str, values.shape[dimension:]))}]"
    found.append({"name": name, "type": kind, "args": ["-at", positions, *args], "values": expected})


def refused(name, message, kind="image(3)[]"):
    found.append({"name": name, "type": kind, "args": [], "message": message})


def edit(name, old, new):
    with open(name, "rb") as file:
        contents = file.read()
    assert old in contents, (name, old)
    with open(name, "wb") as file:
        file.write(contents.replace(old, new, 1))


def cut(name, fraction=0.9):
    os.truncate(name, int(os.path.getsize(name) * fraction))


def finish():
    print(json.dumps(found))
