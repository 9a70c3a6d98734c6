"""Lua values as JSON text.

`json.dumps` recurses, cannot be metered and writes numbers differently, so only its escaping of strings is used.
"""

from __future__ import annotations

from json.encoder import encode_basestring as quoted
from math import isfinite

from moonlet.runtime.limits.sizes import BYTES_PER_STEP, STRING_SIZE
from moonlet.runtime.signals import LibraryError, Turn
from moonlet.runtime.tables.access import raw_get
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import FALSE, TRUE, LightUserdata, Value, type_name
from moonlet.stdlib.buffer import Buffer
from moonlet.stdlib.modules.cjson.shapes import members_of
from moonlet.stdlib.modules.markers import EMPTY_ARRAY, NULL

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from moonlet.runtime.calls.resumable import Resumable
    from moonlet.runtime.state import State
    from moonlet.stdlib.modules.cjson.settings import Settings

# Values are paid for in batches. A string that is not short is paid for by itself, a slice at a time.
_BATCH = 64
_SHORT_STRING = 256
_SLICE = 8192


def encode(state: State, settings: Settings, root: Value) -> Resumable:
    """One loop, because a call for each value would take as long as all the rest."""
    output = _Output(state, settings)
    pieces = output.pieces
    number_format, max_depth = f"%.{settings.encode_number_precision}g", settings.encode_max_depth
    members: Iterable[Value] = (root,)  # Held for the collector, which does not look into an iterator.
    remaining = iter(members)
    record: Table | None = None  # The table that is being written, if it is an object. Its members are its keys.
    # For each table that has been opened and not closed, those three variables as they were before it.
    enclosing: dict[Table, tuple[Iterable[Value], Iterator[Value], Table | None]] = {}
    prefix = ""  # The comma and the key before the next value.
    unpaid = 0
    while True:
        for value in remaining:
            unpaid += 1
            if unpaid > _BATCH:
                yield from output.pay_for_batch(unpaid)
                unpaid = 0

            if record is not None:
                key = value
                value = record.hash.get(key) if type(key) is str else raw_get(record, key)
                if value is None:
                    continue  # It has been cleared meanwhile, by the collector or by another call.
                if type(key) is not str:
                    prefix = f'{prefix}"{_number_key(settings, number_format, key)}":'
                elif len(key) <= _SHORT_STRING:
                    prefix = f"{prefix}{quoted(key)}:"
                else:
                    yield from output.add_long_string(prefix, key)
                    prefix = ":"

            kind = type(value)
            if kind is str:
                if len(value) <= _SHORT_STRING:
                    pieces.append(prefix + quoted(value))
                else:
                    yield from output.add_long_string(prefix, value)
            elif kind is float or kind is int:
                pieces.append(prefix + (number_format % value if isfinite(value) else _not_finite(settings, value)))
            elif value is NULL:
                pieces.append(prefix + "null")
            elif isinstance(value, Table):
                # A cycle could only end at the limit.
                if len(enclosing) >= max_depth or value in enclosing:
                    raise LibraryError(f"Cannot serialise, excessive nesting ({max_depth + 1})")
                enclosing[value] = members, remaining, record
                members, is_object = members_of(state, settings, value)
                remaining = iter(members)
                record = value if is_object else None
                pieces.append(prefix + ("{" if is_object else "["))
                prefix = ""
                break  # Go on with its members.
            else:
                pieces.append(prefix + _constant(value))
            prefix = ","
        else:
            if not enclosing:
                return output.finish(unpaid)
            pieces.append("]" if record is None else "}")
            members, remaining, record = enclosing.popitem()[1]
            prefix = ","


class _Output:
    """New text waits in `pieces` until it is paid for."""

    __slots__ = ("_escapes_slash", "_paid", "_state", "pieces")

    def __init__(self, state: State, settings: Settings) -> None:
        self._state = state
        self._escapes_slash = settings.encode_escape_forward_slash is TRUE
        self._paid: Buffer | None = None  # Most texts are one batch, and need none.
        self.pieces: list[str] = []

    def pay_for_batch(self, steps: int) -> Resumable:
        self._state.meter.charge(steps)
        self._paid = self._paid or Buffer(self._state)
        self._paid.add_joined([self._take_pieces()], "")
        if self._state.meter.wants_turn:
            yield Turn()

    def add_long_string(self, prefix: str, string: str) -> Resumable:
        self.pieces.append(prefix + '"')
        for start in range(0, len(string), _SLICE):
            self.pieces.append(quoted(string[start : start + _SLICE])[1:-1])
            yield from self.pay_for_batch(1)
        self.pieces.append('"')

    def finish(self, steps: int) -> str:
        text = self._take_pieces()
        if self._paid is None:
            self._state.charge(steps + len(text) // BYTES_PER_STEP, STRING_SIZE + len(text))
            return text
        self._state.meter.charge(steps)
        self._paid.add_joined([text], "")
        return self._paid.finish()

    def _take_pieces(self) -> str:
        """With the two escapes that `json` does not make. Those characters can only be in strings."""
        text = "".join(self.pieces).replace("\x7f", "\\u007f")
        self.pieces.clear()
        return text.replace("/", "\\/") if self._escapes_slash else text


def _refusal(value: Value, reason: str) -> LibraryError:
    return LibraryError(f"Cannot serialise {type_name(value)}: {reason}")


def _constant(value: Value) -> str:
    if value is TRUE:
        return "true"
    if value is FALSE:
        return "false"
    if value is None:
        return "null"
    if type(value) is LightUserdata and value in (NULL, EMPTY_ARRAY):
        return "null" if value == NULL else "[]"
    raise _refusal(value, "type not supported")


def _not_finite(settings: Settings, number: float) -> str:
    if settings.encode_invalid_numbers is FALSE:
        raise _refusal(number, "must not be NaN or Inf")
    return str(number) if settings.encode_invalid_numbers is TRUE else "null"


def _number_key(settings: Settings, number_format: str, key: Value) -> str:
    if type(key) is not int and type(key) is not float:
        raise _refusal(key, "table key must be a number or string")
    return number_format % key if isfinite(key) else _not_finite(settings, key)
