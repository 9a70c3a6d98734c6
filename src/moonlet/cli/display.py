"""How the prompt shows a table in a terminal: as a constructor, as far as a screen or two will hold.

It reads tables raw. The only Lua code that it runs is `__tostring`.
"""

from __future__ import annotations

from heapq import nsmallest
from itertools import count, takewhile
from typing import NamedTuple

from moonlet.cli.session import Failure, Session
from moonlet.compiler.lexer import is_name
from moonlet.inspect.labels import character_start, label, printable, quote
from moonlet.runtime.tables.access import raw_get, raw_items
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import Value, first, is_function
from moonlet.stdlib import base
from moonlet.stdlib.text import scalar_text

_MOST_DEPTH = 6
# Of the table itself, of each one in it, and of all those together.
_MOST_ENTRIES, _MOST_INNER_ENTRIES, _MOST_IN_ALL = 100, 30, 300
_LONGEST_TEXT = 200
_INDENT = "  "


class _Constructor(NamedTuple):
    """Each field is a key with its "=", or nothing, and a value."""

    fields: list[tuple[str, _Shown]]


_Shown = str | _Constructor


class _Entries(NamedTuple):
    """The first items of a table's sequence, its first other entries, and how many entries it has in all."""

    items: list[Value]
    others: list[tuple[Value, Value]]
    size: int


def displayed(session: Session, value: Value, width: int) -> Value:
    """What `print` should get in place of `value`."""
    if not isinstance(value, Table) or session.state.metafield(value, "__tostring") is not None:
        return value
    return _lay_out(_Reader(session).read(value, ()), "", 0, width).encode().decode("latin-1")


class _Reader:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._entries_left = _MOST_IN_ALL
        self._known: dict[Table, _Entries] = {}  # A large table may be referred to many times.

    def read(self, value: Value, outer: tuple[Table, ...]) -> _Shown:
        if not isinstance(value, Table) or self._session.state.metafield(value, "__tostring") is not None:
            return self._text(value)
        if value in outer:
            return "<cycle>"
        if value not in self._known:
            self._known[value] = _entries_of(value)
        items, others, size = self._known[value]
        most = min(_MOST_INNER_ENTRIES, self._entries_left) if outer else _MOST_ENTRIES
        if size and (not most or len(outer) >= _MOST_DEPTH):
            return "{...}"
        items = items[: most - min(len(others), most // 2)]  # A long list leaves room for the fields.
        others = others[: most - len(items)]
        self._entries_left -= len(items) + len(others) if outer else 0
        fields = [("", self.read(item, (*outer, value))) for item in items]
        fields += [(f"{self._key(key)} = ", self.read(item, (*outer, value))) for key, item in others]
        if size > len(fields):
            fields.append(("", f"<{size - len(fields):,} more>"))
        return _Constructor(fields)

    def _key(self, key: Value) -> str:
        return key if is_name(key) and len(key) <= _LONGEST_TEXT else f"[{self._text(key)}]"

    def _text(self, value: Value) -> str:
        dialect = self._session.state.dialect
        if type(value) is str:
            start, rest = _cut(value)
            return quote(start) + rest
        if is_function(value) or scalar_text(value, dialect) is not None:
            return label(value, dialect)
        try:
            text = first(self._session.call(base.library.functions["tostring"], value, with_traceback=False))
        except Failure as failure:
            text = f"<error in __tostring: {failure.message}>"
        start, rest = _cut(text if type(text) is str else label(text, dialect))
        return printable(start) + rest


def _cut(text: str) -> tuple[str, str]:
    """What is shown of a Lua string, and a note for the rest."""
    if len(text) <= _LONGEST_TEXT:
        return text, ""
    return text[: character_start(text, _LONGEST_TEXT)], f"... <{len(text):,} bytes>"


def _entries_of(table: Table) -> _Entries:
    length = sum(1 for _ in takewhile(lambda key: raw_get(table, key) is not None, count(1)))
    others = [entry for entry in raw_items(table) if type(entry[0]) is not int or not 0 < entry[0] <= length]
    items = [raw_get(table, key) for key in range(1, min(length, _MOST_ENTRIES) + 1)]
    return _Entries(items, nsmallest(_MOST_ENTRIES, others, key=_rank), length + len(others))


def _rank(entry: tuple[Value, Value]) -> tuple[int, Value]:
    """Numbers, then strings, then the rest as they come."""
    key = entry[0]
    return (0, key) if type(key) in (int, float) else (1, key) if type(key) is str else (2, 0)


def _one_line(shown: _Shown) -> str:
    if isinstance(shown, str):
        return shown
    return "{" + ", ".join(key + _one_line(value) for key, value in shown.fields) + "}"


def _lay_out(shown: _Shown, indent: str, column: int, width: int) -> str:
    """On one line if that fits after `column`. Otherwise each field has its own, but plain items share theirs."""
    text = _one_line(shown)
    if isinstance(shown, str) or not shown.fields or column + len(text) < width:
        return text
    inner, lines, is_open = indent + _INDENT, ["{"], False
    for key, value in shown.fields:
        text = key + _lay_out(value, inner, len(inner + key), width) + ","
        is_plain = not key and isinstance(value, str)
        if is_open and is_plain and len(lines[-1]) + len(text) < width:
            lines[-1] += " " + text
        else:
            lines.append(inner + text)
        is_open = is_plain
    return "\n".join([*lines, indent + "}"])
