"""`table.sort`.

Scripts depend on where an unstable sort leaves equal elements, so this makes the same comparisons and moves
as lua5.3. That is, until a partition is lopsided: from there lua5.3 picks pivots by the clock, no order is
to be matched, and heapsort keeps the time within n log n whatever the input.

lua5.1 sorts in the same way, but always takes the middle pivot, and notices an invalid order only once it has compared
an element outside the range. A sort that `checks_late` does as it does.

The sorts are generators that yield each comparison as a call. Elements are numbered from 1.
"""

from __future__ import annotations

from enum import Enum

from moonlet.runtime.calls.arguments import check_table
from moonlet.runtime.calls.resumable import Resumable
from moonlet.runtime.operators import raw_store
from moonlet.runtime.signals import Call, LibraryError, Unwind, pass_on_interruption
from moonlet.runtime.tables.access import raw_get, raw_set
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import FALSE, TRUE, Results, Value, boolean, first, is_true
from moonlet.stdlib.natural_order import RUN_LENGTH, sort_in_runs, sort_naturally
from moonlet.stdlib.requests import INDEX, LESS, STORE
from moonlet.stdlib.restarting import Count, restartable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Protocol, TypeAlias

    from moonlet.runtime.calls.arguments import Function
    from moonlet.runtime.state import Depth, State

    class Elements(Protocol):
        def __getitem__(self, key: int, /) -> Value: ...

        def __setitem__(self, key: int, value: Value, /) -> None: ...

    # A stage, the ends of the range, two positions in it, and the three elements at hand.
    Place: TypeAlias = tuple["_Stage", int, int, int, int, Value, Value, Value]

_LOPSIDED = 128
_BEYOND_ANY_KEY = 2**32


class _Stage(Enum):
    """That of having no range, and then one for each comparison in the code. A snapshot has their numbers."""

    BETWEEN_RANGES, ENDS, BELOW_MIDDLE, ABOVE_MIDDLE, RISING, FALLING, CHILDREN, PARENT = range(8)


# A global is quicker to read than a member.
_BETWEEN_RANGES, _ENDS, _BELOW_MIDDLE, _ABOVE_MIDDLE, _RISING, _FALLING, _CHILDREN, _PARENT = _Stage


class Sort:
    """How far a sort has got. `pending` has three numbers for each range: its ends, and 1 if heapsort is to take it.

    `place` reads the variables of the running sort. Once it `has_left_array`, elements may be in the hash part.
    """

    __slots__ = ("checks_late", "has_left_array", "less", "pending", "place", "table")

    def __init__(self, table: Value, size: int, comparator: Function | None, checks_late: bool = False) -> None:
        self.table = table
        self.less = comparator or LESS
        self.checks_late = checks_late
        self.has_left_array = False
        self.pending = [1, size, 0]
        self.place: Callable[[], Place] = _start

    def saved(self) -> tuple[object, ...]:
        place = self.place()
        numbers, elements = (place[0].value, *place[1:5]), place[5:]
        return self.table, self.less, self.checks_late, self.has_left_array, self.pending, numbers, *elements

    @classmethod
    def restored(
        cls,
        table: Value,
        less: Function,
        checks_late: bool,
        has_left_array: bool,
        pending: list[Count],
        numbers: list[Count],
        pivot: Value,
        left: Value,
        right: Value,
    ) -> Sort:
        stage, (low, high, i, j) = _Stage(numbers[0]), numbers[1:]
        if len(pending) % 3 or max(numbers + pending) > _BEYOND_ANY_KEY:
            raise ValueError("a sort is out of range")
        if stage in (_CHILDREN, _PARENT) and not (low <= i and low <= j <= (low + high + 1) // 2):
            raise ValueError("a heap is out of range")
        sort = cls(table, 0, less, checks_late)
        sort.has_left_array, sort.pending = has_left_array, pending
        sort.place = lambda: (stage, low, high, i, j, pivot, left, right)
        return sort


def _start() -> Place:
    return _BETWEEN_RANGES, 0, 0, 0, 0, None, None, None


def _holds(results: Results) -> bool:
    return is_true(first(results))


def _invalid_order() -> LibraryError:
    return LibraryError("invalid order function for sorting")


def sort_array(
    depth: Depth, table: Table, size: int, comparator: Function | None, checks_late: bool = False
) -> Results | Resumable:
    """For a table whose metamethods do not matter."""
    is_in_array = size < len(table.array)
    is_long = size > RUN_LENGTH and depth.state.meter.is_counting
    if comparator is None and is_in_array and not is_long and sort_naturally(depth.state, table.array, size):
        return ()
    sort = Sort(table, size, comparator, checks_late)
    sort.has_left_array = not is_in_array
    if comparator is None and is_in_array and is_long:
        return _sort_long_array(depth, sort, size)
    return _quicksort(depth, sort, items=table.array if is_in_array else None)


def _sort_long_array(depth: Depth, sort: Sort, size: int) -> Resumable:
    state, array = depth.state, sort.table.array
    if (yield from sort_in_runs(state, array, size)):
        return ()
    # It may not call Lua code itself, since a snapshot may be what is finishing the work so far.
    return _quicksort(state.stack.no_room, sort, items=array)


@restartable("table.sort: in place")
def _quicksort(depth: Depth, sort: Sort, *, items: Elements | None = None) -> Resumable:
    """One long function, because a nested generator would be resumed through this one at every comparison.

    It calls the comparator itself where it may, at half the cost, and yields only what unwinds from that.
    """
    less, pending = sort.less, sort.pending
    state, entries, inner = depth.state, less.entries, depth.inner.inner
    meter, ticks = state.meter, state.meter.ticks
    may_call = inner.room and type(items) is list
    if items is None:
        items = _RawElements(state, sort.table) if sort.has_left_array else _ArraySlots(sort.table)
    stage, low, high, rising, falling, pivot, left, right = sort.place()
    sort.place = lambda: (stage, low, high, rising, falling, pivot, left, right)
    try:
        while pending or stage is not _BETWEEN_RANGES:
            if stage is _BETWEEN_RANGES:
                is_suspect, high, low = pending.pop(), pending.pop(), pending.pop()
                if is_suspect and not sort.checks_late:
                    yield from _heapsort(sort, items, (stage, low, high, low, (low + high + 1) // 2, None, None, None))
                    continue
                stage, left, right = _ENDS, items[low], items[high]
            elif stage is _CHILDREN or stage is _PARENT:
                yield from _heapsort(sort, items, sort.place())
                stage = _BETWEEN_RANGES
                continue

            # Put the first, middle and last elements in order.
            middle, parked = (low + high) >> 1, high - 1
            while stage is _ENDS or stage is _BELOW_MIDDLE or stage is _ABOVE_MIDDLE:
                a, b = pivot if stage is _BELOW_MIDDLE else right, pivot if stage is _ABOVE_MIDDLE else left
                try:
                    if not may_call or state.thread.hook is not None:
                        verdict = yield less, a, b
                    elif next(ticks) and meter.finish_batch():
                        raise Call(less, (a, b))
                    else:
                        verdict = entries[2](less, inner, a, b)
                except Unwind as signal:
                    verdict = yield signal
                is_less = verdict is TRUE or (verdict is not FALSE and _holds(verdict))
                if stage is _ENDS:
                    if is_less:
                        items[low], items[high] = right, left
                    if high - low == 1:
                        stage = _BETWEEN_RANGES
                    else:
                        stage, pivot, left = _BELOW_MIDDLE, items[middle], items[low]
                elif stage is _BELOW_MIDDLE and not is_less:
                    stage, right = _ABOVE_MIDDLE, items[high]
                else:
                    if is_less and stage is _BELOW_MIDDLE:
                        items[middle], items[low] = left, pivot
                    elif is_less:
                        items[middle], items[high] = right, pivot
                    if high - low == 2:
                        stage = _BETWEEN_RANGES
                        break
                    # Park the median next to the end.
                    pivot = items[middle]
                    items[middle], items[parked] = items[parked], pivot
                    stage, rising, falling = _RISING, low + 1, parked
                    left = items[rising]
            if stage is _BETWEEN_RANGES:
                continue

            # Partition what lies between.
            while True:
                while stage is _RISING:
                    try:
                        if not may_call or state.thread.hook is not None:
                            verdict = yield less, left, pivot
                        elif next(ticks) and meter.finish_batch():
                            raise Call(less, (left, pivot))
                        else:
                            verdict = entries[2](less, inner, left, pivot)
                    except Unwind as signal:
                        verdict = yield signal
                    if verdict is TRUE or (verdict is not FALSE and _holds(verdict)):
                        if rising >= parked:
                            items = _beyond_range(state, sort, is_too_far=rising > high)
                        rising += 1
                        left = items[rising]
                    else:
                        stage = _FALLING
                        falling -= 1
                        right = items[falling]
                try:
                    if not may_call or state.thread.hook is not None:
                        verdict = yield less, pivot, right
                    elif next(ticks) and meter.finish_batch():
                        raise Call(less, (pivot, right))
                    else:
                        verdict = entries[2](less, inner, pivot, right)
                except Unwind as signal:
                    verdict = yield signal
                if verdict is TRUE or (verdict is not FALSE and _holds(verdict)):
                    if falling < rising:
                        items = _beyond_range(state, sort, is_too_far=falling < low)
                    falling -= 1
                    right = items[falling]
                elif falling < rising:
                    break
                else:
                    items[rising], items[falling] = right, left
                    stage = _RISING
                    rising += 1
                    left = items[rising]
            items[parked], items[rising] = left, pivot

            # The smaller side goes first.
            stage, below, above = _BETWEEN_RANGES, rising - low, high - rising
            if below < above:
                if above > 1:
                    pending += rising + 1, high, int((above - 1) // _LOPSIDED > below)
                if below > 1:
                    pending += low, rising - 1, 0
            else:
                if below > 1:
                    pending += low, rising - 1, int((below - 1) // _LOPSIDED > above)
                if above > 1:
                    pending += rising + 1, high, 0
    except IndexError as error:
        pass_on_interruption(error)
        raise _invalid_order() from None  # The comparator took elements out of the table.
    return ()


def _beyond_range(state: State, sort: Sort, is_too_far: bool) -> Elements:
    """The comparator has led a partition out of its range. Returns the elements, if the sort may go on."""
    if is_too_far or not sort.checks_late or not isinstance(sort.table, Table):
        raise _invalid_order()
    sort.has_left_array = True
    return _RawElements(state, sort.table)


def _heapsort(sort: Sort, items: Elements, place: Place) -> Resumable:
    """In place of a pivot, its `place` says whether the greater child is the second."""
    stage, low, high, parent, unheaped, is_second, left, right = place
    place_of_quicksort, sort.place = sort.place, lambda: (stage, low, high, parent, unheaped, is_second, left, right)
    while high > low or stage is not _BETWEEN_RANGES:
        if stage is _BETWEEN_RANGES:
            if unheaped > low:
                parent = unheaped = unheaped - 1
            else:
                items[low], items[high] = items[high], items[low]
                parent, high = low, high - 1
        while (child := 2 * parent - low + 1) <= high:
            if stage is _BETWEEN_RANGES:
                is_second = FALSE
                if child < high:
                    stage, left, right = _CHILDREN, items[child], items[child + 1]
            if stage is _CHILDREN:
                is_second = boolean(_holds((yield sort.less, left, right)))
            child += is_second is TRUE
            if stage is not _PARENT:
                stage, left, right = _PARENT, items[parent], items[child]
            is_less, stage = _holds((yield sort.less, left, right)), _BETWEEN_RANGES
            if not is_less:
                break
            items[parent], items[child] = items[child], items[parent]
            parent = child
        stage = _BETWEEN_RANGES
    sort.place = place_of_quicksort


class _RawElements:
    """Every integer key of a table, whichever part holds it."""

    __slots__ = ("state", "table")

    def __init__(self, state: State, table: Table) -> None:
        self.state = state
        self.table = check_table(table, 1, state.dialect)

    def __getitem__(self, key: int) -> Value:
        return raw_get(self.table, key)

    def __setitem__(self, key: int, value: Value) -> None:
        raw_store(self.state, self.table, key, value)


class _ArraySlots:
    """The array part, for a sort that has been restored. Unlike the list itself, it has no slot before the first."""

    __slots__ = ("table",)

    def __init__(self, table: Table) -> None:
        self.table = table

    def __getitem__(self, key: int) -> Value:
        return self._array_with(key)[key]

    def __setitem__(self, key: int, value: Value) -> None:
        self._array_with(key)[key] = value

    def _array_with(self, key: int) -> list[Value]:
        if not isinstance(self.table, Table) or not 0 < key < len(self.table.array):
            raise IndexError(key)
        return self.table.array


class _DeferredElements:
    """Stands for a table with metamethods, and queues each access until there is a chance to call Lua.

    A read gives a cell, which is filled by the time it is compared or written back. Its key is queued as a complement.
    """

    def __init__(self, state: State, keys: list[int], cells: list[Table]) -> None:
        self._make_table = state.make_table
        self.keys = keys
        self.cells = cells

    def __getitem__(self, key: int) -> Table:
        cell = self._make_table(1, 0)
        self[~key] = cell
        return cell

    def __setitem__(self, key: int, cell: Table) -> None:
        self.keys.append(key)
        self.cells.append(cell)


def _content(cell: Value) -> Value:
    return raw_get(cell, 1) if isinstance(cell, Table) else None


@restartable("table.sort: by indexing")
def sort_by_indexing(depth: Depth, sort: Sort, keys: list[int], cells: list[Table]) -> Resumable:
    comparisons = _quicksort(depth, sort, items=_DeferredElements(depth.state, keys, cells))
    verdict = None
    while True:
        try:
            less, left, right = comparisons.send(verdict)
        except StopIteration:
            less = None
        while keys and cells:
            if keys[0] >= 0:
                yield STORE, sort.table, keys[0], _content(cells[0])
            elif isinstance(cells[0], Table):
                raw_set(cells[0], 1, first((yield INDEX, sort.table, ~keys[0])))
            del keys[0], cells[0]
        if less is None:
            return ()
        verdict = yield less, _content(left), _content(right)
