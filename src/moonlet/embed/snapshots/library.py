"""What the libraries make, in a snapshot: their functions, iterators, files and light userdata."""

from __future__ import annotations

from typing import TYPE_CHECKING

from moonlet.embed.callbacks import Guest
from moonlet.embed.errors import LuaError
from moonlet.embed.late_binding import METAMETHOD
from moonlet.embed.snapshots import catalog, guests
from moonlet.embed.snapshots.fields import check_flag, require, saved
from moonlet.embed.snapshots.graph import Schema, Unsavable
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import Boolean, LightUserdata, Native, Realm, Results, Upvalue, Userdata, Value
from moonlet.stdlib.io.files import files_of
from moonlet.stdlib.io.streams import Stream
from moonlet.stdlib.modules import HARMLESS
from moonlet.stdlib.modules.cjson.settings import Settings
from moonlet.stdlib.restarting import Count
from moonlet.stdlib.string.cache import cache_of
from moonlet.stdlib.string.iteration import NEXT_BY_SEARCH

if TYPE_CHECKING:
    from moonlet.embed.snapshots.graph import Description
    from moonlet.embed.snapshots.reader import Reader
    from moonlet.embed.snapshots.writer import Writer

schema = Schema()

_STANDARD_STREAMS = ("stdin", "stdout", "stderr")


def _catalogued(reader: Reader, group: str, name: str) -> catalog.Entry:
    dialect = reader.state.dialect
    require(group in catalog.groups_of(dialect), "it is of no library")
    if not (group == catalog.BASE or reader.lua._trusted or group in map(catalog.group_of_module, reader.lua._modules)):
        if group not in HARMLESS:
            reader.require_trust(f"the function {name[:60]}")
        raise LuaError(f'the snapshot has the module {group}: restore it with modules=["{group}"]')
    return catalog.entries_of(dialect, group)[name]


@schema.makes("builtin")
def _find_builtin(reader: Reader, group: str, name: str) -> catalog.Entry:
    entry = _catalogued(reader, group, name)
    require(type(entry) is not Native or entry.is_light(), "it needs a payload")
    return entry


@schema.describes(LightUserdata)
def _describe_address(writer: Writer, light: LightUserdata) -> Description:
    if (name := catalog.name_of(writer.state.dialect, light)) is not None:
        return None if writer.is_fork else ("builtin", name)
    # What `debug.upvalueid` gives must follow its upvalue.
    offset = None if light.referent is None else light.address - id(light.referent)
    return "light userdata", (*divmod(light.address, 1 << 32), light.referent, offset or 0)


@schema.fills("light userdata", LightUserdata)
def _fill_address(light: LightUserdata, high: Count, low: Count, referent: object, offset: Count) -> None:
    require(max(high, low) < 1 << 32 and offset < 1 << 16, "it is out of range")
    require(referent is None or type(referent) in (Native, Upvalue))
    light.address, light.referent = high << 32 | low if referent is None else id(referent) + offset, referent


@schema.describes(Native)
def _describe_native(writer: Writer, native: Native) -> Description:
    payload, upvalues = native.payload, native.upvalues
    if payload is None and upvalues is None and writer.is_fork:
        return None
    if type(payload) is Guest or native.routine is METAMETHOD:
        return guests.describe_function(writer, native)
    if native.routine is NEXT_BY_SEARCH:
        return "gmatch iterator", saved([upvalues, *payload[:-1]])  # type: ignore[return-value]
    if (name := catalog.name_of(writer.state.dialect, native)) is None:
        raise Unsavable(f"the function {native.routine.name}, which no library has")
    return ("builtin", name) if native.is_light() else ("library function", (*name, payload, upvalues and [*upvalues]))


@schema.fills("library function", Native)
def _fill_native(
    native: Native, reader: Reader, group: str, name: str, payload: object, upvalues: list[Value] | None
) -> None:
    model = _catalogued(reader, group, name)
    require(type(model) is Native)
    assert type(model) is Native
    if type(model.payload) is bool:
        payload = check_flag(reader, payload)
    elif model.payload is None:
        require(model.routine.takes_realm and type(payload) is Realm)
    else:
        require(isinstance(payload, type(model.payload)) and (type(payload) is not str or payload == model.payload))
    require(bool(upvalues) == bool(model.upvalues), "it has the wrong upvalues")
    Native.__init__(native, model.routine, upvalues, payload)
    if type(payload) is Settings and not reader.lua._trusted:
        # The collector finds the metatable only as an upvalue, which nothing but `debug` can change.
        held = upvalues and upvalues[0]
        reader.afterwards.append(lambda: require(held is payload.array_metatable, "cjson has the wrong upvalue"))


@schema.fills("gmatch iterator", Native)
def _fill_gmatch(
    native: Native,
    reader: Reader,
    upvalues: list[Value],
    ahead: list[Results],
    subject: str,
    pattern: str,
    cursor: int,
    batch_size: Count,
) -> None:
    require(not batch_size or ~len(subject) <= cursor <= len(subject), "it is out of range")
    patterns = cache_of(reader.state.dialect, "PATTERNS")
    Native.__init__(native, NEXT_BY_SEARCH, upvalues, [ahead, subject, pattern, cursor, batch_size, patterns])


@schema.describes(Settings)
def _describe_settings(writer: Writer, settings: Settings) -> Description:
    return "cjson settings", (settings.array_metatable, *settings.choices())


@schema.fills("cjson settings", Settings)
def _fill_settings(settings: Settings, reader: Reader, array_metatable: Table, *choices: Value) -> None:
    require({*map(type, choices)} <= {Boolean, int, float, str, type(None)})
    Settings.__init__(settings, array_metatable)
    settings.choose_all(choices, reader.state.dialect)


@schema.describes(Userdata)
def _describe_userdata(writer: Writer, userdata: Userdata) -> Description:
    payload, attached = userdata.payload, (userdata.metatable, userdata.user_value)
    if payload is None:
        return "proxy", attached
    if type(payload) is Guest:
        return guests.describe_object(writer, userdata)
    if not isinstance(payload, Stream):
        raise Unsavable("a handle of the operating system's")
    for name in _STANDARD_STREAMS:
        if payload is getattr(files_of(writer.state), name):
            return "file", (*attached, name)
    if not payload.is_closed:
        raise Unsavable("an open file")
    return "file", (*attached, None)


@schema.fills("proxy", Userdata)
def _fill_proxy(proxy: Userdata, reader: Reader, metatable: Table | None, user_value: Value) -> None:
    require(not reader.state.dialect.finalizes_tables, "this version has none")
    proxy.payload, proxy.metatable, proxy.user_value = None, metatable, user_value


@schema.fills("file", Userdata)
def _fill_file(file: Userdata, reader: Reader, metatable: Table | None, user_value: Value, name: str | None) -> None:
    """One without a name is closed."""
    reader.require_trust("a file")
    require(name is None or name in _STANDARD_STREAMS, "it is no standard file")
    stream = Stream() if name is None else getattr(files_of(reader.state), name)
    stream.is_closed = name is None
    file.payload, file.metatable, file.user_value = stream, metatable, user_value
