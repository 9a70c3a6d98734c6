"""Snapshots and forks. Both walk a state into a graph of plain data, and build a new state from that.

state ── writer.py ──► graph ── reader.py ──► state
                        ▲ │
                     encoding.py, for a snapshot

Each of the other modules has some kinds of object, with how they are described and built side by side.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeVar

from moonlet.dialects import VERSIONS, dialect_of
from moonlet.embed.errors import LimitExceeded, LuaError
from moonlet.embed.limits import NO_LIMITS, Allowance
from moonlet.embed.snapshots import (
    code,
    data,
    frames,
    guests,
    library,
    names,
    nodes,
    resumables,
    roots,
    tables,
    threads,
)
from moonlet.embed.snapshots.encoding import Stored, damaged, encode, parse
from moonlet.embed.snapshots.graph import Schema, Unsavable
from moonlet.embed.snapshots.names import Missing, Named, Names
from moonlet.embed.snapshots.paths import path_to_current
from moonlet.embed.snapshots.reader import Reader
from moonlet.embed.snapshots.writer import Writer
from moonlet.runtime.limits.sizes import BYTES_PER_STEP
from moonlet.runtime.tables.hashing import WORD_MASK

if TYPE_CHECKING:
    from collections.abc import Mapping

    from moonlet.embed.lua import Lua
    from moonlet.embed.snapshots.graph import Description, Section

Restored = TypeVar("Restored", bound="Lua")

_lists = Schema()


@_lists.describes(list)
def _describe_list(writer: Writer, items: list[object]) -> Description:
    return "list", items


@_lists.fills_all("list", list)
def _fill_lists(reader: Reader, section: Section) -> None:
    for items, fields in reader.rows(section):
        items += fields


# In the order of filling: each looks into the objects of those before it, and only at the types of the rest.
SCHEMA = Schema(
    _lists,
    *(part.schema for part in (names, code, data, library, guests, tables, nodes, frames, resumables, threads, roots)),
)


def snapshot(lua: Lua, objects: Mapping[str, Any] | None) -> bytes:
    with lua._host.lock:
        sections = _walk(Writer(SCHEMA, lua, Names(objects, lua._extensions)), "save")
        return encode(lua.version, lua._options["hash_seed"], sections)


def _walk(writer: Writer, action: str) -> list[Section]:
    host = writer.host
    host.check_open()
    if host.is_busy or host.in_flight:
        raise LuaError(f"cannot {action} a state while a call is under way in it: only tasks can be saved")
    for task in [*host.tasks]:
        task.finish_library_work()
    try:
        return writer.walk()
    except Unsavable as problem:
        raise LuaError(f"cannot {action} {path_to_current(writer)}: it is {problem}") from None


def restore(
    cls: type[Restored], content: bytes, objects: Mapping[str, Any] | None, options: dict[str, Any]
) -> Restored:
    if not isinstance(content, (bytes, bytearray, memoryview)):
        raise TypeError(f"a snapshot must be bytes, not {type(content).__name__}")
    stored = parse(bytes(content))
    lua = cls(**options | _recorded_options(stored, options))
    host, limits = lua._host, lua.limits
    reader = Reader(SCHEMA, lua, given := Names(objects, lua._extensions), limits)

    def build() -> None:
        host.state.charge(len(content) // BYTES_PER_STEP)
        reader.read(stored.columns)
        host.state.collector.check_limit()

    host.set_limits(NO_LIMITS)  # The reader sets that on memory, once the heap can be measured.
    try:
        host.perform_under(Allowance(limits), build)
    except LimitExceeded as error:
        error.add_note("Restoring is under the limits too. To give it more, set `limits` on the state afterwards.")
        raise
    _expose_as(lua, lua)  # A subclass may have exposed classes as it was made.
    host.set_limits(limits)
    if given.missing:
        raise _missing_object(lua, given)
    return lua


def _recorded_options(stored: Stored, options: Mapping[str, Any]) -> dict[str, Any]:
    if stored.version not in VERSIONS:
        raise damaged("it is of no version of Lua")
    dialect, seed = dialect_of(stored.version), stored.hash_seed
    if seed is not None and not (dialect.has_node_layout and 0 <= seed <= WORD_MASK):
        raise damaged("its hash seed is not one")
    recorded = {"version": stored.version, "hash_seed": seed}
    for name, value in recorded.items():
        if options.get(name) not in (None, value):
            raise LuaError(f"the snapshot has {name}={value!r}, and cannot be restored with {options[name]!r}")
    return recorded


def _missing_object(lua: Lua, given: Names) -> LuaError:
    """A walk of the new state stops at the first of them."""
    writer, missing, place = Writer(SCHEMA, lua, given), given.missing[0], ""
    try:
        writer.walk()
    except Unsavable:
        if type(writer.current) is Named and type(writer.current.target) is Missing:
            missing, place = writer.current.target, f" {path_to_current(writer)}"
    others = f" (nor {len(given.missing) - 1} more)" if len(given.missing) > 1 else ""
    return LuaError(f"cannot restore{place or ' the state'}: `objects` has no {missing.name[:200]!r}{others}")


def fork(lua: Lua, copy: Lua) -> None:
    """Make `copy`, which is new and has the same options, hold what `lua` does."""
    host = lua._host
    with host.lock:
        sections = _walk(Writer(SCHEMA, lua, None), "fork")
        objects = {section.kind: section.objects for section in sections}
        if host.state.jit is not None:
            host.perform_under(Allowance(NO_LIMITS), host.state.jit.share_compiled_code, objects.get("routine", ()))
        copies = copy._host.perform(Reader(SCHEMA, copy, None, NO_LIMITS).copy, sections)
        for realm in objects["main realm"] + objects.get("realm", []):
            if "folders" in realm.library_data:
                copies[id(realm)].library_data["folders"] += realm.library_data["folders"]
        for task in host.tasks:
            # So that a callback's exception still comes out as itself. Any other value has been copied.
            failures = [each for each in task.allowance.failures or () if type(each.value) is str]
            copies[id(task)].allowance.failures = failures
        if (late := lua._conversion.guests.late) is not None:
            late.pass_on_functions(copy._conversion.guests, copies)
        copy._host.state.meter.expect_strings_as(host.state.meter)
        _copy_settings(lua, copy)


def _copy_settings(lua: Lua, copy: Lua) -> None:
    """What the host has allowed, which a snapshot never holds."""
    copy._extensions = lua._extensions
    copy._supplies.folders += lua._supplies.folders
    copy._conversion.stand_ins.conversions |= lua._conversion.stand_ins.conversions
    copy._host.reporter.vouch_as(lua._host.reporter)
    _expose_as(lua, copy)
    copy.limits = lua.limits


def _expose_as(model: Lua, lua: Lua) -> None:
    for kind, exposed in [*model._conversion.guests.classes.items()]:
        lua._host.perform(lua._conversion.guests.define, kind, exposed.listing)
