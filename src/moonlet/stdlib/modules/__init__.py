"""The modules beyond the standard libraries, most of which PUC-Rio Lua gets as C libraries.

Each is a Python module with an `open_library(state)` that returns a new table. `a.b` is in `a/b.py`.
"""

from __future__ import annotations

from functools import cache
from importlib import import_module

from moonlet.dialects import LUA_53
from moonlet.runtime.tables.access import raw_set
from moonlet.runtime.tables.table import Table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from moonlet.dialects import Dialect
    from moonlet.runtime.state import State

# These reach nothing outside the state, so a sandbox can be given them, with their submodules.
HARMLESS = ("bit", "cjson", "concurrent")
# As the real ones do, when they are required.
SETTING_A_GLOBAL = ("bit", "lfs")
_IN_EVERY_VERSION = (
    "cjson", "cjson.safe", "concurrent", "lfs", "system", "system.core",
    "term", "term.colors", "term.core", "term.cursor",
)  # fmt: skip


@cache
def modules_of(dialect: Dialect) -> Mapping[str, str]:
    """Each name that `require` takes, with that of its Python module."""
    modules = {name: f"{__name__}.{name}" for name in _IN_EVERY_VERSION}
    if dialect is not LUA_53:
        folder = f"moonlet.stdlib.{dialect.folder}"
        modules = {name: f"{folder}.{name}" for name in import_module(folder).OWN_MODULES} | modules
    return modules


def harmless_modules(dialect: Dialect) -> list[str]:
    return [name for name in modules_of(dialect) if name.partition(".")[0] in HARMLESS]


def open_module(state: State, name: str) -> Table:
    table: Table = import_module(modules_of(state.dialect)[name]).open_library(state)
    return table


def loaded_module(state: State, name: str) -> Table:
    """For a module that is built on another: the table that `require` has given for that one, or now will."""
    table = state.loaded.hash.get(name)
    if not isinstance(table, Table):
        table = open_module(state, name)
        raw_set(state.loaded, name, table)
    return table
