"""`dumps`, and how tables are laid out."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from enum import Enum
from typing import Any

from moonlet.compiler.descent import MAX_NESTING
from moonlet.datafiles.encodings import codec_of_strings
from moonlet.datafiles.spelling import Unwritable, spell, spell_key
from moonlet.datafiles.tables import ITEMS_PER_STORE

# Lua's limit also counts the statement, and the calls that are loading the file.
_DEEPEST = MAX_NESTING - 10
# A small value can stand for an endless text, by referring to its parts many times.
_LONGEST = 1 << 28
# A constructor needs a register for each open table, for its key, and for the items that wait to be stored in it.
# Lua has 250, of which the statement and the innermost value take a few.
_REGISTERS = 240
# A list of so few items needs no more registers than one with keys.
_FEW_ITEMS = 2
_SCALARS = frozenset((str, int, float, bool, type(None)))
_KEYS_SHOWN = 20

# Writes one table. It yields the like for each table within it, so Python's stack does not grow.
_Task = Iterator["_Task"]


def dumps(
    value: object, *, indent: int | str | None = None, assignments: bool = False, encoding: str | None = "utf-8"
) -> str:
    """Write `value` as an expression that `loads` and every Lua can read. For `dofile`, put "return " first.

    With `indent`, a number of spaces or the space itself, each entry has a line of its own. With `assignments`, `value`
    is a dict, and each of its entries becomes the assignment of a global.
    """
    if isinstance(indent, int):
        indent = " " * indent
    if indent is not None and not isinstance(indent, str):
        raise TypeError(f"indent must be an int, a str or None, not {type(indent).__name__}")
    if indent and indent.strip(" \t"):
        raise ValueError(f"indent must consist of spaces and tabs, and {indent!r} does not")
    codec = codec_of_strings(encoding)
    try:
        try:
            return (writer := _Writer(indent, codec, ITEMS_PER_STORE)).text_of(value, assignments)
        except _OutOfRegisters:
            return (writer := _Writer(indent, codec, _FEW_ITEMS)).text_of(value, assignments)
    except Unwritable as error:
        raise error.kind(f"cannot write {writer.describe_path()}: {error.problem}") from None


class _OutOfRegisters(Unwritable):
    def __init__(self) -> None:
        super().__init__(ValueError, "it is nested too deeply for Lua's registers")


class _Writer:
    """A list that would make Lua hold more than `most_items` in registers is written with its keys."""

    def __init__(self, indent: str | None, codec: str, most_items: int) -> None:
        self._pieces: list[str] = []
        self._most_items = most_items
        self._indent = indent
        self._codec = codec
        self._length = 0
        self._path: list[object] = []
        self._open: set[int] = set()
        self._spelt_keys: dict[str, str] = {}
        self._copies: dict[object, object] = {}
        # For a table's id, depth and free registers: the table, which keeps that id its own, and its pieces.
        self._written: dict[tuple[int, int, int], tuple[object, slice]] = {}

    def text_of(self, value: object, as_assignments: bool) -> str:
        tasks = [self._assignments(value) if as_assignments else self._expression(value)]
        while tasks:
            if inner := next(tasks[-1], None):
                tasks.append(inner)
            else:
                tasks.pop()
        return "".join(self._pieces)

    def describe_path(self) -> str:
        shown = "".join(f"[{key!r}]" for key in self._path[:_KEYS_SHOWN])
        return f"value{shown}{'...' if len(self._path) > _KEYS_SHOWN else ''}"

    def _expression(self, value: object) -> _Task:
        if table := self._write("", value, _REGISTERS):
            yield table

    def _assignments(self, variables: object) -> _Task:
        variables = self._plain(variables)
        if not isinstance(variables, Mapping):
            raise Unwritable(TypeError, f"assignments are made from a dict, not from {type(variables).__name__}")
        for key, name, value in self._fields(variables):
            if name.startswith("[") or name == "_ENV":
                raise Unwritable(ValueError, f"{key!r} cannot be the name of a global")
            self._path.append(key)
            if table := self._write(f"{name} = ", value, _REGISTERS):
                yield table
            self._path.pop()
            self._add("\n")

    def _add(self, text: str) -> None:
        self._length += len(text)
        if self._length > _LONGEST:
            raise Unwritable(ValueError, f"the text would be longer than {_LONGEST:,} characters")
        self._pieces.append(text)

    def _write(self, prefix: str, value: object, registers: int) -> _Task | None:
        """A table is left to the task that this returns."""
        if type(value) not in _SCALARS:
            value = self._plain(value)
            if isinstance(value, (dict, list, tuple, Mapping)):
                self._add(prefix)
                return self._table(value, registers)
        self._add(prefix + spell(value, self._codec))
        return None

    def _plain(self, value: object) -> object:
        if isinstance(value, Enum):
            value = value.value
        if isinstance(value, (dict, list)) or not isinstance(value, Mapping):
            return value
        from moonlet.embed.handles import Table  # It brings the runtime with it.

        if not isinstance(value, Table):
            return value
        if value not in self._copies:
            try:
                self._copies[value] = value.to_python()
            except ValueError as error:
                raise Unwritable(ValueError, str(error)) from None
        return self._copies[value]

    def _table(self, table: Any, registers: int) -> _Task:
        """`registers` is how many Lua will have free when it comes to this table."""
        depth = len(self._open)
        if id(table) in self._open:
            raise Unwritable(ValueError, "it contains itself")
        if depth == _DEEPEST:
            raise Unwritable(ValueError, f"it is nested more than {_DEEPEST} levels deep")
        if registers < _FEW_ITEMS:
            raise _OutOfRegisters
        if not table:
            self._add("{}")
            return
        if written := self._written.get((id(table), depth, registers)):
            self._add("".join(self._pieces[written[1]]))
            return
        start = len(self._pieces)
        self._open.add(id(table))
        yield from self._entries(table, depth, registers)
        self._open.remove(id(table))
        self._written[id(table), depth, registers] = table, slice(start, len(self._pieces))

    def _entries(self, table: Any, depth: int, registers: int) -> _Task:
        if self._indent is None:
            before, between, closing = "{", ", ", "}"
        else:
            margin = "\n" + self._indent * depth
            before, between, closing = "{" + margin + self._indent, "," + margin + self._indent, "," + margin + "}"
        entries: Iterator[tuple[Any, str, object]]
        if not isinstance(table, (list, tuple)):
            entries = self._fields(table)
        elif min(len(table), ITEMS_PER_STORE) > min(self._most_items, registers):
            entries = ((index, f"[{index + 1}]", item) for index, item in enumerate(table))
        else:
            entries = ((index, "", item) for index, item in enumerate(table))
        for key, spelt_key, value in entries:
            self._path.append(key)
            if spelt_key:
                inner = self._write(f"{before}{spelt_key} = ", value, registers - 2)
            else:
                inner = self._write(before, value, registers - 1 - key % ITEMS_PER_STORE)
            if inner:
                yield inner
            self._path.pop()
            before = between
        self._add(closing)

    def _fields(self, table: Mapping[Any, object]) -> Iterator[tuple[Any, str, object]]:
        """Each key, its spelling and its value."""
        taken = set()
        for key, value in table.items():
            if type(key) is not str:
                spelt = spell_key(key, self._codec)
            elif not (spelt := self._spelt_keys.get(key, "")):
                spelt = self._spelt_keys[key] = spell_key(key, self._codec)
            if spelt in taken:
                raise Unwritable(ValueError, f"{key!r} and another of its keys are the same to Lua")
            taken.add(spelt)
            yield key, spelt, value
