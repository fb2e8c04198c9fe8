"""The declarations of runtime/module/diderot.h, for ctypes. It releases the GIL during each call."""

from __future__ import annotations

import ctypes as c

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.generic]
DType = np.dtype[np.generic]

OK, FAILED, CANCELLED = range(3)
MOST_AXES = 16

# These two are in the order of diderot_scalar and diderot_axis_kind.
_SCALARS = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8", "?", "O"]
KINDS = ["space", "list", "vector", "matrix"]

DTYPES: list[DType] = [np.dtype(name) for name in _SCALARS]
SCALAR_OF = {dtype: number for number, dtype in enumerate(DTYPES[:-1])}


class CLiteral(c.Structure):
    _fields_ = (("integer", c.c_int64), ("real", c.c_double), ("text", c.c_char_p))


class CVariable(c.Structure):
    _fields_ = (
        ("name", c.c_char_p),
        ("description", c.c_char_p),
        ("type", c.c_char_p),
        ("scalar", c.c_int),
        ("components", c.c_int),
        ("dimension", c.c_int),
        ("is_sequence", c.c_bool),
        ("has_default", c.c_bool),
        ("default_file", c.c_char_p),
        ("default_scalars", c.POINTER(CLiteral)),
        ("default_count", c.c_int),
    )


class CAxis(c.Structure):
    _fields_ = (("size", c.c_int64), ("stride", c.c_int64), ("kind", c.c_int), ("direction", c.c_double * 3))


class CArray(c.Structure):
    _fields_ = (
        ("samples", c.c_void_p),
        ("scalar", c.c_int),
        ("rank", c.c_int),
        ("axes", CAxis * MOST_AXES),
        ("world_dimension", c.c_int),
        ("origin", c.c_double * 3),
        ("space", c.c_char_p),
        ("release", c.CFUNCTYPE(None, c.c_void_p)),
        ("owner", c.c_void_p),
        ("is_on_device", c.c_bool),
        ("device", c.c_int),
        ("choices", c.c_char_p),
        ("unit", c.c_char_p),
    )


class CNamedOutput(c.Structure):
    _fields_ = (("name", c.c_char_p), ("values", c.POINTER(CArray)), ("lengths", c.POINTER(CArray)))


CPrinter = c.CFUNCTYPE(None, c.py_object, c.c_char_p)

_handle, _text, _status = c.c_void_p, c.c_char_p, c.c_int
_array, _count, _place = c.POINTER(CArray), c.POINTER(c.c_uint64), c.POINTER(c.c_void_p)
_describing = (c.c_bool, _handle, c.c_int, c.POINTER(CVariable))
_output = (_status, _handle, _text, c.c_bool, _array, _array)

# Each function's result, then its parameters.
_FUNCTIONS = {
    "error": (_text,),
    "save": (_status, _text, c.POINTER(CNamedOutput), c.c_int, _array),
    "array_download": (_status, _array, c.c_size_t, c.c_size_t, c.c_void_p),
    "program_load": (_status, _text, _place),
    "program_release": (None, _handle),
    "program_input": _describing,
    "program_output": _describing,
    "program_state": _describing,
    "session_open": (_status, c.c_uint, _text, _place),
    "session_release": (None, _handle),
    "run_new": (_status, _handle, _handle, _place),
    "run_release": (None, _handle),
    "run_set_value": (_status, _handle, _text, c.c_void_p, c.c_size_t),
    "run_set_file": (_status, _handle, _text, _text),
    "run_set_array": (_status, _handle, _text, _array),
    "run_set_default_files": (_status, _handle, _text),
    "run_set_space": (_status, _handle, _text),
    "run_set_printer": (_status, _handle, CPrinter, c.py_object),
    "run_start": (_status, _handle),
    "run_advance": (_status, _handle, c.c_uint64, _count),
    "run_cancel": (None, _handle),
    "run_cancel_on_interrupt": (None, _handle, c.c_uint),
    "run_count": (_status, _handle, _count, _count),
    "run_world": (_status, _handle, _array),
    "run_describe_output": _output,
    "run_copy_output": _output,
    "run_lend_output": (_status, _handle, _text, _array),
    "run_share_output": _output,
}


def declare_functions(library: c.CDLL) -> None:
    for name, types in _FUNCTIONS.items():
        function = getattr(library, f"diderot_{name}")
        function.restype, function.argtypes = types[0], types[1:]


def text_of(raw: bytes | None) -> str:
    return (raw or b"").decode(errors="replace")
