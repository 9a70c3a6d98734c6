"""Lua 5.1's `table` library, and its global `unpack`. They ignore metamethods, and read positions as C's `int`."""

from __future__ import annotations

from moonlet.runtime.calls.arguments import ABSENT, Function, check_small_integer, check_string, check_table
from moonlet.runtime.calls.natives import Library
from moonlet.runtime.calls.resumable import Resumable
from moonlet.runtime.limits.long_work import note_pass
from moonlet.runtime.limits.sizes import ARRAY_SLOT_SIZE
from moonlet.runtime.operators import raw_store
from moonlet.runtime.signals import LibraryError
from moonlet.runtime.tables.access import raw_clear, raw_get, raw_length, raw_next
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import Intrinsic, Results, Value, first
from moonlet.stdlib import lists
from moonlet.stdlib.lists import SLOTS_PER_STEP
from moonlet.stdlib.restarting import restartable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.state import Depth, State

library = Library("table")
_globals = Library("_G")

# What a C function may have on its stack: its arguments and its results together.
_STACK_SLOTS = 8000
_KEYS_PER_STEP = 4


def open_library(state: State) -> Table:
    return state.new_record(library.functions)


def _position(state: State, value: Value, argument: int, default: int) -> int:
    return default if value is None or value is ABSENT else check_small_integer(value, argument, state.dialect)


def _insert(state: State, t: Value, arguments: list[Value]) -> Results | Resumable:
    """Any position will do: past the end nothing moves, and before the start everything does."""
    end = raw_length(check_table(t, 1, state.dialect)) + 1
    if not 1 <= len(arguments) <= 2:
        raise LibraryError("wrong number of arguments to 'insert'")
    position = check_small_integer(arguments[0], 2, state.dialect) if len(arguments) == 2 else end
    if position >= end:
        raw_store(state, t, position, arguments[-1])
    elif type(t) is not Table or not lists.insert_in_array(state, t, position, arguments[-1]):
        return _shift_and_store(state, t, position, end, arguments[-1])
    return ()


def _shift_and_store(state: State, t: Table, position: int, end: int, value: Value) -> Resumable:
    yield from lists.copy_range(state, t, range(end - 1, position - 1, -1), t, 1)
    raw_store(state, t, position, value)
    return ()


def _remove(state: State, t: Value, given: Value) -> Results | Resumable:
    size = raw_length(check_table(t, 1, state.dialect))
    position = _position(state, given, 2, size)
    if not 1 <= position <= size:
        return ()
    if type(given) is not int and given is not None:
        return _remove_quickly(state, t, position)  # Now that the position is an `int`, it may be a usual case.
    return _shift_and_clear(state, t, position, size)


def _shift_and_clear(state: State, t: Table, position: int, size: int) -> Resumable:
    value = raw_get(t, position)
    yield from lists.copy_range(state, t, range(position + 1, size + 1), t, -1)
    raw_clear(t, size)
    return value


def _concat(state: State, t: Value, separator: Value, i: Value, j: Value) -> Resumable:
    between = "" if separator is None else check_string(separator, 2, state.dialect)
    size = raw_length(check_table(t, 1, state.dialect))
    return lists.join_range(state, t, between, _position(state, i, 3, 1), _position(state, j, 4, size))


library.intrinsic(Intrinsic.INSERT)(lists.insert_function(_insert))
_remove_quickly = library.intrinsic(Intrinsic.REMOVE)(lists.remove_function(_remove, results_if_empty=()))
library.function(lists.concat_function(_concat))


@_globals.intrinsic(Intrinsic.UNPACK)
def unpack(state: State, t: Table, i: Value = ABSENT, j: Value = ABSENT, *rest: Value) -> Results | Resumable:
    array = t.array
    if i is ABSENT:
        low, high = 1, len(array) - 1 if type(t) is Table and array[-1] is not None else raw_length(t)
    elif type(i) is int and type(j) is int and 0 < i <= j < len(array):
        low, high = i, j
    else:
        low, high = _position(state, i, 2, 1), _position(state, j, 3, raw_length(t))
    count = high - low + 1
    if count >= SLOTS_PER_STEP or rest:
        if count > 0 and count + 1 + (i is not ABSENT) + (j is not ABSENT) + len(rest) > _STACK_SLOTS:
            raise LibraryError("too many results to unpack")
        state.charge(max(count, 0) // SLOTS_PER_STEP, max(count, 0) * ARRAY_SLOT_SIZE)
    if low > 0 and 0 <= high < len(array):
        return tuple(array[low : high + 1])
    return lists.read_range(state, t, low, high)


UNPACK = _globals.functions["unpack"]


@library.function
def getn(t: Table) -> int:
    return raw_length(t)


@library.function
def setn(t: Table) -> None:
    raise LibraryError("'setn' is obsolete")


@library.function
def maxn(state: State, t: Table) -> Results:
    array = t.array
    last = len(array) - 1
    while last and array[last] is None:
        last -= 1
    note_pass(len(array) - last + len(t.hash))
    keys = [key for key, value in t.hash.items() if value is not None]
    state.charge(len(keys) // _KEYS_PER_STEP)
    return max([last, *(key for key in keys if type(key) is int or type(key) is float)])


@library.function
def foreach(t: Table, f: Function) -> Resumable:
    return _visit_entries(t, f, *(raw_next(t, None) or (None, None)))


@restartable("table.foreach (5.1)")
def _visit_entries(t: Table, f: Value, key: Value, value: Value) -> Resumable:
    while key is not None:
        if (result := first((yield f, key, value))) is not None:
            return result
        key, value = raw_next(t, key) or (None, None)
    return ()


@library.function
def foreachi(t: Table, f: Function) -> Resumable:
    return _visit_elements(t, f, 1, raw_length(t))


@restartable("table.foreachi (5.1)")
def _visit_elements(t: Table, f: Value, index: int, last: int) -> Resumable:
    while index <= last:
        if (result := first((yield f, index, raw_get(t, index)))) is not None:
            return result
        index += 1
    return ()


@library.function
def sort(depth: Depth, t: Table, comparator: Function | None = None) -> Results | Resumable:
    from moonlet.stdlib import sorting

    size = raw_length(t)
    return () if size < 2 else sorting.sort_array(depth, t, size, comparator, checks_late=True)
