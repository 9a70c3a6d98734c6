"""`string.find`, `match` and `gmatch`."""

from __future__ import annotations

from moonlet.runtime.calls import Resumable
from moonlet.runtime.natives import Builtin
from moonlet.runtime.sizes import BYTES_PER_STEP, FUNCTION_SIZE
from moonlet.runtime.values import Native, Results, Value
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
            if state.counts_steps or state.counts_allocation:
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
    if state.counts_steps:
        state.charge(((len(s) if index < 0 else index + len(text)) - start) // BYTES_PER_STEP)
    return None if index < 0 else (index + 1, index + len(text))


def _span_and_captures(pattern: Pattern, found: Found | None) -> Results:
    return None if found is None else (found.start() + 1, found.end(), *pattern.captures(found))


def match(state: State, s: str, text: str, init: int = 1) -> Results | Resumable:
    start = init - 1 if init > 0 else init and max(len(s) + init, 0)
    if start > len(s):
        return None
    pattern = patterns.get(text) or load_pattern(state, text)
    if state.counts_steps or state.counts_allocation:
        found = pattern.paid_search(state, s, start)
        if isinstance(found, Paused):
            return found.then(_match_results, pattern).finish()
    else:
        found = (pattern.shortcut or pattern.search)(s, start)
    return None if found is None else pattern.results(found)


def _match_results(pattern: Pattern, found: Found | None) -> Results:
    return None if found is None else pattern.results(found)


def _next_from_regex(native: Native) -> Results:
    return next(native.payload, ())


def _next_by_search(state: State, native: Native) -> Results | Resumable:
    """It holds the pattern as text, because the collector could not measure a parsed one."""
    s, text, last_end = native.payload
    pattern = patterns.get(text) or load_pattern(state, text)
    if state.counts_steps or state.counts_allocation:
        if pattern.can_match_empty or last_end < 0:
            found = pattern.paid_match_after(state, s, last_end)
        else:
            found = pattern.paid_search(state, s, last_end)
        if isinstance(found, Paused):
            return found.then(_advance, native, pattern).finish()
    else:
        found = pattern.match_after(s, last_end)
    return _advance(native, pattern, found)


def _advance(native: Native, pattern: Pattern, found: Found | None) -> Results:
    if found is None:
        return ()
    native.payload[2] = found.end()
    return pattern.results(found)


_NEXT_FROM_REGEX = Builtin("string.next_match", _next_from_regex)
_NEXT_BY_SEARCH = Builtin("string.next_match", _next_by_search)


def gmatch(state: State, s: str, text: str) -> Value:
    if text.startswith("^"):
        text = "%" + text  # Here it stands for itself.
    if state.counts_steps or state.counts_allocation:
        state.charge(len(text) // BYTES_PER_STEP, 2 * FUNCTION_SIZE + len(text))
    else:
        pattern = patterns.get(text) or load_pattern(state, text)
        if matches := pattern.regex_matches(s):
            return Native(_NEXT_FROM_REGEX, [s, text], map(pattern.results, matches))
    return Native(_NEXT_BY_SEARCH, [s, text], [s, text, -1])
