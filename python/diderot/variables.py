"""A program's inputs and outputs, as Python shows them."""

from __future__ import annotations

import inspect
import keyword
import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .native import DTYPES, CVariable, DType, text_of


@dataclass(frozen=True)
class Variable:
    name: str  # as Python spells it
    c_name: bytes
    type: str
    description: str
    dtype: DType
    shape: tuple[int, ...]  # of the value, of one element of a sequence, or of one sample of an image
    dimension: int  # of an image; else 0
    is_sequence: bool
    default: object  # inspect.Parameter.empty if there is none


def _python_name(name: str, taken: set[str]) -> str:
    """src/targets/description/python-names.ts must agree."""
    spelt = unicodedata.normalize("NFKC", name).replace("'", "_prime")
    while keyword.iskeyword(spelt) or (spelt != name and spelt in taken):
        spelt += "_"
    taken.add(spelt)
    return spelt


def _shape_of(type_text: str) -> tuple[int, ...]:
    """`tensor[2,3][4]` is four tensors, so its shape is (4, 2, 3)."""
    match = re.fullmatch(r"(?:vec(\d)|(?:tensor|image\(\d\))\[([\d,]*)\]|\w+)(.*)", type_text)
    assert match
    sizes = re.findall(r"\d+", match[3])[::-1] + re.findall(r"\d+", match[1] or match[2] or "")
    return tuple(map(int, sizes))


def _default_of(described: CVariable, dtype: DType, shape: tuple[int, ...]) -> object:
    if not described.has_default:
        return inspect.Parameter.empty
    if described.default_file is not None:
        return text_of(described.default_file)
    literals = [described.default_scalars[index] for index in range(described.default_count)]
    scalars: list[object]
    if dtype.kind == "f":
        # The shortest digits of the program's precision, which are 0.2 and not 0.20000000298.
        scalars = [float(str(np.array(each.real, dtype))) for each in literals]
    elif dtype.kind == "O":
        scalars = [text_of(each.text) for each in literals]
    else:
        scalars = [bool(each.integer) if dtype.kind == "b" else each.integer for each in literals]
    if described.is_sequence:
        shape = (len(scalars) // max(math.prod(shape), 1), *shape)
    return np.array(scalars, object).reshape(shape).tolist()


def describe_variables(found: Sequence[CVariable]) -> dict[str, Variable]:
    taken = {text_of(each.name) for each in found}
    variables = {}
    for each in found:
        name, type_text = _python_name(text_of(each.name), taken), text_of(each.type)
        dtype, shape = DTYPES[each.scalar], _shape_of(type_text)
        variables[name] = Variable(
            name=name,
            c_name=each.name,
            type=type_text,
            description=text_of(each.description),
            dtype=dtype,
            shape=shape,
            dimension=each.dimension,
            is_sequence=each.is_sequence,
            default=_default_of(each, dtype, shape),
        )
    return variables


def signature_of(inputs: dict[str, Variable]) -> inspect.Signature:
    kind = inspect.Parameter.KEYWORD_ONLY
    return inspect.Signature([inspect.Parameter(name, kind, default=each.default) for name, each in inputs.items()])


def help_of(name: str, inputs: dict[str, Variable], outputs: dict[str, Variable]) -> str:
    lines = [f"{name}{signature_of(inputs)}", "", "A Diderot program. Calling it runs it to its end."]
    for heading, variables in (("Parameters", inputs), ("Returns", outputs)):
        lines += ["", heading, "-" * len(heading)] if variables else []
        for each in variables.values():
            default = "" if each.default is inspect.Parameter.empty else f", default {each.default!r}"
            lines.append(f"{each.name} : {each.type}{default}")
            lines += [f"    {each.description}"] if each.description else []
    return "\n".join(lines)
