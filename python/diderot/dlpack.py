"""Arrays on a CUDA device, which come and go through DLPack.

The runtime works in CUDA's legacy default stream. A producer is asked to make that stream wait for its own, and an
output is complete before a call returns, so a consumer may read it in any stream.
"""

from __future__ import annotations

import ctypes as c
import math
from collections.abc import Callable
from types import SimpleNamespace
from typing import Protocol, runtime_checkable

import numpy as np

from .native import Array, DType

CPU, CUDA, CUDA_HOST, CUDA_MANAGED = 1, 2, 3, 13
_LEGACY_DEFAULT_STREAM = 1
_VERSION = (1, 0)
_TYPE_CODES = {"i": 0, "u": 1, "f": 2, "b": 6}
_COMPLEX = 5
_KINDS = {code: kind for kind, code in _TYPE_CODES.items()}


class Producer(Protocol):
    @property
    def __dlpack__(self) -> Callable[..., object]: ...
    @property
    def __dlpack_device__(self) -> Callable[[], tuple[int, int]]: ...


class _Tensor(c.Structure):
    _fields_ = (
        ("data", c.c_void_p),
        ("device_type", c.c_int32),
        ("device_id", c.c_int32),
        ("ndim", c.c_int32),
        ("code", c.c_uint8),
        ("bits", c.c_uint8),
        ("lanes", c.c_uint16),
        ("shape", c.POINTER(c.c_int64)),
        ("strides", c.POINTER(c.c_int64)),
        ("byte_offset", c.c_uint64),
    )


class _VersionedTensor(c.Structure):
    _fields_ = (
        ("major", c.c_uint32),
        ("minor", c.c_uint32),
        ("manager_ctx", c.c_void_p),
        ("deleter", c.c_void_p),
        ("flags", c.c_uint64),
        ("tensor", _Tensor),
    )


_capsule_name = c.PYFUNCTYPE(c.c_char_p, c.py_object)(("PyCapsule_GetName", c.pythonapi))
_capsule_pointer = c.PYFUNCTYPE(c.c_void_p, c.py_object, c.c_char_p)(("PyCapsule_GetPointer", c.pythonapi))


def tensor_in(capsule: object) -> _Tensor:
    if _capsule_name(capsule) != b"dltensor_versioned":
        return _Tensor.from_address(_capsule_pointer(capsule, b"dltensor"))
    managed = _VersionedTensor.from_address(_capsule_pointer(capsule, b"dltensor_versioned"))
    if managed.major != _VERSION[0]:
        raise BufferError(f"DLPack {managed.major} is not supported")
    tensor: _Tensor = managed.tensor
    return tensor


@runtime_checkable
class Downloader(Protocol):
    def download(self, address: int, to: Array) -> None: ...


class DeviceArray:
    """A dense array on a CUDA device. `from_dlpack` of PyTorch, CuPy or JAX takes it without a copy."""

    def __init__(self, address: int, shape: tuple[int, ...], dtype: DType, device: int, owner: object) -> None:
        self.address, self.shape, self.dtype, self.device = address, shape, dtype, device
        self._owner = owner

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def strides(self) -> tuple[int, ...]:
        return tuple(self.dtype.itemsize * math.prod(self.shape[axis + 1 :]) for axis in range(len(self.shape)))

    def __len__(self) -> int:
        return self.shape[0]

    def __repr__(self) -> str:
        return f"DeviceArray(shape={self.shape}, dtype={self.dtype}, device={self.device})"

    def reshape(self, shape: tuple[int, ...]) -> DeviceArray:
        if math.prod(shape) != self.size:
            raise ValueError(f"cannot give an array of the shape {self.shape} the shape {shape}")
        return DeviceArray(self.address, shape, self.dtype, self.device, self._owner)

    def __getitem__(self, rows: slice) -> DeviceArray:
        if not isinstance(rows, slice) or rows.step not in (None, 1):
            raise TypeError("a DeviceArray only gives runs of rows; pass it to from_dlpack of an array library first")
        start, stop, _ = rows.indices(len(self))
        shape = (max(stop - start, 0), *self.shape[1:])
        return DeviceArray(self.address + start * self.strides[0], shape, self.dtype, self.device, self._owner)

    def numpy(self) -> Array:
        """Copies it to the host."""
        if not isinstance(self._owner, Downloader):
            raise TypeError("this array belongs to another library, which can copy it to the host")
        array = np.empty(self.shape, self.dtype)
        self._owner.download(self.address, array)
        return array

    def __array__(self, dtype: object = None, copy: bool | None = None) -> Array:
        raise TypeError("this array is on a GPU; its numpy() copies it to the host")

    def __reduce__(self) -> tuple[object, ...]:
        raise TypeError("an array on a GPU cannot be pickled; its numpy() copies it to the host")

    def __dlpack_device__(self) -> tuple[int, int]:
        return CUDA, self.device

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        if dl_device is not None and dl_device[0] == CPU and copy is not False:
            return _capsule_of(self.numpy(), max_version)
        if copy or (dl_device is not None and tuple(dl_device) != (CUDA, self.device)):
            raise BufferError("a DeviceArray can be shared where it is, or copied to the host")
        # A capsule needs a destructor and a deleter in C. NumPy supplies both for an array that it never reads.
        interface = {"version": 3, "data": (self.address, False), "shape": self.shape}
        interface["typestr"] = f"=u{self.dtype.itemsize}"
        capsule = _capsule_of(np.asarray(SimpleNamespace(__array_interface__=interface, owner=self)), max_version)
        tensor = tensor_in(capsule)
        tensor.device_type, tensor.device_id, tensor.code = CUDA, self.device, _TYPE_CODES[self.dtype.kind]
        return capsule


def _capsule_of(producer: Producer, max_version: tuple[int, int] | None, **options: int) -> object:
    try:
        return producer.__dlpack__(max_version=max_version, **options)
    except TypeError:
        # A producer from before DLPack 1.0 has no such parameter.
        return producer.__dlpack__(**options)


def borrow(producer: Producer) -> DeviceArray | None:
    """Gives nothing unless the array is dense, and of a type that NumPy has.

    The capsule stays unconsumed, so it frees the producer's tensor when the result is dropped.
    """
    capsule = _capsule_of(producer, _VERSION, stream=_LEGACY_DEFAULT_STREAM)
    tensor = tensor_in(capsule)
    if tensor.code == _COMPLEX:
        raise TypeError("Diderot has no complex numbers")
    if tensor.code not in _KINDS or tensor.lanes != 1 or tensor.bits % 8:
        return None
    dtype = np.dtype(f"{_KINDS[tensor.code]}{tensor.bits // 8}")
    shape = tuple(tensor.shape[: tensor.ndim])
    array = DeviceArray((tensor.data or 0) + tensor.byte_offset, shape, dtype, tensor.device_id, capsule)
    if not tensor.strides or array.size == 0:
        return array
    steps = zip(shape, tensor.strides[: tensor.ndim], array.strides)
    return array if all(size == 1 or step * dtype.itemsize == dense for size, step, dense in steps) else None
