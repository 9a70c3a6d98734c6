"""Reading and writing a table of either layout, without metamethods."""

from __future__ import annotations

from moonlet.runtime.tables.array_part import (
    absorb_following_keys,
    first_in_array,
    growable_array,
    insert_index,
    trim_array,
)
from moonlet.runtime.tables.hash_part import (
    FEW_CLEARED_KEYS,
    clear_in_hash,
    first_in_hash,
    forget_in_hash,
    next_in_hash,
    search_and_sweep,
)
from moonlet.runtime.tables.table import Notes, OtherLayout, Table, double_key, first_filled, normal_key

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterator, Sequence

    from moonlet.runtime.values import Value


def _other(table: Table) -> OtherLayout:
    assert isinstance(table, OtherLayout)
    return table


def raw_get(table: Table, key: Value) -> Value:
    if type(key) is int:
        if 0 < key < len(table.array):
            return table.array[key]
    elif type(key) is float and 0 < key < len(table.array) and key.is_integer():
        return table.array[int(key)]
    return table.hash.get(key)


def raw_set(table: Table, key: Value, value: Value) -> None:
    if type(table) is not Table:
        return _other(table).set(key, value)
    if type(key) is float or key is None:
        key = normal_key(key)
    if type(key) is int and key > 0:
        if key < len(table.array):
            table.array[key] = value
            return
        if value is not None and table.hash.get(key) is None:
            insert_index(table, key, value)
            return
    if value is not None:
        table.hash[key] = value
    else:
        raw_clear(table, key)


def raw_set_double(table: Table, key: Value, value: Value) -> None:
    """`raw_set` where all numbers are doubles: a key that is large, or the negative zero, stays a float."""
    if type(key) is not float or type(table) is not Table or type(key := double_key(key)) is int:
        raw_set(table, key, value)
    elif value is not None:
        table.hash[key] = value
    elif table.hash.get(key) is not None:
        clear_in_hash(table, key)


def raw_clear(table: Table, key: Value) -> None:
    """`raw_set(key, None)` for code that may be popping a stack: the array shrinks with it."""
    if type(table) is not Table:
        _other(table).set(key, None)
    elif type(key) is int and key > 0:
        last = len(table.array) - 1
        if key < last:
            table.array[key] = None
        elif key == last:
            table.array.pop()
            if table.side_notes is None:
                table.side_notes = Notes()
        elif table.hash.get(key) is not None:
            if table.side_notes is not None and table.side_notes.cleared > FEW_CLEARED_KEYS:
                clear_in_hash(table, key)
            else:
                table.hash[key] = None
    elif key is None or (type(key) is float and type(normal_key(key)) is int):
        raw_set(table, key, None)
    elif table.hash.get(key) is not None:
        clear_in_hash(table, key)


def raw_set_list(table: Table, start: int, values: Sequence[Value]) -> None:
    """Store `values`, nils included, in the array part from key `start` on, as a constructor does."""
    if type(table) is not Table:
        _other(table).set_list(start, values)
    elif start > len(table.array):
        for key, value in enumerate(values, start):
            raw_set(table, key, value)
    elif values:
        size = len(table.array)
        array = growable_array(table)
        array[start : start + len(values)] = values
        if table.hash and len(array) > size:
            for key in range(size, len(array)):
                table.hash.pop(key, None)
            absorb_following_keys(table)


def raw_length(table: Table) -> int:
    if type(table) is not Table:
        return _other(table).length()
    array = table.array
    size = len(array) - 1
    if array[size] is not None or not size:
        return size
    border, absent = 0, size
    while absent - border > 1:
        middle = (border + absent) >> 1
        if array[middle] is None:
            absent = middle
        else:
            border = middle
    trim_array(table, border)
    return border


def raw_next(table: Table, key: Value) -> tuple[Value, Value] | None:
    """The entry after `key`, or the first one if `key` is nil."""
    if type(table) is not Table:
        return _other(table).next(key)
    array = table.array
    if key is None:
        if len(array) == 1:
            return first_in_hash(table) if table.hash else None
        key = 1 if array[1] is not None else first_in_array(table)
    else:
        if type(key) is float and key == key:
            key = normal_key(key)
        if type(key) is not int or not 0 < key < len(array):
            return next_in_hash(table, key)
        key += 1
        if key < len(array) and array[key] is None:
            key = first_filled(array, key)
    return (key, array[key]) if key < len(array) else first_in_hash(table)


def raw_items(table: Table) -> Iterator[tuple[Value, Value]]:
    """Every entry in traversal order. The table must not change meanwhile."""
    for part in (enumerate(table.array), table.hash.items()):
        for entry in part:
            if entry[1] is not None:
                yield entry


def fields_holding(table: Table, ids: Collection[int]) -> list[tuple[str, Value]]:
    """For each value whose id is among `ids`, the first entry that has it under a string."""
    entries = search_and_sweep(table, ids) if type(table) is Table else table.hash.items()
    found: dict[int, tuple[str, Value]] = {}
    for key, value in entries:
        if type(key) is str and id(value) in ids:
            found.setdefault(id(value), (key, value))
    return list(found.values())


def forget_keys(table: Table, keys: Sequence[Value]) -> None:
    """Remove the entries of keys that the collector found dead, so that no traversal is at them."""
    if type(table) is Table:
        forget_in_hash(table, keys)
    else:
        _other(table).forget_keys(keys)
