"""`string.format`. Where Python's `%` agrees with C's for the arguments at hand, it does the whole job."""

from __future__ import annotations

from moonlet.runtime.calls.resumable import Resumable
from moonlet.runtime.limits.sizes import BYTES_PER_STEP, STRING_SIZE
from moonlet.runtime.signals import ArgumentError, Turn
from moonlet.runtime.values import Results, Value
from moonlet.stdlib.buffer import Buffer
from moonlet.stdlib.restarting import Count, restartable
from moonlet.stdlib.string.cache import Cache, cache_of
from moonlet.stdlib.text import has_custom_text, plain_text, stringify

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from moonlet.runtime.state import State
    from moonlet.stdlib.string.directives import Format


def _format_class() -> type[Format]:
    from moonlet.stdlib.string.directives import Format

    return Format


FORMATS = Cache(_format_class)


def make_format(formats: Cache, text_of: Callable[[State, Value], str | None] = plain_text) -> Callable[..., Results]:
    """`text_of` is what `%s` makes of a value, or None if that takes a call or is an error."""
    cached = formats.get

    def format_(state: State, text: str, *values: Value) -> Results | Resumable:
        parsed: Format = cached(text) or formats.load(state, text)
        if len(values) != parsed.python_arity or (parsed.calls_tostring and has_custom_text(state)):
            return _format_each(state, text, values, Buffer(state), parsed=parsed)
        length = index = 0
        for value in values:
            if type(value) is int:
                if value < 0 and parsed.directives[index].is_unsigned:
                    break
            elif type(value) is str:
                directive = parsed.directives[index]
                if directive.letter != "s" or (directive.minds_zeros and "\0" in value):
                    break
                length += len(value)
            elif type(value) is not float or not parsed.directives[index].is_float or value - value != 0.0:
                directive = parsed.directives[index]
                if directive.letter == "s":
                    if (piece := text_of(state, value)) is None or "\0" in piece:
                        break
                    length += len(piece)
                    values = (*values[:index], piece, *values[index + 1 :])
                elif type(value) is float and directive.truncates(value):
                    values = (*values[:index], int(value), *values[index + 1 :])
                else:
                    break
            index += 1  # noqa: SIM113
        else:
            if state.meter.is_counting or state.memory.is_counting:
                length += parsed.usual_length
                state.charge(len(values) + length // BYTES_PER_STEP, STRING_SIZE + length)
            return text % values
        return _format_each(state, text, values, Buffer(state), parsed=parsed)

    return format_


@restartable("string.format")
def _format_each(
    state: State,
    text: str,
    values: tuple[Value, ...],
    buffer: Buffer,
    index: Count = 0,
    *,
    parsed: Format | None = None,
) -> Resumable:
    is_restarted = parsed is None
    parsed = parsed or cache_of(state.dialect, "FORMATS").load(state, text)
    add = buffer.adder()
    for directive in parsed.directives[index:]:
        position = index + 2
        if index >= len(values):
            raise ArgumentError(position, "no value")
        value = values[index]
        if directive.needs_text(value):
            if is_restarted or (shown := plain_text(state, value)) is None:
                shown, is_restarted = (yield from stringify(state, value)), False
            piece = directive.fit_text(shown, position)
        else:
            piece = directive.convert(state, value, position)
        add(directive.preceding + piece)
        index += 1
        if state.meter.wants_turn:
            yield Turn()
    add(parsed.tail)
    return buffer.finish()
