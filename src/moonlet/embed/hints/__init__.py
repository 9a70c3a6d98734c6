"""What may be behind an error. A hint is for whoever runs the script, and never a part of Lua's message.

versions                    another version of Lua has the syntax or the function
slips, sites                the syntax is another language's
names, scopes, spelling     a name is misspelt, withheld or another language's
operations                  the syntax is valid, but means something else

No hint is better than a wrong one. The commands use this package too, so it imports nothing else of `embed`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from moonlet.compiler.loader import LONGEST_HINTED_MESSAGE, LONGEST_HINTED_SOURCE
from moonlet.embed.hints.hint import Hint
from moonlet.embed.hints.messages import missing_argument, missing_name, missing_operand
from moonlet.embed.hints.names import name_hint
from moonlet.embed.hints.operations import operation_hint
from moonlet.embed.hints.scopes import Scope
from moonlet.embed.hints.slips import slip_hint
from moonlet.embed.hints.versions import first_error, function_hint, grammar_hint
from moonlet.runtime.stack.frames import LuaFrame

if TYPE_CHECKING:
    from moonlet.bytecode.errors import Place
    from moonlet.bytecode.metering import Charge
    from moonlet.dialects import Dialect
    from moonlet.runtime.stack.activations import Activation
    from moonlet.runtime.state import State

__all__ = ["Hint", "error_hint", "expression_hint", "syntax_hint"]


def error_hint(message: str, state: State, charge: Charge | None = None, top: Activation | None = None) -> Hint | None:
    """For the message of an error that nothing caught. It may be about a chunk that the script tried to load.

    `top` is the level at which it was raised. Without it, the script is taken to have had the state's globals.
    """
    if (failed := state.failed_chunk) is not None and failed.is_quoted_in(message):
        return None if failed.place is None else syntax_hint(failed.source, state.dialect, charge, failed.place)
    message = message[:LONGEST_HINTED_MESSAGE]
    hint = function_hint(message, state.dialect) or operation_hint(message, top, state)
    missing = missing_name(message)
    if missing is None and top is not None and type(top.frame) is LuaFrame:
        missing = missing_operand(message, top.frame)
    elif missing is None and top is not None and type(top.caller) is LuaFrame:
        missing = missing_argument(message, top.caller)
    if hint is not None or missing is None:
        return hint
    frame = top and (top.caller if missing.kind == "module" or missing.use else top.frame)
    # If a library function is on top, then the error was caught and raised again, far from where it began.
    return name_hint(missing, Scope(state, frame if type(frame) is LuaFrame else None, sees_globals=top is None))


def syntax_hint(source: str, dialect: Dialect, charge: Charge | None = None, place: Place | None = None) -> Hint | None:
    """For a chunk that did not load, given as a Lua string. `charge` is paid for the work, and may raise to stop it.

    Without the error's `place`, the source is compiled to find it.
    """
    if source.startswith("\x1b") or (place := place or first_error(source, dialect, charge)) is None:
        return None
    return slip_hint(source, place, dialect, charge) or grammar_hint(source, place, dialect, charge)


def expression_hint(text: str, dialect: Dialect, charge: Charge | None) -> Hint | None:
    """For what `eval` was given and could not load."""
    if len(text) > LONGEST_HINTED_SOURCE or first_error(text, dialect, charge) is not None:
        return None
    return Hint("eval takes an expression; run statements with execute")
