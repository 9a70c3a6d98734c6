"""`table.sort`.

Scripts depend on where an unstable sort leaves equal elements, so this makes the same comparisons and moves
as lua5.3. That is, until a partition is lopsided: from there lua5.3 picks pivots by the clock, no order is
to be matched, and heapsort keeps the time within n log n whatever the input.

The sorts are generators that yield each comparison as a call. Elements are numbered from 1.
"""

from __future__ import annotations

from itertools import compress, pairwise
from operator import eq, ne

from moonlet.runtime.calls import Resumable
from moonlet.runtime.requests import INDEX, LESS, STORE
from moonlet.runtime.signals import LibraryError
from moonlet.runtime.sizes import BYTES_PER_STEP
from moonlet.runtime.values import FALSE, TRUE, Results, Value, first, is_true

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.state import State

_LOPSIDED = 128
_COMPARISONS_PER_STEP = 4
# What `list.sort` is given at once, and the longest strings it compares, where the clock is being watched.
_RUN_LENGTH = 1 << 14
_LONGEST_STRING = 1 << 10


def _holds(results: Results) -> bool:
    return is_true(first(results))


def _invalid_order() -> LibraryError:
    return LibraryError("invalid order function for sorting")


def quicksort(items: list[Value] | _DeferredElements, size: int, comparator: Value) -> Resumable:
    """One long function, because a nested generator would be resumed through this one at every comparison."""
    less = LESS if comparator is None else comparator
    pending = [(1, size, False)]
    try:
        while pending:
            low, high, is_suspect = pending.pop()
            if is_suspect:
                yield from _heapsort(items, low, high, less)
                continue

            # Put the first, middle and last elements in order.
            left, right = items[low], items[high]
            if (verdict := (yield less, right, left)) is TRUE or (verdict is not FALSE and _holds(verdict)):
                items[low], items[high] = right, left
            if high - low == 1:
                continue
            middle = (low + high) >> 1
            pivot, left = items[middle], items[low]
            if (verdict := (yield less, pivot, left)) is TRUE or (verdict is not FALSE and _holds(verdict)):
                items[middle], items[low] = left, pivot
            else:
                right = items[high]
                if (verdict := (yield less, right, pivot)) is TRUE or (verdict is not FALSE and _holds(verdict)):
                    items[middle], items[high] = right, pivot
            if high - low == 2:
                continue

            # Park the median next to the end, and partition what lies between.
            parked = high - 1
            pivot = items[middle]
            items[middle], items[parked] = items[parked], pivot
            rising, falling = low, parked
            while True:
                rising += 1
                left = items[rising]
                if (verdict := (yield less, left, pivot)) is TRUE or (verdict is not FALSE and _holds(verdict)):
                    if rising == parked:
                        raise _invalid_order()
                    continue
                while True:
                    falling -= 1
                    right = items[falling]
                    if (verdict := (yield less, pivot, right)) is FALSE or not (verdict is TRUE or _holds(verdict)):
                        break
                    if falling < rising:
                        raise _invalid_order()
                if falling < rising:
                    break
                items[rising], items[falling] = right, left
            items[parked], items[rising] = left, pivot

            # The smaller side goes first.
            below, above = rising - low, high - rising
            if below < above:
                if above > 1:
                    pending.append((rising + 1, high, (above - 1) // _LOPSIDED > below))
                if below > 1:
                    pending.append((low, rising - 1, False))
            else:
                if below > 1:
                    pending.append((low, rising - 1, (below - 1) // _LOPSIDED > above))
                if above > 1:
                    pending.append((rising + 1, high, False))
    except IndexError:
        raise _invalid_order() from None  # The comparator took elements out of the table.
    return ()


def _heapsort(items: list[Value] | _DeferredElements, low: int, high: int, less: Value) -> Resumable:
    unheaped = (low + high + 1) // 2
    while high > low:
        if unheaped > low:
            parent = unheaped = unheaped - 1
        else:
            items[low], items[high] = items[high], items[low]
            parent, high = low, high - 1
        while (child := 2 * parent - low + 1) <= high:
            if child < high and _holds((yield less, items[child], items[child + 1])):
                child += 1
            if not _holds((yield less, items[parent], items[child])):
                break
            items[parent], items[child] = items[child], items[parent]
            parent = child


class _DeferredElements:
    """Stands for a table with metamethods, and queues each access until there is a chance to call Lua.

    A read gives a cell, which is filled by the time it is compared or written back.
    """

    def __init__(self) -> None:
        self.accesses: list[tuple[int, list[Value]]] = []

    def __getitem__(self, key: int) -> Value:
        cell: list[Value] = []
        self.accesses.append((key, cell))
        return cell

    def __setitem__(self, key: int, cell: Value) -> None:
        self.accesses.append((key, cell))

    def carry_out(self, table: Value) -> Resumable:
        for key, cell in self.accesses:
            if cell:
                yield STORE, table, key, cell[0]
            else:
                cell.append(first((yield INDEX, table, key)))
        self.accesses.clear()


def sort_by_indexing(table: Value, size: int, comparator: Value) -> Resumable:
    elements = _DeferredElements()
    comparisons = quicksort(elements, size, comparator)
    verdict = None
    while True:
        try:
            less, left, right = comparisons.send(verdict)
        except StopIteration:
            break
        yield from elements.carry_out(table)
        verdict = yield less, left[0], right[0]
    yield from elements.carry_out(table)
    return ()


def sort_naturally(state: State, array: list[Value], size: int) -> bool:
    """Sort with `list.sort`, unless the result could differ from lua5.3's. Returns whether it did."""
    state.charge(size // _COMPARISONS_PER_STEP)
    values = array[1 : size + 1]
    kinds = set(map(type, values))
    if kinds != {str} and (not kinds <= {int, float} or (float in kinds and any(map(ne, values, values)))):
        return False
    if state.counts_steps:
        if str in kinds and max(map(len, values)) > _LONGEST_STRING:
            return False
        text = sum(map(len, values)) if str in kinds else 0
        state.charge((size // _COMPARISONS_PER_STEP + text // BYTES_PER_STEP) * size.bit_length())
        _sort_runs(state, values)
    values.sort()
    if float in kinds and _has_distinguishable_ties(values):
        return False
    array[1 : size + 1] = values
    return True


def _sort_runs(state: State, values: list[Value]) -> None:
    """Leave `list.sort` only a few long runs to merge, looking at the clock on the way."""
    length = _RUN_LENGTH
    while length < len(values):
        for start in range(0, len(values), length):
            values[start : start + length] = sorted(values[start : start + length])
            state.meter.check_clock()
        length *= 4


def _has_distinguishable_ties(numbers: list[Value]) -> bool:
    """1 and 1.0 are equal, as are 0.0 and -0.0, yet a script can tell which came first."""
    ties = compress(pairwise(numbers), map(eq, numbers, numbers[1:]))
    return any(type(a) is not type(b) or (not a and str(a) != str(b)) for a, b in ties)
