"""Recursion deeper than Python's stack.

A function that keeps filling the stack is compiled as a generator, which yields its calls of other such functions in
place of making them. A trampoline makes them, and keeps the callers in a list. A suspended generator takes no room on
Python's stack, and has a reader like any compiled frame, so all of them become records if something unwinds.
"""

from __future__ import annotations

from itertools import pairwise

from moonlet.runtime.limits.long_work import note_pass
from moonlet.runtime.limits.sizes import GENERATOR_SIZE
from moonlet.runtime.signals import Call
from moonlet.runtime.stack.frames import MAX_HEIGHT
from moonlet.runtime.stack.readers import READER, READERS, locals_of
from moonlet.runtime.stack.suspendable import LazyFrames, chain_frames

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import FrameType, GeneratorType
    from typing import Any, TypeAlias

    from moonlet.runtime.state import Depth
    from moonlet.runtime.values import Closure, Frame, Results, Value

    # Yields `(function, depth, *arguments)`, and is sent the results.
    Activation: TypeAlias = GeneratorType[tuple[Any, ...], Results, Results]

# Making records of the callers cannot be interrupted, so a deeper recursion is unwound in pieces of this many.
_MOST_WAITING = 50_000
# With fewer than this waiting, the collector's turn can wait too.
_FEW_WAITING = 64


def trampoline(function: Closure, depth: Depth, *arguments: Value) -> Results:
    """The entry of a function that has a `recursive_entry`."""
    state, inner = depth.state, depth.inner
    if not inner.room:
        raise Call(function, arguments)
    memory, stack, safepoints = state.memory, state.stack, state.meter.safepoints
    running: Activation = function.routine.recursive_entry(function, inner, *arguments)  # type: ignore[misc]
    function.routine.compilation.note_trampoline()  # type: ignore[union-attr]
    waiting: list[Activation] = []
    outer, outer_most, results = stack.trampolines, stack.most_waiting, None
    try:
        stack.trampolines = (*outer, waiting)
        # It unwinds in time for the driver to notice a stack overflow.
        fitting = (MAX_HEIGHT - state.thread.height) // stack.widest_frame
        stack.most_waiting = min(_MOST_WAITING, fitting) - sum(map(len, outer))
        while True:
            try:
                request = running.send(results)
            except StopIteration as finished:
                results = finished.value
                if not waiting:
                    return results
                if next(safepoints):  # Returns take no steps.
                    state.meter.poll()
                running = waiting.pop()
                memory.credit += GENERATOR_SIZE
            else:
                waiting.append(running)
                memory.credit -= GENERATOR_SIZE
                if len(waiting) > stack.most_waiting or (memory.credit < 0 and len(waiting) > _FEW_WAITING):
                    raise Call(request[0], request[2:])
                running, results = request[0].routine.recursive_entry(*request), None
    finally:
        stack.trampolines, stack.most_waiting = outer, outer_most


class _Callers(LazyFrames):
    __slots__ = ("_in_outline", "_waiting")

    def __init__(self, waiting: list[Activation], in_outline: bool) -> None:
        self.caller = None
        self._waiting = waiting
        self._in_outline = in_outline

    def frames(self) -> Iterator[Frame]:
        for generator in reversed(self._waiting):
            python_frame = generator.gi_frame
            assert python_frame is not None
            yield from chain_frames(
                python_frame.f_globals[READER](python_frame, python_frame.f_lasti, self._in_outline)
            )


def _read_trampoline(python_frame: FrameType, offset: int, in_outline: bool = False) -> Frame | None:
    """An outline is read only as far as it is asked for. Otherwise the callers are linked, as any reader's are."""
    variables = locals_of(python_frame)
    callers = _Callers(variables.get("waiting", []), in_outline)
    if in_outline:
        return callers
    frames = list(callers.frames())
    note_pass(len(frames))
    # Whoever has asked, such as the collector, may well ask again. Records are much quicker to read.
    variables["depth"].state.stack.most_waiting = _FEW_WAITING
    for frame, caller in pairwise(frames):
        frame.caller = caller
    return frames[0] if frames else None


READERS[id(trampoline.__code__)] = _read_trampoline
