"""A whole stack, made of records and of Python frames that are read as records.

The same readers serve a traceback, when the frames have been unwound, and the live stack, when they are only being
looked at.
"""

from __future__ import annotations

import sys

from moonlet.bytecode.opcodes import TAILCALL
from moonlet.runtime.limits.long_work import LONG_PASS
from moonlet.runtime.stack.frames import LuaFrame, TailCalls
from moonlet.runtime.stack.readers import READER, READERS, TAIL_CALL_TEST, THREAD_RUNNERS, locals_of, reader_of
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
        if bottom is not None and (test := python_frame.f_globals.get(TAIL_CALL_TEST)) and (gone := test(offset)):
            while bottom.caller is not None:
                bottom = bottom.caller
            if type(bottom) is LuaFrame:
                bottom.tail_calls += gone
                continue
        reader = reader_of(python_frame)
        if reader is not None and (top := reader(python_frame, offset)) is not None:
            chains.append(bottom := top)
    chains.reverse()
    return chains


def unwound_frames(traceback: TracebackType | None) -> Iterator[Frame]:
    """An outline of the same frames, innermost first, read only as far as it is asked for."""
    return without_tail_callers(_read_all(_unwound_places(traceback), in_outline=True))


def _unwound_places(traceback: TracebackType | None) -> Iterator[tuple[FrameType, int]]:
    places = []
    while traceback is not None and (traceback := traceback.tb_next) is not None:
        places.append((traceback.tb_frame, traceback.tb_lasti))
    return reversed(places)


def _read_all(places: Iterable[tuple[FrameType, int]], in_outline: bool = False) -> Iterator[Frame]:
    for python_frame, offset in places:
        reader = reader_of(python_frame)
        if reader is not None:
            yield from chain_frames(reader(python_frame, offset, in_outline))


def without_tail_callers(frames: Iterable[Frame]) -> Iterator[Frame]:
    """A compiled function stays on the Python stack during its tail call, but in Lua it is gone.

    A frame's `tail_calls` is right only once the next frame has been asked for. In 5.1 it is not changed, and
    `TailCalls` stand for all that are gone.
    """
    callee: LuaFrame | None = None
    for frame in frames:
        if type(frame) is not LuaFrame:
            callee = None
            yield frame
            continue
        prototype = frame.function.routine.prototype
        if callee is None or prototype.code[frame.pc] & 63 != TAILCALL:
            yield (callee := frame)
            if frame.tail_calls and prototype.dialect.counts_tail_calls:
                yield TailCalls(frame.tail_calls)
        elif prototype.dialect.counts_tail_calls:
            yield TailCalls(1 + frame.tail_calls)
        elif not callee.tail_calls:
            callee.tail_calls = 1


def _live_segments(state: StateView) -> Iterator[tuple[Thread, list[tuple[FrameType, int]]]]:
    """The Python stack, innermost first, cut where the thread changes. Other states' parts are left out."""
    places = []
    python_frame: FrameType | None = sys._getframe(1)
    while python_frame is not None:
        if reader_of(python_frame):  # Keeping the caller's own frame would make a cycle of the whole stack.
            places.append((python_frame, python_frame.f_lasti))
        owner = THREAD_RUNNERS.get(id(python_frame.f_code))
        if owner is not None:
            its_state, thread = owner(python_frame)
            if its_state is state:
                yield thread, places
            places = []
        python_frame = python_frame.f_back


def _next_segment(state: StateView, thread: Thread, start: FrameType | None) -> FrameType | None:
    """The innermost Python frame, from `start` outwards, that is part of `thread`."""
    python_frame = start
    while python_frame is not None:
        owner = THREAD_RUNNERS.get(id(python_frame.f_code))
        if owner is not None:
            its_state, its_thread = owner(python_frame)
            if its_thread is thread and its_state is state:
                return start
            start = python_frame.f_back
        python_frame = python_frame.f_back
    return None


def _read_thread(state: StateView, thread: Thread, python_frame: FrameType | None, in_outline: bool) -> Iterator[Frame]:
    """The records that `thread` has put away, then its Python frames from `python_frame`, which is one of them."""
    top, code, count = thread.top_frame, 0, 0
    # The `TailCalls` that may follow each record take longer to make than the record does to pass.
    long_pass = LONG_PASS // 4 if state.dialect.counts_tail_calls else LONG_PASS
    while True:
        if top is not None:
            for frame in (top,) if top.caller is None and type(top) is LuaFrame else chain_frames(top):
                count += 1
                if not count % long_pass:
                    state.meter.check_clock()  # One step can ask for a whole deep stack.
                yield frame
        if code in THREAD_RUNNERS:
            python_frame = _next_segment(state, thread, python_frame)
        if python_frame is None:
            return
        code = id(python_frame.f_code)
        reader = READERS.get(code) or python_frame.f_globals.get(READER)
        top = None if reader is None else reader(python_frame, python_frame.f_lasti, in_outline)
        python_frame = python_frame.f_back


def thread_frames(state: StateView, thread: Thread, in_outline: bool = False) -> Iterator[Frame]:
    """Any thread's stack, innermost first, read in place and only as far as it is asked for."""
    start = _next_segment(state, thread, sys._getframe(1))
    return without_tail_callers(_read_thread(state, thread, start, in_outline))


def outline_from(state: StateView, thread: Thread, python_frame: FrameType) -> Iterator[Frame]:
    """The running `thread`'s stack from one of its Python frames outwards. This spares the search for its start."""
    return without_tail_callers(_read_thread(state, thread, python_frame, True))


def live_variables(state: StateView) -> list[object]:
    """Every variable of the Python frames that run the state's code, including those that are dead to Lua."""
    frames = [frame for _, places in _live_segments(state) for frame, _ in places]
    frames += [each.gi_frame for waiting in state.stack.trampolines for each in waiting if each.gi_frame]
    return [value for frame in frames for value in locals_of(frame).values()]


def live_frames(state: StateView) -> Iterator[Frame]:
    """The frames of all of the state's threads that are on the Python stack now."""
    for _, places in list(_live_segments(state)):
        yield from without_tail_callers(_read_all(places))


def frames_ended_by(signal: ScriptError | Abort) -> list[Frame]:
    """The records of each coroutine and each call from Python that `signal` has ended, innermost first."""
    return [
        frame for top in signal.origins if isinstance(top, Frame) for frame in without_tail_callers(chain_frames(top))
    ]
