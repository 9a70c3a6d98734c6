"""Lua's stack tracebacks."""

from __future__ import annotations

from collections import deque
from itertools import islice

from moonlet.bytecode.prototype import short_source
from moonlet.runtime.stack.activations import Activation, activations, global_name
from moonlet.runtime.stack.frames import LuaFrame
from moonlet.runtime.stack.walking import thread_frames

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from moonlet.runtime.stack.depth import StateView
    from moonlet.runtime.values import Frame, Thread

_TRACEBACK_HEAD, _TRACEBACK_TAIL = 10, 11


def traceback(state: StateView, thread: Thread, level: int) -> str:
    return format_traceback(state, thread_frames(state, thread), level)


def format_traceback(state: StateView, frames: Iterable[Frame], level: int = 0) -> str:
    levels = islice(activations(frames), level, None) if level >= 0 else iter(())
    lines = ["stack traceback:", *(_describe(state, each) for each in islice(levels, _TRACEBACK_HEAD))]
    rest = deque(levels, _TRACEBACK_TAIL + 2)
    if len(rest) > _TRACEBACK_TAIL + 1:
        lines.append("...")
        del rest[0], rest[0]
    return "\n\t".join([*lines, *(_describe(state, each) for each in rest)])


def function_description(state: StateView, activation: Activation) -> str:
    """The part of a traceback's line after "in"."""
    frame = activation.frame
    if name := global_name(state, frame.function):
        return f"function '{name}'"
    if kind_and_name := activation.name(state):
        return "{} '{}'".format(*kind_and_name)
    if type(frame) is not LuaFrame:
        return "?"
    prototype = frame.function.routine.prototype
    return (
        f"function <{short_source(prototype.source)}:{prototype.first_line}>" if prototype.first_line else "main chunk"
    )


def _describe(state: StateView, activation: Activation) -> str:
    frame = activation.frame
    place = "[C]: "
    if type(frame) is LuaFrame:
        place = activation.position() or f"{short_source(frame.function.routine.prototype.source)}: "
    tail_calls = "\n\t(...tail calls...)" if activation.is_tail_call() else ""
    return f"{place}in {function_description(state, activation)}{tail_calls}"
