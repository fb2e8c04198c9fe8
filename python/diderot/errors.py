"""The package's exceptions and warnings."""

from __future__ import annotations


class Error(Exception):
    """Any failure that Diderot reports."""


class BuildError(Error):
    """dbuild could not build a program: a tool is missing, or failed."""


class CompileError(BuildError):
    """A mistake in a program. The message shows each error with its line, and the attributes describe the first."""

    def __init__(self, message: str, file: str = "", line: int = 0, column: int = 0, source_line: str = "") -> None:
        super().__init__(message)
        self.file, self.line, self.column, self.source_line = file, line, column, source_line


class CompileWarning(UserWarning):
    """Something doubtful in a program that compiles."""


class InputError(Error, ValueError):
    """An input has a value that the program cannot use."""


class RunError(Error, RuntimeError):
    """A program stopped with an error. It can be called again."""
