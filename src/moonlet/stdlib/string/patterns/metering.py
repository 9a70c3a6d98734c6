"""Searching under limits.

`re` cannot be interrupted, so it is only given jobs whose worst case is a few milliseconds, and is charged
for that worst case. A pattern that wastes at most linear time per attempt sees a long subject through a
moving window (see translation.py). Any other runs on `re` if the subject is short, and else on the matcher.

The charge follows from the pattern and the subject alone. Where `Pattern.search` is called it does not
matter which engine answers.
"""

from __future__ import annotations

from math import comb

from moonlet.runtime.sizes import BYTES_PER_STEP
from moonlet.stdlib.string.patterns.analysis import worst_case
from moonlet.stdlib.string.patterns.translation import translate

TYPE_CHECKING = False
if TYPE_CHECKING:
    import re

    from moonlet.stdlib.string.patterns import Pattern
    from moonlet.stdlib.string.patterns.matcher import Charge, Found

# Work is counted in characters that `re` looks at.
SMALL_JOB = 1 << 15
LARGEST_ATTEMPT = 1 << 19
# By degree. Each start in a window of degree 1 may read all of it, so that one is narrow.
WINDOWS = (1 << 14, 128)
_MAX_WEIGHT = 64
_WINDOW_GROWTH = 8


class Cost:
    """`window` is 0 if the pattern cannot be matched in windows. Each search pays `fee` on top of its work."""

    __slots__ = ("degree", "fee", "is_bounded", "partial_regex", "weight", "window")

    def __init__(self, pattern: Pattern) -> None:
        self.degree, self.weight = worst_case(pattern.items) if pattern.is_regular else (0, 0)
        self.is_bounded = pattern.is_regular and self.weight <= _MAX_WEIGHT
        self.window = WINDOWS[self.degree] if self.is_bounded and self.degree < len(WINDOWS) else 0
        self.fee = 1 + len(pattern.items) // 4
        self.partial_regex: re.Pattern[str] | None = None


def prepay(pattern: Pattern, cost: Cost, length: int, charge: Charge) -> bool:
    """Pay for trying every start in `length` characters, if that is a small job. Returns whether it is."""
    if not cost.is_bounded or length > SMALL_JOB:
        return False
    degree = max(cost.degree, 1) if pattern.is_anchored else cost.degree + 1
    work = cost.weight * comb(length + degree, degree)
    if work > SMALL_JOB:
        return False
    charge(cost.fee + work // BYTES_PER_STEP)
    return True


def search(pattern: Pattern, cost: Cost, subject: str, position: int, charge: Charge) -> Found | None:
    if not cost.window:
        if prepay(pattern, cost, len(subject) - position, charge):
            return pattern.search(subject, position)
        return pattern.matcher.search(subject, position, pattern.is_anchored, charge)
    found: Found | None
    while True:
        edge = position + cost.window
        is_last = edge >= len(subject)
        if is_last:
            edge = len(subject)
            found = (pattern.shortcut or pattern.search)(subject, position)
        else:
            regex = cost.partial_regex or _translate_partially(pattern, cost)
            found = (regex.match if pattern.is_anchored else regex.search)(subject, position, edge)
        if found is not None:
            start, end = found.span()
        else:
            start = end = position if pattern.is_anchored else edge
        work = (start - position + 1) * (edge - position) if cost.degree else end - position
        charge(cost.fee + cost.weight * work // BYTES_PER_STEP)
        if is_last or (pattern.is_anchored if found is None else end < edge):
            return found
        if start == position:
            found = _attempt_beyond_window(pattern, cost, subject, position, charge)
            if found is not None or pattern.is_anchored:
                return found
            start += 1
        position = pattern.matcher.next_candidate(subject, start, charge)


def _translate_partially(pattern: Pattern, cost: Cost) -> re.Pattern[str]:
    regex = cost.partial_regex = translate(pattern.items, partial=True)
    return regex


def _attempt_beyond_window(pattern: Pattern, cost: Cost, subject: str, position: int, charge: Charge) -> Found | None:
    """Match at `position` only, in ever wider windows."""
    window = cost.window * _WINDOW_GROWTH
    while cost.weight * window <= LARGEST_ATTEMPT:
        edge = min(position + window, len(subject))
        charge(cost.weight * (edge - position) // BYTES_PER_STEP)
        if edge == len(subject):
            return pattern.compile().match(subject, position)
        found = (cost.partial_regex or _translate_partially(pattern, cost)).match(subject, position, edge)
        if found is None or found.end() < edge:
            return found
        window *= _WINDOW_GROWTH
    return pattern.matcher.search(subject, position, True, charge)
