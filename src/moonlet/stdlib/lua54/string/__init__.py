"""Lua 5.4's `string` library."""

from __future__ import annotations

from moonlet.stdlib import string as common
from moonlet.stdlib.lua54.string.arithmetic import METAMETHODS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.state import State
    from moonlet.runtime.tables.table import Table

library = common.library.variant()


def open_library(state: State) -> Table:
    functions = state.new_record(library.functions)
    state.set_metatable("", state.new_record({**METAMETHODS, "__index": functions}))
    return functions
