"""Reading Python frames as records.

Part of a running thread's stack is Python frames: compiled functions, interpreter loops, native functions.
Each such function has a *reader*, which makes records from one of its frames. The same readers serve a
traceback, when the frames have been unwound, and the live stack, when they are only being looked at.
"""

from __future__ import annotations

import sys

from moonlet.bytecode.opcodes import TAILCALL
from moonlet.runtime.frames import Frame, LuaFrame, NativeFrame
from moonlet.runtime.values import Thread

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from types import FrameType, TracebackType
    from typing import Any, TypeVar

    from moonlet.runtime.state import Level, State
    from moonlet.runtime.values import Entry, Value

    # Given a Python frame and its instruction offset: the top of a chain of records, or None.
    Reader = Callable[[FrameType, int], Frame | None]
    Function = TypeVar("Function", bound=Callable[..., Any])

# Generated functions keep their reader in their globals, under this name.
READER = "__reader__"
# And under this one, a test of an instruction offset: is the frame only waiting for a tail call?
TAIL_CALL_TEST = "__is_tail_calling__"
# Generators leave this much of their room unused, so that they can be resumed from a little deeper.
_SPARE_ROOM = 12

_readers: dict[int, Reader] = {}
_owners: dict[int, Callable[[dict[str, Any]], tuple[State, Thread]]] = {}

# Before 3.13 `f_locals` is a copy that stays with the frame and keeps dead objects alive.
_LOCALS_ARE_COPIED = sys.version_info < (3, 13)


def locals_of(python_frame: FrameType) -> dict[str, Any]:
    variables = python_frame.f_locals
    snapshot = dict(variables)
    if _LOCALS_ARE_COPIED and python_frame.f_trace is None:
        variables.clear()
    return snapshot


def recorded_as(make_records: Callable[[dict[str, Any]], Frame | None]) -> Callable[[Function], Function]:
    """Declare the records that stand for a frame of the decorated function, given its variables."""

    def register(function: Function) -> Function:
        _readers[id(function.__code__)] = lambda python_frame, _: make_records(locals_of(python_frame))
        return function

    return register


def runs_thread(owner: Callable[[dict[str, Any]], tuple[State, Thread]]) -> Callable[[Function], Function]:
    """Declare that the frames from the decorated function inwards belong to the thread that `owner` names."""

    def register(function: Function) -> Function:
        _owners[id(function.__code__)] = owner
        return function

    return register


def running_state() -> State | None:
    """The state of the innermost Lua code on this Python thread."""
    python_frame: FrameType | None = sys._getframe(1)
    while python_frame is not None:
        if (owner := _owners.get(id(python_frame.f_code))) is not None:
            return owner(locals_of(python_frame))[0]
        python_frame = python_frame.f_back
    return None


def read_native(python_frame: FrameType, _: int) -> Frame:
    """The reader of a function `(native, level, *arguments)`."""
    code, variables = python_frame.f_code, locals_of(python_frame)
    arguments = [variables[name] for name in code.co_varnames[2 : code.co_argcount]]
    return NativeFrame(variables["native"], [*arguments, *variables.get("rest", ())])


def native_entry(function: Function) -> Function:
    """Declare a hand-written entry `(native, level, a, b, ..., *rest)` of a native function."""
    _readers[id(function.__code__)] = read_native
    return function


def _reader_of(python_frame: FrameType) -> Reader | None:
    return _readers.get(id(python_frame.f_code)) or python_frame.f_globals.get(READER)


def unwound_chains(traceback: TracebackType | None) -> list[Frame]:
    """The chains for the frames that an exception has left, outermost first. The catcher's is not among them."""
    chains: list[Frame] = []
    bottom: Frame | None = None
    for python_frame, offset in _unwound_places(traceback):
        if bottom is not None and (is_gone := python_frame.f_globals.get(TAIL_CALL_TEST)) and is_gone(offset):
            while bottom.caller is not None:
                bottom = bottom.caller
            if type(bottom) is LuaFrame:
                bottom.is_tail_call = True
                continue
        reader = _reader_of(python_frame)
        if reader is not None and (chain := reader(python_frame, offset)) is not None:
            chains.append(bottom := chain)
    chains.reverse()
    return chains


def unwound_frames(traceback: TracebackType | None) -> Iterator[Frame]:
    """The same frames, innermost first, read only as far as they are asked for."""
    return without_tail_callers(_read_all(_unwound_places(traceback)))


def _unwound_places(traceback: TracebackType | None) -> Iterator[tuple[FrameType, int]]:
    places = []
    while traceback is not None and (traceback := traceback.tb_next) is not None:
        places.append((traceback.tb_frame, traceback.tb_lasti))
    return reversed(places)


class Suspendable(Frame):
    """Compiled frames that stay in a generator across yields. `room` is the Python stack they count on."""

    __slots__ = ("generator", "room")

    def __init__(self, entry: Entry, subject: object, level: Level, *arguments: Value) -> None:
        self.caller = None
        self.room = max(level.room - _SPARE_ROOM, 0)
        self.generator: Any = entry(subject, level.state.levels[self.room], *arguments)

    def python_frames(self) -> Iterator[FrameType]:
        """Outermost first, while it is suspended."""
        generator = self.generator
        while generator is not None and not generator.gi_running and generator.gi_frame:
            yield generator.gi_frame
            generator = generator.gi_yieldfrom

    def chains(self) -> list[Frame]:
        chains = (
            python_frame.f_globals[READER](python_frame, python_frame.f_lasti) for python_frame in self.python_frames()
        )
        return [chain for chain in chains if chain is not None]

    def finish(self, results: Any) -> tuple[Frame | None, Any]:
        """The record to go on with when the generator has returned `results`, and what to give it.

        That is `Retry` if the record is not waiting for results.
        """
        return self.caller, results


def chain_frames(frame: Frame | None) -> Iterator[Frame]:
    while frame is not None:
        if isinstance(frame, Suspendable):
            for chain in reversed(frame.chains()):
                yield from chain_frames(chain)
        else:
            yield frame
        frame = frame.caller


def _read_all(places: Iterable[tuple[FrameType, int]]) -> Iterator[Frame]:
    for python_frame, offset in places:
        reader = _reader_of(python_frame)
        if reader is not None:
            yield from chain_frames(reader(python_frame, offset))


def _is_tail_calling(frame: Frame | None) -> bool:
    return type(frame) is LuaFrame and frame.function.routine.prototype.code[frame.pc] & 63 == TAILCALL


def without_tail_callers(frames: Iterable[Frame]) -> Iterator[Frame]:
    """A compiled function stays on the Python stack during its tail call, but in Lua it is gone."""
    callee: LuaFrame | None = None
    for frame in frames:
        if callee is not None:
            if _is_tail_calling(frame):
                callee.is_tail_call = True
                continue
            yield callee
            callee = None
        if type(frame) is LuaFrame:
            callee = frame
        else:
            yield frame
    if callee is not None:
        yield callee


def _live_segments(state: State) -> Iterator[tuple[Thread, list[tuple[FrameType, int]]]]:
    """The Python stack, innermost first, cut where the thread changes. Other states' parts are left out."""
    places = []
    python_frame: FrameType | None = sys._getframe(1)
    while python_frame is not None:
        places.append((python_frame, python_frame.f_lasti))
        owner = _owners.get(id(python_frame.f_code))
        if owner is not None:
            its_state, thread = owner(locals_of(python_frame))
            if its_state is state:
                yield thread, places
            places = []
        python_frame = python_frame.f_back


def thread_frames(state: State, thread: Thread) -> Iterator[Frame]:
    """Any thread's whole stack, innermost first, read in place."""
    segments = [places for owner, places in _live_segments(state) if owner is thread]

    def frames() -> Iterator[Frame]:
        yield from chain_frames(thread.top_frame)
        for places in segments:
            yield from _read_all(places)

    return without_tail_callers(frames())


def live_variables(state: State) -> list[object]:
    """Every variable of the Python frames that run the state's code, including those that are dead to Lua."""
    frames = [frame for _, places in _live_segments(state) for frame, _ in places if _reader_of(frame)]
    return [value for frame in frames for value in locals_of(frame).values()]


def live_frames(state: State) -> Iterator[Frame]:
    """The frames of all of the state's threads that are on the Python stack now."""
    for _, places in list(_live_segments(state)):
        yield from without_tail_callers(_read_all(places))
