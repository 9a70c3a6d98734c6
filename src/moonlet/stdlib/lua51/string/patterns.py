"""Lua 5.1's patterns."""

from __future__ import annotations

import math

from moonlet.stdlib.string.patterns import Pattern
from moonlet.stdlib.string.patterns.syntax import Syntax

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import ClassVar

    from moonlet.stdlib.string.cache import PayForItem
    from moonlet.stdlib.string.patterns.matcher import Found


class _Syntax(Syntax):
    __slots__ = ()

    classes: ClassVar = {letter: members for letter, members in Syntax.classes.items() if letter not in "gG"}
    max_depth = math.inf
    invalid_capture = "invalid capture index"
    incomplete_balance = "unbalanced pattern"
    known_sets: ClassVar = {}

    def __init__(self, text: str, pay_for_item: PayForItem) -> None:
        """A pattern is a C string, so a zero byte ends it."""
        super().__init__(text.partition("\0")[0], pay_for_item)


class Pattern51(Pattern):
    """An empty match counts even where a longer one has just ended, as it does for `re`."""

    _syntax_class = _Syntax

    def cursor_after(self, found: Found) -> int:
        start, end = found.span()
        return end if start == end else ~end

    def _without_uncounted(self, matches: Iterator[Found], cursor: int) -> Iterator[Found]:
        return matches if cursor < 0 else (found for found in matches if found.end() != cursor)
