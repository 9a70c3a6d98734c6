"""Views of Lua's values, tables, strings and heap, and a check for dependence on `pairs` order.

Every result is a frozen dataclass, and `dataclasses.asdict` of one is what `moonlet-inspect --json` prints.
docs/inspector.md lists their fields.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from moonlet.dialects import dialect_of
from moonlet.embed.handles import Table
from moonlet.embed.lua import Lua
from moonlet.embed.options import Version
from moonlet.inspect import heap, recording, tables, values
from moonlet.inspect.order import check_order
from moonlet.inspect.page import steps_page
from moonlet.inspect.running import InspectionError, Script

if TYPE_CHECKING:
    from moonlet.embed.host import Host

__all__ = [
    "InspectionError",
    "check_order",
    "record_steps",
    "steps_page",
    "view_heap",
    "view_strings",
    "view_table",
    "view_value",
]


def view_table(table: Table) -> tables.TableView:
    """The array part and nodes of a table whose state has a `hash_seed`."""
    host = _host_of(table, Table)
    return host.perform(tables.view_table, table._value, host.state.dialect)


def view_value(lua: Lua, value: Any) -> values.ValueView:
    """The tag of what `value`, a handle or a plain Python value, is in `lua`."""
    host = _host_of(lua, Lua)
    return host.perform(lambda: values.view_value(host.state, host.converter.to_lua(value)))


def view_strings(lua: Lua, *, top: int = 5) -> values.StringsView:
    """The string table of a state that has a `hash_seed`, with its `top` longest chains."""
    host = _host_of(lua, Lua)
    return host.perform(values.view_strings, host.state, top)


def view_heap(lua: Lua, *, top: int = 10) -> heap.HeapView:
    """Live objects by type, and the `top` largest tables with the path that keeps each alive."""
    host = _host_of(lua, Lua)
    return host.perform(heap.view_heap, host.state, top)


def record_steps(
    source: str, *, hash_seed: int = 0, trusted: bool = False, version: Version = "5.3"
) -> recording.Recording:
    """Run `source` in a new state, with no limits, and give the history of the table that it returns."""
    return recording.record(Script(code=source, trusted=trusted), hash_seed, dialect_of(version))[0]


def _host_of(subject: Lua | Table, expected: type) -> Host:
    if not isinstance(subject, expected):
        raise TypeError(f"expected a moonlet.{expected.__name__}, not {type(subject).__name__}")
    return subject._host
