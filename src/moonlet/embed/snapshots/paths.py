"""Where an object is in a state, for a message: `config.log`, or `lua.tasks[0] (local 'file')`."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING, Any

from moonlet.embed.snapshots.data import Datum
from moonlet.embed.snapshots.encoding import pieces_of
from moonlet.embed.snapshots.graph import Remark
from moonlet.embed.snapshots.tables import Shape
from moonlet.embed.tasks import TaskCall
from moonlet.runtime.stack.frames import LuaFrame, NativeFrame
from moonlet.runtime.tables.access import raw_items
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import Closure, Realm, Upvalue, Value, type_name
from moonlet.stdlib.text import scalar_text

if TYPE_CHECKING:
    from moonlet.embed.snapshots.writer import Writer

_STEPS_AT_EACH_END = 12
_LONGEST_KEY = 60
_HOLDERS = {
    "collector": "(an object that has a finalizer)",
    "modules": "(a module that the host has added)",
    "files": "(a default file)",
}


def path_to_current(writer: Writer) -> str:
    """By way of the objects through which the walk first came to the one at which it has stopped."""
    order = {identity: number for number, identity in enumerate(writer.reached)}
    holders: dict[int, object] = {}
    rows = (
        row
        for each in writer.sections
        for row in zip(each.objects, pieces_of(each.fields, each.field_counts), strict=True)
    )
    for holder, fields in sorted(rows, key=lambda row: order.get(id(row[0]), len(order))):
        for field in fields:
            holders.setdefault(id(field), holder)
    route = [writer.current]
    while route[-1] is not writer.host and id(route[-1]) in holders:
        route.append(holders.pop(id(route[-1])))
    route = [each for each in reversed(route) if type(each) is not list and type(each) is not Shape]
    steps = [*filter(None, (_step(writer, holder, held) for holder, held in pairwise(route)))]
    if len(steps) > 2 * _STEPS_AT_EACH_END:
        steps[_STEPS_AT_EACH_END:-_STEPS_AT_EACH_END] = [" ... "]
    return writer.host.converter.describe("".join(steps).removeprefix(".").strip()) or "a part of the state"


def _step(writer: Writer, holder: Any, held: Any) -> str:
    if isinstance(holder, Table):
        key = next((key for key, value in raw_items(holder) if value is held), None)
        return _index(writer, key) if key is not None else " (metatable)" if holder.meta is held else " (a key)"
    if type(holder) is Closure and type(held) is Upvalue:
        return f" (upvalue '{holder.routine.prototype.upvalues[holder.upvalues.index(held)].name or '?'}')"
    if type(holder) is LuaFrame:
        prototype = holder.function.routine.prototype
        variables = zip(prototype.locals_at(holder.pc), holder.registers, strict=False)
        name = next((f"local '{name}'" for name, value in variables if value is held), "a value")
        return f" ({name} at {prototype.short_source()}:{prototype.line_at(holder.pc)})"
    if type(holder) is NativeFrame:
        return " (a function that is being called)" if held is holder.function else " (an argument)"
    if type(holder) is Realm:
        place = "" if held is holder.globals else " (registry)"
        return place if holder.is_main else " (environment)" + place
    if type(held) is TaskCall:
        return f"lua.tasks[{[*writer.host.tasks].index(held)}]"
    if type(holder) is TaskCall:
        return ".request" if type(held) is Datum else ""
    return _HOLDERS.get(holder.kind, "") if type(holder) is Remark else ""


def _index(writer: Writer, key: Value) -> str:
    if type(key) is not str:
        return f"[{scalar_text(key, writer.state.dialect) or f'a {type_name(key)}'}]"
    return f".{key[:_LONGEST_KEY]}" if key.isascii() and key.isidentifier() else f'["{key[:_LONGEST_KEY]}"]'
