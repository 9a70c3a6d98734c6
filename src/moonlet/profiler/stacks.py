"""The Lua stack of a Python thread, at a glance.

A traceback is read by the running thread, at a place made for it, and its readers bring records up to date as they go.
A sample is read by another thread, at any instruction, and the script may move on meanwhile. So this uses only readers
that change nothing, and must never write to a record.
"""

from __future__ import annotations

from collections import deque
from itertools import islice, takewhile
from types import FrameType, GeneratorType
from typing import TYPE_CHECKING, Any, TypeAlias

from moonlet.bytecode.opcodes import TAILCALL
from moonlet.interpreter.coroutines import resume
from moonlet.interpreter.driver import Driver
from moonlet.interpreter.loop import execute
from moonlet.jit.compilation import Compilation
from moonlet.jit.native.frames import glances_at, read_stub
from moonlet.jit.portable import compile_portable
from moonlet.jit.recursion import trampoline
from moonlet.runtime.gc.collector import Collector
from moonlet.runtime.gc.roots import with_resumers
from moonlet.runtime.stack.frames import LuaFrame, NativeFrame
from moonlet.runtime.stack.readers import GLANCE, THREAD_RUNNERS, locals_of, read_native, reader_of
from moonlet.runtime.values import Frame, Native, Routine, Thread
from moonlet.stdlib.coroutine import wrapped

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from moonlet.jit.frames import Glance
    from moonlet.jit.recursion import Activation
    from moonlet.runtime.state import State

    # What stands for some calls: a record, a compiled frame with its offset, a caller in a trampoline, or a chore.
    _Entry: TypeAlias = "Frame | tuple[FrameType, int] | Activation | str | _Glimpsed"

# A routine with its pc, a native function, or the name of a *chore*: work of the runtime's own.
Call = tuple[Routine, int] | Native | str

# Of a deeper stack, this many entries are read at each end.
_ENTRIES_AT_EACH_END = 100

_HOLDERS_OF_RECORDS = {id(function.__code__) for function in (Driver.run, resume, wrapped)}
_CHORES = {
    id(Collector._mark.__code__): "(garbage collector)",
    id(Compilation._compile.__code__): "(JIT compiler)",
    id(compile_portable.__code__): "(JIT compiler)",
}


class _Glimpsed:
    """A frame of native code, which has had to be read already."""

    def __init__(self, glance: Glance) -> None:
        self.glance = glance


def read_stack(state: State, python_frame: FrameType, luck: float) -> list[Call]:
    """The calls of `state` from `python_frame` outwards. `luck`, from 0 up to 1, picks among fused operations."""
    entries = _entries(state, python_frame)
    inner = list(islice(entries, _ENTRIES_AT_EACH_END))
    return list(_without_tail_callers(_calls([*inner, *deque(entries, _ENTRIES_AT_EACH_END)], luck)))


def _entries(state: State, innermost: FrameType) -> Iterator[_Entry]:
    current: Thread | None = None
    for thread, places in _segments(state, innermost):
        if thread is not current:
            yield from _resumers_records(current, thread)
            yield from _records(thread.top_frame)
            current = thread
        for python_frame, offset in places:
            yield from _entries_of(python_frame, offset)
    yield from _resumers_records(current, None)


def _segments(state: State, python_frame: FrameType | None) -> list[tuple[Thread, list[tuple[FrameType, int]]]]:
    """The Python stack, cut where the thread changes. Other states' parts are left out."""
    segments, places = [], []
    while python_frame is not None:
        places.append((python_frame, python_frame.f_lasti))
        if (owner := THREAD_RUNNERS.get(id(python_frame.f_code))) is not None:
            its_state, thread = owner(python_frame)
            if its_state is state:
                segments.append((thread, places))
            places = []
        python_frame = python_frame.f_back
    return segments


def _resumers_records(coroutine: Thread | None, outer: Thread | None) -> Iterator[Frame]:
    """The resumers between the two have left Python's stack."""
    for thread in takewhile(lambda thread: thread is not outer, islice(with_resumers(coroutine), 1, None)):
        yield from _records(thread.top_frame)


def _records(frame: Frame | None) -> Iterator[Frame]:
    while frame is not None:
        yield frame
        frame = frame.caller


def _entries_of(python_frame: FrameType, offset: int) -> Iterable[_Entry]:
    code = python_frame.f_code
    if GLANCE in python_frame.f_globals:
        return ((python_frame, offset),)
    if code is execute.__code__:
        return _interpreted(locals_of(python_frame))
    if code is trampoline.__code__:
        waiting: list[Activation] = locals_of(python_frame).get("waiting", [])
        return reversed(waiting)
    reader = reader_of(python_frame)
    if reader is read_stub:
        return map(_Glimpsed, glances_at(python_frame))
    if reader is read_native or (reader is not None and id(code) in _HOLDERS_OF_RECORDS):
        return _records(reader(python_frame, offset, True))
    return (_CHORES[id(code)],) if id(code) in _CHORES else ()


def _interpreted(variables: dict[str, Any]) -> Iterator[Frame]:
    frame, pc = variables["frame"], variables.get("pc", -1)
    yield frame if pc < 0 else LuaFrame(frame.function, [], (), pc)
    yield from _records(frame.caller)


def _calls(entries: list[_Entry], luck: float) -> Iterator[Call]:
    is_in_compiled_loop = False
    for entry in entries:
        if type(entry) is LuaFrame:
            if not is_in_compiled_loop:  # That has given the same call, at the right pc.
                routine = entry.function.routine
                yield routine, min(entry.pc, len(routine.prototype.code) - 1)
            is_in_compiled_loop = False
        elif type(entry) is NativeFrame:
            yield entry.function
        elif type(entry) is str:
            yield entry
        elif (glance := _glance(entry, luck)) is not None:
            native, origins, is_in_compiled_loop = glance
            if type(native) is Native:
                yield native
            yield from origins


def _glance(entry: _Entry, luck: float) -> Glance | None:
    if type(entry) is _Glimpsed:
        return entry.glance
    if type(entry) is GeneratorType and (python_frame := entry.gi_frame) is not None:
        entry = python_frame, python_frame.f_lasti
    glance: Glance | None = entry[0].f_globals[GLANCE](*entry, luck) if type(entry) is tuple else None
    return glance


def _without_tail_callers(calls: Iterable[Call]) -> Iterator[Call]:
    """Only compiled code keeps them, and a profile must read the same whatever is compiled."""
    is_under_lua = False
    for call in calls:
        if not (is_under_lua and type(call) is tuple and call[0].prototype.code[call[1]] & 63 == TAILCALL):
            yield call
        is_under_lua = type(call) is tuple
