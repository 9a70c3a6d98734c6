"""Reading the frames of a segment as records.

Native frames are not Python's, so each stub that native code calls stands for all those of the segment below it.
"""

from __future__ import annotations

from functools import cache
from itertools import pairwise

from moonlet.jit.ir import unguarded
from moonlet.jit.native.sites import NativeSite
from moonlet.runtime.limits.long_work import note_pass
from moonlet.runtime.stack.frames import LuaFrame
from moonlet.runtime.stack.readers import locals_of
from moonlet.runtime.stack.suspendable import LazyFrames, chain_frames

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from types import FrameType
    from typing import Any

    from moonlet.jit.frames import Glance, Variables
    from moonlet.jit.native.structures import Handle
    from moonlet.runtime.values import Frame

_FIRST_READ, _GROWTH = 4, 8


@cache
def _frame_lister() -> Callable[[Handle, int], list[Any] | None]:
    from moonlet.jit.native.machine import MACHINE
    from moonlet.jit.native.subroutines.calls import read_frames

    return MACHINE.builtin(read_frames, None)


def innermost_site(segment: Handle) -> NativeSite:
    site: NativeSite = (_frame_lister()(segment, 1) or [])[0]
    return site


def innermost_frame(segment: Handle) -> tuple[NativeSite, Variables]:
    site, *values = _frame_lister()(segment, 1) or []
    return site, site.variables(values)


def frames_of(segment: Handle) -> Iterator[tuple[NativeSite, Variables, int]]:
    """Innermost first, each with a count of the tail callers left out below it. A deep stack is read in parts."""
    most, position, count = _FIRST_READ, 0, 0
    while True:
        listed = _frame_lister()(segment, most + 1) or []
        is_whole = listed is segment.frames
        while position < len(listed) and (is_whole or count < most):
            site = listed[position]
            values = listed[position + 1 : (position := position + 1 + site.size)]
            has_dropped = position < len(listed) and type(listed[position]) is int
            yield site, site.variables(values), listed[position] if has_dropped else 0
            position, count = position + has_dropped, count + 1
        if position >= len(listed):
            return
        most *= _GROWTH


class _Segment(LazyFrames):
    __slots__ = ("_handle", "_in_outline")

    def __init__(self, handle: Handle, in_outline: bool) -> None:
        self.caller = None
        self._handle = handle
        self._in_outline = in_outline

    def frames(self) -> Iterator[Frame]:
        for site, variables, dropped in frames_of(self._handle):
            if site.stop is not None:
                frames = [*chain_frames(site.code.rebuilder.records(site.node, site.stop, variables, self._in_outline))]
                if dropped:
                    assert isinstance(frames[-1], LuaFrame)
                    frames[-1].tail_calls += dropped
                yield from frames


def segment_of(python_frame: FrameType) -> Handle:
    segment: Handle = locals_of(python_frame)["segment"]
    return segment


def glances_at(python_frame: FrameType) -> list[Glance]:
    """For the profiler, which must change nothing. A sample can land only at a site, so a line stands for its loop."""
    glances = []
    for site, variables, _ in frames_of(segment_of(python_frame)):
        if site.stop is not None and site.node.origin is not None:
            callee = site.stop.native and unguarded(site.stop.native)
            native = callee and variables.get(callee, callee.value)
            glances.append((native, (site.node.origin, *site.node.callers), site.code.rebuilder.is_loop))
    return glances


def read_stub(python_frame: FrameType, offset: int, in_outline: bool = False) -> Frame | None:
    """The reader of any function that native code calls."""
    segment = _Segment(segment_of(python_frame), in_outline)
    if in_outline:
        return segment
    frames = list(segment.frames())
    note_pass(len(frames))
    for frame, caller in pairwise(frames):
        frame.caller = caller
    return frames[0] if frames else None
