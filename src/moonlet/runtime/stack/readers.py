"""Reading one Python frame as records.

Part of a running thread's stack is Python frames: compiled functions, interpreter loops, native functions.
Each such function has a *reader*, which makes records from one of its frames.

Positions and names need only an *outline*: records with their functions and pcs, which may lack registers and
arguments. That is much cheaper to read, and must never be run.

A hand-written function declares its reader with `recorded_as`. The reader's parameters name the variables that it
wants from the frame, and a name that the function lacks is an error at import.
"""

from __future__ import annotations

import sys
from _thread import get_ident

from moonlet.runtime.limits.long_work import METER_FINDERS
from moonlet.runtime.stack.frames import NativeFrame

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, FrameType
    from typing import Any, Protocol, TypeVar

    from moonlet.runtime.stack.depth import StateView
    from moonlet.runtime.values import Frame, Thread

    class Reader(Protocol):
        """Given a Python frame and its instruction offset: the top of a chain of records, or None."""

        def __call__(self, python_frame: FrameType, offset: int, in_outline: bool = False, /) -> Frame | None: ...

    Decorated = TypeVar("Decorated", bound=Callable[..., object])
    Made = TypeVar("Made")

# Generated functions keep their reader in their globals, under this name.
READER = "__reader__"
# And under this one, given an instruction offset: how many calls the frame stands for if they all only wait for a tail
# call, and otherwise 0.
TAIL_CALL_TEST = "__tail_callers__"
# And under this one, what the profiler has in place of the reader.
GLANCE = "__glance__"

# By the id of its code, the reader of each hand-written function.
READERS: dict[int, Reader] = {}
# By the id of its code, each function that runs a thread, and how to get the state and thread from one of its frames.
THREAD_RUNNERS: dict[int, Callable[[FrameType], tuple[StateView, Thread]]] = {}

# Before 3.13 `f_locals` is a copy that stays with the frame and keeps dead objects alive.
_LOCALS_ARE_COPIED = sys.version_info < (3, 13)
# The threads that read the frames of others. They must leave that copy whole: a debugger may soon write it back.
ONLOOKERS: set[int] = set()


def locals_of(python_frame: FrameType) -> dict[str, Any]:
    variables = python_frame.f_locals
    snapshot = variables.copy()
    if _LOCALS_ARE_COPIED and python_frame.f_trace is None and not (ONLOOKERS and get_ident() in ONLOOKERS):
        variables.clear()
    return snapshot


def _given_variables(function: Callable[..., object], consumer: Callable[..., Made]) -> Callable[..., Made]:
    """Call `consumer` with those variables of a frame of `function` that it names. One not yet set is None."""
    code, names = function.__code__, consumer.__code__.co_varnames[: consumer.__code__.co_argcount]
    for name in names:
        if name not in code.co_varnames and name not in code.co_cellvars:
            raise NameError(f"a reader wants the variable {name!r}, which {function.__qualname__} does not have")

    def read(python_frame: FrameType, offset: int = 0, in_outline: bool = False) -> Made:
        return consumer(*map(locals_of(python_frame).get, names)) if names else consumer()

    return read


def recorded_as(make_records: Callable[..., Frame | None]) -> Callable[[Decorated], Decorated]:
    """Declare the records that stand for a frame of the decorated function."""

    def register(function: Decorated) -> Decorated:
        READERS[id(function.__code__)] = _given_variables(function, make_records)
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


def read_native(python_frame: FrameType, _: int, in_outline: bool = False) -> Frame:
    """The reader of an entry `(native, depth, a, b, ..., *rest)`, whatever it calls those."""
    code, variables = python_frame.f_code, locals_of(python_frame)
    if in_outline:
        return NativeFrame(variables[code.co_varnames[0]], ())
    native, _, *arguments = [variables[name] for name in code.co_varnames[: code.co_argcount]]
    if has_rest_parameter(code):
        arguments += variables[code.co_varnames[code.co_argcount]]
    return NativeFrame(native, arguments)


def native_entry(function: Decorated) -> Decorated:
    """Declare a hand-written entry of a native function."""
    READERS[id(function.__code__)] = read_native
    return function


def reader_of(python_frame: FrameType) -> Reader | None:
    return READERS.get(id(python_frame.f_code)) or python_frame.f_globals.get(READER)
