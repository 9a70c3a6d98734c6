"""`string.gsub`."""

from __future__ import annotations

from itertools import chain, islice
from operator import length_hint

from moonlet.runtime.calls.arguments import ABSENT, small_integer
from moonlet.runtime.calls.coercions import to_string
from moonlet.runtime.calls.resumable import Resumable
from moonlet.runtime.limits.sizes import BYTES_PER_STEP, STRING_SIZE
from moonlet.runtime.signals import ArgumentError, LibraryError, Turn
from moonlet.runtime.tables.access import raw_get
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import FALSE, Closure, Native, Results, Value, first, type_name
from moonlet.stdlib.buffer import Buffer
from moonlet.stdlib.pausing import Paused
from moonlet.stdlib.requests import INDEX
from moonlet.stdlib.restarting import Count, restartable
from moonlet.stdlib.string.cache import LONGEST_CACHED, Cache, cache_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import TypeAlias

    from moonlet.dialects import Dialect
    from moonlet.runtime.state import State
    from moonlet.stdlib.string.cache import PayForItem
    from moonlet.stdlib.string.patterns import Pattern
    from moonlet.stdlib.string.patterns.matcher import Found

    # A pattern, and batches of its matches, each with how many more may follow it.
    Matching: TypeAlias = tuple[Pattern, Iterable[tuple[Iterable[Found], int]]]

# A result that cannot be longer than this is made first and paid for after.
_SMALL_RESULT = 1 << 18
_REPLACEMENTS_PER_STEP = 8


class Template:
    """A replacement string. Its parts are texts, capture numbers, and None for a misused `%`."""

    __slots__ = ("constant", "expand", "expand_whole", "highest_capture", "length", "parts")

    def __init__(self, text: str, pay_for_item: PayForItem) -> None:
        self.length = len(text)
        self.parts: list[str | int | None] = []
        position = 0
        while (escape := text.find("%", position)) >= 0:
            pay_for_item()
            letter = text[escape + 1 : escape + 2]
            self.parts.append(text[position:escape])
            self.parts.append(int(letter) if "0" <= letter <= "9" else self._unescape(letter))
            position = escape + 2
        self.parts = [part for part in (*self.parts, text[position:]) if part != ""]
        self.highest_capture = max((part for part in self.parts if type(part) is int), default=-1)
        # What `str.replace` and `re` take in place of the parts. A backslash would mean something to `re`.
        self.constant: str | None = None
        self.expand: str | Callable[[Found], str] | None = None
        # `expand` for a pattern without captures, where `%1` is the whole match.
        self.expand_whole: Callable[[Found], str] | None = None
        if None not in self.parts:
            if self.highest_capture == 1:
                self.expand_whole = _expander([0 if part == 1 else part for part in self.parts])
            if self.highest_capture < 0:
                self.constant = "".join([part for part in self.parts if type(part) is str])
            is_verbatim = self.constant is not None and "\\" not in self.constant
            self.expand = self.constant if is_verbatim else _expander(self.parts)

    def _unescape(self, letter: str) -> str | None:
        """What `%` stands for with anything but a digit after it. At the end of the text, `letter` is empty."""
        return letter if letter == "%" else None

    def expand_for(self, pattern: Pattern) -> str | Callable[[Found], str] | None:
        """`expand`, if it can give what the parts stand for with this pattern."""
        if self.expand is None or self.highest_capture <= pattern.text_capture_count:
            return self.expand
        return None if pattern.capture_count else self.expand_whole


def _expander(parts: list[str | int | None]) -> Callable[[Found], str]:
    """`re` expands its own templates in Python, but calls `str.format` without leaving C."""
    fields = [part.replace("{", "{{").replace("}", "}}") if type(part) is str else f"{{0[{part}]}}" for part in parts]
    return "".join(fields).format


TEMPLATES = Cache(lambda: Template)


def _wrong_replacement(value: Value, position: int, expected: str, dialect: Dialect) -> ArgumentError:
    return ArgumentError(position, f"{expected} expected")


def make_gsub(
    patterns: Cache,
    templates: Cache,
    wrong_type: Callable[[Value, int, str, Dialect], ArgumentError] = _wrong_replacement,
    has_small_count: bool = False,
) -> Callable[..., Results]:
    """`wrong_type` words the error for a bad replacement. Of a small count, only the low 32 bits are read."""
    cached_pattern, cached_template = patterns.get, templates.get

    def gsub(state: State, s: str, text: str, replacement: Value = ABSENT, n: int | None = None) -> Results | Resumable:
        if type(replacement) is not str and not isinstance(replacement, (Closure, Table, Native)):
            if type(replacement) is not int and type(replacement) is not float:
                raise wrong_type(replacement, 3, "string/function/table", state.dialect)
            replacement = state.dialect.numbers.format(replacement)
        pattern: Pattern = cached_pattern(text) or patterns.load(state, text)
        if n is not None and has_small_count:
            n = small_integer(n)
        limit = len(s) + 1 if n is None or n > len(s) else n
        if limit <= 0:
            return s, 0
        if pattern.is_anchored:
            limit = 1
        is_metered = state.meter.is_counting
        if pattern.prefix and pattern.prefix not in s:
            if is_metered and len(s) >= BYTES_PER_STEP:
                state.meter.charge(len(s) // BYTES_PER_STEP)
            return s, 0
        if type(replacement) is str:
            template: Template = cached_template(replacement) or templates.load(state, replacement)
            if pattern.literal and template.constant is not None:
                return _replace_literal(state, s, pattern.literal, template.constant, limit)
            if is_metered and (
                (len(s) + 1) * (template.length + 1) > _SMALL_RESULT or not pattern.prepay(state, len(s))
            ):
                return _replace_in_batches(state, s, pattern, template, limit)
            result, count = outcome = _replace(s, pattern, template, limit)
            if count and (is_metered or state.memory.is_counting):
                steps = count * (1 + len(template.parts)) // 2 + len(result) // BYTES_PER_STEP
                state.charge(steps, STRING_SIZE + len(result))
            return outcome
        if is_metered and not pattern.covers(len(s)):
            first_found = pattern.paid_search(state, s, 0)
            if first_found is None:
                return s, 0
            batches = pattern.paid_batches(state, s, limit, first_found)
            return _replace_by_lookup(state, s, text, replacement, Buffer(state), under_way=(pattern, batches))
        found = (pattern.shortcut or pattern.search)(s, 0)
        if found is None:
            return s, 0
        matches: Iterable[Found] = (found,)
        if limit > 1:
            matches = chain(matches, islice(pattern.matches(s, pattern.cursor_after(found)), limit - 1))
        if is_metered:
            matches = tuple(matches)
            pattern.pay_for_short_results(state, len(matches), len(s))
        return _replace_by_lookup(state, s, text, replacement, Buffer(state), under_way=(pattern, ((matches, 0),)))

    return gsub


def _replace_literal(state: State, s: str, old: str, new: str, limit: int) -> Results:
    if len(s) >= BYTES_PER_STEP and state.meter.is_counting:
        state.meter.charge(len(s) // BYTES_PER_STEP)
    count = s.count(old)
    if count > limit:
        count = limit
    if state.meter.is_counting or state.memory.is_counting:
        length = len(s) + count * (len(new) - len(old))
        state.charge(count // _REPLACEMENTS_PER_STEP + length // BYTES_PER_STEP, STRING_SIZE + length)
    return s.replace(old, new, count), count


def _replace(s: str, pattern: Pattern, template: Template, limit: int) -> tuple[str, int]:
    regex = pattern.scanner or (limit > 1 and pattern.scanner_for(s))
    if regex and (expand := template.expand_for(pattern)) is not None:
        return regex.subn(expand, s, limit)
    if limit > 1:
        matches: Iterable[Found] = islice(pattern.matches(s), limit)
    elif (found := (pattern.shortcut or pattern.search)(s, 0)) is not None:
        matches = (found,)
    else:
        return s, 0
    pieces = []
    count = copied = 0
    for found in matches:
        count += 1
        start, end = found.span()
        pieces.append(s[copied:start])
        copied = end
        for part in template.parts:
            pieces.append(part if type(part) is str else _capture_text(pattern, found, part))
    pieces.append(s[copied:])
    return "".join(pieces), count


def _replace_in_batches(state: State, s: str, pattern: Pattern, template: Template, limit: int) -> Resumable:
    buffer = Buffer(state)
    add, meter = buffer.adder(), state.meter
    expand = template.expand_for(pattern) if template.length <= LONGEST_CACHED else None
    count = copied = 0
    for batch, _ in pattern.paid_batches(state, s, limit, pattern.paid_search(state, s, 0)):
        count += len(batch)
        longest_result = (batch[-1].end() - copied + len(batch)) * (template.length + 1) if batch else 0
        if expand is not None and longest_result <= _SMALL_RESULT:
            meter.charge(len(batch) * len(template.parts) // _REPLACEMENTS_PER_STEP)
            pieces = []
            for found in batch:
                start, end = found.span()
                pieces.append(s[copied:start])
                pieces.append(expand if isinstance(expand, str) else expand(found))
                copied = end
            if batch:
                add("".join(pieces))
        else:
            for found in batch:
                add(s[copied : found.start()])
                copied = found.end()
                for part in template.parts:
                    add(part if type(part) is str else _capture_text(pattern, found, part))
                    if meter.wants_turn:
                        yield Turn()
        if meter.wants_turn:
            yield Turn()
    add(s[copied:])
    return buffer.finish(), count


def _capture_text(pattern: Pattern, found: Found, part: str | int | None) -> str:
    if type(part) is not int:
        raise LibraryError("invalid use of '%' in replacement string")
    return str(pattern.capture(found, part))


@restartable("string.gsub")
def _replace_by_lookup(
    state: State,
    s: str,
    text: str,
    source: Value,
    buffer: Buffer,
    copied: Count = 0,
    start: Count = 0,
    in_batch: Count = 0,
    limit: Count = 0,
    count: Count = 0,
    *,
    under_way: Matching | None = None,
) -> Resumable:
    """`source` is a table or a function. From the match at `start` on, those `in_batch` have been paid for."""
    is_restarted = under_way is None
    pattern, batches = under_way or _match_again(state, s, text, start, in_batch, limit)
    add, results, is_table = buffer.adder(), pattern.results, isinstance(source, Table)
    has_one_result = pattern.capture_count <= 1
    for batch, limit in batches:  # noqa: B007
        in_batch = length_hint(batch)
        for found in batch:
            start, end = found.span()
            if is_table:
                key = results(found) if has_one_result else pattern.capture(found, 1)
                value = source.hash.get(key) if type(key) is str else raw_get(source, key)
                if (value is None and source.meta is not None) or is_restarted:
                    value, is_restarted = (yield INDEX, source, key), False
            elif has_one_result:
                value = yield source, results(found)
            else:
                value = yield source, *results(found)
            count += 1
            in_batch -= 1
            if type(value) is not str:
                value = first(value)
                if value is None or value is FALSE:
                    continue
                value = _replacement_text(value, state.dialect)
            add(s[copied:start] + value)
            copied = end
        if state.meter.wants_turn:
            yield Turn()
    add(s[copied:])
    return buffer.finish(), count


def _match_again(state: State, s: str, text: str, start: int, in_batch: int, limit: int) -> Matching:
    """The same batches as before a snapshot, so that the rest takes the same steps."""
    pattern: Pattern = cache_of(state.dialect, "PATTERNS").load(state, text)
    batch: list[Found] = []
    cursor = ~min(start, len(s))
    while len(batch) < in_batch and (found := pattern.paid_match_after(state, s, cursor)) is not None:
        assert not isinstance(found, Paused)
        batch.append(found)
        cursor = pattern.cursor_after(found)
    return pattern, pattern.paid_batches(state, s, len(batch) + limit, batch[0] if batch else None, batch[1:])


def _replacement_text(value: Value, dialect: Dialect) -> str:
    text = to_string(value, dialect)
    if text is None:
        raise LibraryError(f"invalid replacement value (a {type_name(value)})")
    return text
