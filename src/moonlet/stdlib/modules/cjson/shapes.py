"""Whether a table is written as an array or as an object, and with which members."""

from __future__ import annotations

from functools import partial

from moonlet.runtime.limits.long_work import check_clock_after
from moonlet.runtime.limits.sizes import ARRAY_SLOT_SIZE, NUMBER_SIZE
from moonlet.runtime.signals import LibraryError
from moonlet.runtime.tables.access import raw_get, raw_length
from moonlet.runtime.values import FALSE, Value, is_true
from moonlet.stdlib.modules.cjson.settings import GREATEST_C_INT
from moonlet.stdlib.modules.markers import ARRAY, ARRAY_IF_EMPTY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from moonlet.runtime.state import State
    from moonlet.runtime.tables.table import Table
    from moonlet.stdlib.modules.cjson.settings import Settings

# Entries that are looked at in the time of a step.
_ENTRIES_PER_STEP = 4


def members_of(state: State, settings: Settings, table: Table) -> tuple[Iterable[Value], bool]:
    """The values of an array and False, or the keys of an object and True.

    Another call may change the table during a turn of the event loop, so this never gives one of its own parts.
    """
    metatable, array, entries = table.meta, table.array, table.hash
    if metatable is not None and is_true(metatable.hash.get(ARRAY)):
        return _values_up_to(table, raw_length(table)), False
    values = array[1:]
    # `all` is the quickest way to see that there is no nil, though it also stops at a zero.
    if values and not all(values):
        values = [value for value in values if value is not None]
    keys = [key for key, value in entries.items() if value is not None] if entries else []
    slots = len(array) + len(entries)
    if slots > _ENTRIES_PER_STEP:
        count = len(values) + len(keys)
        state.charge(count // _ENTRIES_PER_STEP, ARRAY_SLOT_SIZE * count)
        check_clock_after(slots)  # Nils cost no steps, since how many a table keeps depends on the JIT.

    if values:
        if not keys and len(values) == len(array) - 1:
            return values, False
        state.allocate((ARRAY_SLOT_SIZE + NUMBER_SIZE) * len(values))
        keys[:0] = [index for index, value in enumerate(array) if value is not None]
    if not keys:
        is_marked = metatable is not None and is_true(metatable.hash.get(ARRAY_IF_EMPTY))
        return (), not is_marked and settings.encode_empty_table_as_object is not FALSE
    if type(keys[0]) is not str and _are_indexes(settings, keys):
        return _values_up_to(table, max(keys)), False
    return keys, True


def _are_indexes(settings: Settings, keys: list[Value]) -> bool:
    """Whether these are the keys of an array, which may have some gaps."""
    if not all(type(key) is int and 1 <= key <= GREATEST_C_INT for key in keys):
        return False
    is_sparse = settings.sparse_ratio and max(keys) > max(len(keys) * settings.sparse_ratio, settings.sparse_safe)
    if is_sparse and settings.sparse_convert is FALSE:
        raise LibraryError("Cannot serialise table: excessively sparse array")
    return not is_sparse


def _values_up_to(table: Table, length: int) -> Iterable[Value]:
    return map(partial(raw_get, table), range(1, length + 1))
