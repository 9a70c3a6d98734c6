"""How the array of a default table grows and shrinks, and takes keys from the dict or gives them back."""

from __future__ import annotations

from moonlet.runtime.limits.long_work import note_pass
from moonlet.runtime.signals import pass_on_interruption
from moonlet.runtime.tables.hash_part import sweep_after_insertion
from moonlet.runtime.tables.table import NO_ARRAY, Table, best_array_size, first_filled, notes_of, shrink_if_hollow

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.values import Value

# An append at a multiple of this takes the slow path, which notices an array that has gone sparse.
APPEND_CHECK_INTERVAL = 256
_SMALL_ARRAY = 64
# Python compares this many nils in the time that a loop here takes for one entry.
_NILS_PER_ENTRY = 16


def growable_array(table: Table) -> list[Value]:
    if table.array is NO_ARRAY:
        table.array = [None]
    return table.array


def insert_index(table: Table, key: int, value: Value) -> None:
    """Add a positive integer key that lies past the array."""
    if key == len(table.array):
        array = growable_array(table)
        array.append(value)
        if key + 1 in table.hash:
            absorb_following_keys(table)
        if not key % APPEND_CHECK_INTERVAL and not key & key - 1 and array[key >> 1] is array[key >> 2] is None:
            _rebalance(table)  # A queue leaves its array empty behind it.
        return
    size = len(table.hash)
    table.hash[key] = value
    is_due = len(table.hash) > size and not size & size + 1
    if is_due and not sweep_after_insertion(table) and _can_afford_rebalance(table):
        _rebalance(table)


def absorb_following_keys(table: Table) -> None:
    array, entries = table.array, table.hash
    while (value := entries.pop(len(array), None)) is not None:
        array.append(value)
    shrink_if_hollow(entries)
    if table.side_notes is not None:
        table.side_notes.forget_order()


def _can_afford_rebalance(table: Table) -> bool:
    """Whether enough has been inserted to pay for a pass over the array."""
    size = len(table.array)
    if size < _SMALL_ARRAY or len(table.hash) * 16 > size:
        return True
    notes = notes_of(table)
    if size < 2 * notes.counted_size:
        return False
    notes.counted_size = size
    return True


def _rebalance(table: Table) -> None:
    entries = table.hash
    note_pass(len(table.array) + len(entries))
    in_array = [key for key, value in enumerate(table.array) if value is not None]
    reach = 2 * (len(in_array) + len(entries))  # No array that is more than half full is longer.
    indexes = [key for key in entries if type(key) is int and key < reach and key > 0 and entries[key] is not None]
    size, _ = best_array_size(in_array + indexes)
    if size == len(table.array) - 1:
        return
    array = growable_array(table)
    for key in in_array:
        if key > size:
            entries[key] = array[key]
    del array[size + 1 :]
    array += [None] * (size + 1 - len(array))
    for key in [key for key in entries if type(key) is int and 0 < key <= size]:
        array[key] = entries.pop(key)
    absorb_following_keys(table)


def first_in_array(table: Table) -> int:
    """`first_filled`, for an array that `next(t)` may be emptying from the front.

    Stores into the array leave no trace, so the nils at its start must be looked at each time. Comparing two lists does
    that as fast as C would: the longer is the greater, unless a value has to be ordered against None.
    """
    array, nils = table.array, table.side_notes and table.side_notes.nils
    try:
        start = len(nils) if nils and array > nils else 1
    except TypeError as error:
        pass_on_interruption(error)
        start = 1
    note_pass(start // _NILS_PER_ENTRY)
    index = first_filled(array, start)
    if nils and start > 1:
        nils += [None] * (index - start)
    elif nils or index > _SMALL_ARRAY:
        notes_of(table).nils = [None] * index if index > _SMALL_ARRAY else None
    return index


def trim_array(table: Table, border: int) -> None:
    """Cut the array at `border` if only nils follow, so that the next `#` and append are quick."""
    array, notes = table.array, notes_of(table)
    if border < notes.beyond_border < len(array) and array[notes.beyond_border] is not None:
        return
    last = len(array) - 1
    while last > border and array[last] is None:
        last -= 1
    note_pass(len(array) - last)
    if last == border:
        del array[border + 1 :]
    else:
        notes.beyond_border = last
