"""`string.format`. Where Python's `%` agrees with C's for the arguments at hand, it does the whole job."""

from __future__ import annotations

from moonlet.runtime.calls.resumable import Resumable
from moonlet.runtime.limits.sizes import BYTES_PER_STEP, STRING_SIZE
from moonlet.runtime.signals import ArgumentError, Turn
from moonlet.runtime.values import Results, Value
from moonlet.stdlib.buffer import Buffer
from moonlet.stdlib.string.cache import parse_and_cache
from moonlet.stdlib.text import plain_text, stringify

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.state import State
    from moonlet.stdlib.string.directives import Format

_formats: dict[str, Format] = {}


def _load_format(state: State, text: str) -> Format:
    from moonlet.stdlib.string.directives import Format

    return parse_and_cache(state, _formats, Format, text)


def format_(state: State, text: str, *values: Value) -> Results | Resumable:
    parsed = _formats.get(text) or _load_format(state, text)
    if len(values) != parsed.python_arity or (parsed.has_text and _has_custom_text(state)):
        return _format_each(state, parsed, values)
    length = 0
    for index, value in enumerate(values):
        directive = parsed.directives[index]
        if type(value) is int:
            if value < 0 and directive.is_unsigned:
                break
        elif type(value) is str:
            if directive.letter != "s" or (directive.is_modified and "\0" in value):
                break
            length += len(value)
        elif type(value) is not float or not directive.is_float or value - value != 0.0:
            break
    else:
        if state.meter.is_counting or state.memory.is_counting:
            length += parsed.usual_length
            state.charge(len(values) + length // BYTES_PER_STEP, STRING_SIZE + length)
        return text % values
    return _format_each(state, parsed, values)


def _has_custom_text(state: State) -> bool:
    """Whether strings or numbers may have a `__tostring`."""
    metatables = state.type_metatables
    of_strings = metatables.get("string")
    return "number" in metatables or (of_strings is not None and of_strings.hash.get("__tostring") is not None)


def _format_each(state: State, parsed: Format, values: tuple[Value, ...]) -> Resumable:
    buffer = Buffer(state)
    add = buffer.adder()
    for index, directive in enumerate(parsed.directives):
        position = index + 2
        if index >= len(values):
            raise ArgumentError(position, "no value")
        value = values[index]
        if directive.needs_text(value):
            text = plain_text(state, value)
            if text is None:
                text = yield from stringify(state, value)
            piece = directive.fit_text(text, position)
        else:
            piece = directive.convert(state, value, position)
        add(directive.preceding)
        add(piece)
        if state.meter.wants_turn:
            yield Turn()
    add(parsed.tail)
    return buffer.finish()
