"""The expressions that count as data: literals, constructors, earlier variables, and the spellings of odd numbers.

A rule is a generator. It yields the rule for whatever nests within it, so Python's stack does not grow.
"""

from __future__ import annotations

import math
from collections.abc import Generator
from typing import Any, NoReturn

from moonlet.compiler.descent import MAX_NESTING
from moonlet.compiler.lexer import NAME
from moonlet.compiler.literals import LITERALS
from moonlet.datafiles.fields import (
    CLOSING,
    EMPTY,
    ESCAPED,
    FIELD,
    FLOAT,
    INTEGER,
    NUMBER_KEY,
    OPENING,
    OTHER_NUMBER,
    PLAIN,
    TEXT_KEY,
    WORD,
    WORDS,
    Keys,
    other_number,
    read_numbers,
    unescape,
)
from moonlet.datafiles.tables import ITEMS_PER_STORE, BooleanKey, Drafts, float_key, shape
from moonlet.datafiles.tokens import Tokens
from moonlet.numeric.arithmetic import MAX_INTEGER, MIN_INTEGER, divide, negate

Rule = Generator["Rule", Any, Any]
# Where a variable or a field is kept: a dict, and the key in it.
Place = tuple[dict[Any, Any], Any]

_MATH = {"huge": math.inf, "maxinteger": MAX_INTEGER, "mininteger": MIN_INTEGER}
_NUMBERS = (int, float)
_ITEMS_BEFORE_A_RUN = 4
# Beside the groups of FIELD: the end of a table that the pattern missed, and that is the current token.
_CLOSING_TOKEN = CLOSING + 1


def run(rule: Rule) -> Any:
    rules, result = [rule], None
    while rules:
        try:
            rules.append(rules[-1].send(result))
            result = None
        except StopIteration as finished:
            rules.pop()
            result = finished.value
    return result


class Expressions(Tokens):
    __slots__ = ("_depth", "_keys", "drafts", "scopes")

    def __init__(self, source: str, chunk_name: str, codec: str, gives_bytes: bool) -> None:
        super().__init__(source, chunk_name, codec, gives_bytes)
        self._depth = 0
        self._keys = Keys(self.decode)
        self.drafts = Drafts()
        # The globals, and then the locals of each open block.
        self.scopes: list[dict[str, Any]] = [{}]

    def descend(self, position: int) -> None:
        self._depth += 1
        if self._depth > MAX_NESTING:
            self.fail(f"nested more than {MAX_NESTING} levels deep", position)

    def ascend(self) -> None:
        self._depth -= 1

    def expression(self) -> Rule:
        value = yield from self._signed()
        if self.kind != "/":
            return value
        position = self.start
        self.advance()
        divisor = yield from self._signed()
        if type(value) not in _NUMBERS or type(divisor) not in _NUMBERS or abs(divisor) not in (0, math.inf):
            self.fail("operators are not data, except for a division by zero or infinity, as in 1/0", position)
        return divide(value, divisor)

    def _signed(self) -> Rule:
        position = self.start
        signs = 0
        while self.accept("-"):
            signs += 1
        if self.kind in LITERALS:
            value = self.value
            self.advance()
        elif self.kind == "{":
            value = yield self._constructor()
        elif self.kind == "(":
            value = yield self._enclosed(")")
        elif self.kind is NAME:
            value = yield from self._variable()
        else:
            self.fail_expecting("a value")
        if signs and type(value) not in _NUMBERS:
            self.fail("only a number can be negative", position)
        return negate(value) if signs % 2 else value

    def _enclosed(self, closing: str) -> Rule:
        self.descend(self.start)
        self.advance()
        value = yield from self.expression()
        self.expect(closing)
        self.ascend()
        return value

    # Variables

    def scope_of(self, name: str) -> dict[str, Any]:
        return next((scope for scope in reversed(self.scopes) if name in scope), self.scopes[0])

    def _variable(self) -> Rule:
        position, name = self.start, self.value
        if name in self.scope_of(name):
            entries, key = yield from self.place()
            return entries.get(key)
        self.advance()
        if name != "math" or not self.accept("."):
            self._fail_unknown(name, position)
        field = self.expect_name()
        if field not in _MATH:
            self._fail_unknown(f"math.{field}", position)
        return _MATH[field]

    def place(self) -> Generator[Rule, Any, Place]:
        """A name, and the fields that follow it."""
        start = self.start
        name = self.expect_name()
        entries: dict[Any, Any] = self.scope_of(name)
        key: object = name
        if name not in entries and self.kind in (".", "["):
            self._fail_unknown(name, start)
        while self.kind in (".", "["):
            table = entries.get(key)
            if not isinstance(table, (list, dict)):
                self.fail(f"{self.quote(self._source[start : self.start].rstrip())} is not a table")
            entries = self.drafts.entries_of(table, self.start)
            key = self._keys[self.expect_name()] if self.accept(".") else (yield from self._bracketed_key())
        return entries, key

    def _fail_unknown(self, name: str, position: int) -> NoReturn:
        reason = "calls are not data" if self.kind in ("(", ":") else "nothing before it assigns it"
        self.fail(f"unknown name {self.quote(name)} ({reason})", position)

    # Tables

    def _bracketed_key(self) -> Rule:
        position = self.start
        key = yield self._enclosed("]")
        if isinstance(key, (list, dict)):
            self.fail("a table cannot be a key in Python", position)
        if key is None or key != key:
            self.fail(f"{'nil' if key is None else 'NaN'} cannot be a key", position)
        if type(key) is float:
            return float_key(key)
        return BooleanKey(key) if type(key) is bool else key

    def _any_field(self) -> Rule:
        """Gives the key, which is None for an item of the list, and the value."""
        key = None
        if self.kind == "[":
            key = yield from self._bracketed_key()
            self.expect("=")
        elif self.kind is NAME:
            position = self.start
            name = self.expect_name()
            if self.accept("="):
                key = self._keys[name]
            else:
                self.advance_from(position)
        return key, (yield from self.expression())

    def _after_separator(self) -> int:
        """Where the next field starts."""
        if self.kind not in (",", ";", "}"):
            self.fail_expecting("',' or '}'")
        return self.start if self.kind == "}" else self._position

    def _constructor(self) -> Rule:
        """One loop for a table and those within it, because this is where the time goes and Python's calls are slow."""
        source, keys, decode, match_field = self._source, self._keys, self.decode, FIELD.match
        must_decode = self.gives_bytes or not source.isascii()
        opening, position = self.start, self._position
        self.descend(opening)
        items: list[Any] = []
        fields: dict[Any, Any] = {}
        is_simple = True  # It has no nil, and the keys of its fields are strings.
        outer: list[tuple[Any, list[Any], dict[Any, Any], bool, int]] = []
        found: Any
        key: Any
        value: Any
        while True:
            found = match_field(source, position)
            kind, position = found.lastindex, found.end()
            if kind is None:
                self.advance_from(position)
                if self.kind == "}":
                    kind = _CLOSING_TOKEN
            if kind is None:
                key, value = yield from self._any_field()
                position = self._after_separator()
                is_simple = False
            elif kind < CLOSING:
                key, number, text = found.group(TEXT_KEY, NUMBER_KEY, kind)
                if key is not None:
                    key = keys[key]
                elif number is not None:
                    key, is_simple = float_key(float(number)) if "." in number else int(number), False
                if kind == PLAIN:
                    value = decode(text[1:-1]) if must_decode else text[1:-1]
                elif kind <= FLOAT:
                    value = int(text) if kind == INTEGER else float(text)
                    if key is None and len(items) >= _ITEMS_BEFORE_A_RUN:
                        items.append(value)
                        position = read_numbers(source, position, items)
                        continue
                elif kind == OPENING:
                    outer.append((key, items, fields, is_simple, opening))
                    items, fields, is_simple, opening = [], {}, True, position - 1
                    self.descend(opening)
                    continue
                elif kind == WORD:
                    value = WORDS[text]
                    is_simple = is_simple and value is not None
                elif kind == EMPTY:
                    self.descend(found.start(EMPTY))
                    self.ascend()
                    value = {}
                elif kind == OTHER_NUMBER:
                    value = other_number(text)
                else:
                    value = decode(unescape(text) if kind == ESCAPED else text)
            else:
                self.ascend()
                if is_simple and not (items and fields):
                    value = items or fields
                else:
                    value = shape(items, fields, self.fail, opening)
                if not outer:
                    self.advance_from(found.end(CLOSING) if kind == CLOSING else self._position)
                    return value
                key, items, fields, is_simple, opening = outer.pop()
                if kind == _CLOSING_TOKEN:
                    self.advance()
                    position = self._after_separator()
            if key is None:
                items.append(value)
            elif type(key) is int and 0 < key <= len(items) // ITEMS_PER_STORE * ITEMS_PER_STORE:
                items[key - 1] = value  # Lua has stored that item already, so the field wins.
            else:
                fields[key] = value
