"""A Diderot program as a Python function."""

from __future__ import annotations

import json
import numbers
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

from . import arrays
from .build import Source
from .errors import BuildError, InputError
from .inputs import Arguments
from .result import Result
from .run import Run, Settings
from .runtime import Module
from .variables import help_of, signature_of

if TYPE_CHECKING:
    from typing_extensions import Unpack

_Samples = tuple[tuple[str, str], ...]


class Options(TypedDict, total=False):
    target: str
    double: bool
    long_int: bool
    constants: Mapping[str, object]
    state: bool
    flags: Sequence[str]
    workers: int
    device: str | int
    space: str
    keep_on_gpu: bool


class Program:
    """A compiled program. Call it with its inputs as keywords. Threads may share it, and it can be pickled."""

    def __init__(self, name: str, module: Module, settings: Settings, source: Source | None) -> None:
        self.__name__ = name
        self.__doc__ = help_of(name, module.inputs, module.outputs)
        self.__signature__ = signature_of(module.inputs)
        self._module, self._settings, self._source = module, settings, source
        # The same program for images of 8 or 16 bits. None stands for one that can no longer be built.
        self._variants: dict[_Samples, Module | None] = {}

    def __repr__(self) -> str:
        return f"<Diderot program {self.__name__}{self.__signature__}>"

    def __call__(self, /, *positional: object, **inputs: object) -> Result:
        return self.steps(*positional, **inputs)._finish_and_close()

    def steps(self, /, *positional: object, **inputs: object) -> Run:
        """Creates the strands, and gives the run before its first step."""
        if positional:
            raise TypeError(f"{self.__name__}() takes its inputs by name: {self.__name__}{self.__signature__}")
        arguments = Arguments(self.__name__, self._module.inputs, inputs, can_narrow=self._source is not None)
        if arguments.device is not None and "cuda" not in self._module.runtime.name:
            raise InputError(f'an input is on a GPU, so {self.__name__} must be built with target="cuda"')
        module = self._variant(arguments) if arguments.narrow else self._module
        if module is None:
            module, arguments = self._module, Arguments(self.__name__, self._module.inputs, inputs, can_narrow=False)
        return Run(module, arguments, self._settings)

    def _variant(self, arguments: Arguments) -> Module | None:
        """Compiles the program for its images' own types, so that they need no copy."""
        inputs = self._module.inputs
        samples = tuple(sorted((inputs[name].c_name.decode(), dtype.char) for name, dtype in arguments.narrow.items()))
        if samples not in self._variants and self._source:
            flags = [f"--samples={inputs[name].c_name.decode()}={dtype}" for name, dtype in arguments.narrow.items()]
            try:
                variant = self._source.build(*flags, warns=False)
                self._variants[samples] = variant if _types_of(variant) == _types_of(self._module) else None
            except (BuildError, OSError):
                # Its proxy images, or the compiler, have gone. Widening the samples gives the same result.
                self._variants[samples] = None
        return self._variants.get(samples)


def _types_of(module: Module) -> list[tuple[str, str]]:
    return [(each.name, each.type) for each in (*module.inputs.values(), *module.outputs.values())]


def load(path: arrays.Path, **options: Unpack[Options]) -> Program:
    """Compiles a program's file, or takes it from dbuild's cache. Files that it names are found from its folder.

    Options
    -------
    target : "parallel" (the default), "sequential", "cuda" or "opencl"
    double, long_int : bool
        Make `real` or `int` 64 bits wide.
    constants : dict
        Values for the program's `const`s.
    state : bool
        Give every state variable as an output.
    flags : list of str
        Further flags for `dbuild compile`.
    workers : int
        The number of threads; by default one for each core.
    device : int or str
        A GPU's number, or a part of its name.
    space : "RAS", "LAS" or "LPS"
        The world space; by default that of the first anatomical image.
    keep_on_gpu : bool
        Whether outputs stay on a CUDA device; by default they do if an input is there.
    """
    file = Path(path).absolute()
    return _build(file.stem, file.read_bytes(), os.fspath(path), file, options)


def compile(text: str, *, name: str = "program", **options: Unpack[Options]) -> Program:
    """Compiles a program's text, with the options of `load`. Files that it names are found from the current folder."""
    if not isinstance(text, str) or re.fullmatch(r"[^\n;]*\.diderot", text):
        raise TypeError("compile takes a program's text; diderot.load takes the name of its file")
    # A text in triple quotes begins with a blank line, but `#version` must come first. The lines keep their numbers.
    blank, mark, rest = text.partition("#version")
    if mark and blank.isspace():
        version, _, rest = rest.partition("\n")
        text = mark + version + "\n" * (1 + blank.count("\n")) + rest
    return _build(name, text.encode(), f"<{name}>", None, options)


def load_module(folder: arrays.Path, *, name: str | None = None) -> Program:
    """Loads a module that dbuild has built already. This needs neither Node nor a compiler."""
    return Program(name or Path(folder).stem, Module.from_folder(Path(folder)), Settings(), None)


def _build(name: str, text: bytes, file: str, path: Path | None, options: Options) -> Program:
    _check(options, text.decode(errors="replace"))
    switches = {"double": "--double", "long_int": "--long-int", "state": "--debugger"}
    flags = (
        f"--target={options.get('target', 'parallel')}",
        *(flag for option, flag in switches.items() if options.get(option)),
        *(f"--C{constant}={_literal(value)}" for constant, value in options.get("constants", {}).items()),
        *options.get("flags", ()),
    )
    source = Source(text, file, path, path.parent if path else Path.cwd(), flags)
    device = options.get("device")
    settings = Settings(
        workers=options.get("workers", 0),
        device=None if device is None else str(device),
        space=options.get("space"),
        keep_on_gpu=options.get("keep_on_gpu"),
        folder=os.fsencode(source.folder),
    )
    return Program(name, source.build(), settings, source)


def _check(options: Options, text: str) -> None:
    known = Options.__annotations__
    for unknown in options.keys() - known.keys():
        raise TypeError(f"there is no option {unknown!r}; the options are {', '.join(known)}")
    workers = options.get("workers", 0)
    if not isinstance(workers, numbers.Integral) or workers < 0:
        raise ValueError(f"the number of workers is a whole number, or 0 for one on each core, and not {workers!r}")
    if isinstance(options.get("flags"), str):
        raise TypeError(f"the flags are a list, as in flags=[{options['flags']!r}]")
    # dbuild passes over a constant that a program lacks, since a workspace sets them for many programs at once.
    code = re.sub(r'"(?:\\.|[^"\\])*"|//[^\n]*|/\*.*?\*/', " ", text, flags=re.DOTALL)
    declared = re.findall(r"\bconst\b[^;=]*?([\w']+)\s*[=;]", code)
    for unknown in options.get("constants", {}).keys() - set(declared):
        raise TypeError(f"the program has no constant {unknown!r}; it has {', '.join(declared) or 'none'}")


def _literal(value: object) -> str:
    """As Diderot writes it, which for numbers, bools, strings and vectors is as JSON does."""
    return json.dumps(value.tolist() if hasattr(value, "tolist") else value, ensure_ascii=False)
