"""Lua values as JSON text.

`json.dumps` recurses, cannot be metered and writes numbers differently, so only its escaping of strings is used.
"""

from __future__ import annotations

from functools import partial
from json.encoder import encode_basestring as quoted

from moonlet.runtime.limits.long_work import LONG_PASS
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
    from typing import Any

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
    number_format = f"%.{settings.encode_number_precision}g"
    # By the id of each table that is being written, what to go on with after it.
    enclosing: dict[int, tuple[Iterator[Any], bool]] = {}
    members: Iterator[Any] = iter((root,))
    is_object = False
    prefix = ""  # What comes before the next value.
    unpaid = 0
    while True:
        for value in members:
            unpaid += 1
            if unpaid > _BATCH:
                _flush(state, settings, output, pieces, unpaid)
                unpaid = 0
                if state.meter.wants_turn:
                    yield Turn()
            if is_object:
                key, value = value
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
            elif isinstance(value, Table):
                # A cycle could only end at the limit.
                if len(enclosing) >= settings.encode_max_depth or id(value) in enclosing:
                    raise LibraryError(f"Cannot serialise, excessive nesting ({settings.encode_max_depth + 1})")
                enclosing[id(value)] = members, is_object
                contents, is_object = _contents(state, settings, value)
                members = iter(contents)
                pieces.append(prefix + ("{" if is_object else "["))
                prefix = ""
                break
            else:
                pieces.append(prefix + _constant(value))
            prefix = ","
        else:
            if not enclosing:
                _flush(state, settings, output, pieces, unpaid)
                return output.finish()
            pieces.append("}" if is_object else "]")
            members, is_object = enclosing.popitem()[1]
            prefix = ","


def _flush(state: State, settings: Settings, output: Buffer, pieces: list[str], steps: int) -> None:
    state.meter.charge(steps)
    # `json` leaves these two as they are. They can only be in strings.
    text = "".join(pieces).replace("\x7f", "\\u007f")
    output.add_joined([text.replace("/", "\\/") if settings.encode_escape_forward_slash is TRUE else text], "")
    pieces.clear()


def _write_long_string(
    state: State, settings: Settings, output: Buffer, pieces: list[str], prefix: str, string: str
) -> Resumable:
    pieces.append(prefix + '"')
    for start in range(0, len(string), _SLICE):
        pieces.append(quoted(string[start : start + _SLICE])[1:-1])
        _flush(state, settings, output, pieces, 1)
        if state.meter.wants_turn:
            yield Turn()
    pieces.append('"')


def _refusal(value: Value, reason: str) -> LibraryError:
    return LibraryError(f"Cannot serialise {type_name(value)}: {reason}")


def _constant(value: Value) -> str:
    if value is TRUE:
        return "true"
    if value is FALSE:
        return "false"
    if value is None or value is NULL:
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


def _contents(state: State, settings: Settings, table: Table) -> tuple[Iterable[Any], bool]:
    """The values of an array and False, or the entries of an object and True.

    Another call may change the table during a turn of the event loop, so this never gives an iterator of its own parts.
    """
    metatable, array = table.meta, table.array
    if metatable is not None and is_true(metatable.hash.get(ARRAY)):
        return _values_up_to(table, raw_length(table)), False
    values = [value for value in array if value is not None] if len(array) > 1 else ()
    entries = [entry for entry in table.hash.items() if entry[1] is not None] if table.hash else []
    count = len(values) + len(entries)
    if count >= _ENTRIES_PER_STEP:
        state.meter.charge(count // _ENTRIES_PER_STEP)
    if len(array) + len(table.hash) > LONG_PASS:
        state.meter.check_clock()  # Nils cost no steps, since how many a table keeps depends on the JIT.
    if not count:
        is_marked = metatable is not None and is_true(metatable.hash.get(ARRAY_IF_EMPTY))
        return (), settings.encode_empty_table_as_object is TRUE and not is_marked
    if values:
        if not entries and len(array) == count + 1:
            return values, False
        entries[:0] = [entry for entry in enumerate(array) if entry[1] is not None]
    length = 0
    for key, _ in entries:
        if type(key) is not int or not 0 < key <= GREATEST_C_INT:
            return entries, True
        if key > length:
            length = key
    if settings.sparse_ratio and length > max(count * settings.sparse_ratio, settings.sparse_safe):
        if settings.sparse_convert is FALSE:
            raise _refusal(table, "excessively sparse array")
        return entries, True
    return _values_up_to(table, length), False


def _values_up_to(table: Table, length: int) -> Iterable[Value]:
    return map(partial(raw_get, table), range(1, length + 1))
