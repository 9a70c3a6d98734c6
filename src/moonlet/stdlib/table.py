"""The `table` library.

Each function works on the array part directly where no metamethod could notice. Otherwise it returns a
generator that reads and writes one element at a time, in lua5.3's order.
"""

from __future__ import annotations

from functools import partial
from itertools import repeat
from operator import is_

from moonlet.numeric.arithmetic import MAX_INTEGER, wrap
from moonlet.runtime.calls.arguments import ABSENT, check_function, check_integer, check_string, wrong_type
from moonlet.runtime.calls.coercions import to_string
from moonlet.runtime.calls.natives import Library
from moonlet.runtime.calls.resumable import Resumable
from moonlet.runtime.limits.sizes import ARRAY_SLOT_SIZE, BYTES_PER_STEP, SLOT_SIZE, STRING_SIZE
from moonlet.runtime.operators import raw_store
from moonlet.runtime.signals import ArgumentError, LibraryError, Turn, pass_on_interruption
from moonlet.runtime.stack.frames import MAX_HEIGHT
from moonlet.runtime.tables.access import raw_clear, raw_get, raw_length, raw_set, raw_set_list
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import Intrinsic, Results, Value, first, is_true, type_name
from moonlet.stdlib.buffer import Buffer, charge_string
from moonlet.stdlib.requests import INDEX, STORE, integer_length

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.dialects import Dialect
    from moonlet.runtime.state import Depth, State

library = Library("table")

_SLOTS_PER_STEP = BYTES_PER_STEP // ARRAY_SLOT_SIZE
_READ, _WRITE, _LENGTH = "__index", "__newindex", "__len"
_LONGEST_SORT = 2**31 - 2
# How many elements are handled between two chances to pause: in Python, and at C's speed.
_BLOCK = 1 << 10
_LONGEST_JOIN = 1 << 16


def open_library(state: State) -> Table:
    return state.new_record(library.functions)


def _check_table_like(state: State, value: Value, position: int, *events: str) -> None:
    """Anything can stand for a table if it has the metamethods that the function needs."""
    if not isinstance(value, Table) and any(state.metafield(value, event) is None for event in events):
        raise wrong_type(value, position, "table", state.dialect)


def _is_raw(value: Value, event: str) -> bool:
    """Whether `value` is a table without a metamethod for `event`."""
    return isinstance(value, Table) and (value.meta is None or value.meta.hash.get(event) is None)


def _is_direct(state: State, value: Value, low: int, high: int) -> bool:
    """Whether the elements `low..high` can be read and written as slots of the array part."""
    if not isinstance(value, Table) or low < 1 or high >= len(value.array):
        return False
    if value.meta is None or (_is_raw(value, _READ) and _is_raw(value, _WRITE)):
        return True
    state.charge(max(high - low, 0) // _SLOTS_PER_STEP)
    return not any(map(is_, value.array[low : max(high + 1, low)], repeat(None)))


def _copy_elements(state: State, source: Value, keys: range, target: Value, offset: int) -> Resumable:
    if _is_raw(source, _READ) and _is_raw(target, _WRITE):
        while block := keys[:_BLOCK]:
            keys = keys[_BLOCK:]
            state.charge(len(block))
            for key in block:
                raw_store(state, target, key + offset, raw_get(source, key))
            if state.meter.wants_turn:
                yield Turn()
    else:
        for key in keys:
            yield STORE, target, key + offset, first((yield INDEX, source, key))


@library.intrinsic(Intrinsic.INSERT)
def insert(
    state: State, t: Value = ABSENT, second: Value = ABSENT, third: Value = ABSENT, surplus: Value = ABSENT
) -> Results | Resumable:
    if type(t) is Table and second is not ABSENT and (t.meta is None or (_is_raw(t, _WRITE) and _is_raw(t, _LENGTH))):
        if third is ABSENT:
            if state.memory.is_counting:
                state.allocate(SLOT_SIZE)
            raw_set(t, raw_length(t) + 1, second)
            return ()
        if type(second) is int and surplus is ABSENT and _insert_in_array(state, t, second, third):
            return ()
    return _insert(state, t, [value for value in (second, third, surplus) if value is not ABSENT])


def _insert_in_array(state: State, t: Table, position: int, value: Value) -> bool:
    size = raw_length(t)
    array = t.array
    if position == size + 1:
        state.allocate(SLOT_SIZE)
        raw_set(t, position, value)
    elif position <= size == len(array) - 1 and size + 2 not in t.hash and _is_direct(state, t, position, size):
        state.charge((size - position) // _SLOTS_PER_STEP, SLOT_SIZE)
        array.insert(position, value)
    else:
        return False
    return True


def _insert(state: State, t: Value, arguments: list[Value]) -> Resumable:
    _check_table_like(state, t, 1, _READ, _WRITE, _LENGTH)
    position = end = wrap((yield from integer_length(t, state.dialect)) + 1)
    if len(arguments) == 2:
        position = check_integer(arguments[0], 2, state.dialect)
        if not 1 <= position <= end:
            raise ArgumentError(2, "position out of bounds")
        yield from _copy_elements(state, t, range(end - 1, position - 1, -1), t, 1)
    elif len(arguments) != 1:
        raise LibraryError("wrong number of arguments to 'insert'")
    yield STORE, t, position, arguments[-1]
    return ()


@library.function
def remove(state: State, t: Value = ABSENT, position: Value = None) -> Results | Resumable:
    if type(t) is Table and (t.meta is None or _is_raw(t, _LENGTH)):
        array = t.array
        size = len(array) - 1 if array[-1] is not None else raw_length(t)
        if size:
            if position is None:
                value = array[size]
                raw_clear(t, size)
                return value
            if type(position) is int and position <= size == len(array) - 1 and _is_direct(state, t, position, size):
                if state.meter.is_counting:
                    state.charge((size - position) // _SLOTS_PER_STEP)
                value = array.pop(position)
                array.append(value)
                raw_clear(t, size)
                return value
        elif t.meta is None and (position is None or (type(position) is int and position == 1)):
            key = position or 0
            value = raw_get(t, key)
            raw_set(t, key, None)
            return value
    return _remove(state, t, position)


def _remove(state: State, t: Value, position: Value) -> Resumable:
    _check_table_like(state, t, 1, _READ, _WRITE, _LENGTH)
    size = yield from integer_length(t, state.dialect)
    position = size if position is None else check_integer(position, 2, state.dialect)
    if position != size and not 1 <= position <= wrap(size + 1):
        raise ArgumentError(1, "position out of bounds")
    value = first((yield INDEX, t, position))
    yield from _copy_elements(state, t, range(position + 1, size + 1), t, -1)
    yield STORE, t, max(position, size), None
    return value


@library.function
def move(
    state: State, source: Value = ABSENT, f: Value = ABSENT, e: Value = ABSENT, t: Value = ABSENT, target: Value = None
) -> Results | Resumable:
    low, high, to = (
        check_integer(f, 2, state.dialect),
        check_integer(e, 3, state.dialect),
        check_integer(t, 4, state.dialect),
    )
    _check_table_like(state, source, 1, _READ)
    target, target_position = (source, 1) if target is None else (target, 5)
    _check_table_like(state, target, target_position, _WRITE)
    count = high - low + 1
    if count <= 0:
        return target
    if count > MAX_INTEGER:
        raise ArgumentError(3, "too many elements to move")
    if to + count - 1 > MAX_INTEGER:
        raise ArgumentError(4, "destination wrap around")
    if (
        type(target) is Table
        and target.meta is None
        and 0 < to <= len(target.array)
        and _is_direct(state, source, low, high)
        and source.array[high] is not None
    ):
        state.charge(count // _SLOTS_PER_STEP, SLOT_SIZE * max(to + count - len(target.array), 0))
        raw_set_list(target, to, source.array[low : high + 1])
        return target
    return _move(state, source, low, high, to, target)


def _move(state: State, source: Value, low: int, high: int, to: int, target: Value) -> Resumable:
    overlaps = low < to <= high and (source is target or (yield from _are_equal(state, source, target)))
    keys = range(high, low - 1, -1) if overlaps else range(low, high + 1)
    yield from _copy_elements(state, source, keys, target, to - low)
    return target


def _are_equal(state: State, a: Value, b: Value) -> Resumable:
    """`a == b`, for two different objects."""
    handler = state.metafield(a, "__eq") or state.metafield(b, "__eq")
    if handler is None or type(a) is not type(b):
        return False
    return is_true(first((yield handler, a, b)))


@library.function
def concat(
    state: State, t: Value = ABSENT, separator: Value = None, i: Value = None, j: Value = None
) -> Results | Resumable:
    if isinstance(t, Table) and (t.meta is None or _is_raw(t, _LENGTH)):
        between = "" if separator is None else separator
        low, high = 1 if i is None else i, raw_length(t) if j is None else j
        if type(between) is str and type(low) is int and type(high) is int and low > 0 and 0 <= high < len(t.array):
            if high - low > _LONGEST_JOIN and state.meter.is_counting:
                return _concat(state, t, separator, i, j)
            pieces = t.array[low : high + 1]
            if len(pieces) < _SLOTS_PER_STEP:
                # So few are cheaper to look at than an exception is to raise.
                for piece in pieces:
                    if type(piece) is not str:
                        pieces = list(map(to_string, pieces, repeat(state.dialect)))
                        break
            try:
                if state.meter.is_counting or state.memory.is_counting:
                    length = sum(map(len, pieces)) + len(between) * (high - low if pieces else 0)
                    state.charge(len(pieces) // _SLOTS_PER_STEP + length // BYTES_PER_STEP, STRING_SIZE + length)
                return between.join(pieces)
            except TypeError as error:
                pass_on_interruption(error)
                # Not all are strings.
                if len(pieces) <= _BLOCK and _is_raw(t, _READ):
                    pieces = _pieces_of(state, t, low, high)
                    charge_string(state, sum(map(len, pieces)) + len(between) * (len(pieces) - 1))
                    return between.join(pieces)
    return _concat(state, t, separator, i, j)


def _concat(state: State, t: Value, separator: Value, i: Value, j: Value) -> Resumable:
    _check_table_like(state, t, 1, _READ, _LENGTH)
    size = yield from integer_length(t, state.dialect)
    between = "" if separator is None else check_string(separator, 2, state.dialect)
    low = 1 if i is None else check_integer(i, 3, state.dialect)
    high = size if j is None else check_integer(j, 4, state.dialect)
    buffer = Buffer(state)
    if _is_raw(t, _READ):
        for start in range(low, high + 1, _BLOCK):
            end = min(start + _BLOCK - 1, high)
            pieces = _pieces_of(state, t, start, end)
            if end < high:
                pieces.append("")
            buffer.add_joined(pieces, between)
            if state.meter.wants_turn:
                yield Turn()
    else:
        add = buffer.adder()
        for key in range(low, high + 1):
            piece = _piece(first((yield INDEX, t, key)), key, state.dialect)
            add(piece + between if key < high else piece)
    return buffer.finish()


def _pieces_of(state: State, t: Table, low: int, high: int) -> list[str]:
    keys = range(low, high + 1)
    values = t.array[low : high + 1] if low > 0 and high < len(t.array) else list(map(partial(raw_get, t), keys))
    kinds = set(map(type, values))
    if kinds == {str}:
        state.charge(len(values) // _SLOTS_PER_STEP)
        return values
    state.charge(len(values))
    return list(map(str, values) if kinds <= {str, int} else map(_piece, values, keys, repeat(state.dialect)))


def _piece(value: Value, key: int, dialect: Dialect) -> str:
    piece = to_string(value, dialect)
    if piece is None:
        raise LibraryError(f"invalid value ({type_name(value)}) at index {key} in table for 'concat'")
    return piece


@library.function
def pack(state: State, *values: Value) -> Table:
    if len(values) >= _SLOTS_PER_STEP:
        state.charge(len(values) // _SLOTS_PER_STEP)
    table = state.new_list(values, 1)
    raw_set(table, "n", len(values))
    return table


@library.function
def unpack(state: State, t: Value = None, i: int = 1, j: int | None = None) -> Results | Resumable:
    if type(t) is Table and t.meta is None:
        array = t.array
        if j is None:
            j = len(array) - 1 if array[-1] is not None else raw_length(t)
        if i > 0 and 0 <= j < len(array):
            if j - i >= _SLOTS_PER_STEP:
                _pay_for_results(state, j - i + 1)
            return tuple(array[i : j + 1])
    return _unpack(state, t, i, j)


def _unpack(state: State, t: Value, low: int, high: int | None) -> Resumable:
    if high is None:
        high = yield from integer_length(t, state.dialect)
    if low > high:
        return ()
    _pay_for_results(state, high - low + 1)
    if _is_direct(state, t, low, high):
        return tuple(t.array[low : high + 1])
    values: list[Value] = []
    if _is_raw(t, _READ):
        for start in range(low, high + 1, _BLOCK):
            block = range(start, min(start + _BLOCK, high + 1))
            state.charge(len(block))
            values += map(partial(raw_get, t), block)
            if state.meter.wants_turn:
                yield Turn()
    else:
        for key in range(low, high + 1):
            values.append(first((yield INDEX, t, key)))
    return tuple(values)


def _pay_for_results(state: State, count: int) -> None:
    if count >= MAX_HEIGHT:
        raise LibraryError("too many results to unpack")
    state.charge(count // _SLOTS_PER_STEP, count * ARRAY_SLOT_SIZE)


@library.function
def sort(depth: Depth, t: Value = ABSENT, comparator: Value = None) -> Results | Resumable:
    if _is_raw(t, _LENGTH):
        return _sort_elements(depth, t, raw_length(t), comparator)
    return _measure_and_sort(depth, t, comparator)


def _measure_and_sort(depth: Depth, t: Value, comparator: Value) -> Resumable:
    state = depth.state
    _check_table_like(state, t, 1, _READ, _WRITE, _LENGTH)
    size = yield from integer_length(t, state.dialect)
    yield from _sort_elements(depth, t, size, comparator)
    return ()


def _sort_elements(depth: Depth, t: Value, size: int, comparator: Value) -> Results | Resumable:
    from moonlet.stdlib import sorting

    state = depth.state
    if size < 2:
        return ()
    if size > _LONGEST_SORT:
        raise ArgumentError(1, "array too big")
    if comparator is not None:
        check_function(comparator, 2, depth.state.dialect)
    if not _is_direct(state, t, 1, size):
        return sorting.sort_by_indexing(depth, t, size, comparator)
    if comparator is None and size > sorting.RUN_LENGTH and state.meter.is_counting:
        return sorting.sort_in_runs(depth, t.array, size)
    if comparator is None and sorting.sort_naturally(state, t.array, size):
        return ()
    return sorting.quicksort(depth, t.array, size, comparator)
