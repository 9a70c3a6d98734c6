"""Where a snapshot starts: the state itself, its realms, and what its collector and its host hold."""

from __future__ import annotations

from typing import TYPE_CHECKING
from weakref import ref

from moonlet.embed.host import Host
from moonlet.embed.snapshots.fields import arguments_for, require
from moonlet.embed.snapshots.graph import Remark, Schema
from moonlet.embed.snapshots.nodes import check_chains
from moonlet.embed.supplies import Loader
from moonlet.embed.tasks import TaskCall
from moonlet.runtime.gc.finalizers import UserdataFinalizers
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import Closure, Realm, Thread, Userdata, Value
from moonlet.stdlib import library_module
from moonlet.stdlib.io.files import files_of, is_file
from moonlet.stdlib.loading import Settings
from moonlet.stdlib.lua51.proxies import keep_proxy_metatables
from moonlet.stdlib.restarting import Count

if TYPE_CHECKING:
    from moonlet.embed.lua import Lua
    from moonlet.embed.snapshots.graph import Description
    from moonlet.embed.snapshots.reader import Reader
    from moonlet.embed.snapshots.writer import Writer
    from moonlet.runtime.calls.arguments import Function
    from moonlet.runtime.state import State

schema = Schema()

_REALM_SIZE = 1400  # Without its tables.


@schema.describes(Realm)
def _describe_realm(writer: Writer, realm: Realm) -> Description:
    state, data = writer.state, realm.library_data
    generator = library_module(state.dialect, "math").saved_generator(realm)
    flags = data.get("warnings", False), "folders" in data, ref(realm) in state.realms_with_shown_strings
    return "main realm" if realm.is_main else "realm", (*realm.tables(), data["package"], generator, *flags)


@schema.fills("main realm", lambda reader: reader.state.realm)
@schema.fills("realm", lambda reader: Realm(), _REALM_SIZE)
def _fill_realm(
    realm: Realm,
    reader: Reader,
    globals_: Table,
    loaded: Table,
    registry: Table,
    string_metatable: Table | None,
    package: Table,
    generator: list[int],
    has_warnings_on: bool,
    has_searcher_of_host: bool,
    has_shown_strings: bool,
) -> None:
    state, data = reader.state, realm.library_data
    realm.globals, realm.loaded, realm.registry, realm.string_metatable = globals_, loaded, registry, string_metatable
    data["package"], data["warnings"] = package, has_warnings_on
    library_module(state.dialect, "math").restore_generator(realm, generator)
    data.pop("folders", None)
    if has_searcher_of_host:
        data["folders"] = []
    if not realm.is_main:
        state.has_other_realms, data["load"] = True, Settings(False, reader.lua._keys)
        if has_shown_strings and string_metatable is not None:
            state.show_string_metatable(realm)


@schema.describes(Host)
def _describe_state(writer: Writer, host: Host) -> Description:
    lua, state, files = writer.lua, writer.state, files_of(writer.state)
    for slot, metatable in state.type_metatables.items():
        writer.remark("type metatable", slot, metatable)
    for mark, metatable in lua._conversion.marking_metatables.items():
        writer.remark("marking metatable", mark, metatable)
    if "proxies" in state.library_data:
        writer.remark("proxy metatables", state.library_data["proxies"])
    if files.defaults:
        writer.remark("files", files.metatable, files.stdout_handle, files.defaults["input"], files.defaults["output"])
    tables_numbered = 0 if state.layout is None else state.layout.tables_numbered
    flags = state.stack.has_closables, state.has_joined_upvalues
    roots = state.realm, state.main_thread, [*host.tasks]
    # Last, so that an error gives another path to what these hold, if there is one.
    writer.afterwards.append(lambda: writer.remark("modules", *_describe_modules(lua)))
    writer.afterwards.append(lambda: writer.remark("collector", *_describe_collector(state)))
    return "state", (*roots, tables_numbered, *flags)


@schema.describes(Remark)
def _describe_remark(writer: Writer, remark: Remark) -> Description:
    return remark.kind, remark.fields


@schema.fills("type metatable", Remark)
def _fill_type_metatable(_: Remark, reader: Reader, slot: str, metatable: Table | None) -> None:
    reader.require_trust(f"a metatable for every {slot[:20]}")
    reader.state.type_metatables[slot] = metatable


@schema.fills("marking metatable", Remark)
def _fill_marking_metatable(_: Remark, reader: Reader, mark: str, metatable: Table) -> None:
    reader.lua._conversion.marking_metatables[mark] = metatable


@schema.fills("proxy metatables", Remark)
def _fill_proxy_metatables(_: Remark, state: State, made: Table) -> None:
    require("proxies" not in state.library_data, "it comes twice")
    keep_proxy_metatables(state, made)


@schema.fills("files", Remark)
def _fill_files(
    _: Remark, reader: Reader, metatable: Table, stdout: Userdata, input_: Userdata, output: Userdata
) -> None:
    reader.require_trust("files")
    require(all(map(is_file, (stdout, input_, output))))
    files = files_of(reader.state)
    files.metatable, files.stdout_handle, files.defaults = metatable, stdout, {"input": input_, "output": output}


def _describe_modules(lua: Lua) -> list[object]:
    return [[name, loader.function._value, loader.is_source] for name, loader in lua._supplies.loaders.items()]


@schema.fills("modules", Remark)
def _fill_modules(_: Remark, reader: Reader, *modules: list[object]) -> None:
    """Those that the host has added for every realm."""
    supplies = reader.lua._supplies
    # Each new environment opens the modules from Python packages, even those that the saved state did not have.
    opened = [*map(reader.host.converter.to_lua, reader.lua._extensions)]
    supplies.loaders = {name: supplies.loaders[name] for name in opened}
    for fields in modules:
        _add_module(*arguments_for(_add_module, reader, fields))


def _add_module(reader: Reader, name: str, function: Function, is_source: bool) -> None:
    require(not is_source or (type(function) is Closure and function.routine.parent is None), "it is no chunk")
    reader.lua._supplies.loaders[name] = Loader(reader.host, function, is_source)


def _describe_collector(state: State) -> list[object]:
    collector, finalizers = state.collector, state.collector.finalizers
    finalized = finalizers.finalized.values() if isinstance(finalizers, UserdataFinalizers) else ()
    settings = collector.is_running, collector.mode, collector.pause, collector.step_multiplier
    return [*settings, collector.pace(), [*finalizers.registered], [*finalizers.doomed], [*finalized]]


@schema.fills("collector", Remark)
def _fill_collector(
    _: Remark,
    reader: Reader,
    is_running: bool,
    mode: str,
    pause: int,
    step_multiplier: int,
    pace: list[int],
    registered: list[Value],
    doomed: list[Value],
    finalized: list[Userdata],
) -> None:
    collector, finalizers = reader.state.collector, reader.state.collector.finalizers
    require(mode in ("incremental", "generational"), "it has no such mode")
    require(all(isinstance(each, (Table, Userdata)) for each in (*registered, *doomed)))
    require(len({*doomed}) == len(doomed), "an object is doomed twice")
    collector.is_running, collector.mode = is_running, mode
    collector.pause, collector.step_multiplier = pause, step_multiplier
    finalizers.registered = dict.fromkeys(registered)
    finalizers.doomed.extend(doomed)
    if isinstance(finalizers, UserdataFinalizers):
        finalizers.finalized = {id(each): each for each in finalized}
    reader.afterwards.append(lambda: collector.resume_at(pace))


@schema.fills("state", lambda reader: reader.host)
def _fill_state(
    host: Host,
    reader: Reader,
    realm: Realm,
    main_thread: Thread,
    tasks: list[TaskCall],
    tables_numbered: Count,
    has_closables: bool,
    has_joined_upvalues: bool,
) -> None:
    state, lua = reader.state, reader.lua
    require(realm is state.realm and main_thread is state.main_thread, "its main parts are not its own")
    require(len(reader.built["modules"]) == len(reader.built["collector"]) == 1, "a part is missing, or comes twice")
    require(not reader.unclaimed, "a thread is running, but in no task")
    require(len(tasks) == len(host.tasks) == len({*tasks}), "its tasks do not add up")
    host.tasks = {task: host.tasks[task] for task in tasks}
    state.stack.has_closables, state.has_joined_upvalues = has_closables, has_joined_upvalues
    if has_joined_upvalues and state.jit is not None:
        state.jit.distrust_upvalues()
    if state.layout is not None:
        state.layout.tables_numbered = tables_numbered
    for table in reader.built["node table"]:
        check_chains(reader, table)
    for each in reader.built["realm"]:
        lua._environments.adopt(each)
    # From here on the heap can be measured.
    state.collector.set_limit(reader.limits.memory and int(reader.limits.memory))
