"""Lua's stack tracebacks."""

from __future__ import annotations

from collections import deque
from itertools import islice

from moonlet.runtime.stack.activations import Activation, activations, global_names
from moonlet.runtime.stack.frames import LuaFrame
from moonlet.runtime.stack.walking import thread_frames

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from moonlet.runtime.stack.depth import StateView
    from moonlet.runtime.values import Frame, Thread

_TRACEBACK_HEAD, _TRACEBACK_TAIL = 10, 11
_LONG_NAME = 1024


def traceback(state: StateView, thread: Thread, level: int) -> str:
    return format_traceback(state, thread_frames(state, thread, in_outline=True), level)


def format_traceback(state: StateView, frames: Iterable[Frame], level: int = 0) -> str:
    levels = activations(frames, level)
    head = list(islice(levels, _TRACEBACK_HEAD))
    tail = list(deque(levels, _TRACEBACK_TAIL + 2))
    is_cut = len(tail) > _TRACEBACK_TAIL + 1
    shown = head + (tail[2:] if is_cut else tail)
    lines = list(map(_line, shown, describe_functions(state, shown)))
    lines[len(head) : len(head)] = ["..."] * is_cut
    return "\n\t".join(["stack traceback:", *lines])


def describe_functions(state: StateView, levels: Sequence[Activation]) -> list[str]:
    """For each level, the part of a traceback's line after "in"."""
    names = global_names(state, [level.frame.function for level in levels])
    descriptions = []
    for level in levels:
        descriptions.append(description := _describe_function(state, level, names.get(id(level.frame.function))))
        # A script chooses the names, and each can be repeated on every level.
        if len(description) > _LONG_NAME:
            state.memory.pay_for_string(2 * sum(map(len, descriptions)))
    return descriptions


def _describe_function(state: StateView, activation: Activation, global_name: str | None) -> str:
    frame = activation.frame
    if global_name:
        return f"function '{global_name}'"
    if kind_and_name := activation.name(state):
        return "{} '{}'".format(*kind_and_name)
    if type(frame) is not LuaFrame:
        return "?"
    prototype = frame.function.routine.prototype
    return f"function <{prototype.short_source()}:{prototype.first_line}>" if prototype.first_line else "main chunk"


def _line(activation: Activation, description: str) -> str:
    frame = activation.frame
    place = "[C]: "
    if type(frame) is LuaFrame:
        place = activation.position() or f"{frame.function.routine.prototype.short_source()}: "
    tail_calls = "\n\t(...tail calls...)" if activation.is_tail_call() else ""
    return f"{place}in {description}{tail_calls}"
