"""`string.gmatch`. Its iterators have an entry of their own for the two arguments that `for` passes."""

from __future__ import annotations

from types import GeneratorType

from moonlet.runtime.calls.natives import declare
from moonlet.runtime.calls.resumable import Resumable, run_resumable
from moonlet.runtime.limits.sizes import BYTES_PER_STEP, FUNCTION_SIZE
from moonlet.runtime.stack.readers import native_entry
from moonlet.runtime.values import Native, Results, Value
from moonlet.stdlib.pausing import Paused

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from moonlet.runtime.state import Depth, State
    from moonlet.stdlib.string.cache import Cache
    from moonlet.stdlib.string.patterns import Pattern
    from moonlet.stdlib.string.patterns.matcher import Found

# All the matches in a subject this short are found at once, wanted or not.
_SHORT_SUBJECT = 256
# The first batch of a search under limits. They double, so a loop that ends early wastes at most half.
_FIRST_BATCH = 8
# The payload of `_next_by_search`: the results found ahead (last first), the subject, the pattern, these two,
# and the cache that has the pattern.
_CURSOR, _BATCH_SIZE = 3, 4


def make_gmatch(patterns: Cache) -> Callable[[State, str, str], Value]:
    cached = patterns.get

    def gmatch(state: State, s: str, text: str) -> Value:
        if text.startswith("^"):
            text = _unanchored(text)
        pattern: Pattern = cached(text) or patterns.load(state, text)
        is_short = len(s) <= _SHORT_SUBJECT
        if state.meter.is_counting:
            state.charge(len(text) // BYTES_PER_STEP, 2 * FUNCTION_SIZE + len(text))
            if is_short and pattern.prepay(state, len(s)):
                ahead = pattern.all_results(s)
                pattern.pay_for_short_results(state, len(ahead), len(s))
                ahead.reverse()
                return Native(NEXT_BY_SEARCH, [s, text], [ahead, s, text, -1, 0, patterns])
        else:
            if state.memory.is_counting:
                state.allocate(2 * FUNCTION_SIZE + min(len(s), _SHORT_SUBJECT))
            if is_short and pattern.scanner:
                return Native(_NEXT_FROM_REGEX, [s, text], iter(pattern.all_results(s)))
            if matches := pattern.regex_matches(s):
                return Native(_NEXT_FROM_REGEX, [s, text], map(pattern.results, matches))
        return Native(NEXT_BY_SEARCH, [s, text], [[], s, text, -1, _FIRST_BATCH, patterns])

    return gmatch


def matches_from(state: State, patterns: Cache, s: str, text: str, start: int) -> Value:
    """What `gmatch` gives, but for the matches from the offset `start` on."""
    state.charge(len(text) // BYTES_PER_STEP, 2 * FUNCTION_SIZE + len(text))
    if text.startswith("^"):
        text = _unanchored(text)
    return Native(NEXT_BY_SEARCH, [s, text], [[], s, text, ~start, _FIRST_BATCH if start <= len(s) else 0, patterns])


def _unanchored(text: str) -> str:
    """For `gmatch`, a leading "^" stands for itself."""
    return "%" + text


def _next_from_regex(native: Native) -> Results:
    return next(native.payload, ())


@native_entry
def _iterate_from_regex(native: Native, depth: Depth, subject: Value, control: Value) -> Results:
    return next(native.payload, ())


def _next_by_search(state: State, native: Native) -> Results | Resumable:
    """It holds the pattern as text, because the collector could not measure a parsed one."""
    ahead, s, text, cursor, batch_size, patterns = payload = native.payload
    if ahead:
        return ahead.pop()
    if not batch_size:
        return ()
    pattern: Pattern = patterns.get(text) or patterns.load(state, text)
    if not state.meter.is_counting:
        return _advance(native, pattern, pattern.match_after(s, cursor))
    batch, is_done = pattern.paid_batch(state, s, cursor, batch_size)
    payload[_BATCH_SIZE] = 0 if is_done else min(2 * batch_size, len(s) + 1)
    if batch:
        payload[_CURSOR] = pattern.cursor_after(batch[-1])
        ahead += map(pattern.results, reversed(batch))
        return ahead.pop()
    found = None if is_done else pattern.paid_match_after(state, s, cursor)
    if isinstance(found, Paused):
        return found.then(_advance, native, pattern).finish()
    return _advance(native, pattern, found)


@native_entry
def _iterate_by_search(native: Native, depth: Depth, subject: Value, control: Value) -> Results:
    if ahead := native.payload[0]:
        return ahead.pop()
    results = _next_by_search(depth.state, native)
    return run_resumable(depth, results) if type(results) is GeneratorType else results


def _advance(native: Native, pattern: Pattern, found: Found | None) -> Results:
    if found is None:
        return ()
    native.payload[_CURSOR] = pattern.cursor_after(found)
    return pattern.results(found)


_NEXT_FROM_REGEX = declare("string.next_match", _next_from_regex)
_NEXT_FROM_REGEX.entries[2] = _iterate_from_regex
NEXT_BY_SEARCH = declare("string.next_match", _next_by_search)
NEXT_BY_SEARCH.entries[2] = _iterate_by_search
