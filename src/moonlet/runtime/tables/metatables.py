"""The names that mean something in a metatable, and the few that can be read without running anything."""

from __future__ import annotations

from moonlet.dialects import Dialect
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import Userdata, Value, type_name

MODE = "__mode"


def described_type(value: Value, dialect: Dialect) -> str:
    """The type as error messages give it: a metatable's `__name`, if there is one."""
    metatable = value.meta if isinstance(value, Table) else value.metatable if type(value) is Userdata else None
    name = None if metatable is None or not dialect.has_type_names else metatable.hash.get("__name")
    return name if type(name) is str else type_name(value)


def weakness(mode: Value) -> tuple[bool, bool]:
    """Whether a `__mode` makes keys weak, and whether it makes values weak. lua5.3 reads it up to a zero byte."""
    if type(mode) is not str:
        return False, False
    letters = mode.partition("\0")[0]
    return "k" in letters, "v" in letters
