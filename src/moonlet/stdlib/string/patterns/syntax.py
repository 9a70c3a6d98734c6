"""Parses a pattern into a flat list of items, each a kind and an operand.

Lua finds a fault in a pattern only when matching gets that far, so a fault becomes the last item.
A set of characters is the string of its members, in order.
"""

from __future__ import annotations

import re

from moonlet.stdlib.string.cache import LONGEST_CACHED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any, ClassVar, TypeAlias

    from moonlet.stdlib.string.cache import PayForItem

    Item: TypeAlias = tuple[int, Any]

(
    LITERAL,  # Its operand is the text.
    ONE,  # These five take a set: x, x?, x*, x+ and x-.
    OPTIONAL,
    ANY_NUMBER,
    AT_LEAST_ONE,
    FEWEST,
    OPEN,  # These four take a capture's number.
    CLOSE,
    POSITION,
    BACK_REFERENCE,
    FRONTIER,  # A set.
    BALANCED,  # The two delimiters.
    END,
    FAULT,  # The error message.
) = range(14)

MAX_CAPTURES = 32
# Lua's matcher recurses once for each of these items that takes part in a match.
NESTING = frozenset((OPTIONAL, ANY_NUMBER, AT_LEAST_ONE, FEWEST, OPEN, CLOSE, POSITION))

EVERYTHING = "".join(map(chr, range(256)))
_ALL_BYTES = EVERYTHING.encode("latin-1")


def complement(members: str) -> str:
    return _ALL_BYTES.translate(None, members.encode("latin-1")).decode("latin-1")


def _span(low: str, high: str) -> str:
    return EVERYTHING[ord(low) : ord(high) + 1]


def _union(sets: Iterable[str]) -> str:
    return complement(complement("".join(sets)))


def _classes() -> dict[str, str]:
    digits, upper, lower, visible = _span("0", "9"), _span("A", "Z"), _span("a", "z"), _span("!", "~")
    classes = {
        "a": upper + lower,
        "c": _span("\x00", "\x1f") + "\x7f",
        "d": digits,
        "g": visible,
        "l": lower,
        "p": complement(complement(visible) + digits + upper + lower),
        "s": "\t\n\v\f\r ",
        "u": upper,
        "w": digits + upper + lower,
        "x": digits + "ABCDEFabcdef",
        "z": "\0",
    }
    return classes | {letter.upper(): complement(members) for letter, members in classes.items()}


_REPEATS = {"?": OPTIONAL, "*": ANY_NUMBER, "+": AT_LEAST_ONE, "-": FEWEST}
_ORDINARY_RUN = re.compile(r"[^$%()*+\-.?[]+(?![*+\-?])")
_MOST_KNOWN_SETS = 256


class _Fault(Exception):
    pass


class Syntax:
    """`unfinished` and `positions` hold capture numbers, which count from 1."""

    # These differ between versions.
    classes: ClassVar[dict[str, str]] = _classes()
    max_depth: float = 200
    invalid_capture = "invalid capture index %{}"
    incomplete_balance = "malformed pattern (missing arguments to '%b')"
    # By the text between their brackets. Patterns that a script builds differ in their literals, and seldom in these.
    known_sets: ClassVar[dict[str, str]] = {}

    __slots__ = (
        "_literal",
        "_pay_for_item",
        "capture_count",
        "is_anchored",
        "items",
        "positions",
        "text",
        "unfinished",
    )

    def __init__(self, text: str, pay_for_item: PayForItem) -> None:
        self.items: list[Item] = []
        self.is_anchored = text.startswith("^")
        self.capture_count = 0
        self.unfinished: list[int] = []
        self.positions: list[int] = []
        self.text = text
        self._pay_for_item = pay_for_item
        self._literal: list[str] = []
        position = int(self.is_anchored)
        try:
            while position < len(text):
                pay_for_item()
                position = self._read_item(position)
        except _Fault as fault:
            self._add(FAULT, str(fault))
        if self._literal:
            self._end_literal()

    def _add(self, kind: int, operand: object) -> None:
        if self._literal:
            self._end_literal()
        self.items.append((kind, operand))

    def _end_literal(self) -> None:
        self.items.append((LITERAL, "".join(self._literal)))
        self._literal.clear()

    def _read_item(self, position: int) -> int:
        text = self.text
        character = text[position]
        if character == "%":
            letter = text[position + 1 : position + 2]
            if not letter:
                raise _Fault("malformed pattern (ends with '%')")
            if letter in "bf0123456789":
                return self._read_special(letter, position + 2)
            members = self.classes.get(letter, letter)
            position += 2
        elif character == "(":
            return position + self._open_capture(text.startswith("()", position))
        elif character == ")":
            if not self.unfinished:
                raise _Fault("invalid pattern capture")
            self._add(CLOSE, self.unfinished.pop())
            return position + 1
        elif character == "[":
            members, position = self._read_set(position + 1)
        elif character == "$" and position + 1 == len(text):
            self._add(END, None)
            return position + 1
        elif run := _ORDINARY_RUN.match(text, position):
            self._literal.append(run[0])
            return run.end()
        else:
            members = EVERYTHING if character == "." else character
            position += 1
        kind = _REPEATS.get(text[position : position + 1], ONE)
        if kind == ONE and len(members) == 1:
            self._literal.append(members)
        else:
            self._add(kind, members)
        return position if kind == ONE else position + 1

    def _open_capture(self, is_position: bool) -> int:
        """Returns the item's length."""
        if self.capture_count == MAX_CAPTURES:
            raise _Fault("too many captures")
        self.capture_count += 1
        (self.positions if is_position else self.unfinished).append(self.capture_count)
        self._add(POSITION if is_position else OPEN, self.capture_count)
        return 2 if is_position else 1

    def _read_special(self, letter: str, position: int) -> int:
        if letter == "b":
            if position + 2 > len(self.text):
                raise _Fault(self.incomplete_balance)
            self._add(BALANCED, self.text[position : position + 2])
            return position + 2
        if letter == "f":
            if not self.text.startswith("[", position):
                raise _Fault("missing '[' after '%f' in pattern")
            members, position = self._read_set(position + 1)
            self._add(FRONTIER, members)
            return position
        number = int(letter)
        if not 1 <= number <= self.capture_count or number in self.unfinished:
            raise _Fault(self.invalid_capture.format(number))
        if number in self.positions:
            self._add(ONE, "")  # A position equals no text.
        else:
            self._add(BACK_REFERENCE, number)
        return position

    def _read_set(self, position: int) -> tuple[str, int]:
        """`position` is just past the opening bracket."""
        text = self.text
        first = end = position + text.startswith("^", position)
        while end == first or not text.startswith("]", end):
            self._pay_for_item()
            if end >= len(text):
                raise _Fault("malformed pattern (missing ']')")
            end += 2 if text[end] == "%" else 1
        if len(text) > LONGEST_CACHED:
            return self._members(position, end), end + 1
        members = self.known_sets.get(text[position:end])
        if members is None:
            if len(self.known_sets) >= _MOST_KNOWN_SETS:
                self.known_sets.clear()
            members = self.known_sets[text[position:end]] = self._members(position, end)
        return members, end + 1

    def _members(self, position: int, end: int) -> str:
        text = self.text
        is_negated = text[position] == "^"
        position += is_negated
        parts = set()
        while position < end:
            self._pay_for_item()
            if text[position] == "%":
                parts.add(self.classes.get(text[position + 1], text[position + 1]))
                position += 2
            elif text[position + 1] == "-" and position + 2 < end:
                parts.add(_span(text[position], text[position + 2]))
                position += 3
            else:
                parts.add(text[position])
                position += 1
        members = _union(parts)
        return complement(members) if is_negated else members
