"""One run of a program, from its inputs to its outputs."""

from __future__ import annotations

import ctypes
import signal
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from . import arrays
from .dlpack import DeviceArray
from .errors import InputError, RunError
from .inputs import Arguments
from .native import CANCELLED, KINDS, OK, Array, CArray, text_of
from .result import Output, Result, World
from .runtime import Module
from .variables import Variable

# With fewer strands, copying an output takes less time than lending its memory.
_MANY_STRANDS = 1 << 14


@dataclass(frozen=True)
class Settings:
    workers: int = 0
    device: str | None = None
    space: str | None = None
    keep_on_gpu: bool | None = None
    folder: bytes | None = None  # where the names of default files start


class Run:
    """A run whose strands have been created. Iterating takes one step at a time, and gives the state after each."""

    def __init__(self, module: Module, arguments: Arguments, settings: Settings) -> None:
        self.steps = 0
        self._lock = threading.RLock()
        self._handle = ctypes.c_void_p()
        self._module, self._arguments = module, arguments
        self._runtime, self._library = module.runtime, module.runtime.library
        self._lent: dict[str, Array] = {}
        self._has_failed = False
        is_given_on_gpu = arguments.device is not None
        self._keeps_on_gpu = is_given_on_gpu if settings.keep_on_gpu is None else settings.keep_on_gpu
        device = str(arguments.device) if is_given_on_gpu and settings.device is None else settings.device
        self._session = self._runtime.take_session(settings.workers, device)
        try:
            self._start(settings)
        except BaseException:
            self.close()
            raise

    def _start(self, settings: Settings) -> None:
        library, handle, check = self._library, self._handle, self._runtime.check
        check(library.diderot_run_new(self._session.handle, self._module.handle, handle), RunError)
        check(self._session.printer.attach(handle))
        if settings.space:
            check(library.diderot_run_set_space(handle, settings.space.encode()), InputError)
        for name, value, size in self._arguments.values:
            check(library.diderot_run_set_value(handle, name, value, size), InputError)
        for name, path in self._arguments.files:
            check(library.diderot_run_set_file(handle, name, path), InputError)
        for name, described in self._arguments.arrays:
            check(library.diderot_run_set_array(handle, name, described), InputError)
        if settings.folder:
            check(library.diderot_run_set_default_files(handle, settings.folder), InputError)
        self._execute(library.diderot_run_start)

    def _execute(self, function: Callable[..., int], *arguments: object) -> None:
        """Calls a function that runs the program's code."""
        self._library.diderot_run_cancel_on_interrupt(self._open_handle(), _interrupts_to_stop())
        self._has_failed = True  # until the call is back, since KeyboardInterrupt may come before the next line
        status = function(self._handle, *arguments)
        self._has_failed = status != OK
        if failures := self._session.printer.failures:
            raise failures.pop(0)
        if status == CANCELLED:
            raise KeyboardInterrupt
        self._runtime.check(status, RunError)

    def _open_handle(self) -> ctypes.c_void_p:
        if not self._handle:
            raise ValueError("the run is closed")
        if self._has_failed:
            raise RunError("an error or an interruption has ended this run; call the program again")
        return self._handle

    def _advance(self, limit: int) -> int:
        taken = ctypes.c_uint64()
        with self._lock:
            self._execute(self._library.diderot_run_advance, limit, taken)
            self.steps += taken.value
        return taken.value

    def step(self, count: int = 1) -> int:
        """Takes up to so many steps, and gives how many it took: 0 once the run has finished."""
        if count < 1:
            raise ValueError(f"the number of steps must be at least 1, not {count}")
        return self._advance(count)

    def finish(self) -> Result:
        """Takes the remaining steps, and gives what a call of the program would."""
        self._advance(0)
        return self._collect(snapshot=False)

    def _finish_and_close(self) -> Result:
        """Nothing will see the run again, so its strands may store straight into the result's arrays."""
        with self:
            if not self._keeps_on_gpu and self.active >= _MANY_STRANDS:
                for variable in self._module.outputs.values():
                    self._lend(variable)
            return self.finish()

    def _lend(self, variable: Variable) -> None:
        library, check, described = self._library, self._runtime.check, CArray()
        if variable.is_sequence:
            return
        check(library.diderot_run_describe_output(self._handle, variable.c_name, False, described, None), RunError)
        if _grid_axes(described, variable):
            values = self._lent[variable.name] = np.empty(_shape_of(described, variable), variable.dtype)
            described.samples = values.ctypes.data
            check(library.diderot_run_lend_output(self._handle, variable.c_name, described), RunError)

    def state(self) -> Result:
        """The outputs as they are now, those of active strands included."""
        return self._collect(snapshot=True)

    def __iter__(self) -> Iterator[Result]:
        while self.step():
            yield self.state()

    def _counts(self) -> tuple[int, int]:
        active, stable = ctypes.c_uint64(), ctypes.c_uint64()
        with self._lock:
            self._runtime.check(self._library.diderot_run_count(self._open_handle(), active, stable), RunError)
        return active.value, stable.value

    @property
    def active(self) -> int:
        """The number of strands that are still being updated."""
        return self._counts()[0]

    @property
    def stable(self) -> int:
        """The number of strands that have stabilized."""
        return self._counts()[1]

    def _collect(self, snapshot: bool) -> Result:
        with self._lock:
            variables = self._module.outputs
            outputs = {name: self._output(each, snapshot) for name, each in variables.items()}
            has_positions = any(each.shape in ((2,), (3,)) for each in variables.values())
            return Result(outputs, self._world() if has_positions else None)

    def _world(self) -> World:
        described = CArray()
        self._runtime.check(self._library.diderot_run_world(self._handle, described), RunError)
        sizes = tuple(axis.size for axis in described.axes[: described.rank][::-1])
        return World(text_of(described.space) or None, sizes, arrays.affine_of(described, 3))

    def _output(self, variable: Variable, snapshot: bool) -> Output:
        library, check = self._library, self._runtime.check
        described, spans = CArray(), CArray() if variable.is_sequence else None
        request = self._open_handle(), variable.c_name, snapshot, described, spans
        fetch = library.diderot_run_share_output if self._keeps_on_gpu else library.diderot_run_describe_output
        check(fetch(*request), RunError)

        shape = _shape_of(described, variable)
        lengths = None if spans is None else np.empty([axis.size for axis in spans.axes[: spans.rank][::-1]], np.int32)
        values: arrays.Samples
        if self._keeps_on_gpu:
            memory = arrays.DeviceMemory(self._runtime, described)
            values = DeviceArray(described.samples, shape, variable.dtype, described.device, memory)
            if spans is not None and lengths is not None:
                ctypes.memmove(lengths.ctypes.data, spans.samples, lengths.nbytes)
                spans.release(spans.owner)
        else:
            values = self._lent[variable.name] if variable.name in self._lent else np.empty(shape, variable.dtype)
            described.samples = values.ctypes.data
            if spans is not None and lengths is not None:
                spans.samples = lengths.ctypes.data
            check(library.diderot_run_copy_output(*request), RunError)

        grid_axes = _grid_axes(described, variable)
        kind = KINDS[described.axes[0].kind] if variable.shape else "list"
        affine = arrays.affine_of(described, grid_axes) if grid_axes else None
        space, unit = text_of(described.space) or None, text_of(described.unit) or None
        return Output(variable, values, kind, grid_axes, affine, space, lengths, unit)

    def close(self) -> None:
        """Frees the strands, and lets go of the inputs. Results stay valid."""
        with self._lock:
            if self._handle:
                handle, self._handle = self._handle, ctypes.c_void_p()
                self._library.diderot_run_release(handle)
                self._session.give_back()
                del self._arguments

    def __enter__(self) -> Run:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    __del__ = close


def _interrupts_to_stop() -> int:
    """A handler of the user's own, such as asyncio's, may not mean to stop anything, so it takes a second Ctrl-C."""
    if threading.get_ident() != threading.main_thread().ident:
        return 0
    return 1 if signal.getsignal(signal.SIGINT) is signal.default_int_handler else 2


def _shape_of(output: CArray, variable: Variable) -> tuple[int, ...]:
    strand_axes = output.axes[bool(variable.shape) : output.rank]
    return (*[axis.size for axis in strand_axes[::-1]], *variable.shape)


def _grid_axes(output: CArray, variable: Variable) -> int:
    """0 for a collection, or a dynamic sequence."""
    rank: int = output.rank
    return rank - bool(variable.shape) if KINDS[output.axes[rank - 1].kind] == "space" else 0
