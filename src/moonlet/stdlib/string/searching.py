"""`string.find` and `match`."""

from __future__ import annotations

from moonlet.runtime.calls.resumable import Resumable
from moonlet.runtime.limits.sizes import BYTES_PER_STEP
from moonlet.runtime.values import Results
from moonlet.stdlib.pausing import Paused
from moonlet.stdlib.string.cache import Cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from moonlet.runtime.state import State
    from moonlet.stdlib.string.patterns import Pattern
    from moonlet.stdlib.string.patterns.matcher import Found


def _pattern_class() -> type[Pattern]:
    from moonlet.stdlib.string.patterns import Pattern

    return Pattern


PATTERNS = Cache(_pattern_class)


def make_find(patterns: Cache, clamps_start: bool = False) -> Callable[..., Results]:
    """If it `clamps_start`, a search from beyond the end of the subject is one from its end."""
    cached = patterns.get

    def find(state: State, s: str, text: str, init: int = 1, plain: bool = False) -> Results | Resumable:
        start = init - 1 if init > 0 else init and max(len(s) + init, 0)
        if start > len(s):
            if not clamps_start:
                return None
            start = len(s)
        if not plain:
            pattern: Pattern = cached(text) or patterns.load(state, text)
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

    return find


def _span_and_captures(state: State, pattern: Pattern, found: Found | None) -> Results:
    if found is None:
        return None
    if pattern.capture_count and (state.memory.is_counting or state.meter.is_counting):
        pattern.pay_for_results(state, found)
    start, end = found.span()
    return (start + 1, end) + pattern.captures(found)  # noqa: RUF005


def make_match(patterns: Cache, clamps_start: bool = False) -> Callable[..., Results]:
    cached = patterns.get

    def match(state: State, s: str, text: str, init: int = 1) -> Results | Resumable:
        start = init - 1 if init > 0 else init and max(len(s) + init, 0)
        if start > len(s):
            if not clamps_start:
                return None
            start = len(s)
        pattern: Pattern = cached(text) or patterns.load(state, text)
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

    return match


def _match_results(state: State, pattern: Pattern, found: Found | None) -> Results:
    pattern.pay_for_results(state, found)
    return None if found is None else pattern.results(found)
