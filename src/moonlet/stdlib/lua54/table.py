"""Lua 5.4's `table` library: 5.3's, but for how `insert` and `remove` check a position."""

from __future__ import annotations

from moonlet.numeric.arithmetic import UNSIGNED_MASK
from moonlet.runtime.calls.resumable import Resumable
from moonlet.runtime.values import Intrinsic, Value
from moonlet.stdlib import lists
from moonlet.stdlib import table as common
from moonlet.stdlib.restarting import replayed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.state import State
    from moonlet.runtime.tables.table import Table

library = common.library.variant()


def open_library(state: State) -> Table:
    return state.new_record(library.functions)


# Both compare without signs, which shows only if `__len` gives a negative length or the greatest.
def _can_insert(position: int, end: int) -> bool:
    return (position - 1) & UNSIGNED_MASK < end & UNSIGNED_MASK


def _can_remove(position: int, end: int) -> bool:
    return (position - 1) & UNSIGNED_MASK <= (end - 1) & UNSIGNED_MASK


@replayed("table.insert (5.4)")
def _insert(state: State, t: Value, arguments: list[Value]) -> Resumable:
    return common.insert_by_indexing(_can_insert, state, t, arguments)


@replayed("table.remove (5.4)")
def _remove(state: State, t: Value, position: Value) -> Resumable:
    return common.remove_by_indexing(_can_remove, 2, state, t, position)


library.intrinsic(Intrinsic.INSERT)(lists.insert_function(_insert))
library.intrinsic(Intrinsic.REMOVE)(lists.remove_function(_remove))
