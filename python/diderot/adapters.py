"""Views other libraries' images and arrays as this package's, without importing those libraries."""

from __future__ import annotations

import math
import sys
from typing import TYPE_CHECKING, cast

import numpy as np

from . import dlpack
from .arrays import Samples, as_numbers
from .dlpack import DeviceArray, Producer
from .image import Image
from .native import DType

if TYPE_CHECKING:
    from collections.abc import Mapping

    import SimpleITK
    from nibabel.spatialimages import SpatialImage

# NIfTI's intent codes.
_GENERAL_MATRIX, _SYMMETRIC_MATRIX = 1004, 1005
_VECTORS = (1006, 1007, 1008)
# And its codes for units of length, which are the low three bits of a field.
_UNITS = {1: "m", 2: "mm", 3: "um"}


def _is_instance(value: object, module: str, name: str) -> bool:
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def as_image(value: object) -> Image:
    if isinstance(value, np.ndarray):
        return Image(value)
    # Each built module has its own copy of this package, and so its own class.
    if not (type(value).__name__ == "Image" and type(value).__module__.endswith("diderot.image")):
        return _from_library(value) or Image(value)
    given = cast(Image, value)
    image = _from_library(given.array)
    if image is None:
        image = Image.__new__(Image)
        vars(image).update(vars(given))
    elif given.affine is not None:
        raise ValueError("it has a geometry of its own, so Image takes only a kind, a tensor order or a frame with it")
    image.kind = image.kind if given.kind == "list" else given.kind
    image.tensor, image.frame = given.tensor or image.tensor, given.frame or image.frame
    return image


def _from_library(value: object) -> Image | None:
    if _is_instance(value, "nibabel.spatialimages", "SpatialImage"):
        return _from_nibabel(cast("SpatialImage", value))
    if _is_instance(value, "SimpleITK", "Image"):
        return _from_simpleitk(cast("SimpleITK.Image", value))
    return None


def _from_nibabel(image: SpatialImage) -> Image:
    """NiBabel indexes by [x, y, z], mostly in Fortran's order, so the transposed view is dense."""
    array = np.asanyarray(image.dataobj)
    array = array.reshape(array.shape + (1,) * (3 - array.ndim))
    if array.dtype.names:
        array = np.stack([array[colour] for colour in array.dtype.names], -1)
    array = array.transpose(2, 1, 0, *range(3, array.ndim))

    intent, _, name = image.header.get_intent("code") if hasattr(image.header, "get_intent") else (0, (), "")
    is_matrix = intent == _GENERAL_MATRIX or array.shape[-2:] == array.shape[3:] == (3, 3)
    kind = "matrix" if is_matrix else "vector" if intent in _VECTORS else "list"
    tensor = "xx,yx,yy,zx,zy,zz" if intent == _SYMMETRIC_MATRIX else None
    if image.affine is None:
        return Image(array, spacing=(*image.header.get_zooms(), 1, 1)[:3], kind=kind, tensor=tensor)
    # By this name, dbuild's own files say that their vectors are not in RAS.
    frame = name.removeprefix("frame=") if name.startswith("frame=") and math.prod(array.shape[3:]) in (3, 9) else None
    fields = cast("Mapping[str, int]", image.header)
    unit = _UNITS.get(int(fields["xyzt_units"]) & 7) if hasattr(fields, "get_xyzt_units") else None
    return Image(array, image.affine, space="RAS", unit=unit, kind=kind, tensor=tensor, frame=frame)


def _from_simpleitk(image: SimpleITK.Image) -> Image:
    """The view does not keep the image alive; the caller's arguments do."""
    array = sys.modules["SimpleITK"].GetArrayViewFromImage(image)
    rank = image.GetDimension()
    dimension = min(rank, 3)
    affine = np.eye(dimension + 1)
    affine[:-1, :-1] = (np.reshape(image.GetDirection(), (rank, rank)) * image.GetSpacing())[:dimension, :dimension]
    affine[:-1, -1] = image.GetOrigin()[:dimension]
    if rank > dimension:
        array = np.moveaxis(array, range(rank - dimension), range(dimension, rank))
    # ITK's displacements and gradients are vectors of reals in its own space, and its colours are integers.
    is_vector = image.GetNumberOfComponentsPerPixel() == dimension and array.dtype.kind == "f"
    return Image(array, affine, space="LPS" if dimension == 3 else None, kind="vector" if is_vector else "list")


def as_samples(value: object, fallback: DType) -> Samples:
    """An array on a GPU that is not dense, or has an unknown type, is converted there to the fallback."""
    if isinstance(value, DeviceArray):
        return value
    if isinstance(value, np.ndarray) or not hasattr(value, "__dlpack_device__"):
        return as_numbers(value)
    # PyTorch shares no tensor that records gradients.
    producer = cast(Producer, value.detach() if hasattr(value, "detach") else value)
    device_type = int(producer.__dlpack_device__()[0])
    if device_type in (dlpack.CUDA, dlpack.CUDA_MANAGED):
        borrowed = dlpack.borrow(producer)
        return converted_on_device(producer, fallback) if borrowed is None else borrowed
    if device_type not in (dlpack.CPU, dlpack.CUDA_HOST):
        raise TypeError(f"it is on a device of DLPack's type {device_type}, and only CUDA's can be shared")
    return as_numbers(producer if hasattr(producer, "__array__") else np.from_dlpack(producer))  # type: ignore[arg-type]


def converted_on_device(value: object, dtype: DType) -> DeviceArray:
    """A dense copy, which the array's own library makes in its own stream."""
    copy = None
    if _is_instance(value, "torch", "Tensor"):
        torch = sys.modules["torch"]
        tensor = torch.Tensor.detach(value)
        copy = tensor.to(getattr(torch, dtype.name), memory_format=torch.contiguous_format, copy=True)
    elif _is_instance(value, "cupy", "ndarray"):
        copy = sys.modules["cupy"].array(value, dtype, order="C")
    elif hasattr(value, "astype"):
        copy = value.astype(dtype)
    borrowed = None if copy is None else dlpack.borrow(copy)
    if borrowed is None or borrowed.dtype != dtype:
        raise TypeError(f"it is on a GPU, where its library did not make it a dense array of {dtype}")
    return borrowed
