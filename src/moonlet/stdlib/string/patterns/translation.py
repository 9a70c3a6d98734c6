"""Translates a regular pattern for `re`.

The *partial* form is for a window onto a longer subject. In it every item also matches at the window's end.
So a match that ends earlier never looked that far and is the true one, and a match that ends there shows
that the true one does not start before it.

`re` cannot count, so `%b` is written out to a fixed depth. That is exact for a subject that `nests_shallowly`.
"""

from __future__ import annotations

import functools
import re

from moonlet.stdlib.string.patterns.analysis import is_possessive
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
    complement,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.stdlib.string.patterns.syntax import Item

_FIXED = {OPEN: "(", CLOSE: ")", POSITION: "()", END: r"\Z"}
_QUANTIFIERS = {ONE: "", OPTIONAL: "?", ANY_NUMBER: "*", AT_LEAST_ONE: "+", FEWEST: "*?"}
_POSSESSIVE_QUANTIFIERS = {OPTIONAL: "?+", ANY_NUMBER: "*+", AT_LEAST_ONE: "++", FEWEST: "*+"}
DEEPEST_NESTING = 4


def translate(items: list[Item], partial: bool = False) -> re.Pattern[str]:
    pieces = []
    is_first = True
    for index, (kind, operand) in enumerate(items):
        if kind in _FIXED:
            pieces.append(_FIXED[kind])
            continue
        if kind == LITERAL:
            pieces.append(_partial_literal(operand, is_first) if partial else re.escape(operand))
        elif kind == BACK_REFERENCE:
            pieces.append(f"(?:\\{operand})")
        elif kind == BALANCED:
            pieces.append(_balanced(*operand))
        elif kind == FRONTIER:
            pieces.append(f"(?:{_frontier(operand)}|\\Z)" if partial else _frontier(operand))
        else:
            quantifiers = _POSSESSIVE_QUANTIFIERS if is_possessive(items, index) else _QUANTIFIERS
            piece = _character_class(operand) + quantifiers[kind]
            if kind == AT_LEAST_ONE and is_first:
                # `re` scans quickly for a leading class, but not for a leading repeat.
                piece = _character_class(operand) * 2 + quantifiers[ANY_NUMBER]
            pieces.append(f"(?:{piece}|\\Z)" if partial and kind in (ONE, AT_LEAST_ONE) and not is_first else piece)
        is_first = False
    return re.compile("".join(pieces), re.DOTALL)


def _partial_literal(text: str, is_first: bool) -> str:
    """The first character of a pattern needs no alternative: any start within the window can see it."""
    head, rest = (text[0], text[1:]) if is_first else ("", text)
    too_near_the_end = f".{{0,{len(rest) - 1}}}+\\Z" if len(rest) > 1 else r"\Z"
    return re.escape(head) + (f"(?:{re.escape(rest)}|{too_near_the_end})" if rest else "")


def _balanced(opener: str, closer: str) -> str:
    others = f"[^{_ranges(opener + closer)}]*+"
    opener, closer = re.escape(opener), re.escape(closer)
    pair = opener + others + closer
    for _ in range(DEEPEST_NESTING - 1 if opener != closer else 0):
        # Atomic, because a possessive repeat of a group loses its place in some releases of Python 3.11.
        pair = f"{opener}{others}(?>(?:{pair}{others})*){closer}"
    return pair


def nests_shallowly(subject: str, delimiters: str) -> bool:
    """Whether no pair of these delimiters is deeper than a translated `%b` can follow."""
    if delimiters[0] == delimiters[1] or subject.count(delimiters[0]) <= DEEPEST_NESTING:
        return True
    pair = delimiters.encode("latin-1")
    outline = subject.encode("latin-1").translate(None, complement(delimiters).encode("latin-1"))
    for _ in range(DEEPEST_NESTING):
        outline = outline.replace(pair, b"")
    return pair not in outline


def _frontier(members: str) -> str:
    """Beyond either end of the subject Lua sees a zero byte."""
    if "\0" in members:
        others = _character_class(complement(members))
        return f"(?<={others})(?!{others})"
    return f"(?<!{_character_class(members)})(?={_character_class(members)})"


@functools.lru_cache(maxsize=256)
def _character_class(members: str) -> str:
    if len(members) == len(EVERYTHING):
        return "."
    if not members or len(members) > len(EVERYTHING) // 2:
        return f"[^{_ranges(complement(members))}]"
    return f"[{_ranges(members)}]"


def _ranges(members: str) -> str:
    codes = set(members.encode("latin-1"))
    lows = sorted(code for code in codes if code - 1 not in codes)
    highs = sorted(code for code in codes if code + 1 not in codes)
    pairs = zip(lows, highs, strict=True)
    return "".join(f"\\x{low:02x}" if low == high else f"\\x{low:02x}-\\x{high:02x}" for low, high in pairs)
