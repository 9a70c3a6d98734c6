"""Searching under limits.

`re` cannot be interrupted, so it is only given jobs whose worst case is a few milliseconds, and is charged
for that worst case. A pattern that wastes at most linear time per attempt sees a long subject through a
moving window (see translation.py). Any other runs on `re` if the subject is short, and else on the matcher.

The charge follows from the pattern and the subject alone. Where `Pattern.search` is called it does not
matter which engine answers. Most searches are so short that the step of the call itself covers them.
"""

from __future__ import annotations

from bisect import bisect_right
from itertools import islice
from math import comb

from moonlet.runtime.limits.sizes import BYTES_PER_STEP
from moonlet.stdlib.pausing import Paused
from moonlet.stdlib.string.patterns.analysis import worst_case
from moonlet.stdlib.string.patterns.translation import translate

TYPE_CHECKING = False
if TYPE_CHECKING:
    import re

    from moonlet.runtime.limits.meter import Meter
    from moonlet.stdlib.string.patterns import Pattern
    from moonlet.stdlib.string.patterns.matcher import Found

# Work is counted in characters that `re` looks at.
SMALL_JOB = 1 << 15
LARGEST_ATTEMPT = 1 << 19
# By degree. Each start in a window of degree 1 may read all of it, so that one is narrow.
WINDOWS = (1 << 14, 128)
_MAX_WEIGHT = 64
_WINDOW_GROWTH = 8
_MATCHES_PER_FEE = 2
# The step of a call stands for a search that would cost up to this many.
COVERED_STEPS = 12


class Cost:
    """`window` is 0 if the pattern cannot be matched in windows. Each search pays `fee` on top of its work."""

    __slots__ = ("_sweep_degree", "degree", "fee", "is_bounded", "partial_regex", "weight", "window")

    def __init__(self, pattern: Pattern) -> None:
        self.degree, self.weight = worst_case(pattern.items) if pattern.is_regular else (0, 0)
        self.is_bounded = pattern.is_regular and self.weight <= _MAX_WEIGHT
        self.window = WINDOWS[self.degree] if self.is_bounded and self.degree < len(WINDOWS) else 0
        self.fee = 1 + len(pattern.items) // 4
        self.partial_regex: re.Pattern[str] | None = None
        self._sweep_degree = max(self.degree, 1) if pattern.is_anchored else self.degree + 1

    def sweep(self, length: int) -> int:
        """The most work that trying every start in `length` characters can be, if the pattern `is_bounded`."""
        return self.weight * comb(length + self._sweep_degree, self._sweep_degree)

    def covered_length(self) -> int:
        """The longest subject whose sweep is covered by the step of the call, or -1."""
        work = (COVERED_STEPS - self.fee) * BYTES_PER_STEP
        return bisect_right(range(work), work, key=self.sweep) - 1 if self.is_bounded else -1


def find_prefix(subject: str, prefix: str, position: int, meter: Meter) -> int:
    """`str.find`, for the first search of a call. A pattern that it rules out need be neither costed nor compiled."""
    found = subject.find(prefix, position)
    if (steps := ((len(subject) if found < 0 else found) - position) // BYTES_PER_STEP) > COVERED_STEPS:
        meter.charge(steps)
    return found


def prepay(cost: Cost, length: int, meter: Meter) -> bool:
    """Pay for trying every start in `length` characters, if that is a small job. Returns whether it is."""
    if not cost.is_bounded or length > SMALL_JOB or (work := cost.sweep(length)) > SMALL_JOB:
        return False
    meter.charge(cost.fee + work // BYTES_PER_STEP)
    return True


def search(
    pattern: Pattern, cost: Cost, subject: str, position: int, meter: Meter, covered_steps: int = 0
) -> Found | Paused | None:
    if not cost.window:
        if prepay(cost, len(subject) - position, meter):
            return pattern.search(subject, position)
        return pattern.matcher.search(subject, position, pattern.is_anchored, meter)
    found: Found | Paused | None
    while True:
        edge = position + cost.window
        is_last = edge >= len(subject)
        if is_last:
            edge = len(subject)
            found = (pattern.shortcut or pattern.search)(subject, position)
        else:
            regex = cost.partial_regex or _translate_partially(pattern, cost)
            found = (
                regex.match(subject, position, edge) if pattern.is_anchored else regex.search(subject, position, edge)
            )
        if found is not None:
            start, end = found.span()
        else:
            start = end = position if pattern.is_anchored else edge
        work = (start - position + 1) * (edge - position) if cost.degree else end - position
        if (steps := cost.fee + cost.weight * work // BYTES_PER_STEP) > covered_steps:
            meter.charge(steps)
        if is_last or (pattern.is_anchored if found is None else end < edge):
            return found
        covered_steps = 0
        if start == position:
            found = _attempt_beyond_window(pattern, cost, subject, position, meter)
            if type(found) is Paused:
                return found.then(_search_after_attempt, pattern, cost, subject, position, meter)
            if found is not None or pattern.is_anchored:
                return found
            start += 1
        position = pattern.matcher.next_candidate(subject, start, meter)
        if meter.wants_turn:
            return Paused(search, pattern, cost, subject, position, meter)


def _search_after_attempt(
    pattern: Pattern, cost: Cost, subject: str, position: int, meter: Meter, found: Found | None
) -> Found | Paused | None:
    if found is not None or pattern.is_anchored:
        return found
    return search(pattern, cost, subject, pattern.matcher.next_candidate(subject, position + 1, meter), meter)


def search_window(
    pattern: Pattern, cost: Cost, subject: str, cursor: int, most: int, meter: Meter
) -> tuple[list[Found], bool]:
    """Up to `most` of the matches that follow `cursor` within one window, and whether no more can follow them."""
    position = cursor if cursor >= 0 else ~cursor
    edge = position + cost.window
    is_last = edge >= len(subject)
    if is_last:
        edge = len(subject)
        matches = pattern.matches(subject, cursor)
    else:
        regex = cost.partial_regex or _translate_partially(pattern, cost)
        matches = pattern.as_in_lua(regex.finditer(subject, position, edge), cursor)
    batch = list(islice(matches, most))
    is_exhausted = len(batch) < most
    work = (edge if is_exhausted else batch[-1].end()) - position
    if cost.degree:
        attempts = work + 1 - sum([found.end() - found.start() - 1 for found in batch])
        work = attempts * (edge - position)
    meter.charge(cost.fee * (1 + len(batch) // _MATCHES_PER_FEE) + cost.weight * work // BYTES_PER_STEP)
    while not is_last and batch and batch[-1].end() == edge:
        batch.pop()
    return batch, is_last and is_exhausted


def _translate_partially(pattern: Pattern, cost: Cost) -> re.Pattern[str]:
    regex = cost.partial_regex = translate(pattern.items, partial=True)
    return regex


def _attempt_beyond_window(
    pattern: Pattern, cost: Cost, subject: str, position: int, meter: Meter
) -> Found | Paused | None:
    """Match at `position` only, in ever wider windows."""
    window = cost.window * _WINDOW_GROWTH
    while cost.weight * window <= LARGEST_ATTEMPT:
        edge = min(position + window, len(subject))
        meter.charge(cost.weight * (edge - position) // BYTES_PER_STEP)
        if edge == len(subject):
            return pattern.compile().match(subject, position)
        found = (cost.partial_regex or _translate_partially(pattern, cost)).match(subject, position, edge)
        if found is None or found.end() < edge:
            return found
        window *= _WINDOW_GROWTH
    return pattern.matcher.search(subject, position, True, meter)
