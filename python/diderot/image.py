"""An array together with its place in the world."""

from __future__ import annotations

import math
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from . import arrays
from .arrays import Affine, Samples
from .dlpack import DeviceArray
from .native import KINDS, Array, CArray, DType

if TYPE_CHECKING:
    from nibabel.nifti1 import Nifti1Image


class Image:
    """Samples with their geometry, as an input or an output.

    Parameters
    ----------
    array
        Indexed as [z, y, x], and then by component. A NiBabel or SimpleITK image brings its own axes and geometry.
    affine
        Takes the index (x, y, z, 1) to the world position.
    spacing, origin
        In place of an affine, each in the order x, y, z.
    space : "RAS", "LAS" or "LPS"
        Where the world's axes point in a patient.
    unit : "m", "mm" or "um"
        Of the positions. Nothing is converted, but a saved map is labelled with it.
    kind : "list", "vector" or "matrix"
        What the components are. Vectors and matrices turn when the image is brought into another space.
    tensor : "fsl", "mrtrix", or an order such as "xx,xy,xz,yy,yz,zz"
        How six components make a symmetric matrix.
    frame : "RAS", "LPS", "voxel" or "fsl"
        The axes of the vectors or tensors, where they are not the world's.
    dimension
        How many axes are spatial, where neither the geometry nor a program tells.
    """

    def __init__(
        self,
        array: object,
        affine: ArrayLike | None = None,
        *,
        spacing: Sequence[float] | None = None,
        origin: Sequence[float] | None = None,
        space: str | None = None,
        unit: str | None = None,
        kind: str = "list",
        tensor: str | None = None,
        frame: str | None = None,
        dimension: int | None = None,
    ) -> None:
        if kind not in KINDS[1:]:
            raise ValueError(f"the kind must be list, vector or matrix, not {kind!r}")
        self.array, self.space, self.unit, self.kind = array, space, unit, kind
        self.tensor, self.frame = tensor, frame
        self.affine = _affine_from(affine, spacing, origin)
        if space and self.affine is None:
            self.affine = np.eye(4)
        self.dimension = dimension if self.affine is None else self.affine.shape[1] - 1

    def __repr__(self) -> str:
        return f"Image(shape={getattr(self.array, 'shape', '?')}, space={self.space})"

    def __array__(self, dtype: DType | None = None, copy: bool | None = None) -> Array:
        if hasattr(self.array, "dataobj") or hasattr(self.array, "GetSpacing"):
            raise TypeError("this wraps another library's image, which has axes of its own")
        return np.array(self.array, dtype) if copy else np.asarray(self.array, dtype)

    def describe(self, samples: Samples, dimension: int) -> CArray:
        """For the runtime. The axes after the spatial ones become one."""
        grid, components = samples.shape[:dimension], samples.shape[dimension:]
        if len(grid) < dimension:
            raise ValueError(f"its geometry has {dimension} axes, but its array has the shape {samples.shape}")
        if len(components) > 1:
            samples = samples.reshape((*grid, math.prod(components)))
        described = arrays.describe(samples, self.kind if components else None, "space")
        if self.affine is not None:
            arrays.place(described, self.affine, self.space)
            described.unit = self.unit and self.unit.encode()
        if self.tensor or self.frame:
            choices = {"tensor": self.tensor, "frame": self.frame}
            described.choices = "".join(f"#{key}={value}" for key, value in choices.items() if value).encode()
        return described

    def _on_host(self) -> tuple[Array, int]:
        array = self.array.numpy() if isinstance(self.array, DeviceArray) else arrays.as_numbers(self.array)
        return array, self.dimension or array.ndim

    def save(self, path: arrays.Path) -> None:
        """Writes it in the format that the name's ending says."""
        if self.tensor or self.frame:
            raise ValueError("an image with a tensor order or a frame is only an input; a file would lose those")
        arrays.save(path, [(b"value", self.describe(*self._on_host()), None)])

    def _encode(self, ending: str) -> bytes:
        with tempfile.TemporaryDirectory(prefix="diderot-") as folder:
            path = Path(folder, f"image{ending}")
            self.save(path)
            return path.read_bytes()

    def to_nibabel(self) -> Nifti1Image:
        """The image that saving as NIfTI would give, in memory."""
        import nibabel

        content = self._encode(".nii")
        is_first_version = nibabel.Nifti1Header.may_contain_header(content)
        stored = (nibabel.Nifti1Image if is_first_version else nibabel.Nifti2Image).from_bytes(content)
        return type(stored)(np.asarray(stored.dataobj).copy("K"), stored.affine, stored.header)

    def _repr_png_(self) -> bytes | None:
        """A notebook shows a picture, or a volume's middle slice. Greys outside the usual range are stretched to it."""
        if self.dimension not in (None, 2, 3):
            return None
        array, dimension = self._on_host()
        if dimension not in (2, 3) or array.size == 0 or math.prod(array.shape[dimension:]) > 4:
            return None
        picture = array[len(array) // 2] if dimension == 3 else array
        if picture.ndim == 2:
            picture = _stretched(picture)
        return Image(picture, dimension=2)._encode(".png")


def _stretched(greys: Array) -> Array:
    values = greys.astype(np.float64)
    finite = values[np.isfinite(values)]
    low, high = (finite.min(), finite.max()) if finite.size else (0, 0)
    if low == high or (greys.dtype.kind == "f" and low >= 0 and high <= 1):
        return greys
    stretched: Array = (values - low) / (high - low)
    return stretched


def _affine_from(
    affine: ArrayLike | None, spacing: Sequence[float] | None, origin: Sequence[float] | None
) -> Affine | None:
    if spacing is not None or origin is not None:
        if affine is not None:
            raise ValueError("give an affine, or a spacing and an origin, but not both")
        steps = np.ones(np.shape(np.asarray(origin))) if spacing is None else np.array(spacing, float)
        start = np.zeros(steps.size) if origin is None else np.array(origin, float)
        if steps.ndim != 1 or steps.shape != start.shape:
            raise ValueError("the spacing and the origin need one number for each spatial axis")
        affine = np.column_stack([np.diag([*steps, 0])[:, :-1], [*start, 1]])
    if affine is None:
        return None
    matrix = np.array(affine, np.float64)
    if matrix.ndim != 2 or not 2 <= matrix.shape[1] <= matrix.shape[0] <= 4:
        raise ValueError(f"an affine is 4x4 for a volume and 3x3 for a picture, and this has the shape {matrix.shape}")
    if any(abs(entry) > 1e-6 for entry in [*matrix[-1, :-1].tolist(), matrix[-1, -1] - 1]):
        raise ValueError(f"an affine's last row is zeros and then a one, not {matrix[-1]}")
    return matrix
