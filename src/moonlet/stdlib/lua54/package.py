"""Lua 5.4's `require`, which also says where it found a module, and `package`."""

from __future__ import annotations

import os

from moonlet.runtime.calls.natives import Library
from moonlet.runtime.calls.resumable import Resumable
from moonlet.runtime.limits.sizes import STRING_SIZE
from moonlet.runtime.values import Realm, Results, is_true
from moonlet.stdlib import base
from moonlet.stdlib import package as common
from moonlet.stdlib.buffer import paid
from moonlet.stdlib.io.system import c_string
from moonlet.stdlib.requests import get_field
from moonlet.stdlib.restarting import replayed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.state import State
    from moonlet.runtime.tables.table import Table

library = common.library.variant()
_globals = Library(base.library.name)

# Those of Debian's lua5.4, so that modules installed for it are found.
_DEFAULT_PATHS = {
    "path": common.DEFAULT_PATH.replace("5.3", "5.4"),
    "cpath": common.DEFAULT_CPATH.replace("5.3", "5.4"),
}


@replayed("require (5.4)")
def _look_up_or_load(state: State, realm: Realm, name: str) -> Resumable:
    if is_true(module := (yield from get_field(realm.loaded, name))):
        return module
    loader, origin = yield from common.find_loader(state, realm, name)
    return (yield from common.run_loader(state, realm, name, loader, origin)), origin


_globals.function(common.make_require(_look_up_or_load))


@library.function
def searchpath(state: State, name: str, path: str, separator: str = ".", replacement: str = os.sep) -> Results:
    """The name goes into the path before that is split, and an empty template counts."""
    name = common.replace(state, c_string(name), separator, replacement)
    path = common.replace(state, c_string(path), "?", name)
    count = path.count(";") + 1
    state.charge(count, count * STRING_SIZE + len(path))
    for filename in path.split(";"):
        state.meter.check_clock()
        if common.is_readable(filename):
            return filename
    return None, "no file '" + common.replace(state, path, ";", "'\n\tno file '") + "'"


def _search_preload(state: State, realm: Realm, name: str) -> Resumable:
    return _find_preloaded(state, common.preloaded(realm), name)


@replayed("require: preload (5.4)")
def _find_preloaded(state: State, preload: Table, name: str) -> Resumable:
    loader = yield from get_field(preload, name)
    return paid(state, f"no field package.preload['{name}']") if loader is None else (loader, ":preload:")


@replayed("require: Lua file (5.4)", needs_trust=True)
def _search_lua_file(state: State, name: str) -> Resumable:
    return common.find_lua_file(state, name, searchpath)


@replayed("require: C library (5.4)", needs_trust=True)
def _search_c_library(state: State, name: str) -> Resumable:
    return common.find_module_or_refuse(state, name, searchpath)


@replayed("require: C root library (5.4)", needs_trust=True)
def _search_c_root_library(state: State, name: str) -> Resumable:
    return common.refuse_c_root_library(state, name, searchpath)


_SEARCHERS = common.as_searchers(_search_preload, _search_lua_file, _search_c_library, _search_c_root_library)


def _with_default(path: str, default: str) -> str:
    """Only the first ";;" stands for it."""
    before, mark, after = path.partition(";;")
    return ";".join(filter(None, (before, default, after))) if mark else path


def open_library(state: State, use_environment: bool = True) -> Table:
    paths = common.search_paths(_DEFAULT_PATHS, ("_5_4", "") if use_environment else (), _with_default)
    return common.new_package(
        state, state.realm, {"searchers": state.new_list(_SEARCHERS), **library.functions, **paths}, _globals
    )


def open_sandboxed(state: State, realm: Realm) -> Table:
    """Modules come from `package.preload` only."""
    return common.new_package(state, realm, {"searchers": state.new_list(_SEARCHERS[:1])}, _globals)
