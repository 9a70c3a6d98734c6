"""Deep copies of tables as dicts and lists, at a cost that the limits bound."""

from __future__ import annotations

from itertools import islice
from sys import maxsize
from typing import TYPE_CHECKING, Any

from moonlet.runtime.limits.meter import Budget
from moonlet.runtime.limits.sizes import ARRAY_SLOT_SIZE, HASH_SLOT_SIZE, NUMBER_SIZE, STRING_SIZE, TABLE_SIZE
from moonlet.runtime.signals import LimitReached
from moonlet.runtime.tables.access import raw_items
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import Boolean, LightUserdata, is_true, type_name
from moonlet.stdlib.modules.markers import ARRAY, NULL

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from moonlet.embed.host import Host
    from moonlet.runtime.state import State
    from moonlet.runtime.values import Value

_ENTRIES_BETWEEN_CLOCK_CHECKS = 4096
# A dict is several times the size of an array with holes. A copy may be this many times the memory limit.
_LARGEST_COPY = 2
# A list may have as many holes as elements, and this many more.
_SPARE_HOLES = 16
# The field of a metatable that marks an exact dict, as `ARRAY` does a list.
DICT = "__dict"


def entries_of(state: State, table: Table) -> Iterator[tuple[Value, Value]]:
    """`raw_items`, looking at the clock on the way."""
    entries = raw_items(table)
    while batch := list(islice(entries, _ENTRIES_BETWEEN_CLOCK_CHECKS)):
        yield from batch
        if len(batch) == _ENTRIES_BETWEEN_CLOCK_CHECKS:
            state.meter.check_clock()


def count_and_length(entries: Iterable[tuple[Value, Value]]) -> tuple[int, int | None]:
    """How many there are, and the length of a list of them, with None in its holes, if they can be one."""
    count = highest = 0
    can_be_list = True
    for key, _ in entries:
        count += 1
        if type(key) is not int or key < 1:
            can_be_list = False
        elif key > highest:
            highest = key
    return count, highest if can_be_list and highest <= 2 * count + _SPARE_HOLES else None


def is_list(table: Table, count: int, length: int | None) -> bool:
    """For where no type says so."""
    if length is None or _is_marked(table, DICT):
        return False
    return 0 < count == length or _is_marked(table, ARRAY)


def _is_marked(table: Table, mark: str) -> bool:
    return table.meta is not None and is_true(table.meta.hash.get(mark))


def is_null(value: Value) -> bool:
    return type(value) is LightUserdata and value == NULL


def check_size_of_copy(size: int, memory_limit: int | None) -> None:
    if memory_limit is not None and size > _LARGEST_COPY * memory_limit:
        raise LimitReached("memory")


def copy_table(host: Host, root: Table) -> Any:
    return Copier(host).copy(root)


def plain_copy(host: Host, value: Value) -> Any:
    """A copy that refers to nothing in the state. It cannot fail: no limit applies, and the state may be closed."""
    with host.lock:
        meter, memory = host.state.meter, host.state.memory
        budget, credit = meter.switch_to(Budget()), memory.credit
        try:
            memory.credit = maxsize
            return _PlainCopier(host).copy(value)
        finally:
            memory.credit = credit
            meter.switch_to(budget)


class Copier:
    """Every table, string and function is converted once, however often it is referred to."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._copies: dict[int, Any] = {}
        self._unfilled: list[Table] = []
        self._size = 0
        self._plain_float = host.plain_float
        self._memory_limit = host.state.collector.limit

    def copy(self, root: Value) -> Any:
        copy = self._convert(root)
        while self._unfilled:
            self._fill(self._unfilled.pop())
        return copy

    def size_with_strings(self) -> int:
        """Of the copies made so far, for when they outlive the tables."""
        size = self._size
        for copy in self._copies.values():
            if type(copy) is list or type(copy) is dict:
                members = [*copy, *copy.values()] if type(copy) is dict else copy
                size += TABLE_SIZE + sum(STRING_SIZE + len(each) for each in members if type(each) in (str, bytes))
        return size

    def _convert(self, value: Value) -> Any:
        if type(value) is int or type(value) is self._plain_float:
            return value
        converter = self._host.converter
        if type(value) is str and converter.plain_text and value.isascii():
            return value
        if type(value) is float:
            return converter.to_python(value)
        copy = self._copies.get(id(value))
        if copy is None:
            copy = self._empty_copy(value) if isinstance(value, Table) else self._single_value(value)
            self._copies[id(value)] = copy
        return copy

    def _empty_copy(self, table: Table) -> Any:
        state = self._host.state
        count, length = count_and_length(entries_of(state, table))
        is_sequence = is_list(table, count, length)
        state.charge(1 + count)
        self._size += count * (ARRAY_SLOT_SIZE if is_sequence else HASH_SLOT_SIZE + NUMBER_SIZE)
        check_size_of_copy(self._size, self._memory_limit)
        self._unfilled.append(table)
        return [None] * (length or 0) if is_sequence else {}

    def _fill(self, table: Table) -> None:
        copy, convert = self._copies[id(table)], self._convert
        entries = entries_of(self._host.state, table)
        if _is_marked(table, ARRAY) or _is_marked(table, DICT):
            entries = ((key, None if is_null(value) else value) for key, value in entries)
        if type(copy) is list:
            for key, value in entries:
                copy[key - 1] = convert(value)
            return
        for key, value in entries:
            # A dict or a list cannot be a key, so a table is not copied there.
            key = self._single_value(key) if isinstance(key, Table) else convert(key)
            copy[self._repeated_key(key) if key in copy else key] = convert(value)

    def _single_value(self, value: Value) -> Any:
        return self._host.converter.to_python(value)

    def _repeated_key(self, key: object) -> object:
        raise ValueError(f"a table has two keys that are both {key!r} to Python")


class _PlainCopier(Copier):
    """Gives a description in place of whatever is not data."""

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self._memory_limit = None

    def _single_value(self, value: Value) -> Any:
        if type(value) is str or type(value) is Boolean:
            try:
                return super()._single_value(value)
            except UnicodeError:
                return self._host.converter.describe(str(value))
        return f"<Lua {type_name(value)} at {id(value):#x}>"

    def _repeated_key(self, key: object) -> object:
        return f"<Lua key {key!r}>"
