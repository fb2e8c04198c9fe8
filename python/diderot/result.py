"""A run's outputs."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from . import arrays
from .arrays import Affine, Samples
from .image import Image
from .native import CArray
from .variables import Variable

if TYPE_CHECKING:
    from nibabel.nifti1 import Nifti1Image


@dataclass
class Output:
    variable: Variable
    values: Samples  # of a dynamic sequence, all elements
    kind: str  # of the components
    grid_axes: int = 0  # 0 for a collection, or a dynamic sequence
    affine: Affine | None = None
    space: str | None = None
    lengths: NDArray[np.int32] | None = None  # of a dynamic sequence: each strand's offset and length
    unit: str | None = None

    def as_attribute(self) -> Samples | list[Samples]:
        if self.lengths is None:
            return self.values
        values = self.values
        return [values[offset : offset + length] for offset, length in self.lengths.reshape(-1, 2).tolist()]

    def to_image(self) -> Image:
        if not self.grid_axes:
            raise ValueError(f"the output {self.variable.name!r} is a list, and only a grid of values is an image")
        return Image(
            self.values, self.affine, space=self.space, unit=self.unit, kind=self.kind, dimension=self.grid_axes
        )

    def describe(self) -> tuple[bytes, CArray, CArray | None]:
        values, shape = arrays.on_host(self.values), self.variable.shape
        if self.grid_axes:
            return self.variable.c_name, self.to_image().describe(values, self.grid_axes), None
        rows = values.reshape(len(values), math.prod(shape)) if shape else values
        described = arrays.describe(rows, self.kind if shape else None, "list")
        if self.lengths is None:
            return self.variable.c_name, described, None
        lengths = arrays.describe(self.lengths, "vector", "space" if self.lengths.ndim > 2 else "list")
        return self.variable.c_name, described, lengths


@dataclass
class World:
    """Where a run's points and lines lie. Some formats also name the grid of the scan that they belong to."""

    space: str | None
    sizes: tuple[int, ...]  # empty if there is no scan
    affine: Affine | None

    def describe(self) -> CArray:
        described = CArray()
        if self.sizes:
            described = arrays.describe(np.broadcast_to(0, self.sizes), "list", "space")
        if self.affine is not None:
            arrays.place(described, self.affine, self.space)
        described.space = self.space and self.space.encode()
        return described


class Result:
    """A run's outputs, each as an attribute: an array, or a list of arrays for a dynamic sequence.

    A grid's axes are its iterators', and the components follow. Iterating gives the outputs' names. The methods need
    no name if there is one output.
    """

    _outputs: dict[str, Output]
    _world: World | None

    def __init__(self, outputs: dict[str, Output], world: World | None) -> None:
        vars(self).update(_outputs=outputs, _world=world)
        # A list of a million views takes long to make, so it waits until it is asked for.
        for name, output in outputs.items():
            if output.lengths is None or hasattr(Result, name):
                vars(self)[name] = output.as_attribute()

    def __getattr__(self, name: str) -> Samples | list[Samples]:
        if name.startswith("_"):
            raise AttributeError(name)
        try:
            return self[name]
        except KeyError as error:
            raise AttributeError(*error.args) from None

    def __setattr__(self, name: str, value: object) -> None:
        """`save` would not see a new array. After `result.x *= 2`, it is still the same one."""
        if name in self._outputs and value is not self[name]:
            raise AttributeError(f"an output cannot be replaced; change it in place, as in result.{name}[...] = values")
        vars(self)[name] = value

    def __getitem__(self, name: str) -> Samples | list[Samples]:
        output = self._find(name)
        if name not in vars(self):
            vars(self)[name] = output.as_attribute()
        value: Samples | list[Samples] = vars(self)[name]
        return value

    def __iter__(self) -> Iterator[str]:
        return iter(self._outputs)

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self._outputs})

    def __reduce__(self) -> tuple[object, ...]:
        return Result, (self._outputs, self._world)

    def __repr__(self) -> str:
        def summary(output: Output) -> str:
            if output.lengths is not None:
                return f"{output.lengths.size // 2} arrays of {output.values.dtype}"
            return f"{output.values.dtype}{list(output.values.shape)}"

        return f"Result({', '.join(f'{name}: {summary(output)}' for name, output in self._outputs.items())})"

    def _repr_png_(self) -> bytes | None:
        pictures = (output.to_image()._repr_png_() for output in self._outputs.values() if output.grid_axes)
        return next(filter(None, pictures), None)

    def _find(self, name: str | None) -> Output:
        names = ", ".join(self._outputs)
        if name is None and len(self._outputs) != 1:
            raise TypeError(f"name one of the outputs: {names}")
        if name is not None and name not in self._outputs:
            raise KeyError(f"there is no output {name!r}; the program has {names}")
        return self._outputs[name or names]

    def packed(self, name: str | None = None) -> tuple[Samples, NDArray[np.int32]]:
        """A dynamic sequence as two arrays: all elements, strand after strand, and each strand's number of them."""
        output = self._find(name)
        if output.lengths is None:
            raise ValueError(f"the output {output.variable.name!r} is not a dynamic sequence")
        return output.values, output.lengths[..., 1].copy()

    def to_image(self, name: str | None = None) -> Image:
        """A grid with its geometry, which another program can take as an input."""
        return self._find(name).to_image()

    def to_nibabel(self, name: str | None = None) -> Nifti1Image:
        """A grid with its geometry, as a NIfTI image."""
        return self._find(name).to_image().to_nibabel()

    def save(self, path: arrays.Path, name: str | None = None) -> None:
        """Writes an output with its geometry, in the format that the file's ending says.

        Points and lines carry the other outputs as attributes, where the format has those.
        """
        chosen = self._find(name)
        outputs = [chosen, *(output for output in self._outputs.values() if output is not chosen)]
        arrays.save(path, [output.describe() for output in outputs], self._world.describe() if self._world else None)
