"""`string.find` and `match`."""

from __future__ import annotations

import functools

from moonlet.runtime.calls.resumable import Resumable
from moonlet.runtime.limits.sizes import BYTES_PER_STEP
from moonlet.runtime.values import Results
from moonlet.stdlib.pausing import Paused
from moonlet.stdlib.string.cache import parse_and_cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.state import State
    from moonlet.stdlib.string.patterns import Pattern
    from moonlet.stdlib.string.patterns.matcher import Found

patterns: dict[str, Pattern] = {}


@functools.cache
def _pattern_class() -> type[Pattern]:
    """Imported on first use. An import statement at every use would be a tenth of the parsing."""
    from moonlet.stdlib.string.patterns import Pattern

    return Pattern


def load_pattern(state: State, text: str) -> Pattern:
    return parse_and_cache(state, patterns, _pattern_class(), text)


def find(state: State, s: str, text: str, init: int = 1, plain: bool = False) -> Results | Resumable:
    start = init - 1 if init > 0 else init and max(len(s) + init, 0)
    if start > len(s):
        return None
    if not plain:
        pattern = patterns.get(text) or load_pattern(state, text)
        if pattern.text_to_find is None:
            if pattern.starters and start < len(s) and s[start] not in pattern.starters:
                return None
            if pattern.lone_class and start < len(s) and s[start] in pattern.lone_class:
                return start + 1, start + 1
            if state.meter.is_counting and len(s) - start > pattern.covered_length:
                found = pattern.first_search(s, start, state.meter)
                if isinstance(found, Paused):
                    return found.then(_span_and_captures, state, pattern).finish()
            else:
                found = (pattern.shortcut or pattern.search)(s, start)
            if found is None:
                return None
            if pattern.capture_count:
                return _span_and_captures(state, pattern, found)
            start, end = found.span()
            return start + 1, end
        text = pattern.text_to_find
    index = s.find(text, start)
    if state.meter.is_counting and (read := (len(s) if index < 0 else index + len(text)) - start) >= BYTES_PER_STEP:
        state.meter.charge(read // BYTES_PER_STEP)
    return None if index < 0 else (index + 1, index + len(text))


def _span_and_captures(state: State, pattern: Pattern, found: Found | None) -> Results:
    if found is None:
        return None
    if pattern.capture_count and (state.memory.is_counting or state.meter.is_counting):
        pattern.pay_for_results(state, found)
    start, end = found.span()
    return (start + 1, end) + pattern.captures(found)  # noqa: RUF005


def match(state: State, s: str, text: str, init: int = 1) -> Results | Resumable:
    start = init - 1 if init > 0 else init and max(len(s) + init, 0)
    if start > len(s):
        return None
    pattern = patterns.get(text) or load_pattern(state, text)
    if pattern.starters and start < len(s) and s[start] not in pattern.starters:
        return None
    if pattern.lone_class and start < len(s) and s[start] in pattern.lone_class:
        return s[start]
    if state.meter.is_counting and len(s) - start > pattern.covered_length:
        found = pattern.first_search(s, start, state.meter)
        if isinstance(found, Paused):
            return found.then(_match_results, state, pattern).finish()
    else:
        found = (pattern.shortcut or pattern.search)(s, start)
    if found is None:
        return None
    if state.memory.is_counting or state.meter.is_counting:
        pattern.pay_for_results(state, found)
    return pattern.results(found)


def _match_results(state: State, pattern: Pattern, found: Found | None) -> Results:
    pattern.pay_for_results(state, found)
    return None if found is None else pattern.results(found)
