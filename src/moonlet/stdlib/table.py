"""The `table` library.

Each function works on the array part directly where no metamethod could notice (see lists.py). Otherwise it returns
a generator that reads and writes one element at a time, in lua5.3's order.
"""

from __future__ import annotations

from functools import partial

from moonlet.numeric.arithmetic import MAX_INTEGER, wrap
from moonlet.runtime.calls.arguments import ABSENT, check_function, check_integer, check_string, wrong_type
from moonlet.runtime.calls.natives import Library
from moonlet.runtime.calls.resumable import Resumable
from moonlet.runtime.limits.sizes import ARRAY_SLOT_SIZE, SLOT_SIZE
from moonlet.runtime.signals import ArgumentError, LibraryError
from moonlet.runtime.stack.frames import MAX_HEIGHT
from moonlet.runtime.tables.access import raw_length, raw_set, raw_set_list
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import FALSE, Intrinsic, Results, Value, first, is_true
from moonlet.stdlib import lists
from moonlet.stdlib.buffer import Buffer
from moonlet.stdlib.lists import LENGTH, READ, SLOTS_PER_STEP, WRITE, is_direct, is_raw
from moonlet.stdlib.requests import INDEX, STORE, first_result, integer_length
from moonlet.stdlib.restarting import replayed, restartable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeAlias

    from moonlet.runtime.state import Depth, State

    # Whether a position is acceptable, given the one after the last element.
    Bounds: TypeAlias = Callable[[int, int], bool]

library = Library("table")

_LONGEST_SORT = 2**31 - 2


def open_library(state: State) -> Table:
    return state.new_record(library.functions)


def _check_table_like(state: State, value: Value, position: int, *events: str) -> None:
    """Anything can stand for a table if it has the metamethods that the function needs."""
    if isinstance(value, Table):
        return
    if value is ABSENT or any(state.metafield(value, event) is None for event in events):
        raise wrong_type(value, position, "table", state.dialect)


def _require_table_like(state: State, value: Value, *events: str) -> Resumable:
    """The same for the first argument of a replayed function."""
    if not isinstance(value, Table):
        yield partial(_check_table_like, state, value, 1, *events)


def _copy_elements(state: State, source: Value, keys: range, target: Value, offset: int) -> Resumable:
    if not keys or (is_raw(source, READ) and is_raw(target, WRITE)):
        return lists.copy_range(state, source, keys, target, offset)
    return _copy_by_indexing(source, keys[0], keys[-1], target, wrap(offset), [])


@restartable("table: copy")
def _copy_by_indexing(source: Value, key: int, last: int, target: Value, offset: int, read: list[Value]) -> Resumable:
    """`read` has an element between its reading and its writing."""
    while True:
        if not read:
            read.append(first((yield INDEX, source, key)))
        yield STORE, target, wrap(key + offset), read[0]
        if key == last:
            return
        read.clear()
        key += 1 if key < last else -1


def insert_by_indexing(is_within: Bounds, state: State, t: Value, arguments: list[Value]) -> Resumable:
    yield from _require_table_like(state, t, READ, WRITE, LENGTH)
    position = end = wrap((yield from integer_length(t, state.dialect)) + 1)
    if len(arguments) == 2:
        position = check_integer(arguments[0], 2, state.dialect)
        if not is_within(position, end):
            raise ArgumentError(2, "position out of bounds")
        yield _copy_elements(state, t, range(end - 1, position - 1, -1), t, 1)
    elif len(arguments) != 1:
        raise LibraryError("wrong number of arguments to 'insert'")
    yield STORE, t, position, arguments[-1]
    return ()


def remove_by_indexing(is_within: Bounds, blamed: int, state: State, t: Value, position: Value) -> Resumable:
    """`blamed` is the argument that the message names, for a position that is out of bounds."""
    yield from _require_table_like(state, t, READ, WRITE, LENGTH)
    size = yield from integer_length(t, state.dialect)
    position = size if position is None else check_integer(position, 2, state.dialect)
    if position != size and not is_within(position, wrap(size + 1)):
        raise ArgumentError(blamed, "position out of bounds")
    value = first((yield INDEX, t, position))
    yield _copy_elements(state, t, range(position + 1, size + 1), t, -1)
    yield STORE, t, max(position, size), None
    return value


def _is_within(position: int, end: int) -> bool:
    return 1 <= position <= end


@replayed("table.insert")
def _insert(state: State, t: Value, arguments: list[Value]) -> Resumable:
    return insert_by_indexing(_is_within, state, t, arguments)


@replayed("table.remove")
def _remove(state: State, t: Value, position: Value) -> Resumable:
    return remove_by_indexing(_is_within, 1, state, t, position)


library.intrinsic(Intrinsic.INSERT)(lists.insert_function(_insert))
library.intrinsic(Intrinsic.REMOVE)(lists.remove_function(_remove))


@library.function
def move(
    state: State, source: Value = ABSENT, f: Value = ABSENT, e: Value = ABSENT, t: Value = ABSENT, target: Value = None
) -> Results | Resumable:
    low, high, to = (
        check_integer(f, 2, state.dialect),
        check_integer(e, 3, state.dialect),
        check_integer(t, 4, state.dialect),
    )
    _check_table_like(state, source, 1, READ)
    target, target_position = (source, 1) if target is None else (target, 5)
    _check_table_like(state, target, target_position, WRITE)
    count = high - low + 1
    if count <= 0:
        return target
    if count > MAX_INTEGER:
        raise ArgumentError(3, "too many elements to move")
    _check_destination(to, count)
    if (
        type(target) is Table
        and target.meta is None
        and 0 < to <= len(target.array)
        and (to == 1 or target.array[to - 1] is not None)
        and is_direct(state, source, low, high)
        and source.array[high] is not None
    ):
        state.charge(count // SLOTS_PER_STEP, SLOT_SIZE * max(to + count - len(target.array), 0))
        raw_set_list(target, to, source.array[low : high + 1])
        return target
    return _move(state, source, low, high, to, target)


def _check_destination(to: int, count: int) -> None:
    if to + count - 1 > MAX_INTEGER:
        raise ArgumentError(4, "destination wrap around")


@replayed("table.move")
def _move(state: State, source: Value, low: int, high: int, to: int, target: Value) -> Resumable:
    _check_destination(to, high - low + 1)  # A snapshot may say anything.
    overlaps = low < to <= high and (source is target or is_true((yield partial(_are_equal, state, source, target))))
    keys = range(high, low - 1, -1) if overlaps else range(low, high + 1)
    yield _copy_elements(state, source, keys, target, to - low)
    return target


def _are_equal(state: State, a: Value, b: Value) -> Value | Resumable:
    """`a == b`, for two different objects."""
    handler = state.metafield(a, "__eq") or state.metafield(b, "__eq")
    return FALSE if handler is None or type(a) is not type(b) else first_result(handler, a, b)


@replayed("table.concat")
def _concat(state: State, t: Value, separator: Value, i: Value, j: Value) -> Resumable:
    yield from _require_table_like(state, t, READ, LENGTH)
    size = yield from integer_length(t, state.dialect)
    between = "" if separator is None else check_string(separator, 2, state.dialect)
    low = 1 if i is None else check_integer(i, 3, state.dialect)
    high = size if j is None else check_integer(j, 4, state.dialect)
    if is_raw(t, READ):
        return lists.join_range(state, t, between, low, high)
    return _join_by_indexing(state, t, between, low, high, Buffer(state))


@restartable("table.concat: join")
def _join_by_indexing(state: State, t: Value, separator: str, key: int, last: int, buffer: Buffer) -> Resumable:
    add = buffer.adder()
    while key <= last:
        piece = lists.piece_of(first((yield INDEX, t, key)), key, state.dialect)
        add(piece + separator if key < last else piece)
        key += 1
    return buffer.finish()


library.function(lists.concat_function(_concat))


@library.function
def pack(state: State, *values: Value) -> Table:
    if len(values) >= SLOTS_PER_STEP:
        state.charge(len(values) // SLOTS_PER_STEP)
    table = state.new_list(values, 1)
    raw_set(table, "n", len(values))
    return table


@library.intrinsic(Intrinsic.UNPACK)
def unpack(state: State, t: Value = None, i: int = 1, j: int | None = None) -> Results | Resumable:
    if type(t) is Table and t.meta is None:
        array = t.array
        if j is None:
            j = len(array) - 1 if array[-1] is not None else raw_length(t)
        if i > 0 and 0 <= j < len(array):
            if j - i >= SLOTS_PER_STEP:
                _pay_for_results(state, j - i + 1)
            return tuple(array[i : j + 1])
    return _unpack(state, t, i, j)


@restartable("table.unpack")
def _unpack(state: State, t: Value, low: int, high: int | None) -> Resumable:
    if high is None:
        high = yield from integer_length(t, state.dialect)
    if low > high:
        return ()
    _pay_for_results(state, high - low + 1)
    if is_direct(state, t, low, high):
        return tuple(t.array[low : high + 1])
    return lists.read_range(state, t, low, high) if is_raw(t, READ) else _read_by_indexing(t, low, high, [])


@restartable("table.unpack: read")
def _read_by_indexing(t: Value, key: int, last: int, values: list[Value]) -> Resumable:
    _check_result_count(len(values) + last - key + 1)  # A snapshot may say anything.
    while key <= last:
        values.append(first((yield INDEX, t, key)))
        key += 1
    return tuple(values)


def _check_result_count(count: int) -> None:
    if count >= MAX_HEIGHT:
        raise LibraryError("too many results to unpack")


def _pay_for_results(state: State, count: int) -> None:
    _check_result_count(count)
    state.charge(count // SLOTS_PER_STEP, count * ARRAY_SLOT_SIZE)


@library.function
def sort(depth: Depth, t: Value = ABSENT, comparator: Value = None) -> Results | Resumable:
    if is_raw(t, LENGTH):
        return _sort_elements(depth, t, raw_length(t), comparator)
    return _measure_and_sort(depth, t, comparator)


@replayed("table.sort")
def _measure_and_sort(depth: Depth, t: Value, comparator: Value) -> Resumable:
    yield from _require_table_like(depth.state, t, READ, WRITE, LENGTH)
    return _sort_elements(depth, t, (yield from integer_length(t, depth.state.dialect)), comparator)


def _sort_elements(depth: Depth, t: Value, size: int, comparator: Value) -> Results | Resumable:
    from moonlet.stdlib import sorting

    state = depth.state
    if size < 2:
        return ()
    if size > _LONGEST_SORT:
        raise ArgumentError(1, "array too big")
    if comparator is not None:
        check_function(comparator, 2, depth.state.dialect)
    if not is_direct(state, t, 1, size):
        return sorting.sort_by_indexing(depth, sorting.Sort(t, size, comparator), [], [])
    return sorting.sort_array(depth, t, size, comparator)
