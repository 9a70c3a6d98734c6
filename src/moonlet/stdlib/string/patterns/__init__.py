"""Lua patterns, on two engines.

The matcher (matcher.py) runs any pattern and can stop at a limit. `re` is many times faster, but follows `%b` only
so deep, cannot be interrupted, and takes as long to compile a pattern as the matcher takes for dozens of short
subjects. So a pattern starts on the matcher and moves to `re` once it has had enough use. Under limits,
metering.py decides what `re` may be given.

A *cursor* says where a series of matches goes on. It is an offset if an empty match there does not count, and the
offset's complement, `~offset`, if one does. So a series from the start of a subject begins with -1.
"""

from __future__ import annotations

from functools import partial
from operator import itemgetter, methodcaller

from moonlet.runtime.limits.sizes import BYTES_PER_STEP, STRING_SIZE
from moonlet.runtime.signals import LibraryError
from moonlet.runtime.values import Results, Value
from moonlet.stdlib.pausing import Paused
from moonlet.stdlib.string.cache import LONGEST_CACHED
from moonlet.stdlib.string.patterns import analysis, metering
from moonlet.stdlib.string.patterns.matcher import FREE, Matcher
from moonlet.stdlib.string.patterns.syntax import BALANCED, FEWEST, LITERAL, ONE, Syntax
from moonlet.stdlib.string.patterns.translation import nests_shallowly, translate

TYPE_CHECKING = False
if TYPE_CHECKING:
    import re
    from collections.abc import Callable, Iterator, Sequence
    from typing import TypeAlias

    from moonlet.runtime.limits.meter import Meter
    from moonlet.runtime.state import State
    from moonlet.stdlib.string.cache import PayForItem
    from moonlet.stdlib.string.patterns.matcher import Found

    Search: TypeAlias = Callable[[str, int], Found | None]

# Use is counted in characters of subject, and each search adds a few for its own overhead. The matcher skips to a
# prefix as fast as `re` does, so what comes before that does not count.
USE_WORTH_COMPILING = 600
_USE_PER_SEARCH = 12
# A `%b` takes far longer to compile, and the matcher is quick to skip to its opener.
_USES_FOR_NESTING = 20
# Up to this length, each capture is charged as if it were the whole match.
_SHORT_MATCH = 64
LARGEST_BATCH = 256
_RESULTS_PER_STEP = 2
_SPECIALS = frozenset("^$*+?.([%-")
_ALL_GROUPS = methodcaller("groups")


class Pattern:
    """Shared by all threads: whatever changes after construction changes only the speed."""

    _syntax_class = Syntax

    def __init__(self, text: str, pay_for_item: PayForItem) -> None:
        syntax = self._syntax_class(text, pay_for_item)
        items = self.items = syntax.items
        kinds = dict(items)
        self.is_anchored = syntax.is_anchored
        self._is_translatable = len(text) <= LONGEST_CACHED and analysis.is_translatable(syntax)
        self.is_regular = self._is_translatable and BALANCED not in kinds
        self.matcher = Matcher(syntax)
        # What to look for first, if every match begins with a certain text and may do so anywhere.
        self.prefix = "" if self.is_anchored else self.matcher.prefix
        self.can_match_empty = analysis.can_match_empty(kinds)
        # After an empty match `re` looks for a longer one at the same place, which only a lazy repeat can give.
        self._suits_finditer = not self.is_anchored and not (self.can_match_empty and FEWEST in kinds)
        self._positions = syntax.positions
        self._unfinished = syntax.unfinished
        self._invalid_capture = syntax.invalid_capture

        # The text to look for, if that is all there is to it. `find` also takes a stray ")" as text.
        is_one_item = len(items) == 1
        self.literal: str | None = kinds.get(LITERAL) if is_one_item and not self.is_anchored else None
        self.text_to_find = text if _SPECIALS.isdisjoint(syntax.text) else self.literal
        # One look often settles a search. If they are not empty: an anchored pattern needs one of `starters`,
        # and any of `lone_class` is a whole match.
        self.starters = analysis.starters(items) if self.is_anchored and self._is_translatable else ""
        self.lone_class: str = kinds.get(ONE, "") if is_one_item else ""

        count = self.capture_count = syntax.capture_count
        # How many captures, from the first on, are the same to `re` as to Lua.
        self.text_capture_count = count
        # All the captures of a match; and what `string.match` returns for it.
        self.captures: Callable[[Found], tuple[Value, ...]] = _ALL_GROUPS
        self.results: Callable[[Found], Results] = _ALL_GROUPS if count > 1 else itemgetter(count)
        if self._positions or self._unfinished:
            self.text_capture_count = min(self._positions + self._unfinished) - 1
            self.captures = partial(_mixed_captures, self._positions, self._unfinished)
            self.results = self.captures if count > 1 else partial(_capture, self._positions, self._unfinished, 1)

        # Once compiled: `search` without the Python frame, and the regex if `re` finds the same series of matches.
        self.shortcut: Search | None = None
        self.scanner: re.Pattern[str] | None = None
        self._regex: re.Pattern[str] | None = None
        self._shallow_scanner: re.Pattern[str] | None = None  # For a pattern with `%b`.
        self._use = 0
        self._cost: metering.Cost | None = None
        # Once the cost is known: the longest subject that `search` may be given under limits, at no charge.
        self.covered_length = -1

    def compile(self) -> re.Pattern[str]:
        if self._regex is None:
            regex = translate(self.items)
            self.shortcut = regex.match if self.is_anchored else regex.search
            # After an empty match, `re` and Lua go on differently.
            if not self.is_anchored and not self.can_match_empty:
                self.scanner = regex
            self._regex = regex
        return self._regex

    def search(self, subject: str, position: int) -> Found | None:
        """The first match at or after `position`, with no limit on the work."""
        if self.shortcut is None:
            self._note_use(subject, position)
        if self.shortcut is None:
            found = self.matcher.search(subject, position, self.is_anchored, FREE)
            assert not isinstance(found, Paused)
            return found
        return self.shortcut(subject, position)

    def scanner_for(self, subject: str) -> re.Pattern[str] | None:
        self._note_use(subject, 0)
        if (
            self.is_regular
            or self.is_anchored
            or not self._is_translatable
            or self._use < _USES_FOR_NESTING * USE_WORTH_COMPILING
        ):
            return self.scanner
        for kind, operand in self.items:
            if kind == BALANCED and not nests_shallowly(subject, operand):
                return None
        if self._shallow_scanner is None:
            self._shallow_scanner = translate(self.items)
        return self._shallow_scanner

    def cursor_after(self, found: Found) -> int:
        """An empty match does not count where the last one ended."""
        return found.end()

    def match_after(self, subject: str, cursor: int) -> Found | None:
        """The next of a series of matches."""
        search = self.shortcut or self.search
        found = search(subject, cursor if cursor >= 0 else ~cursor)
        if found is None or found.end() != cursor:
            return found
        return search(subject, cursor + 1) if cursor < len(subject) else None

    def matches(self, subject: str, cursor: int = -1) -> Iterator[Found]:
        return self.regex_matches(subject, cursor) or self._scan(subject, cursor)

    def all_results(self, subject: str) -> list[Results]:
        if self.scanner and self.text_capture_count == self.capture_count:
            return self.scanner.findall(subject)
        return list(map(self.results, self.matches(subject)))

    def regex_matches(self, subject: str, cursor: int = -1) -> Iterator[Found] | None:
        """The matches that follow `cursor`, if `re` can find them in one pass."""
        position = cursor if cursor >= 0 else ~cursor
        if scanner := self.scanner or self.scanner_for(subject):
            return scanner.finditer(subject, position)
        if self._regex is not None and self._suits_finditer:
            return self.as_in_lua(self._regex.finditer(subject, position), cursor)
        return None

    def as_in_lua(self, matches: Iterator[Found], cursor: int) -> Iterator[Found]:
        """Those of the matches from `finditer` that Lua finds too."""
        return self._without_uncounted(matches, cursor) if self.can_match_empty else matches

    def covers(self, length: int) -> bool:
        """Whether the step of a call is enough for `matches` on a subject of this length."""
        if self._cost is None:
            self._find_cost()
        return length <= self.covered_length

    def prepay(self, state: State, length: int) -> bool:
        """Pay for `matches` on a subject of this length, if that is a small job. Returns whether it is."""
        cost = self._cost or self._find_cost()
        return length <= self.covered_length or metering.prepay(cost, length, state.meter)

    def first_search(self, subject: str, position: int, meter: Meter) -> Found | Paused | None:
        """`search` within the limits, for a call that has made no other."""
        if self.prefix:
            position = metering.find_prefix(subject, self.prefix, position, meter)
            if position < 0:
                return None
        cost = self._cost or self._find_cost()
        if len(subject) - position <= self.covered_length:
            return self.search(subject, position)
        return metering.search(self, cost, subject, position, meter, metering.COVERED_STEPS)

    def paid_search(self, state: State, subject: str, position: int) -> Found | Paused | None:
        """`search` within the limits. It also pays for the match's results."""
        found = metering.search(self, self._cost or self._find_cost(), subject, position, state.meter)
        if isinstance(found, Paused):
            return found.then(self.pay_for_results, state)
        return self.pay_for_results(state, found)

    def paid_match_after(self, state: State, subject: str, cursor: int) -> Found | Paused | None:
        found = self.paid_search(state, subject, cursor if cursor >= 0 else ~cursor)
        if isinstance(found, Paused):
            return found.then(self._skip_adjacent_empty, state, subject, cursor)
        return self._skip_adjacent_empty(state, subject, cursor, found)

    def paid_batch(self, state: State, subject: str, cursor: int, limit: int) -> tuple[list[Found], bool]:
        """Those of the next `limit` matches that are quick to find, and whether no more can follow them."""
        cost = self._cost or self._find_cost()
        if not (cost.window and self._suits_finditer):
            return [], False
        batch, is_done = metering.search_window(self, cost, subject, cursor, min(limit, LARGEST_BATCH), state.meter)
        if batch:
            count, length = self.capture_count or 1, batch[-1].end() - batch[0].start()
            state.charge(count * length // BYTES_PER_STEP, count * (len(batch) * STRING_SIZE + length))
        return batch, is_done

    def paid_batches(
        self, state: State, subject: str, limit: int, found: Found | Paused | None, ahead: Sequence[Found] = ()
    ) -> Iterator[tuple[list[Found], int]]:
        """Up to `limit` matches, from `found` and those `ahead` on. With each batch comes how many more may follow it.

        Between two batches the caller sees to `meter.wants_turn`.
        """
        while True:
            while isinstance(found, Paused):
                yield [], limit
                found = found.resume()
            if found is None:
                return
            batch, is_done, ahead = [found, *ahead], False, ()
            while batch:
                limit = 0 if is_done else limit - len(batch)
                yield batch, limit
                if not limit:
                    return
                cursor = self.cursor_after(batch[-1])
                batch, is_done = self.paid_batch(state, subject, cursor, limit)
            if is_done:
                return
            found = self.paid_match_after(state, subject, cursor)

    def capture(self, found: Found, number: int) -> Value:
        """What `%number` stands for in a replacement."""
        if number <= self.text_capture_count:
            return found[number]
        if number <= self.capture_count:
            return _capture(self._positions, self._unfinished, number, found)
        if number > 1:
            raise LibraryError(self._invalid_capture.format(number))
        return found[0]

    def pay_for_results(self, state: State, found: Found | None) -> Found | None:
        if found is not None:
            start, end = found.span()
            count = self.capture_count or 1
            if end - start >= _SHORT_MATCH:
                groups = range(1, count + 1) if self.capture_count else (0,)
                length = sum(found.end(group) - found.start(group) for group in groups)
                state.charge(length // BYTES_PER_STEP, count * STRING_SIZE + length)
            elif state.memory.is_counting:
                state.allocate(count * (STRING_SIZE + end - start))
        return found

    def pay_for_short_results(self, state: State, matches: int, length: int) -> None:
        """For so many matches in a short subject of this length."""
        count = self.capture_count or 1
        state.charge(count * matches // _RESULTS_PER_STEP, count * (matches * STRING_SIZE + length))

    def _without_uncounted(self, matches: Iterator[Found], cursor: int) -> Iterator[Found]:
        for found in matches:
            if (end := found.end()) != cursor:
                cursor = end
                yield found

    def _skip_adjacent_empty(
        self, state: State, subject: str, cursor: int, found: Found | None
    ) -> Found | Paused | None:
        if found is None or found.end() != cursor:
            return found
        return self.paid_search(state, subject, cursor + 1) if cursor < len(subject) else None

    def _scan(self, subject: str, cursor: int) -> Iterator[Found]:
        while (found := self.match_after(subject, cursor)) is not None:
            yield found
            cursor = self.cursor_after(found)

    def _note_use(self, subject: str, position: int) -> None:
        start = subject.find(self.prefix, position)
        self._use += _USE_PER_SEARCH + (0 if start < 0 else len(subject) - start)
        if self._use >= USE_WORTH_COMPILING and self.is_regular:
            self.compile()

    def _find_cost(self) -> metering.Cost:
        cost = metering.Cost(self)
        self.covered_length = cost.covered_length()
        self._cost = cost  # Last, because another thread may go by it.
        return cost


def _capture(positions: list[int], unfinished: list[int], number: int, found: Found) -> Value:
    if number in unfinished:
        raise LibraryError("unfinished capture")
    return found.start(number) + 1 if number in positions else found[number]


def _mixed_captures(positions: list[int], unfinished: list[int], found: Found) -> tuple[Value, ...]:
    if unfinished:
        raise LibraryError("unfinished capture")
    values: list[Value] = list(found.groups())
    for number in positions:
        values[number - 1] = found.start(number) + 1
    return tuple(values)
