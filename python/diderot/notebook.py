"""The cell magic `%%diderot`."""

from __future__ import annotations

import ast
import shlex
import sys
from collections.abc import Callable
from typing import Protocol, cast

from .program import Options, compile

_USAGE = "a cell begins with %%diderot NAME, and then options of diderot.load, as in: %%diderot blur target=cuda"


class _Shell(Protocol):
    user_ns: dict[str, object]

    def register_magic_function(self, function: Callable[[str, str], None], kind: str, name: str, /) -> None: ...


def _value_of(text: str) -> object:
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return text


def load_ipython_extension(shell: _Shell) -> None:
    def diderot(line: str, cell: str) -> None:
        """Compiles the cell into a variable: %%diderot NAME [OPTION=VALUE ...]. The name is `program` by default."""
        words = shlex.split(line)
        name = words.pop(0) if words and "=" not in words[0] and not words[0].startswith("-") else "program"
        options = {key: _value_of(value) for key, _, value in (word.partition("=") for word in words)}
        if not name.isidentifier() or any("=" not in word for word in words):
            raise ValueError(_USAGE)
        # The magic's own line counts, so that an error's line is the cell's.
        shell.user_ns[name] = compile("\n" + cell, name=name, **cast(Options, options))

    shell.register_magic_function(diderot, "cell", "diderot")


def offer_magic() -> None:
    """Spares a notebook `%load_ext diderot`."""
    if "IPython" in sys.modules and (shell := sys.modules["IPython"].get_ipython()):
        load_ipython_extension(shell)
