"""The metamethods by which Lua 5.4 does arithmetic on strings. Bitwise operators have none."""

from __future__ import annotations

from moonlet.numeric.rules import ARITHMETIC
from moonlet.runtime.calls.arguments import ABSENT
from moonlet.runtime.calls.coercions import to_number
from moonlet.runtime.calls.natives import declare
from moonlet.runtime.calls.resumable import Resumable
from moonlet.runtime.operators import on_numbers
from moonlet.runtime.signals import LibraryError
from moonlet.runtime.values import Native, Results, Value, type_name
from moonlet.stdlib.requests import first_result

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.state import State


def _metamethod(event: str) -> Native:
    def operate(state: State, a: Value = None, b: Value = ABSENT) -> Results | Resumable:
        dialect = state.dialect
        x = to_number(a, dialect)
        # Called with one operand, it takes that twice.
        y = x if x is None or b is ABSENT else to_number(b, dialect)
        if x is None or y is None:
            return _ask_second_operand(state, event, a, None if b is ABSENT else b)
        return on_numbers(event, y if event == "__unm" else x, y, dialect)

    builtin = declare(f"string.{event}", operate)
    native = builtin.light_function = Native(builtin)
    return native


def _ask_second_operand(state: State, event: str, a: Value, b: Value) -> Resumable:
    """If the first had a metamethod of its own, the operator would have called that."""
    handler = None if type(b) is str else state.metafield(b, event)
    if handler is None:
        raise LibraryError(f"attempt to {event.removeprefix('__')} a '{type_name(a)}' with a '{type_name(b)}'")
    return first_result(handler, a, b)


METAMETHODS = {event: _metamethod(event) for event in ARITHMETIC}
