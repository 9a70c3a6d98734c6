"""Samples, added up. The memory that this takes has a bound, however long the run and whatever it loads."""

from __future__ import annotations

from collections import defaultdict
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from moonlet.profiler.names import Label

if TYPE_CHECKING:
    from collections.abc import Sequence

    from moonlet.profiler.names import Position

_MOST_FUNCTIONS, _MOST_LINES = 10_000, 50_000
_MOST_CALLS_IN_STACKS = 500_000
_OTHER_FUNCTIONS, _OTHER_CALLERS = Label("(other functions)"), Label("(other callers)")


class FunctionTime(NamedTuple):
    """`total_seconds` includes what it calls. A function that is not written in Lua has no `chunk` or `line`."""

    name: str
    chunk: str | None
    line: int | None
    self_seconds: float
    total_seconds: float


class LineTime(NamedTuple):
    """`self_seconds` includes the library and host functions that it calls, and `total_seconds` Lua functions too."""

    function: str
    chunk: str
    line: int
    self_seconds: float
    total_seconds: float


class Tally:
    """One thread at a time adds to it, and any may read it meanwhile."""

    def __init__(self) -> None:
        self.samples = 0
        self.seconds = 0.0
        # Outermost call first. A function that calls itself is there once.
        self.stacks: defaultdict[tuple[Label, ...], float] = defaultdict(float)
        self._calls_in_stacks = 0
        # Self and total seconds.
        self._functions: dict[Label, list[float]] = {}
        self._lines: dict[tuple[Label, int], list[float]] = {}

    def add(self, stack: Sequence[Position], seconds: float) -> None:
        """The innermost call comes first."""
        self.samples += 1
        self.seconds += seconds
        labels = [self._admit(label) for label, _ in groupby(label for label, _ in stack)]
        self._functions[labels[0]][0] += seconds
        for label in set(labels):
            self._functions[label][1] += seconds
        self._add_lines([(label, line) for label, line in stack if line is not None], seconds)
        self._add_stack(tuple(reversed(labels)), seconds)

    def _admit(self, label: Label) -> Label:
        if label not in self._functions:
            label = label if len(self._functions) < _MOST_FUNCTIONS else _OTHER_FUNCTIONS
            self._functions.setdefault(label, [0.0, 0.0])
        return label

    def _add_lines(self, lines: list[tuple[Label, int]], seconds: float) -> None:
        for line in set(lines):
            if line in self._lines or (len(self._lines) < _MOST_LINES and line[0] in self._functions):
                times = self._lines.setdefault(line, [0.0, 0.0])
                times[0] += seconds * (line == lines[0])
                times[1] += seconds

    def _add_stack(self, stack: tuple[Label, ...], seconds: float) -> None:
        if stack not in self.stacks:
            if self._calls_in_stacks < _MOST_CALLS_IN_STACKS:
                self._calls_in_stacks += len(stack)
            else:
                stack = _OTHER_CALLERS, stack[-1]
        self.stacks[stack] += seconds

    def functions(self) -> list[FunctionTime]:
        rows = [FunctionTime(*label, own, total) for label, (own, total) in self._functions.copy().items()]
        return sorted(rows, key=_most_time_first)

    def lines(self) -> list[LineTime]:
        rows = [
            LineTime(label.name, label.chunk or "", line, own, total)
            for (label, line), (own, total) in self._lines.copy().items()
        ]
        return sorted(rows, key=_most_time_first)


def _most_time_first(row: FunctionTime | LineTime) -> tuple[float, float]:
    return -row.self_seconds, -row.total_seconds
