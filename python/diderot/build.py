"""Has dbuild compile a program into a module. Its cache makes that quick for anything that it has built before."""

from __future__ import annotations

import re
import shutil
import subprocess
import tempfile
import warnings
from dataclasses import dataclass
from pathlib import Path

from .errors import BuildError, CompileError, CompileWarning
from .runtime import Module

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries dbuild. A checkout, or npm's package, has it two folders up.
_SCRIPTS = [_PACKAGE / "dbuild/dist/dbuild.cjs", _PACKAGE.parent.parent / "dist/dbuild.cjs"]
_ENDINGS = (".diderot", ".ddro", ".dir")


def _dbuild() -> list[str]:
    script, node = next(filter(Path.exists, _SCRIPTS), None), shutil.which("node")
    if script and node:
        return [node, str(script)]
    if script:
        raise BuildError("compiling needs Node.js 20.11 or newer, and there is no `node` on the PATH")
    if installed := shutil.which("dbuild"):
        return [installed]
    raise BuildError(f"dbuild is not set up; run ./setup in {_PACKAGE.parent.parent}")


@dataclass(frozen=True)
class Source:
    """All that is needed to compile a program again, even if its file has changed since."""

    text: bytes
    file: str  # for messages
    path: Path | None
    folder: Path  # where the names of files in the program start
    flags: tuple[str, ...]

    def build(self, *more_flags: str, warns: bool = True) -> Module:
        with tempfile.TemporaryDirectory(prefix="diderot-") as scratch:
            source = self._as_file(Path(scratch))
            command = [*_dbuild(), "compile", "--module", *self.flags, *more_flags, f"--output={scratch}/program"]
            done = subprocess.run([*command, source], cwd=self.folder, stdin=subprocess.DEVNULL, capture_output=True)
            messages = done.stderr.decode(errors="replace").replace(f"[{source}", f"[{self.file}").rstrip()
            if done.returncode != 0:
                raise self._error(messages or f"dbuild ended with the status {done.returncode}")
            if messages and warns:
                warnings.warn(messages, CompileWarning, stacklevel=4)
            return Module.from_folder(Path(scratch, "program.module"))

    def _as_file(self, scratch: Path) -> Path:
        """The program's own file where it will do, since a debugger shows lines from there."""
        path = self.path
        ending = path.suffix if path and path.suffix in _ENDINGS else _ENDINGS[0]
        if path and path.suffix == ending and path.is_file() and path.read_bytes() == self.text:
            return path
        copy = scratch / f"source{ending}"
        copy.write_bytes(self.text)
        return copy

    def _error(self, messages: str) -> BuildError:
        first = re.search(rf"^\[{re.escape(self.file)}(?::(\d+)\.(\d+)[-.\d]*)?\] Error: ", messages, re.MULTILINE)
        if not first:
            return BuildError(messages)
        line, column = int(first[1] or 0), int(first[2] or 0)
        source_line = b"".join(self.text.splitlines()[line - 1 : line]) if line else b""
        return CompileError(messages, self.file, line, column, source_line.decode(errors="replace"))
