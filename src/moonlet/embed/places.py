"""Where an error happened, for the host: its chunk, its line and the frames that it ended.

A place always comes from the stack or from the compiler. The message, which a script can write, only chooses one.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from moonlet.embed.errors import Frame, LuaError, LuaSyntaxError
from moonlet.runtime.stack.frames import NativeFrame

if TYPE_CHECKING:
    from collections.abc import Sequence

    from moonlet.bytecode.errors import ChunkError
    from moonlet.runtime.stack.activations import Activation

# Of a deep stack, only this many records from each end are shown.
RECORDS_AT_EACH_END = 50


def blamed_level(message: str, levels: Sequence[Activation]) -> int:
    """The index of the level whose position `error` has put in front of the message, or else 0."""
    start = 0
    for index, level in reversed([*enumerate(levels)]):
        if (position := level.position()) and message.startswith(position, start):
            if type(level.above) is not NativeFrame:
                return index
            start += len(position)  # `coroutine.wrap` adds its caller's to an error from further in.
    return 0


def add_frames(error: LuaError, frames: Sequence[Frame], is_raised_anew: bool) -> None:
    """For an error that has come out of a callback. One from a nested call keeps its place, and gains outer frames.

    One that the host made is placed at the call of the callback, afresh each time that the host raises it.
    """
    fields = vars(error)  # A subclass may be frozen.
    if is_raised_anew and fields.pop("_is_placed_at_callback", False):
        fields.update(chunk=None, line=None, frames=())
    earlier = getattr(error, "frames", ())
    if type(earlier) is not tuple or not all(type(frame) is Frame for frame in earlier):
        return  # A subclass has its own use for the name.
    if frames and not earlier and all(getattr(error, name, None) is None for name in ("chunk", "line")):
        fields.update(chunk=frames[0].chunk, line=frames[0].line, _is_placed_at_callback=True)
    together = [*earlier, *frames]
    del together[RECORDS_AT_EACH_END:-RECORDS_AT_EACH_END]
    fields["frames"] = tuple(together)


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
