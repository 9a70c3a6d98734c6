"""Sorting numbers or strings with `list.sort`, where that leaves them just as Lua's own sort would."""

from __future__ import annotations

from bisect import bisect_right
from itertools import compress, pairwise
from math import copysign
from operator import eq, ne

from moonlet.runtime.calls.resumable import Resumable
from moonlet.runtime.limits.sizes import BYTES_PER_STEP
from moonlet.runtime.signals import Turn
from moonlet.runtime.values import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from moonlet.runtime.state import State

_COMPARISONS_PER_STEP = 4
# What `list.sort` is given at once, and the longest strings it compares, where the clock is being watched.
RUN_LENGTH = 1 << 13
_LONGEST_STRING = 1 << 10
_RUNS_PER_MERGE = 16


def sort_naturally(state: State, array: list[Value], size: int) -> bool:
    """Sort with `list.sort`, unless the result could differ from lua5.3's. Returns whether it did."""
    values = array[1 : size + 1]
    kinds = _sort_run(state, values, size)
    if not kinds or (float in kinds and _has_distinguishable_ties(state, values)):
        return False
    array[1 : size + 1] = values
    return True


def sort_in_runs(state: State, array: list[Value], size: int) -> Resumable:
    """The same for an array so long that the work must be able to pause."""
    state.charge(size // _COMPARISONS_PER_STEP)
    values = yield from _merge_sorted(state, array[1 : size + 1])
    # Another call may have taken elements out during a pause.
    if values is None or len(array) <= size:
        return False
    array[1 : size + 1] = values
    return True


def _merge_sorted(state: State, values: list[Value]) -> Resumable:
    """The values in order, or None if that order could differ from lua5.3's."""
    size = len(values)
    kinds: set[type] = set()
    runs = []
    while values:
        run = values[-RUN_LENGTH:]
        del values[-RUN_LENGTH:]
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
        for start in range(0, size, RUN_LENGTH):
            if _has_distinguishable_ties(state, runs[0][start : start + RUN_LENGTH + 1]):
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
    """The values of sorted runs, in order, about `RUN_LENGTH` at a time."""
    stride = RUN_LENGTH // len(runs) + 1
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
