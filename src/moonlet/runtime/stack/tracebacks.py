"""Lua's stack tracebacks."""

from __future__ import annotations

from collections import deque
from itertools import islice

from moonlet.runtime.stack.activations import Activation, activations, global_names, is_visible, realm_below
from moonlet.runtime.stack.frames import LuaFrame, TailCalls
from moonlet.runtime.stack.walking import thread_frames

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence

    from moonlet.dialects.dialect import TracebackStyle
    from moonlet.runtime.stack.depth import StateView
    from moonlet.runtime.values import Frame, Thread

_LONG_NAME = 1024


def traceback(state: StateView, thread: Thread, level: int) -> str:
    return format_traceback(state, thread_frames(state, thread, in_outline=True), level)


def format_traceback(state: StateView, frames: Iterable[Frame], level: int = 0) -> str:
    style = state.dialect.traceback
    if state.dialect.counts_tail_calls:
        frames = _without_unseen_tail_calls(style, iter(frames), level)
    levels = activations(frames, level)
    head = list(islice(levels, max(style.head - level * style.head_counts_from_top, 0)))
    numbered = deque(enumerate(levels, 1), style.tail + style.fewest_cut - 1)
    cut = numbered[-1][0] - style.tail if numbered else 0
    shown = head + [activation for _, activation in numbered][-style.tail if cut >= style.fewest_cut else 0 :]
    lines = [_line(style, *pair) for pair in zip(shown, describe_functions(state, shown), strict=True)]
    if cut >= style.fewest_cut:
        lines.insert(len(head), style.gap.format(cut - 1))
    return "\n\t".join(["stack traceback:", *lines])


def _without_unseen_tail_calls(style: TracebackStyle, frames: Iterator[Frame], level: int) -> Iterator[Frame]:
    """Leaves out those that would fall in the gap. Each record stands for many levels, which would be slow to pass."""
    levels_in_head = level + style.head
    for frame in frames:
        yield frame
        levels_in_head -= frame.count if type(frame) is TailCalls else is_visible(frame)
        if levels_in_head < 0:
            break
    rest = list(frames)
    last = set([frame for frame in rest if type(frame) is TailCalls][-style.tail - style.fewest_cut :])
    yield from [frame for frame in rest if type(frame) is not TailCalls or frame in last]


def describe_functions(state: StateView, levels: Sequence[Activation]) -> list[str]:
    """For each level, the part of a traceback's line after "in"."""
    names = global_names(state, realm_below(state, levels), [level.frame.function for level in levels])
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
        return state.dialect.traceback.named.format(*kind_and_name)
    if type(frame) is not LuaFrame:
        return "?"
    prototype = frame.function.routine.prototype
    return f"function <{prototype.short_source()}:{prototype.first_line}>" if prototype.first_line else "main chunk"


def _line(style: TracebackStyle, activation: Activation, description: str) -> str:
    frame = activation.frame
    place = "(tail call): " if type(frame) is TailCalls else "[C]: "
    if type(frame) is LuaFrame:
        place = activation.position() or f"{frame.function.routine.prototype.short_source()}: "
    tail_calls = style.tail_calls if activation.is_tail_call() else ""
    return f"{place}{style.unnamed if description == '?' else 'in ' + description}{tail_calls}"
