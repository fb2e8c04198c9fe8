"""Checks a call's arguments, and brings each into the form that the runtime takes."""

from __future__ import annotations

import ctypes
import difflib
import inspect
import math
import numbers
import os
import struct
from typing import Protocol, Union

import numpy as np
from numpy.typing import ArrayLike

from . import arrays
from .adapters import as_image, as_samples, converted_on_device
from .arrays import Samples
from .dlpack import DeviceArray, Producer
from .errors import InputError
from .image import Image
from .native import CArray, DType
from .variables import Variable


class _NiBabelImage(Protocol):
    @property
    def dataobj(self) -> object: ...


class _SimpleITKImage(Protocol):
    def GetSpacing(self) -> object: ...


SequenceLike = Union[ArrayLike, Producer, arrays.Path]
ImageLike = Union[SequenceLike, Image, _NiBabelImage, _SimpleITKImage]

# The types besides `real` in which a program can hold an image.
NARROW = frozenset(map(np.dtype, ["i1", "u1", "i2", "u2"]))
_UNKNOWN_ORDER = (
    "it does not say in which order its components make a tensor. Pass "
    'diderot.Image(value, tensor="xx,xy,xz,yy,yz,zz"), or name the tool that made it: tensor="fsl" or tensor="mrtrix"'
)


class Arguments:
    """One call's inputs. It keeps their memory alive, so it must outlive the run."""

    def __init__(self, program: str, inputs: dict[str, Variable], given: dict[str, object], can_narrow: bool) -> None:
        self.values: list[tuple[bytes, object, int]] = []
        self.files: list[tuple[bytes, bytes]] = []
        self.arrays: list[tuple[bytes, CArray]] = []
        self.narrow: dict[str, DType] = {}  # the images that are best held in the type that they have
        self.device: int | None = None
        self._given, self._can_narrow = given, can_narrow

        for name, value in given.items():
            variable = inputs.get(name)
            if variable is None:
                raise TypeError(_unknown_name(program, name, inputs))
            try:
                self._add(variable, value)
            except TypeError as error:
                raise TypeError(f"{_expectation(variable)}, but {error}") from None
            except ValueError as error:
                raise InputError(f"{_expectation(variable)}, but {error}") from None
        for name, variable in inputs.items():
            if variable.default is inspect.Parameter.empty and name not in given:
                raise TypeError(f"{program}() needs the input {name!r}, which is {variable.type}")

    def _add(self, variable: Variable, value: object) -> None:
        if not variable.dimension and not variable.is_sequence:
            self.values.append((variable.c_name, *_pack(variable, value)))
        elif isinstance(value, (str, os.PathLike)):
            self.files.append((variable.c_name, _file_name(value)))
        else:
            described = self._image(variable, value) if variable.dimension else _sequence(variable, value)
            self.arrays.append((variable.c_name, described))
            if described.is_on_device:
                self.device = described.device

    def _image(self, variable: Variable, value: object) -> CArray:
        image = as_image(value)
        samples = as_samples(image.array, variable.dtype)
        if self._can_narrow and _is_worth_narrowing(variable, samples):
            self.narrow[variable.name] = samples.dtype
        elif isinstance(samples, DeviceArray) and samples.dtype != variable.dtype:
            samples = converted_on_device(image.array, variable.dtype)
        if isinstance(samples, DeviceArray) and math.prod(variable.shape) in (2, 4) and samples.address % 16:
            samples = converted_on_device(image.array, samples.dtype)
        if variable.shape == (3, 3) and samples.shape[-1:] in ((6,), (7,)) and len(samples.shape) > 3:
            if not image.tensor:
                raise ValueError(_UNKNOWN_ORDER)
            return image.describe(samples, image.dimension or len(samples.shape) - 1)
        return image.describe(samples, image.dimension or _spatial_axes(variable, samples.shape))


def _is_worth_narrowing(variable: Variable, samples: Samples) -> bool:
    """Widening a small image takes microseconds, and compiling the program for its type a second."""
    return samples.dtype in NARROW and variable.dtype.kind == "f" and samples.size >= 1 << 16


def _spatial_axes(variable: Variable, shape: tuple[int, ...]) -> int:
    """How many of a bare array's axes come before its components. Further axes of length 1 do no harm."""
    for components in (variable.shape, (math.prod(variable.shape),)):
        count = len(shape) - len(components)
        grid = shape[:count]
        if shape[count:] == components and count - grid.count(1) <= variable.dimension <= count:
            return count
    raise ValueError(f"it has the shape {shape}")


def _sequence(variable: Variable, value: object) -> CArray:
    samples = as_samples(value, variable.dtype)
    if samples.shape != (0,) and (not samples.shape or samples.shape[1:] != variable.shape):
        raise ValueError(f"it has the shape {samples.shape}")
    return arrays.describe(samples.reshape((len(samples), math.prod(variable.shape))), None, "list")


def _file_name(path: arrays.Path) -> bytes:
    name = os.fsencode(path)
    if b"\0" in name:
        raise ValueError("a file's name cannot hold a zero byte")
    # A name may end in choices, as in dti.nii#tensor=fsl.
    if b"#" not in name:
        os.stat(path)
    return name


def _pack(variable: Variable, value: object) -> tuple[object, int]:
    """A value's bytes, and their number."""
    dtype = variable.dtype
    if dtype.kind == "O":
        return _pack_texts(variable, value)
    scalars = [value]
    if variable.shape or type(value) not in (int, float, bool):
        # As objects, ints keep their size, and do not turn into reals beside one.
        array = np.asarray(value, object)
        if array.shape != variable.shape:
            raise ValueError(f"it has the shape {array.shape}")
        scalars = [each.item() if isinstance(each, np.generic) else each for each in array.flat]
    allowed = bool if dtype.kind == "b" else int if dtype.kind == "i" else (int, float, numbers.Real)
    for each in scalars:
        if not isinstance(each, allowed):
            raise TypeError(f"{each!r} has the type {type(each).__name__}")
    code = "q" if dtype.char == "l" else dtype.char
    try:
        packed = struct.pack(f"={len(scalars)}{code}", *scalars)
    except (struct.error, OverflowError):
        raise ValueError(f"{value} does not fit {dtype}, in which the program holds it") from None
    return packed, len(packed)


def _pack_texts(variable: Variable, value: object) -> tuple[object, int]:
    array = np.asarray(value, object)
    if array.shape != variable.shape:
        raise ValueError(f"it has the shape {array.shape}")
    for each in array.flat:
        if not isinstance(each, str):
            raise TypeError(f"{each!r} has the type {type(each).__name__}")
        if "\0" in each:
            raise ValueError("a string cannot hold a zero byte")
    texts = (ctypes.c_char_p * array.size)(*(each.encode() for each in array.flat))
    return texts, ctypes.sizeof(texts)


def _expectation(variable: Variable) -> str:
    subject = f"the input {variable.name!r} is {variable.type}"
    axes = [*"zyx"[3 - variable.dimension :], *"n" * variable.is_sequence, *map(str, variable.shape)]
    if not axes:
        return subject
    shape = f"({', '.join(axes)}{',' * (len(axes) == 1)})"
    others = "an image, a file's name or " if variable.dimension else "a file's name or " * variable.is_sequence
    return f"{subject}, so it takes {others}an array of the shape {shape}"


def _unknown_name(program: str, name: str, inputs: dict[str, Variable]) -> str:
    hint = "".join(f" (did you mean {close!r}?)" for close in difflib.get_close_matches(name, inputs, 1))
    return f"{program}() has no input {name!r}{hint}; it has {', '.join(inputs) or 'none'}"
