"""Matches any pattern by backtracking, with no recursion, and pays for the work as it goes."""

from __future__ import annotations

from moonlet.runtime.limits.sizes import BYTES_PER_STEP
from moonlet.runtime.signals import LibraryError
from moonlet.stdlib.pausing import Paused
from moonlet.stdlib.string.patterns.syntax import (
    ANY_NUMBER,
    AT_LEAST_ONE,
    BACK_REFERENCE,
    BALANCED,
    CLOSE,
    END,
    EVERYTHING,
    FEWEST,
    FRONTIER,
    LITERAL,
    ONE,
    OPEN,
    OPTIONAL,
    POSITION,
    Syntax,
    complement,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    import re
    from typing import TypeAlias

    from moonlet.runtime.limits.meter import Meter

    Payer: TypeAlias = "Meter | _Free"
    # A repeat's index, the position and depth it was met at, and where it ends now.
    Choice: TypeAlias = tuple[int, int, int, int]
    Progress: TypeAlias = tuple[list[int], list[int], list[Choice], int, int, int, int, int, int]
    Found: TypeAlias = "Match | re.Match[str]"

_STEPS_PER_CHARGE = 256
_FIRST_PIECE, _LARGEST_PIECE = 32, 1 << 15
_STRIPPED_PER_STEP = 16
# An item that has more to read than this is tried again from where it stopped, so that the search can pause.
LONGEST_RUN = 1 << 17
MOST_CLOSERS = 1024


class _Free:
    """The meter for work that is not counted, or is paid for some other way. Such work never pauses."""

    wants_turn = False

    def charge(self, steps: int) -> None:
        pass


FREE = _Free()


class Match:
    """As much of `re.Match` as the library uses. Group 0 is the whole match."""

    __slots__ = ("_ends", "_starts", "_subject")

    def __init__(self, subject: str, starts: list[int], ends: list[int]) -> None:
        self._subject = subject
        self._starts = starts
        self._ends = ends

    def __getitem__(self, group: int) -> str:
        return self._subject[self._starts[group] : self._ends[group]]

    def groups(self) -> tuple[str, ...]:
        return tuple(map(self.__getitem__, range(1, len(self._starts))))

    def start(self, group: int = 0) -> int:
        return self._starts[group]

    def end(self, group: int = 0) -> int:
        return self._ends[group]

    def span(self) -> tuple[int, int]:
        return self._starts[0], self._ends[0]


class Matcher:
    __slots__ = ("_group_count", "_items", "_max_depth", "_non_starters", "_tries_once", "prefix")

    def __init__(self, syntax: Syntax) -> None:
        self._items = syntax.items
        self._max_depth = syntax.max_depth
        self._group_count = syntax.capture_count + 1
        kind, operand = END, ""
        for item in syntax.items:
            if item[0] not in (OPEN, POSITION, FRONTIER):
                kind, operand = item
                break
        # What every match begins with, and what none does.
        self.prefix: str = operand if kind == LITERAL else operand[0] if kind == BALANCED else ""
        self._non_starters = complement(operand) if kind in (ONE, AT_LEAST_ONE) else ""
        # With a leading `.*`, the first start tries all that a later one could, unless something looks at that start.
        self._tries_once = (
            kind in (ANY_NUMBER, AT_LEAST_ONE, FEWEST)
            and operand is EVERYTHING
            and {BACK_REFERENCE, FRONTIER}.isdisjoint(dict(syntax.items))
        )

    def next_candidate(self, subject: str, position: int, meter: Payer) -> int:
        """Skip, at C's speed, some positions at which no match can start."""
        if not self.prefix:
            return _end_of_run(subject, position, self._non_starters, meter) if self._non_starters else position
        found = subject.find(self.prefix, position)
        if found < 0:
            found = len(subject)
        meter.charge((found - position) // BYTES_PER_STEP)
        return found

    def search(
        self, subject: str, start: int, is_anchored: bool, meter: Payer, progress: Progress | None = None
    ) -> Match | Paused | None:
        """The dispatch is one function because it runs once for every item tried."""
        items, length, max_depth = self._items, len(subject), self._max_depth
        if progress is None:
            starts, ends = [0] * self._group_count, [0] * self._group_count
            choices: list[Choice] = []  # The ways not yet tried.
            if not is_anchored:
                start = self.next_candidate(subject, start, meter)
            position, index, depth = start, 0, 1
            # `run` and `unclosed` say how far a long repeat or `%b` has come.
            steps = run = unclosed = 0
        else:
            starts, ends, choices, position, index, depth, steps, run, unclosed = progress
        while True:
            if meter.wants_turn:
                progress = starts, ends, choices, position, index, depth, steps, run, unclosed
                return Paused(self.search, subject, start, is_anchored, meter, progress)
            steps += 1
            if steps >= _STEPS_PER_CHARGE:
                meter.charge(steps)
                steps = 0
            if depth > max_depth:
                raise LibraryError("pattern too complex")
            if index == len(items):
                meter.charge(steps)
                starts[0], ends[0] = start, position
                return Match(subject, starts, ends)
            kind, operand = items[index]
            index += 1
            if kind == LITERAL:
                steps += len(operand) // BYTES_PER_STEP
                if subject.startswith(operand, position):
                    position += len(operand)
                    continue
            elif kind <= FEWEST:
                if position < length and subject[position] in operand:
                    if kind == ONE:
                        position += 1
                        continue
                    if kind == FEWEST:
                        end = position
                    elif kind == OPTIONAL:
                        end = position + 1
                    else:
                        end = _end_of_run(subject, position + run, operand, meter)
                        if end - position - run >= LONGEST_RUN:
                            run = end - position
                            index -= 1
                            continue
                        run = 0
                    choices.append((index, position, depth, end))
                    position = end
                    depth += 1
                    continue
                if kind != ONE and kind != AT_LEAST_ONE:
                    continue
            elif kind <= POSITION:
                if kind != CLOSE:
                    starts[operand] = position
                ends[operand] = position
                depth += 1
                continue
            elif kind == END:
                if position == length:
                    continue
            elif kind == BALANCED:
                position, unclosed = _balance(subject, position, operand, unclosed, meter)
                if unclosed:
                    index -= 1
                if position >= 0:
                    continue
            elif kind == FRONTIER:
                before = subject[position - 1] if position else "\0"
                if before not in operand and (subject[position : position + 1] or "\0") in operand:
                    continue
            elif kind == BACK_REFERENCE:
                size = ends[operand] - starts[operand]
                if size <= length - position:
                    steps += size // BYTES_PER_STEP
                    if subject.startswith(subject[starts[operand] : ends[operand]], position):
                        position += size
                        continue
            else:
                raise LibraryError(operand)

            # This way has failed. Take the latest choice that is left, or else the next start.
            while choices:
                index, origin, depth, position = choices.pop()
                kind, operand = items[index - 1]
                if kind == OPTIONAL:
                    position = origin
                    break
                if kind == FEWEST:
                    if position == length or subject[position] not in operand:
                        continue
                    position += 1
                elif position > (origin if kind == ANY_NUMBER else origin + 1):
                    position -= 1
                else:
                    continue
                choices.append((index, origin, depth, position))
                depth += 1
                break
            else:
                if is_anchored or self._tries_once or start >= length:
                    meter.charge(steps)
                    return None
                position = start = self.next_candidate(subject, start + 1, meter)
                index, depth = 0, 1


def _end_of_run(subject: str, position: int, members: str, meter: Payer) -> int:
    """It may stop early, once it has passed `LONGEST_RUN` characters."""
    if members is EVERYTHING:
        return len(subject)
    size, farthest = _FIRST_PIECE, position + LONGEST_RUN
    while True:
        piece = subject[position : position + size]
        run = len(piece) - len(piece.lstrip(members))
        position += run
        if run < size or position >= farthest:
            return position
        size = min(2 * size, _LARGEST_PIECE)
        meter.charge(size // _STRIPPED_PER_STEP)


def _balance(subject: str, position: int, delimiters: str, unclosed: int, meter: Payer) -> tuple[int, int]:
    """Begin a `%b`, or go on with one. Returns the position reached, or -1, and how many openers are still unclosed."""
    opener, closer = delimiters[0], delimiters[1]
    if not unclosed:
        if not subject.startswith(opener, position):
            return -1, 0
        position += 1
        unclosed = 1
    closers = 0
    while unclosed and closers < MOST_CLOSERS:
        closers += 1
        end = subject.find(closer, position)
        meter.charge(1 + ((len(subject) if end < 0 else end) - position) // BYTES_PER_STEP)
        if end < 0:
            return -1, 0
        unclosed += subject.count(opener, position, end) - 1
        position = end + 1
    return position, unclosed
