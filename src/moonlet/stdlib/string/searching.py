"""`string.find` and `match`."""

from __future__ import annotations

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


def load_pattern(state: State, text: str) -> Pattern:
    from moonlet.stdlib.string.patterns import Pattern

    return parse_and_cache(state, patterns, Pattern, text)


def find(state: State, s: str, text: str, init: int = 1, plain: bool = False) -> Results | Resumable:
    start = init - 1 if init > 0 else init and max(len(s) + init, 0)
    if start > len(s):
        return None
    if not plain:
        pattern = patterns.get(text) or load_pattern(state, text)
        if pattern.text_to_find is None:
            if state.meter.is_counting or state.memory.is_counting:
                found = pattern.paid_search(state, s, start, pattern.capture_count > 0)
                if isinstance(found, Paused):
                    return found.then(_span_and_captures, pattern).finish()
            else:
                found = (pattern.shortcut or pattern.search)(s, start)
            if found is None:
                return None
            start, end = found.span()
            return (start + 1, end, *pattern.captures(found)) if pattern.capture_count else (start + 1, end)
        text = pattern.text_to_find
    index = s.find(text, start)
    if state.meter.is_counting:
        state.charge(((len(s) if index < 0 else index + len(text)) - start) // BYTES_PER_STEP)
    return None if index < 0 else (index + 1, index + len(text))


def _span_and_captures(pattern: Pattern, found: Found | None) -> Results:
    return None if found is None else (found.start() + 1, found.end(), *pattern.captures(found))


def match(state: State, s: str, text: str, init: int = 1) -> Results | Resumable:
    start = init - 1 if init > 0 else init and max(len(s) + init, 0)
    if start > len(s):
        return None
    pattern = patterns.get(text) or load_pattern(state, text)
    if state.meter.is_counting or state.memory.is_counting:
        found = pattern.paid_search(state, s, start)
        if isinstance(found, Paused):
            return found.then(_match_results, pattern).finish()
    else:
        found = (pattern.shortcut or pattern.search)(s, start)
    return None if found is None else pattern.results(found)


def _match_results(pattern: Pattern, found: Found | None) -> Results:
    return None if found is None else pattern.results(found)
