"""Diderot from Python: NumPy in, NumPy out.

    import diderot
    blur = diderot.load("blur.diderot")
    result = blur(img=array, width=2)
    result.blurred

In a notebook, a cell that begins with `%%diderot NAME` compiles into the variable NAME.
"""

from . import notebook
from .dlpack import DeviceArray
from .errors import BuildError, CompileError, CompileWarning, Error, InputError, RunError
from .image import Image
from .inputs import ImageLike, SequenceLike
from .notebook import load_ipython_extension
from .program import Program, compile, load, load_module
from .result import Result
from .run import Run

__all__ = [
    "BuildError",
    "CompileError",
    "CompileWarning",
    "DeviceArray",
    "Error",
    "Image",
    "ImageLike",
    "InputError",
    "Program",
    "Result",
    "Run",
    "RunError",
    "SequenceLike",
    "compile",
    "load",
    "load_ipython_extension",
    "load_module",
]

# A copy inside a built module has no compiler to offer.
if __name__ == "diderot":
    notebook.offer_magic()
