"""Lua values as JSON text.

`json.dumps` recurses, cannot be metered and writes numbers differently, so only its escaping of strings is used.
"""

from __future__ import annotations

from functools import partial
from json.encoder import encode_basestring as quoted

from moonlet.runtime.limits.long_work import check_clock_after
from moonlet.runtime.limits.sizes import ARRAY_SLOT_SIZE, BYTES_PER_STEP, NUMBER_SIZE, STRING_SIZE
from moonlet.runtime.signals import LibraryError, Turn
from moonlet.runtime.tables.access import raw_get, raw_length
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import FALSE, TRUE, LightUserdata, Value, is_true, type_name
from moonlet.stdlib.buffer import Buffer
from moonlet.stdlib.modules.cjson.markers import ARRAY, ARRAY_IF_EMPTY, EMPTY_ARRAY, NULL
from moonlet.stdlib.modules.cjson.settings import GREATEST_C_INT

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
# Entries that are looked at in the time of a step, to tell an array from an object.
_ENTRIES_PER_STEP = 4


def encode(state: State, settings: Settings, root: Value) -> Resumable:
    """One loop, because a call for each value would take as long as all the rest."""
    output = Buffer(state)
    pieces: list[str] = []
    number_format, max_depth = f"%.{settings.encode_number_precision}g", settings.encode_max_depth
    # For each table that is being written, the next three variables as they were before it.
    enclosing: dict[Table, tuple[Iterable[Value], Iterator[Value], Table | None]] = {}
    members: Iterable[Value] = (root,)  # Held for the collector, which does not look into an iterator.
    remaining = iter(members)
    record: Table | None = None  # The table that is being written as an object. Its members are its keys.
    prefix = ""  # What comes before the next value.
    unpaid = 0
    while True:
        for value in remaining:
            unpaid += 1
            if unpaid > _BATCH:
                yield from _write_batch(state, settings, output, pieces, unpaid)
                unpaid = 0
            if record is not None:
                key = value
                value = record.hash.get(key) if type(key) is str else raw_get(record, key)
                if value is None:
                    continue  # Another call has cleared it, during a turn of the event loop.
                if type(key) is not str:
                    prefix = f'{prefix}"{_number_key(settings, number_format, key)}":'
                elif len(key) <= _SHORT_STRING:
                    prefix = f"{prefix}{quoted(key)}:"
                else:
                    yield from _write_long_string(state, settings, output, pieces, prefix, key)
                    prefix = ":"
            kind = type(value)
            if kind is str:
                if len(value) <= _SHORT_STRING:
                    pieces.append(prefix + quoted(value))
                else:
                    yield from _write_long_string(state, settings, output, pieces, prefix, value)
            elif kind is float or kind is int:
                is_finite = value - value == 0
                pieces.append(prefix + (number_format % value if is_finite else _invalid_number(settings, value)))
            elif kind is Table or isinstance(value, Table):
                # A cycle could only end at the limit.
                if len(enclosing) >= max_depth or value in enclosing:
                    raise LibraryError(f"Cannot serialise, excessive nesting ({max_depth + 1})")
                enclosing[value] = members, remaining, record
                members, record = _members_of(state, settings, value)
                remaining = iter(members)
                pieces.append(prefix + ("[" if record is None else "{"))
                prefix = ""
                break
            else:
                pieces.append(prefix + ("null" if value is NULL else _constant(value)))
            prefix = ","
        else:
            if not enclosing:
                break
            pieces.append("]" if record is None else "}")
            members, remaining, record = enclosing.popitem()[1]
            prefix = ","
    if not output.size_in_bytes():
        text = _joined(settings, pieces)
        state.charge(unpaid + len(text) // BYTES_PER_STEP, STRING_SIZE + len(text))
        return text
    yield from _write_batch(state, settings, output, pieces, unpaid)
    return output.finish()


def _joined(settings: Settings, pieces: list[str]) -> str:
    """With the two escapes that `json` does not make. Those characters can only be in strings."""
    text = "".join(pieces).replace("\x7f", "\\u007f")
    return text.replace("/", "\\/") if settings.encode_escape_forward_slash is TRUE else text


def _write_batch(state: State, settings: Settings, output: Buffer, pieces: list[str], steps: int) -> Resumable:
    state.meter.charge(steps)
    output.add_joined([_joined(settings, pieces)], "")
    pieces.clear()
    if state.meter.wants_turn:
        yield Turn()


def _write_long_string(
    state: State, settings: Settings, output: Buffer, pieces: list[str], prefix: str, string: str
) -> Resumable:
    pieces.append(prefix + '"')
    for start in range(0, len(string), _SLICE):
        pieces.append(quoted(string[start : start + _SLICE])[1:-1])
        yield from _write_batch(state, settings, output, pieces, 1)
    pieces.append('"')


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
        return "[]" if value.address else "null"
    raise _refusal(value, "type not supported")


def _invalid_number(settings: Settings, number: float) -> str:
    if settings.encode_invalid_numbers is FALSE:
        raise _refusal(number, "must not be NaN or Inf")
    return str(number) if settings.encode_invalid_numbers is TRUE else "null"


def _number_key(settings: Settings, number_format: str, key: Value) -> str:
    if type(key) is not int and type(key) is not float:
        raise _refusal(key, "table key must be a number or string")
    return number_format % key if key - key == 0 else _invalid_number(settings, key)


def _members_of(state: State, settings: Settings, table: Table) -> tuple[Iterable[Value], Table | None]:
    """For an array, its values and None. For an object, its keys and the table.

    Another call may change the table during a turn of the event loop, so this never gives one of its own parts.
    """
    metatable, array, entries = table.meta, table.array, table.hash
    if metatable is not None and is_true(metatable.hash.get(ARRAY)):
        return _values_up_to(table, raw_length(table)), None
    # `all` is the quickest way to see that there is no nil, though it also stops at a zero.
    values = array[1:]
    if values and not all(values):
        values = [value for value in values if value is not None]
    keys = [key for key, value in entries.items() if value is not None] if entries else []
    count = len(values) + len(keys)
    if len(array) + len(entries) >= _ENTRIES_PER_STEP:
        state.charge(count // _ENTRIES_PER_STEP, ARRAY_SLOT_SIZE * count)
        # Nils cost no steps, since how many a table keeps depends on the JIT.
        check_clock_after(len(array) + len(entries))
    if not count:
        is_marked = metatable is not None and is_true(metatable.hash.get(ARRAY_IF_EMPTY))
        return (), None if is_marked or settings.encode_empty_table_as_object is FALSE else table
    if not keys and len(array) == count + 1:
        return values, None
    if values:
        state.allocate((ARRAY_SLOT_SIZE + NUMBER_SIZE) * len(values))
        keys[:0] = [index for index, value in enumerate(array) if value is not None]
    length = None if type(keys[0]) is str else _length_as_array(settings, table, keys)
    return (keys, table) if length is None else (_values_up_to(table, length), None)


def _length_as_array(settings: Settings, table: Table, keys: list[Value]) -> int | None:
    if not all(type(key) is int for key in keys) or min(keys) < 1:
        return None
    length: int = max(keys)
    if length > GREATEST_C_INT:
        return None
    if settings.sparse_ratio and length > max(len(keys) * settings.sparse_ratio, settings.sparse_safe):
        if settings.sparse_convert is FALSE:
            raise _refusal(table, "excessively sparse array")
        return None
    return length


def _values_up_to(table: Table, length: int) -> Iterable[Value]:
    return map(partial(raw_get, table), range(1, length + 1))
