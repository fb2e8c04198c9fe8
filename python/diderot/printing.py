"""Passes a program's printed text to sys.stdout, where a notebook or a redirection sees it."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Generator
from types import GeneratorType

from .native import CPrinter, text_of

_SEND_TO_GENERATOR = CPrinter(GeneratorType.send)


class Printer:
    """Serves one run at a time. ctypes would swallow an exception, so that is kept, and the run cancelled."""

    def __init__(self, library: ctypes.CDLL) -> None:
        self.failures: list[BaseException] = []
        self._library = library
        self._run = run = ctypes.c_void_p()
        self._receiver = _receive(self.failures, lambda: library.diderot_run_cancel(run))
        next(self._receiver)

    def attach(self, run: ctypes.c_void_p) -> int:
        self.failures.clear()
        self._run.value = run.value
        status: int = self._library.diderot_run_set_printer(run, _SEND_TO_GENERATOR, self._receiver)
        return status


def _receive(failures: list[BaseException], cancel: Callable[[], None]) -> Generator[None, bytes, None]:
    """Ctrl-C can interrupt a function before its `try`, whereas a generator resumes inside it."""
    while True:
        try:
            while True:
                print(text_of((yield)), end="")
        except GeneratorExit:
            return
        except BaseException as failure:
            failures.append(failure)
            cancel()
