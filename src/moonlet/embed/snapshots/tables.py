"""Tables of the default layout in a snapshot.

A table's cleared keys and notes are saved too. They decide where a new key goes, and how a traversal goes on.
"""

from __future__ import annotations

from functools import partial
from itertools import chain, islice
from math import inf
from typing import TYPE_CHECKING

from moonlet.bytecode.names import shared_string
from moonlet.embed.snapshots.fields import GREATEST_COUNT, VALUE_TYPES, are_values, require
from moonlet.embed.snapshots.graph import Remark, Schema, Weak
from moonlet.runtime.gc.marks import is_collectable
from moonlet.runtime.limits.sizes import TABLE_SIZE, functions_in
from moonlet.runtime.tables.table import NO_ARRAY, Table, double_key, new_table, normal_key, notes_of
from moonlet.runtime.values import Routine, Value
from moonlet.stdlib.restarting import Count

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence

    from moonlet.embed.snapshots.graph import Description, Section
    from moonlet.embed.snapshots.reader import Reader
    from moonlet.embed.snapshots.writer import Writer
    from moonlet.runtime.state import State

schema = Schema()

_NEVER_COLLECTED = frozenset({str, int, float})
# In place of the position of a swept name's heir.
_NO_HEIR, _HEIR_IS_GONE = -1, -2
_LONGEST_NAME = 256
_KEYS_PER_BATCH = 256


class Shape:
    """A metatable, and the keys of a hash part in order. Tables that have the same ones share this."""

    __slots__ = ("has_objects", "keys", "least_index", "metatable")

    def __init__(self, metatable: Table | None, keys: Iterable[object]) -> None:
        self.metatable = metatable
        self.keys: Sequence[object] = tuple(keys)
        self.has_objects = not _NEVER_COLLECTED.issuperset(map(type, self.keys))
        self.least_index: float = 0  # Set when it is read.


def weak_if_cleared(key: Value, value: Value) -> object:
    return Weak(key) if value is None and is_collectable(key) else key


def check_key(state: State, key: Value) -> None:
    require(type((normal_key if state.dialect.has_integers else double_key)(key)) is type(key), "a key is not normal")


@schema.describes_all(Table, "table")
def _describe_tables(writer: Writer, tables: list[Table]) -> tuple[list[int], list[object]]:
    shapes, counts = writer.memos["shapes"], []
    fields: list[object] = []
    for table in tables:
        entries, array = table.hash, table.array
        shape = shapes.get(key := (table.meta, *entries)) or shapes.setdefault(key, Shape(table.meta, entries))
        fields.append(
            Shape(table.meta, map(weak_if_cleared, entries, entries.values())) if shape.has_objects else shape
        )
        fields += entries.values()
        if array is not NO_ARRAY:
            fields += array[1:]
        counts.append(len(entries) + len(array))
        if table.side_notes is not None:
            _describe_notes(writer, table)
    return counts, fields


@schema.describes(Shape)
def _describe_shape(writer: Writer, shape: Shape) -> Description:
    return "shape", (shape.metatable, *shape.keys)


@schema.fills_all("shape", Shape, TABLE_SIZE)
def _fill_shapes(reader: Reader, section: Section) -> None:
    """Nil stands for a cleared key that was garbage."""
    require(are_values(section.fields))
    long_keys: set[tuple[Shape, str]] = set()
    for shape, (metatable, *keys) in reader.rows(section):
        require(metatable is None or type(metatable) is Table)
        shape.metatable, shape.keys, shape.least_index = metatable, keys, inf
        for position, key in enumerate(() if reader.is_fork and {*map(type, keys)} <= {str} else keys):
            if type(key) is str:
                if len(key) <= _LONGEST_NAME:
                    keys[position] = shared_string(key)  # Python finds an attribute quickest by identity.
                else:
                    # Each table would compare it with its twin.
                    require((shape, key) not in long_keys, "a key comes twice")
                    long_keys.add((shape, key))
            elif key is None:
                keys[position] = new_table()
            elif type(key) is float:
                check_key(reader.state, key)
            elif type(key) is int and 0 < key < shape.least_index:
                shape.least_index = key


@schema.fills_all("table", Table, TABLE_SIZE)
def _fill_tables(reader: Reader, section: Section) -> None:
    """Its shape, the value of each key, and the array part."""
    require(reader.state.layout is None, "the state has a hash seed")
    # Each table is seen below to start with a shape, so there are none elsewhere.
    require([type(each) for each in section.fields if type(each) not in VALUE_TYPES] == [Shape] * len(section.objects))
    require(0 not in section.field_counts)
    fields = iter(section.fields)
    for table, count in zip(chain.from_iterable(reader.batches(section.objects)), section.field_counts, strict=True):
        shape = next(fields)
        if type(shape) is not Shape or not 0 < (size := count - len(keys := shape.keys)) < shape.least_index:
            raise ValueError("its parts do not fit together")
        if count - size <= _KEYS_PER_BATCH:
            table.hash = table.__dict__ = dict(zip(keys, fields))  # noqa: B905  # A keyword makes it much slower.
        else:
            table.hash = table.__dict__ = _large_dict(reader, keys, fields)
        table.array = NO_ARRAY if size == 1 < count else [None, *islice(fields, size - 1)]
        table.meta, table.side_notes = shape.metatable, None


def _large_dict(reader: Reader, keys: Sequence[object], values: Iterator[Value]) -> dict[Value, Value]:
    """Numbers can be chosen to collide, so the clock is read on the way."""
    entries: dict[Value, Value] = {}
    for start in range(0, len(keys), _KEYS_PER_BATCH):
        reader.state.meter.check_clock()
        entries.update(zip(keys[start : start + _KEYS_PER_BATCH], values, strict=False))
    return entries


def _describe_notes(writer: Writer, table: Table) -> None:
    notes = notes_of(table)
    counts = notes.cleared, notes.size_at_clear, notes.beyond_border, notes.counted_size
    writer.remark("table notes", table, *counts, notes.dropped_first, len(notes.front or ()), notes.front_size)
    if notes.swept:
        writer.afterwards.append(partial(_describe_swept_names, writer, table))


@schema.fills("table notes", Remark)
def _fill_notes(
    _: Remark,
    table: Table,
    cleared: Count,
    size_at_clear: int,
    beyond_border: Count,
    counted_size: Count,
    dropped_first: bool,
    keys_in_front: Count,
    front_size: Count,
) -> None:
    require(type(table) is Table and table.side_notes is None and keys_in_front <= len(table.hash))
    require(abs(size_at_clear) <= GREATEST_COUNT, "it is out of range")
    notes = notes_of(table)
    notes.cleared, notes.size_at_clear, notes.dropped_first = cleared, size_at_clear, dropped_first
    notes.beyond_border, notes.counted_size = beyond_border, counted_size
    notes.front, notes.front_size = [*islice(table.hash, keys_in_front)][::-1], front_size


def _describe_swept_names(writer: Writer, table: Table) -> None:
    """The table has only their hashes, which differ between processes. Those that matter are held somewhere else."""
    strings = writer.memos["strings"]
    if not strings:
        mains = [each.prototype for each in writer.reached.values() if type(each) is Routine and each.parent is None]
        constants = (function.constants for main in {*mains} for function in functions_in(main))
        held = chain(*(section.fields for section in writer.sections), *constants)
        strings.update({hash(each): each for each in held if type(each) is str})
    positions = {id(key): position for position, key in enumerate(table.hash)} | {id(None): _NO_HEIR}
    for digest, heir in (notes_of(table).swept or {}).items():
        if digest in strings:
            writer.remark("swept name", table, strings[digest], positions.get(id(heir), _HEIR_IS_GONE))


@schema.fills("swept name", Remark)
def _fill_swept_name(_: Remark, reader: Reader, table: Table, name: str, position: int) -> None:
    require(type(table) is Table and position >= _HEIR_IS_GONE)
    listed = reader.memos["keys"]
    if table not in listed:
        listed[table] = [*table.hash, new_table(), None]  # The two negative positions count from the end.
        notes_of(table).swept = {}
    notes_of(table).swept[hash(name)] = listed[table][position]  # type: ignore[index]
