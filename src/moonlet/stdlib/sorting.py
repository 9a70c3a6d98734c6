"""`table.sort`.

Scripts depend on where an unstable sort leaves equal elements, so this makes the same comparisons and moves
as lua5.3. That is, until a partition is lopsided: from there lua5.3 picks pivots by the clock, no order is
to be matched, and heapsort keeps the time within n log n whatever the input.

lua5.1 sorts in the same way, but always takes the middle pivot, and notices an invalid order only once it has compared
an element outside the range. A sort does as it does when it is given `unbounded`, a view of the whole table.

The sorts are generators that yield each comparison as a call. Elements are numbered from 1.
"""

from __future__ import annotations

from bisect import bisect_right
from itertools import compress, pairwise
from math import copysign
from operator import eq, ne

from moonlet.runtime.calls.resumable import Resumable
from moonlet.runtime.limits.sizes import BYTES_PER_STEP
from moonlet.runtime.signals import Call, LibraryError, Turn, Unwind, pass_on_interruption
from moonlet.runtime.values import FALSE, TRUE, Results, Value, first, is_true
from moonlet.stdlib.requests import INDEX, LESS, STORE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Protocol

    from moonlet.runtime.state import Depth, State

    class Elements(Protocol):
        def __getitem__(self, key: int, /) -> Value: ...

        def __setitem__(self, key: int, value: Value, /) -> None: ...


_LOPSIDED = 128
_COMPARISONS_PER_STEP = 4
# What `list.sort` is given at once, and the longest strings it compares, where the clock is being watched.
_RUN_LENGTH = 1 << 13
_LONGEST_STRING = 1 << 10
_RUNS_PER_MERGE = 16


def _holds(results: Results) -> bool:
    return is_true(first(results))


def _invalid_order() -> LibraryError:
    return LibraryError("invalid order function for sorting")


def sort_array(
    depth: Depth, array: list[Value], size: int, comparator: Value, unbounded: Elements | None = None
) -> Results | Resumable:
    if comparator is None and size > _RUN_LENGTH and depth.state.meter.is_counting:
        return _sort_in_runs(depth, array, size, unbounded)
    if comparator is None and _sort_naturally(depth.state, array, size):
        return ()
    return quicksort(depth, array, size, comparator, unbounded)


def quicksort(
    depth: Depth, items: Elements, size: int, comparator: Value, unbounded: Elements | None = None
) -> Resumable:
    """One long function, because a nested generator would be resumed through this one at every comparison.

    The partition's loops call the comparator themselves, at half the cost, and yield only what unwinds from it.
    """
    less = LESS if comparator is None else comparator
    state, entries, inner = depth.state, less.entries, depth.inner.inner
    meter, ticks = state.meter, state.meter.ticks
    may_call = inner.room and type(items) is list
    pending = [(1, size, False)]
    try:
        while pending:
            low, high, is_suspect = pending.pop()
            if is_suspect and unbounded is None:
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
                        if unbounded is None or rising > high:
                            raise _invalid_order()
                        items = unbounded
                    continue
                while True:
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
                    if verdict is FALSE or not (verdict is TRUE or _holds(verdict)):
                        break
                    if falling < rising:
                        if unbounded is None or falling < low:
                            raise _invalid_order()
                        items = unbounded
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
    except IndexError as error:
        pass_on_interruption(error)
        raise _invalid_order() from None  # The comparator took elements out of the table.
    return ()


def _heapsort(items: Elements, low: int, high: int, less: Value) -> Resumable:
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


def sort_by_indexing(depth: Depth, table: Value, size: int, comparator: Value) -> Resumable:
    elements = _DeferredElements()
    comparisons = quicksort(depth, elements, size, comparator)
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


def _sort_naturally(state: State, array: list[Value], size: int) -> bool:
    """Sort with `list.sort`, unless the result could differ from lua5.3's. Returns whether it did."""
    values = array[1 : size + 1]
    kinds = _sort_run(state, values, size)
    if not kinds or (float in kinds and _has_distinguishable_ties(state, values)):
        return False
    array[1 : size + 1] = values
    return True


def _sort_in_runs(depth: Depth, array: list[Value], size: int, unbounded: Elements | None) -> Resumable:
    """`_sort_naturally`, or else `quicksort`, for an array so long that the work must be able to pause."""
    depth.state.charge(size // _COMPARISONS_PER_STEP)
    values = yield from _merge_sorted(depth.state, array[1 : size + 1])
    # Another call may have taken elements out during a pause.
    if values is None or len(array) <= size:
        return (yield from quicksort(depth, array, size, None, unbounded))
    array[1 : size + 1] = values
    return ()


def _merge_sorted(state: State, values: list[Value]) -> Resumable:
    """The values in order, or None if that order could differ from lua5.3's."""
    size = len(values)
    kinds: set[type] = set()
    runs = []
    while values:
        run = values[-_RUN_LENGTH:]
        del values[-_RUN_LENGTH:]
        kinds_in_run = _sort_run(state, run, size)
        kinds |= kinds_in_run
        if not kinds_in_run or (str in kinds and len(kinds) > 1):
            return None
        runs.append(run)
        yield from _chance_to_pause(state)
    while len(runs) > 1:
        merged: list[Value] = []
        for piece in _merged_pieces(runs[:_RUNS_PER_MERGE]):
            merged += piece
            yield from _chance_to_pause(state)
        runs = [*runs[_RUNS_PER_MERGE:], merged]
    if float in kinds:
        for start in range(0, size, _RUN_LENGTH):
            if _has_distinguishable_ties(state, runs[0][start : start + _RUN_LENGTH + 1]):
                return None
            yield from _chance_to_pause(state)
    return runs[0]


def _chance_to_pause(state: State) -> Iterator[Turn]:
    state.meter.check_clock()
    if state.meter.wants_turn:
        yield Turn()


def _sort_run(state: State, run: list[Value], size: int) -> set[type]:
    """Sort some of `size` values, and pay their share. Returns their types, or none if `list.sort` will not do."""
    state.charge(len(run) // _COMPARISONS_PER_STEP)
    kinds = set(map(type, run))
    if kinds != {str} and (not kinds <= {int, float} or (float in kinds and any(map(ne, run, run)))):
        return set()
    if state.meter.is_counting:
        if str in kinds and max(map(len, run)) > _LONGEST_STRING:
            return set()
        text = sum(map(len, run)) if str in kinds else 0
        state.charge((len(run) // _COMPARISONS_PER_STEP + text // BYTES_PER_STEP) * size.bit_length())
    run.sort()
    return kinds


def _merged_pieces(runs: list[list[Value]]) -> Iterator[list[Value]]:
    """The values of sorted runs, in order, about `_RUN_LENGTH` at a time."""
    stride = _RUN_LENGTH // len(runs) + 1
    starts = [0] * len(runs)
    while stops := {i: min(starts[i] + stride, len(run)) for i, run in enumerate(runs) if starts[i] < len(run)}:
        # Nothing beyond the stops is less than this.
        bound = min(runs[i][stop - 1] for i, stop in stops.items())
        piece = []
        for i, stop in stops.items():
            end = bisect_right(runs[i], bound, starts[i], stop)
            piece += runs[i][starts[i] : end]
            starts[i] = end
        piece.sort()
        yield piece


def _has_distinguishable_ties(state: State, numbers: list[Value]) -> bool:
    """1 and 1.0 are equal, as are 0.0 and -0.0, yet a script can tell which came first."""
    ties = compress(pairwise(numbers), map(eq, numbers, numbers[1:]))
    has_integers = state.dialect.has_integers
    return any(
        (has_integers and type(a) is not type(b)) or (not a and copysign(1, a) != copysign(1, b)) for a, b in ties
    )
