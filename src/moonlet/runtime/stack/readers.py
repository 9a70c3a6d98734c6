"""Reading one Python frame as records.

Part of a running thread's stack is Python frames: compiled functions, interpreter loops, native functions.
Each such function has a *reader*, which makes records from one of its frames.

A hand-written function declares its reader with `recorded_as`. The reader's parameters name the variables that it
wants from the frame, and a name that the function lacks is an error at import.
"""

from __future__ import annotations

import sys

from moonlet.runtime.limits.long_work import METER_FINDERS
from moonlet.runtime.stack.frames import NativeFrame

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, FrameType
    from typing import Any, TypeVar

    from moonlet.runtime.stack.depth import StateView
    from moonlet.runtime.values import Frame, Thread

    # Given a Python frame and its instruction offset: the top of a chain of records, or None.
    Reader = Callable[[FrameType, int], Frame | None]
    Decorated = TypeVar("Decorated", bound=Callable[..., object])
    Made = TypeVar("Made")

# Generated functions keep their reader in their globals, under this name.
READER = "__reader__"
# And under this one, a test of an instruction offset: is the frame only waiting for a tail call?
TAIL_CALL_TEST = "__is_tail_calling__"

_readers: dict[int, Reader] = {}
# By the id of its code, each function that runs a thread, and how to get the state and thread from one of its frames.
THREAD_RUNNERS: dict[int, Callable[[FrameType], tuple[StateView, Thread]]] = {}

# Before 3.13 `f_locals` is a copy that stays with the frame and keeps dead objects alive.
_LOCALS_ARE_COPIED = sys.version_info < (3, 13)


def locals_of(python_frame: FrameType) -> dict[str, Any]:
    variables = python_frame.f_locals
    snapshot = dict(variables)
    if _LOCALS_ARE_COPIED and python_frame.f_trace is None:
        variables.clear()
    return snapshot


def _given_variables(function: Callable[..., object], consumer: Callable[..., Made]) -> Callable[[FrameType], Made]:
    """Call `consumer` with those variables of a frame of `function` that it names. One not yet set is None."""
    code, names = function.__code__, consumer.__code__.co_varnames[: consumer.__code__.co_argcount]
    for name in names:
        if name not in code.co_varnames and name not in code.co_cellvars:
            raise NameError(f"a reader wants the variable {name!r}, which {function.__qualname__} does not have")
    return lambda python_frame: consumer(*map(locals_of(python_frame).get, names))


def recorded_as(make_records: Callable[..., Frame | None]) -> Callable[[Decorated], Decorated]:
    """Declare the records that stand for a frame of the decorated function."""

    def register(function: Decorated) -> Decorated:
        read = _given_variables(function, make_records)
        _readers[id(function.__code__)] = lambda python_frame, _: read(python_frame)
        return function

    return register


def runs_thread(state_and_thread: Callable[..., tuple[StateView, Thread]]) -> Callable[[Decorated], Decorated]:
    """Declare to which thread the frames from the decorated function inwards belong."""

    def register(function: Decorated) -> Decorated:
        read = THREAD_RUNNERS[id(function.__code__)] = _given_variables(function, state_and_thread)
        METER_FINDERS[id(function.__code__)] = lambda python_frame: read(python_frame)[0].meter
        return function

    return register


def has_rest_parameter(code: CodeType) -> bool:
    return bool(code.co_flags & 0x04)


def read_native(python_frame: FrameType, _: int) -> Frame:
    """The reader of an entry `(native, depth, a, b, ..., *rest)`, whatever it calls those."""
    code, variables = python_frame.f_code, locals_of(python_frame)
    native, _, *arguments = [variables[name] for name in code.co_varnames[: code.co_argcount]]
    if has_rest_parameter(code):
        arguments += variables[code.co_varnames[code.co_argcount]]
    return NativeFrame(native, arguments)


def native_entry(function: Decorated) -> Decorated:
    """Declare a hand-written entry of a native function."""
    _readers[id(function.__code__)] = read_native
    return function


def reader_of(python_frame: FrameType) -> Reader | None:
    return _readers.get(id(python_frame.f_code)) or python_frame.f_globals.get(READER)
