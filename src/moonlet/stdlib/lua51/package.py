"""Lua 5.1's `require`, `module` and `package`."""

from __future__ import annotations

from functools import partial

from moonlet.runtime.calls.natives import Library
from moonlet.runtime.calls.resumable import Resumable
from moonlet.runtime.signals import LibraryError
from moonlet.runtime.stack.frames import LuaFrame
from moonlet.runtime.tables.access import raw_get
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import TRUE, LightUserdata, Native, Realm, Results, Value, first, is_true
from moonlet.stdlib import base
from moonlet.stdlib import package as common
from moonlet.stdlib.io.system import c_string
from moonlet.stdlib.lua51.environments import frame_at_level, is_within_reach
from moonlet.stdlib.requests import get_field, set_field
from moonlet.stdlib.restarting import replayed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.state import State

library = common.library.variant(without="searchpath")
_globals = Library(base.library.name)

# Those of Debian's lua5.1, so that modules installed for it are found.
_DEFAULT_PATHS = {
    "path": "./?.lua;/usr/local/share/lua/5.1/?.lua;/usr/local/share/lua/5.1/?/init.lua;"
    "/usr/local/lib/lua/5.1/?.lua;/usr/local/lib/lua/5.1/?/init.lua;"
    "/usr/share/lua/5.1/?.lua;/usr/share/lua/5.1/?/init.lua",
    "cpath": "./?.so;/usr/local/lib/lua/5.1/?.so;/usr/lib/x86_64-linux-gnu/lua/5.1/?.so;/usr/lib/lua/5.1/?.so;"
    "/usr/local/lib/lua/5.1/loadall.so",
}
_CONFIG = common.CONFIG.removesuffix("\n")
# Stands in `package.loaded` while a module loads, and stays there if that fails.
LOADING = LightUserdata(id(library))


@_globals.function
def require(state: State, realm: Realm, name: str) -> Results | Resumable:
    module = realm.loaded.hash.get(name)
    return module if is_true(module) and module is not LOADING else _require(state, realm, c_string(name))


@replayed("require (5.1)")
def _require(state: State, realm: Realm, name: str) -> Resumable:
    module = yield from get_field(realm.loaded, name)
    if module is LOADING:
        raise LibraryError(f"loop or previous error loading module '{name}'")
    if is_true(module):
        return module
    loader, _ = yield from common.find_loader(state, realm, name)
    yield from set_field(state, realm.loaded, name, LOADING)
    if (module := first((yield loader, name))) is not None:
        yield from set_field(state, realm.loaded, name, module)
    module = yield from get_field(realm.loaded, name)
    if module is not LOADING:
        return module
    yield from set_field(state, realm.loaded, name, TRUE)
    return TRUE


@_globals.function
@replayed("module (5.1)")
def module(state: State, realm: Realm, name: str, *options: Value) -> Resumable:
    common.charge_text(state, len(name))
    name = c_string(name)
    table = yield from get_field(realm.loaded, name)
    if not isinstance(table, Table):
        table = yield from _global_table(state, realm, name)
        yield from set_field(state, realm.loaded, name, table)
    if (yield from get_field(table, "_NAME")) is None:
        for field, value in {"_M": table, "_NAME": name, "_PACKAGE": name[: name.rfind(".") + 1]}.items():
            yield from set_field(state, table, field, value)
    yield partial(_set_environment_of_caller, state, realm, table)
    for option in options:
        yield option, table
    return ()


def _set_environment_of_caller(state: State, realm: Realm, table: Table) -> None:
    caller = frame_at_level(state, 1)
    if type(caller) is not LuaFrame or not is_within_reach(caller.function, realm):
        raise LibraryError("'module' not called from a Lua function")
    caller.function.upvalues[0].value = table


def _global_table(state: State, realm: Realm, name: str) -> Resumable:
    """The table at a dotted name. Those that are missing on the way are made."""
    table, start = _answered_table((yield partial(realm.globals_of, state.thread))), 0
    while start <= len(name):
        end = name.find(".", start)
        key = name[start:] if end < 0 else name[start:end]
        common.charge_text(state, len(key))
        inner = yield partial(raw_get, table, key)
        if inner is None:
            inner = _answered_table((yield partial(state.new_table, 0, 1)))
            yield from set_field(state, table, key, inner)
        if not isinstance(inner, Table):
            raise LibraryError(f"name conflict for module '{name}'")
        table, start = inner, start + len(key) + 1
    return table


def _answered_table(answer: Results) -> Table:
    """An answer may come from a forged snapshot, and these go into further requests."""
    if not isinstance(answer, Table):
        raise TypeError("a table is expected")
    return answer


@library.function
def seeall(state: State, realm: Realm, table: Table) -> Resumable:
    if table.meta is None:
        table.meta = state.new_table(0, 1)
    return _inherit(state, table.meta, realm.globals_of(state.thread))


@replayed("package.seeall (5.1)")
def _inherit(state: State, metatable: Table, globals_: Table) -> Resumable:
    yield from set_field(state, metatable, "__index", globals_)
    return ()


def _seeall_unless_protected(state: State, realm: Realm, table: Table) -> Resumable:
    """The real one ignores `__metatable`, by which a host keeps a sandbox from changing a table."""
    if state.metafield(table, "__metatable") is not None:
        raise LibraryError("cannot change a protected metatable")
    return seeall(state, realm, table)


_SANDBOXED_SEEALL = Native(library.builtin(_seeall_unless_protected))


@replayed("require: preload (5.1)")
def _search_preload(state: State, realm: Realm, name: str) -> Resumable:
    preload = yield from get_field(realm.library_data["package"], "preload")
    if not isinstance(preload, Table):
        raise LibraryError("'package.preload' must be a table")
    return common.find_preloaded(state, preload, name)


@replayed("require: Lua file (5.1)", needs_trust=True)
def _search_lua_file(state: State, name: str) -> Resumable:
    return first((yield from common.find_lua_file(state, name)))


_LOADERS = common.as_searchers(_search_preload, _search_lua_file, common.search_c_library, common.search_c_root_library)


def open_library(state: State, use_environment: bool = True) -> Table:
    paths = common.search_paths(_DEFAULT_PATHS, ("",) if use_environment else ())
    fields = {"config": _CONFIG, "loaders": state.new_list(_LOADERS), **library.functions, **paths}
    return common.new_package(state, state.realm, fields, _globals)


def open_sandboxed(state: State, realm: Realm) -> Table:
    """Modules come from `package.preload` only."""
    fields = {"config": _CONFIG, "loaders": state.new_list(_LOADERS[:1]), "seeall": _SANDBOXED_SEEALL}
    return common.new_package(state, realm, fields, _globals)
