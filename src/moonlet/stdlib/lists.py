"""Work on a table's elements that calls no metamethod, for the `table` library of every version.

The versions agree on the usual cases of `insert`, `remove` and `concat`. So each is made by a function here, from what
the version does `otherwise`, and the usual cases cost no second call.
"""

from __future__ import annotations

from functools import partial
from itertools import repeat
from operator import is_

from moonlet.runtime.calls.arguments import ABSENT
from moonlet.runtime.calls.coercions import to_string
from moonlet.runtime.calls.resumable import Resumable
from moonlet.runtime.limits.sizes import ARRAY_SLOT_SIZE, BYTES_PER_STEP, SLOT_SIZE, STRING_SIZE
from moonlet.runtime.operators import raw_store
from moonlet.runtime.signals import LibraryError, Turn, pass_on_interruption
from moonlet.runtime.tables.access import raw_clear, raw_get, raw_length, raw_set
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import Results, Value, type_name
from moonlet.stdlib.buffer import Buffer, charge_string

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeAlias

    from moonlet.dialects import Dialect
    from moonlet.runtime.state import State

    Body: TypeAlias = Callable[..., Results | Resumable]

SLOTS_PER_STEP = BYTES_PER_STEP // ARRAY_SLOT_SIZE
READ, WRITE, LENGTH = "__index", "__newindex", "__len"
# How many elements are handled between two chances to pause: in Python, and at C's speed.
_BLOCK = 1 << 10
_LONGEST_JOIN = 1 << 16


def is_raw(value: Value, event: str) -> bool:
    """Whether `value` is a table without a metamethod for `event`."""
    return isinstance(value, Table) and (value.meta is None or value.meta.hash.get(event) is None)


def is_direct(state: State, value: Value, low: int, high: int) -> bool:
    """Whether the elements `low..high` can be read and written as slots of the array part."""
    if not isinstance(value, Table) or low < 1 or high >= len(value.array):
        return False
    if value.meta is None or (is_raw(value, READ) and is_raw(value, WRITE)):
        return True
    if high >= low and value.array[high] is None:
        return False  # At no charge, as if the array had been trimmed.
    state.charge(max(high - low, 0) // SLOTS_PER_STEP)
    return not any(map(is_, value.array[low : max(high + 1, low)], repeat(None)))


def insert_function(otherwise: Body) -> Body:
    def insert(
        state: State, t: Value = ABSENT, second: Value = ABSENT, third: Value = ABSENT, surplus: Value = ABSENT
    ) -> Results | Resumable:
        if type(t) is Table and second is not ABSENT and (t.meta is None or (is_raw(t, WRITE) and is_raw(t, LENGTH))):
            if third is ABSENT:
                if state.memory.is_counting:
                    state.allocate(SLOT_SIZE)
                raw_set(t, raw_length(t) + 1, second)
                return ()
            if type(second) is int and surplus is ABSENT and insert_in_array(state, t, second, third):
                return ()
        return otherwise(state, t, [value for value in (second, third, surplus) if value is not ABSENT])

    return insert


def insert_in_array(state: State, t: Table, position: int, value: Value) -> bool:
    size = raw_length(t)
    array = t.array
    if position == size + 1:
        state.allocate(SLOT_SIZE)
        raw_set(t, position, value)
    elif position <= size == len(array) - 1 and size + 2 not in t.hash and is_direct(state, t, position, size):
        state.charge((size - position) // SLOTS_PER_STEP, SLOT_SIZE)
        array.insert(position, value)
    else:
        return False
    return True


def remove_function(otherwise: Body, results_if_empty: Results = None) -> Body:
    def remove(state: State, t: Value = ABSENT, position: Value = None) -> Results | Resumable:
        if type(t) is Table and (t.meta is None or is_raw(t, LENGTH)):
            array = t.array
            size = len(array) - 1 if array[-1] is not None else raw_length(t)
            if size:
                if position is None:
                    value = array[size]
                    raw_clear(t, size)
                    return value
                if type(position) is int and position <= size == len(array) - 1 and is_direct(state, t, position, size):
                    if state.meter.is_counting:
                        state.charge((size - position) // SLOTS_PER_STEP)
                    value = array.pop(position)
                    array.append(value)
                    raw_clear(t, size)
                    return value
            elif t.meta is None and (
                t.hash.get(0) is None if position is None else type(position) is int and position == 1
            ):
                return results_if_empty
        return otherwise(state, t, position)

    return remove


def copy_range(state: State, source: Table, keys: range, target: Table, offset: int) -> Resumable:
    while block := keys[:_BLOCK]:
        keys = keys[_BLOCK:]
        state.charge(len(block))
        for key in block:
            raw_store(state, target, key + offset, raw_get(source, key))
        if state.meter.wants_turn:
            yield Turn()


def read_range(state: State, t: Table, low: int, high: int) -> Resumable:
    """The caller has paid as for a slice, so the count does not depend on when a tier trimmed the array."""
    values: list[Value] = []
    for start in range(low, high + 1, _BLOCK):
        block = range(start, min(start + _BLOCK, high + 1))
        state.meter.check_clock()
        values += map(partial(raw_get, t), block)
        if state.meter.wants_turn:
            yield Turn()
    return tuple(values)


def concat_function(otherwise: Body) -> Body:
    def concat(
        state: State, t: Value = ABSENT, separator: Value = None, i: Value = None, j: Value = None
    ) -> Results | Resumable:
        if isinstance(t, Table) and (t.meta is None or is_raw(t, LENGTH)):
            between = "" if separator is None else separator
            low, high = 1 if i is None else i, raw_length(t) if j is None else j
            if type(between) is str and type(low) is int and type(high) is int and low > 0 and 0 <= high < len(t.array):
                if high - low > _LONGEST_JOIN and state.meter.is_counting:
                    return otherwise(state, t, separator, i, j)
                pieces = t.array[low : high + 1]
                if len(pieces) < SLOTS_PER_STEP:
                    # So few are cheaper to look at than an exception is to raise.
                    for piece in pieces:
                        if type(piece) is not str:
                            pieces = list(map(to_string, pieces, repeat(state.dialect)))
                            break
                try:
                    if state.meter.is_counting or state.memory.is_counting:
                        length = sum(map(len, pieces)) + len(between) * (high - low if pieces else 0)
                        state.charge(len(pieces) // SLOTS_PER_STEP + length // BYTES_PER_STEP, STRING_SIZE + length)
                    return between.join(pieces)
                except TypeError as error:
                    pass_on_interruption(error)
                    # Not all are strings.
                    if len(pieces) <= _BLOCK and is_raw(t, READ):
                        pieces = _pieces_of(state, t, low, high)
                        charge_string(state, sum(map(len, pieces)) + len(between) * (len(pieces) - 1))
                        return between.join(pieces)
        return otherwise(state, t, separator, i, j)

    return concat


def join_range(state: State, t: Table, separator: str, low: int, high: int) -> Resumable:
    buffer = Buffer(state)
    for start in range(low, high + 1, _BLOCK):
        end = min(start + _BLOCK - 1, high)
        pieces = _pieces_of(state, t, start, end)
        if end < high:
            pieces.append("")
        buffer.add_joined(pieces, separator)
        if state.meter.wants_turn:
            yield Turn()
    return buffer.finish()


def _pieces_of(state: State, t: Table, low: int, high: int) -> list[str]:
    keys = range(low, high + 1)
    values = t.array[low : high + 1] if low > 0 and high < len(t.array) else list(map(partial(raw_get, t), keys))
    kinds = set(map(type, values))
    if kinds == {str}:
        state.charge(len(values) // SLOTS_PER_STEP)
        return values
    state.charge(len(values))
    return list(map(str, values) if kinds <= {str, int} else map(piece_of, values, keys, repeat(state.dialect)))


def piece_of(value: Value, key: int, dialect: Dialect) -> str:
    piece = to_string(value, dialect)
    if piece is None:
        raise LibraryError(f"invalid value ({type_name(value)}) at index {key} in table for 'concat'")
    return piece
