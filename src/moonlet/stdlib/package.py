"""`require` and the `package` library. Modules written in C can be found, but not loaded."""

from __future__ import annotations

import os
from functools import partial

from moonlet.runtime.calls.coercions import to_string
from moonlet.runtime.calls.natives import Library
from moonlet.runtime.calls.resumable import Resumable
from moonlet.runtime.limits.sizes import BYTES_PER_STEP, STRING_SIZE
from moonlet.runtime.signals import LibraryError
from moonlet.runtime.tables.access import raw_get, raw_set
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import TRUE, Closure, Native, Realm, Results, Value, first, is_function, is_true, spread
from moonlet.stdlib import base, modules
from moonlet.stdlib.buffer import paid
from moonlet.stdlib.io.system import c_string, environment_variable, to_system
from moonlet.stdlib.loading import loadfile
from moonlet.stdlib.requests import get_field, set_field, set_new_fields
from moonlet.stdlib.restarting import replayed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping
    from typing import TypeAlias

    from moonlet.dialects import Dialect
    from moonlet.runtime.state import State

    # A dialect's `searchpath`, given a name and a path.
    PathSearch: TypeAlias = Callable[[State, str, str], Results]

library = Library("package")
_globals = Library(base.library.name)

# Those of Debian's lua5.3, so that modules installed for it are found.
DEFAULT_PATH = (
    "/usr/local/share/lua/5.3/?.lua;/usr/local/share/lua/5.3/?/init.lua;"
    "/usr/local/lib/lua/5.3/?.lua;/usr/local/lib/lua/5.3/?/init.lua;"
    "/usr/share/lua/5.3/?.lua;/usr/share/lua/5.3/?/init.lua;"
    "./?.lua;./?/init.lua"
)
DEFAULT_CPATH = (
    "/usr/local/lib/lua/5.3/?.so;/usr/lib/x86_64-linux-gnu/lua/5.3/?.so;/usr/lib/lua/5.3/?.so;"
    "/usr/local/lib/lua/5.3/loadall.so;./?.so"
)
CONFIG = f"{os.sep}\n;\n?\n!\n-\n"
_NEW_LINE = "\n\t"
_NO_C_MODULES = "C modules are not supported by Moonlet"


def preloaded(realm: Realm) -> Table:
    """The table that `require` looks in first. A host supplies a module by putting its loader there."""
    table = realm.registry.hash.get("_PRELOAD")
    if not isinstance(table, Table):
        raise LibraryError("'package.preload' must be a table")
    return table


def make_require(look_up_or_load: Callable[[State, Realm, str], Resumable]) -> Callable[..., Results | Resumable]:
    def require(state: State, realm: Realm, name: str) -> Results | Resumable:
        module = realm.loaded.hash.get(name)
        return module if is_true(module) else look_up_or_load(state, realm, c_string(name))

    return require


@replayed("require")
def _look_up_or_load(state: State, realm: Realm, name: str) -> Resumable:
    if is_true(module := (yield from get_field(realm.loaded, name))):
        return module
    loader, origin = yield from find_loader(state, realm, name)
    return (yield from run_loader(state, realm, name, loader, origin))


_globals.function(make_require(_look_up_or_load))


def run_loader(state: State, realm: Realm, name: str, loader: Value, origin: Value) -> Resumable:
    module = first((yield loader, name, origin))
    if module is None:
        module = yield from get_field(realm.loaded, name)
    if module is None:
        module = TRUE
    yield from set_field(state, realm.loaded, name, module)
    return module


def find_loader(state: State, realm: Realm, name: str) -> Resumable:
    """The loader and its argument."""
    field, separator = state.dialect.searchers_field, _NEW_LINE if state.dialect.separates_complaints else ""
    searchers = yield from get_field(realm.library_data["package"], field)
    if not isinstance(searchers, Table):
        raise LibraryError(f"'package.{field}' must be a table")
    complaints: list[str] = []
    position = 1
    while (searcher := first((yield partial(raw_get, searchers, position)))) is not None:
        found, origin = (*spread((yield searcher, name)), None, None)[:2]
        if is_function(found):
            return found, origin
        if (text := to_string(found, state.dialect)) is not None:
            complaints += separator, text
        position += 1
    charge_text(state, len(name) + sum(map(len, complaints)))
    raise LibraryError(f"module '{name}' not found:{''.join(complaints)}")


def complaint(state: State, lines: list[str]) -> str:
    """What a searcher returns when it has found nothing."""
    return paid(state, ("" if state.dialect.separates_complaints else _NEW_LINE) + _NEW_LINE.join(lines))


def charge_text(state: State, size: int) -> None:
    state.charge(1 + size // BYTES_PER_STEP, STRING_SIZE + size)


def replace(state: State, text: str, old: str, new: str) -> str:
    """An empty `old` is found nowhere."""
    if not old:
        return text
    charge_text(state, len(text) + text.count(old) * len(new))
    return text.replace(old, new)


def is_readable(filename: str) -> bool:
    return os.access(to_system(filename), os.R_OK)


@library.function
def searchpath(state: State, name: str, path: str, separator: str = ".", replacement: str = os.sep) -> Results:
    name = replace(state, c_string(name), separator, replacement)
    charge_text(state, len(path))
    complaints = []
    for template in filter(None, c_string(path).split(";")):
        filename = replace(state, template, "?", name)
        if is_readable(filename):
            return filename
        complaints.append(f"\n\tno file '{filename}'")
    return None, "".join(complaints)


@library.function
def loadlib(path: str, function_name: str) -> Results:
    return None, _NO_C_MODULES, "absent"


def _search(state: State, name: str, path_field: str, search: PathSearch) -> Resumable:
    path = to_string((yield from get_field(state.realm.library_data["package"], path_field)), state.dialect)
    if path is None:
        raise LibraryError(f"'package.{path_field}' must be a string")
    return (yield partial(search, state, name, path))


def unloadable(name: str, filename: str, problem: Value, dialect: Dialect) -> LibraryError:
    cause = to_string(problem, dialect) or "the decoder refused it"
    return LibraryError(f"error loading module '{name}' from file '{filename}':\n\t{cause}")


@replayed("require: preload")
def find_preloaded(state: State, preload: Table, name: str) -> Resumable:
    loader = yield from get_field(preload, name)
    if loader is not None:
        return loader
    charge_text(state, len(name))
    return f"\n\tno field package.preload['{name}']"


def find_lua_file(state: State, name: str, search: PathSearch = searchpath) -> Resumable:
    found = yield from _search(state, name, "path", search)
    if type(found) is not str:
        return found[1]
    loaded = yield partial(loadfile, state, found)
    if type(loaded) is not Closure:
        raise unloadable(name, found, loaded[1], state.dialect)
    return loaded, found


def refuse_c_library(state: State, name: str, library_name: str, search: PathSearch = searchpath) -> Resumable:
    found = yield from _search(state, library_name, "cpath", search)
    if type(found) is str:
        raise unloadable(name, found, _NO_C_MODULES, state.dialect)
    return found[1]


def refuse_c_root_library(state: State, name: str, search: PathSearch = searchpath) -> Resumable:
    root, dot, _ = name.partition(".")
    return (yield from refuse_c_library(state, name, root, search)) if dot else ()


def find_module_or_refuse(state: State, name: str, search: PathSearch = searchpath) -> Resumable:
    found = yield partial(find_module, state, name)
    return found or (yield from refuse_c_library(state, name, name, search))


def _search_preload(state: State, realm: Realm, name: str) -> Resumable:
    return find_preloaded(state, preloaded(realm), name)


@replayed("require: Lua file", needs_trust=True)
def _search_lua_file(state: State, name: str) -> Resumable:
    return find_lua_file(state, name)


def find_module(state: State, name: str) -> Results:
    """The loader of Moonlet's own, or a Python package's. They are where a C library would be: after any Lua file."""
    if name in modules.modules_of(state.dialect):
        return module_loader(name), ":moonlet:"
    find_extension = state.library_data.get("extensions")
    loader = find_extension and find_extension(name)
    return loader and (loader, ":python:")


def module_loader(name: str) -> Native:
    return Native(_OPEN_MODULE, payload=name)


def _open_module(state: State, loader: Native) -> Table | Resumable:
    table = modules.open_module(state, loader.payload)
    if loader.payload in modules.SETTING_A_GLOBAL:
        return _set_global(state, state.globals_of(state.thread), loader.payload, table)
    return table


@replayed("require: set a global")
def _set_global(state: State, globals_: Table, name: str, module: Table) -> Resumable:
    yield from set_field(state, globals_, name, module)
    return module


_OPEN_MODULE = library.builtin(_open_module)


@replayed("require: C library", needs_trust=True)
def search_c_library(state: State, name: str) -> Resumable:
    return find_module_or_refuse(state, name)


@replayed("require: C root library", needs_trust=True)
def search_c_root_library(state: State, name: str) -> Resumable:
    return refuse_c_root_library(state, name)


def as_searchers(*bodies: Callable[..., Results]) -> list[Native]:
    return [Native(library.builtin(body)) for body in bodies]


_SEARCHERS = as_searchers(_search_preload, _search_lua_file, search_c_library, search_c_root_library)


def with_default(path: str, default: str) -> str:
    return path.replace(";;", f";{default};")


def search_paths(
    defaults: Mapping[str, str], suffixes: Iterable[str], expand: Callable[[str, str], str] = with_default
) -> dict[str, str]:
    """The fields `path` and `cpath`, each from the first variable that is set, such as LUA_PATH and a suffix."""
    paths = dict(defaults)
    for field, default in defaults.items():
        for suffix in suffixes:
            if (path := environment_variable(f"LUA_{field.upper()}{suffix}")) is not None:
                paths[field] = expand(path, default)
                break
    return paths


def new_package(state: State, realm: Realm, fields: Mapping[str, Value], globals_: Library = _globals) -> Table:
    preload = state.new_table()
    package = realm.library_data["package"] = state.new_record(
        {"config": CONFIG, "loaded": realm.loaded, "preload": preload, **fields}
    )
    raw_set(realm.registry, "_PRELOAD", preload)
    # `require` goes on using this table after a script has dropped it, so the collector must see it.
    raw_set(realm.registry, "_PACKAGE", package)
    set_new_fields(realm.globals, globals_.functions)
    return package


def open_library(state: State, use_environment: bool = True) -> Table:
    paths = search_paths({"path": DEFAULT_PATH, "cpath": DEFAULT_CPATH}, ("_5_3", "") if use_environment else ())
    return new_package(state, state.realm, {"searchers": state.new_list(_SEARCHERS), **library.functions, **paths})


def open_sandboxed(state: State, realm: Realm) -> Table:
    """Modules come from `package.preload` only."""
    return new_package(state, realm, {"searchers": state.new_list(_SEARCHERS[:1])})
