"""Where an error happened, for the host: its chunk, its line and the frames that it ended.

A place always comes from the stack or from the compiler. The message, which a script can write, only chooses among them.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from moonlet.embed.errors import Frame, LuaError, LuaSyntaxError

if TYPE_CHECKING:
    from collections.abc import Sequence

    from moonlet.bytecode.errors import ChunkError
    from moonlet.dialects import Dialect
    from moonlet.runtime.stack.activations import Activation
    from moonlet.runtime.state import State

# Of a deep stack, only this many records from each end are shown.
RECORDS_AT_EACH_END = 50
LONGEST_PATH = 4096


def given_name(source: str | None, dialect: Dialect) -> str:
    """A chunk's name without its mark, as a Lua string. One that is named after its own text gets Lua's short form."""
    if source is not None and source.startswith(("@", "=")) and len(source) <= LONGEST_PATH:
        return source[1:]
    return dialect.short_source(source)


def blamed_level(message: str, levels: Sequence[Activation]) -> int:
    """The index of the level with whose position the message starts, or else 0.

    `coroutine.wrap` puts its caller's position in front, so the last of a run is taken.
    """
    positions = [level.position() for level in levels]
    blamed, start, end = 0, 0, len(positions)
    while True:
        # Each is further in than the one before it.
        matches = (index for index in range(end) if positions[index] and message.startswith(positions[index], start))
        if (index := next(matches, None)) is None:
            return blamed
        blamed = end = index
        start += len(positions[index])


def failed_place(state: State) -> tuple[str, int] | None:
    """The name and the line of the last chunk that did not compile, from the compiler's own message."""
    position = state.failed_chunk and re.match(r'(?s)(\[string ".*?"\]|.*?):(\d{1,18}): ', state.failed_chunk[0])
    return (position[1], int(position[2])) if position else None


class _Frames(tuple[Frame, ...]):
    """Marks the frames of an error that the host made, which it may raise again in any later call."""

    __slots__ = ()


def add_frames(error: LuaError, frames: Sequence[Frame], is_raised_anew: bool) -> None:
    """For an error that has come out of a callback. If it is from a nested call, it keeps its place."""
    fields = vars(error)  # A subclass may be frozen.
    earlier = fields.get("frames", ())
    if not isinstance(earlier, tuple) or not all(type(frame) is Frame for frame in earlier):
        return  # A subclass has its own use for the name.
    if is_raised_anew and type(earlier) is _Frames:
        earlier = ()
        fields.update(chunk=None, line=None)
    is_the_hosts = type(earlier) is _Frames
    if frames and not earlier and all(getattr(error, name, None) is None for name in ("chunk", "line")):
        fields["chunk"], fields["line"], _ = frames[0]
        is_the_hosts = True
    together = [*earlier, *frames]
    del together[RECORDS_AT_EACH_END:-RECORDS_AT_EACH_END]
    fields["frames"] = _Frames(together) if is_the_hosts else tuple(together)


def add_hint(error: LuaError, hint: str) -> None:
    error.hint = hint
    error.add_note(f"hint: {hint}")


def locate_syntax_error(
    error: LuaSyntaxError, problem: ChunkError, source: str, encoding: str, margin: int = 0
) -> None:
    """`margin` counts the characters that were put in front of the host's first line."""
    from moonlet.compiler.places import column_of

    if (place := problem.place) is not None:
        error.line = place.line
        error.column = max(column_of(place, source, encoding) - (margin if place.line == 1 else 0), 1)
