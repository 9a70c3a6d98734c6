"""The `system` module, with the interface of LuaSystem 0.2.1."""

from __future__ import annotations

from moonlet.stdlib.modules import loaded_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.state import State
    from moonlet.runtime.tables.table import Table


def open_library(state: State) -> Table:
    return loaded_module(state, "system.core")
