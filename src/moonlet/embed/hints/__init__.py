"""What may be behind an error. A hint is for whoever runs the script, and never a part of Lua's message.

versions             another version of Lua has the syntax or the function
slips                the syntax is another language's
names, spelling      a name is misspelt, withheld or another language's

No hint is better than a wrong one. The commands use this package too, so it imports nothing else of `embed`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from moonlet.bytecode.errors import ChunkError
from moonlet.bytecode.opcodes import ADD
from moonlet.compiler import compile_source
from moonlet.compiler.loader import LONGEST_HINTED_MESSAGE, LONGEST_HINTED_SOURCE
from moonlet.embed.hints.hint import Hint
from moonlet.embed.hints.messages import is_arithmetic_on_string, missing_name, quotes_failed_chunk
from moonlet.embed.hints.versions import function_hint, grammar_hint
from moonlet.runtime.stack.frames import LuaFrame

if TYPE_CHECKING:
    from collections.abc import Sequence

    from moonlet.bytecode.errors import Place
    from moonlet.bytecode.metering import Charge
    from moonlet.dialects import Dialect
    from moonlet.runtime.stack.activations import Activation
    from moonlet.runtime.state import State

__all__ = ["Hint", "error_hint", "syntax_hint"]


def error_hint(
    message: str, state: State, charge: Charge | None = None, levels: Sequence[Activation] | None = None
) -> Hint | None:
    """For the message of an error that nothing caught. It may be about a chunk that the script tried to load.

    `levels` is the stack that the error ended. Without it, the script is taken to have had the state's globals.
    """
    if state.failed_chunk is not None and quotes_failed_chunk(message, state):
        return syntax_hint(state.failed_chunk[1], state.dialect, charge)
    if (hint := function_hint(message, state.dialect)) is not None:
        return hint
    # If a library function is on top, then the error was caught and raised again, or no operation failed.
    frame = levels[0].frame if levels and type(levels[0].frame) is LuaFrame else None
    if (missing := missing_name(message)) is not None:
        from moonlet.embed.hints.names import name_hint
        from moonlet.embed.hints.scopes import Scope

        return name_hint(missing, Scope(state, frame, charge, sees_globals=levels is None))
    if is_arithmetic_on_string(message) and (_is_adding(frame) or "attempt to add" in message[:LONGEST_HINTED_MESSAGE]):
        return Hint("'+' only adds numbers; join strings with '..'")
    return None


def _is_adding(frame: LuaFrame | None) -> bool:
    return frame is not None and frame.function.routine.prototype.code[frame.pc] & 63 == ADD


def syntax_hint(source: str, dialect: Dialect, charge: Charge | None = None, place: Place | None = None) -> Hint | None:
    """For a chunk that did not load, given as a Lua string. `charge` is paid for the work, and may raise to stop it.

    Without the error's `place`, the source is compiled again to find it.
    """
    from moonlet.embed.hints.slips import slip_hint

    if source.startswith("\x1b"):
        return None
    place = place or _place_of_error(source, dialect, charge)
    slip = None if place is None else slip_hint(source, place, dialect, charge)
    return slip or grammar_hint(source, dialect, charge)


def _place_of_error(source: str, dialect: Dialect, charge: Charge | None) -> Place | None:
    try:
        compile_source(source[:LONGEST_HINTED_SOURCE], "=", charge, dialect)
    except ChunkError as problem:
        # Long source has been cut, which makes an error of its own at the end.
        place = problem.place
        if place and (len(source) < LONGEST_HINTED_SOURCE or place.offset < LONGEST_HINTED_SOURCE // 2):
            return place
    return None
