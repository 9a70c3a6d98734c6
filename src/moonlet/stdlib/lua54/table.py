"""Lua 5.4's `table` library: 5.3's, but for how `insert` and `remove` check a position."""

from __future__ import annotations

from functools import partial

from moonlet.numeric.arithmetic import UNSIGNED_MASK
from moonlet.runtime.values import Intrinsic
from moonlet.stdlib import lists
from moonlet.stdlib import table as common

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


library.intrinsic(Intrinsic.INSERT)(lists.insert_function(partial(common.insert_by_indexing, _can_insert)))
library.function(lists.remove_function(partial(common.remove_by_indexing, _can_remove, 2)))
