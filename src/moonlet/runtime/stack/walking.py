"""A whole stack, made of records and of Python frames that are read as records.

The same readers serve a traceback, when the frames have been unwound, and the live stack, when they are only being
looked at.
"""

from __future__ import annotations

import sys
from itertools import chain

from moonlet.bytecode.opcodes import TAILCALL
from moonlet.runtime.limits.long_work import LONG_PASS
from moonlet.runtime.stack.frames import LuaFrame
from moonlet.runtime.stack.readers import TAIL_CALL_TEST, THREAD_RUNNERS, locals_of, reader_of
from moonlet.runtime.stack.suspendable import chain_frames
from moonlet.runtime.values import Frame, Thread

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from types import FrameType, TracebackType

    from moonlet.runtime.signals import Abort, ScriptError
    from moonlet.runtime.stack.depth import StateView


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
        reader = reader_of(python_frame)
        if reader is not None and (top := reader(python_frame, offset)) is not None:
            chains.append(bottom := top)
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


def _read_all(places: Iterable[tuple[FrameType, int]]) -> Iterator[Frame]:
    for python_frame, offset in places:
        reader = reader_of(python_frame)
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


def _live_segments(state: StateView) -> Iterator[tuple[Thread, list[tuple[FrameType, int]]]]:
    """The Python stack, innermost first, cut where the thread changes. Other states' parts are left out."""
    places = []
    python_frame: FrameType | None = sys._getframe(1)
    while python_frame is not None:
        places.append((python_frame, python_frame.f_lasti))
        owner = THREAD_RUNNERS.get(id(python_frame.f_code))
        if owner is not None:
            its_state, thread = owner(python_frame)
            if its_state is state:
                yield thread, places
            places = []
        python_frame = python_frame.f_back


def thread_frames(state: StateView, thread: Thread) -> Iterator[Frame]:
    """Any thread's whole stack, innermost first, read in place."""
    segments = [places for owner, places in _live_segments(state) if owner is thread]

    def frames() -> Iterator[Frame]:
        for count, frame in enumerate(chain(chain_frames(thread.top_frame), *map(_read_all, segments)), 1):
            if not count % LONG_PASS:
                state.meter.check_clock()  # One step can ask for a whole deep stack.
            yield frame

    return without_tail_callers(frames())


def live_variables(state: StateView) -> list[object]:
    """Every variable of the Python frames that run the state's code, including those that are dead to Lua."""
    frames = [frame for _, places in _live_segments(state) for frame, _ in places if reader_of(frame)]
    return [value for frame in frames for value in locals_of(frame).values()]


def live_frames(state: StateView) -> Iterator[Frame]:
    """The frames of all of the state's threads that are on the Python stack now."""
    for _, places in list(_live_segments(state)):
        yield from without_tail_callers(_read_all(places))


def frames_ended_by(signal: ScriptError | Abort) -> list[Frame]:
    """The records of each coroutine and each call from Python that `signal` has ended, innermost first."""
    return [frame for top in signal.origins if isinstance(top, Frame) for frame in chain_frames(top)]
