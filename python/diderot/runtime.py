"""The runtime's shared library, its sessions, and the modules that it loads."""

from __future__ import annotations

import ctypes
import itertools
import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import BuildError, Error
from .native import OK, CVariable, declare_functions, text_of
from .printing import Printer
from .variables import Variable, describe_variables

# Each idle session keeps threads, and the images that it has read from files.
_MOST_IDLE_SESSIONS = 4

_runtimes: dict[str, Runtime] = {}
_loading = threading.Lock()


@contextmanager
def _as_file(content: bytes) -> Iterator[str]:
    with tempfile.NamedTemporaryFile(prefix="diderot-") as file:
        file.write(content)
        file.flush()
        yield file.name


class Runtime:
    """One target's runtime. A process has one of each, which stays loaded."""

    def __init__(self, name: str, content: bytes) -> None:
        self.name, self.content = name, content
        try:
            # Another copy of this package may have loaded it, and modules bind to the first of that name.
            self.library = ctypes.CDLL(name, os.RTLD_NOLOAD)
        except OSError:
            with _as_file(content) as path:
                self.library = ctypes.CDLL(path)
        declare_functions(self.library)
        self.idle: dict[tuple[int, str | None], list[Session]] = {}

    def __reduce__(self) -> tuple[object, ...]:
        return load_runtime, (self.name, self.content)

    def check(self, status: int, error: type[Error] = Error) -> None:
        if status != OK:
            raise error(text_of(self.library.diderot_error()))

    def take_session(self, workers: int, device: str | None) -> Session:
        """A session that no other run is using, so that threads need not wait for one another."""
        idle = self.idle.setdefault((workers, device), [])
        try:
            return idle.pop()
        except IndexError:
            return Session(self, workers, device, idle)


class Session:
    def __init__(self, runtime: Runtime, workers: int, device: str | None, idle: list[Session]) -> None:
        self._runtime, self._idle = runtime, idle
        self.handle = ctypes.c_void_p()
        self.printer = Printer(runtime.library)
        runtime.check(runtime.library.diderot_session_open(workers, device and device.encode(), self.handle))

    def give_back(self) -> None:
        if len(self._idle) < _MOST_IDLE_SESSIONS:
            self._idle.append(self)

    def __del__(self) -> None:
        self._runtime.library.diderot_session_release(self.handle)


def load_runtime(name: str, content: bytes) -> Runtime:
    with _loading:
        if name not in _runtimes:
            try:
                _runtimes[name] = Runtime(name, content)
            except OSError as error:
                raise BuildError(f"cannot load the runtime {name}: {error}") from None
        return _runtimes[name]


def any_runtime() -> Runtime:
    """For writing files, which every target does alike."""
    for runtime in _runtimes.values():
        return runtime
    raise Error("the writers of files come with a program's runtime, so load a program first")


def _forget_sessions() -> None:
    """A forked child has none of its parent's threads."""
    global _loading
    _loading = threading.Lock()
    for runtime in _runtimes.values():
        runtime.idle = {}


os.register_at_fork(after_in_child=_forget_sessions)


class Module:
    """A compiled program. It keeps its file's bytes, so that pickling brings the same code to another process."""

    def __init__(self, runtime: Runtime, content: bytes) -> None:
        self.runtime, self.content = runtime, content
        self.handle = ctypes.c_void_p()
        with _as_file(content) as path:
            runtime.check(runtime.library.diderot_program_load(os.fsencode(path), self.handle), BuildError)
        self.inputs = self._variables("input")
        self.outputs = self._variables("output", "state")

    @classmethod
    def from_folder(cls, folder: Path) -> Module:
        for library in folder.glob("libdiderot-*.so"):
            return cls(load_runtime(library.name, library.read_bytes()), (folder / "program.so").read_bytes())
        raise FileNotFoundError(f"{folder} is not the folder of a module: it has no libdiderot-TARGET.so")

    def _variables(self, *kinds: str) -> dict[str, Variable]:
        found = []
        for kind in kinds:
            describe = getattr(self.runtime.library, f"diderot_program_{kind}")
            for index in itertools.count():
                described = CVariable()
                if not describe(self.handle, index, described):
                    break
                # No array holds strings.
                if kind == "input" or not described.type.startswith(b"string"):
                    found.append(described)
        return describe_variables(found)

    def __reduce__(self) -> tuple[object, ...]:
        return Module, (self.runtime, self.content)

    def __del__(self) -> None:
        self.runtime.library.diderot_program_release(self.handle)
