"""The numeric `for`.

A loop has three hidden variables: an index, a limit and a step. Each round adds the step first, so the index starts one
step before its first value. Where no number does that exactly, it starts as a tuple of the first value.
"""

from __future__ import annotations

import math

from moonlet.numeric.arithmetic import MAX_INTEGER, MIN_INTEGER, wrap

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeAlias

    Bounds: TypeAlias = tuple[float | tuple[float], float, float]

NO_ROUNDS = (0, 0, 1)


def integer_limit(limit: float, step: int) -> int | None:
    """The last integer that a loop may reach. None if the limit is out of range on the near side."""
    if MIN_INTEGER <= limit <= MAX_INTEGER:
        return math.ceil(limit) if step < 0 else math.floor(limit)
    if (limit > 0) == (step < 0):
        return None
    return MAX_INTEGER if limit > 0 else MIN_INTEGER


def wrapping_loop(start: float, limit: float, step: float) -> Bounds:
    """5.3's, whose index may wrap."""
    if type(start) is not int or type(step) is not int:
        return float(start) - float(step), float(limit), float(step)
    last = integer_limit(limit, step)
    if last is None:
        return wrap(-step), MAX_INTEGER if limit > 0 else MIN_INTEGER, step
    return wrap(start - step), last, step


def exact_loop(start: float, limit: float, step: float) -> Bounds:
    """5.4's. The index never wraps, and takes its first value without rounding."""
    if type(start) is int and type(step) is int:
        last = integer_limit(limit, step)
        if last is None or (start > last if step > 0 else start < last):
            return NO_ROUNDS
        return start - step if MIN_INTEGER <= start - step <= MAX_INTEGER else (start,), last, step
    start, limit, step = float(start), float(limit), float(step)
    return NO_ROUNDS if (limit < start if step > 0 else start < limit) else ((start,), limit, step)
