"""Describes arrays to the runtime, whose axes run the other way: the components first, then x, y and z."""

from __future__ import annotations

import os
from ctypes import pointer
from typing import Union

import numpy as np
from numpy.typing import NDArray

from .dlpack import DeviceArray
from .native import KINDS, MOST_AXES, SCALAR_OF, Array, CArray, CNamedOutput
from .runtime import Runtime, any_runtime

Samples = Union[Array, DeviceArray]
Affine = NDArray[np.float64]
Path = Union[str, "os.PathLike[str]"]


def as_numbers(value: object) -> Array:
    """Copies only what the runtime cannot read: another byte order, or a width that it lacks."""
    if isinstance(value, np.ma.MaskedArray) and value.mask.any():
        raise TypeError("Diderot has no masks; fill the masked samples first")
    array = np.asarray(value)
    dtype = array.dtype
    if dtype in SCALAR_OF:
        return array
    if dtype.kind not in "iuf":
        raise TypeError(f"it holds {dtype}" if array.ndim > 0 else f"it is a {type(value).__name__}")
    if dtype.kind != "f":
        return array.astype(dtype.newbyteorder("="))
    return array.astype(np.float32 if dtype.itemsize <= 4 else np.float64)


def on_host(samples: Samples) -> Array:
    return samples.numpy() if isinstance(samples, DeviceArray) else samples


def describe(samples: Samples, components: str | None, others: str) -> CArray:
    """`components` is the kind of the last axis, if that holds components, and `others` the kind of the rest."""
    rank = len(samples.shape)
    if rank > MOST_AXES:
        raise ValueError(f"an array has at most {MOST_AXES} axes, not {rank}")
    if isinstance(samples, DeviceArray):
        described = CArray(samples.address, is_on_device=True, device=samples.device)
    else:
        described = CArray(samples.ctypes.data)
    described.scalar, described.rank = SCALAR_OF[samples.dtype], rank
    axes, kind = described.axes, KINDS.index(others)
    for index, (size, stride) in enumerate(zip(samples.shape[::-1], samples.strides[::-1])):
        axes[index] = size, stride, kind
    if components:
        axes[0].kind = KINDS.index(components)
    # The description holds only the samples' address.
    described.lender = samples
    return described


def place(described: CArray, affine: Affine, space: str | None) -> None:
    """The affine's columns belong to the last axes."""
    *directions, origin = affine[:-1].T.tolist()
    described.world_dimension, described.origin = len(origin), tuple(origin)
    described.space = space and space.encode()
    for index, direction in enumerate(directions, described.rank - len(directions)):
        described.axes[index].direction = tuple(direction)


def affine_of(described: CArray, dimension: int) -> Affine | None:
    world = described.world_dimension
    if world == 0:
        return None
    columns = [axis.direction[:world] for axis in described.axes[described.rank - dimension : described.rank]]
    return np.array([*([*column, 0] for column in columns), [*described.origin[:world], 1]]).T


def save(path: Path, outputs: list[tuple[bytes, CArray, CArray | None]], world: CArray | None = None) -> None:
    """Writes the first output. Each has a name, its values, and lengths if it is a dynamic sequence."""
    name = os.fsencode(path)
    if b"\0" in name:
        raise ValueError("a file's name cannot hold a zero byte")
    named = [CNamedOutput(key, pointer(values), lengths and pointer(lengths)) for key, values, lengths in outputs]
    runtime = any_runtime()
    runtime.check(runtime.library.diderot_save(name, (CNamedOutput * len(named))(*named), len(named), world))


class DeviceMemory:
    """Owns an output that the runtime has left on its device."""

    def __init__(self, runtime: Runtime, described: CArray) -> None:
        self._runtime, self._described = runtime, described

    def download(self, address: int, to: Array) -> None:
        runtime, offset = self._runtime, address - self._described.samples
        runtime.check(runtime.library.diderot_array_download(self._described, offset, to.nbytes, to.ctypes.data))

    def __del__(self) -> None:
        self._described.release(self._described.owner)
