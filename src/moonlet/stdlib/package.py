"""`require` and the `package` library. Modules written in C can be found, but not loaded."""

from __future__ import annotations

import os

from moonlet.runtime.calls.coercions import to_string
from moonlet.runtime.calls.natives import Library
from moonlet.runtime.calls.resumable import Resumable
from moonlet.runtime.limits.sizes import BYTES_PER_STEP, STRING_SIZE
from moonlet.runtime.signals import LibraryError
from moonlet.runtime.tables.access import raw_get, raw_set
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import TRUE, Closure, Native, Results, Value, first, is_function, is_true, spread
from moonlet.stdlib import base
from moonlet.stdlib.io.system import c_string, environment_variable, to_system
from moonlet.stdlib.loading import loadfile
from moonlet.stdlib.requests import get_field, set_field

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.dialects import Dialect
    from moonlet.runtime.state import State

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
_CONFIG = f"{os.sep}\n;\n?\n!\n-\n"
_NO_C_MODULES = "C modules are not supported by Moonlet"


def preloaded(state: State) -> Table:
    """The table that `require` looks in first. A host supplies a module by putting its loader there."""
    table = state.registry.hash.get("_PRELOAD")
    if not isinstance(table, Table):
        raise LibraryError("'package.preload' must be a table")
    return table


@_globals.function
def require(state: State, name: str) -> Results | Resumable:
    module = state.loaded.hash.get(name)
    return module if is_true(module) else _require(state, c_string(name))


def _require(state: State, name: str) -> Resumable:
    module = yield from get_field(state.loaded, name)
    if is_true(module):
        return module
    loader, origin = yield from _find_loader(state, name)
    module = first((yield loader, name, origin))
    if module is None:
        module = yield from get_field(state.loaded, name)
    if module is None:
        module = TRUE
    yield from set_field(state, state.loaded, name, module)
    return module


def _find_loader(state: State, name: str) -> Resumable:
    searchers = yield from get_field(state.library_data["package"], "searchers")
    if not isinstance(searchers, Table):
        raise LibraryError("'package.searchers' must be a table")
    complaints = []
    position = 1
    while (searcher := raw_get(searchers, position)) is not None:
        found, origin = (*spread((yield searcher, name)), None, None)[:2]
        if is_function(found):
            return found, origin
        if (complaint := to_string(found, state.dialect)) is not None:
            complaints.append(complaint)
        position += 1
    _charge_text(state, len(name) + sum(map(len, complaints)))
    raise LibraryError(f"module '{name}' not found:{''.join(complaints)}")


def _charge_text(state: State, size: int) -> None:
    state.charge(1 + size // BYTES_PER_STEP, STRING_SIZE + size)


@library.function
def searchpath(state: State, name: str, path: str, separator: str = ".", replacement: str = os.sep) -> Results:
    name = c_string(name)
    if separator:
        _charge_text(state, len(name) + name.count(separator) * len(replacement))
        name = name.replace(separator, replacement)
    _charge_text(state, len(path))
    complaints = []
    for template in filter(None, c_string(path).split(";")):
        _charge_text(state, len(template) + template.count("?") * len(name))
        filename = template.replace("?", name)
        if os.access(to_system(filename), os.R_OK):
            return filename
        complaints.append(f"\n\tno file '{filename}'")
    return None, "".join(complaints)


@library.function
def loadlib(path: str, function_name: str) -> Results:
    return None, _NO_C_MODULES, "absent"


def _search(state: State, name: str, path_field: str) -> Resumable:
    path = to_string((yield from get_field(state.library_data["package"], path_field)), state.dialect)
    if path is None:
        raise LibraryError(f"'package.{path_field}' must be a string")
    return searchpath(state, name, path)


def _unloadable(name: str, filename: str, problem: Value, dialect: Dialect) -> LibraryError:
    cause = to_string(problem, dialect) or "the decoder refused it"
    return LibraryError(f"error loading module '{name}' from file '{filename}':\n\t{cause}")


def _search_preload(state: State, name: str) -> Resumable:
    loader = yield from get_field(preloaded(state), name)
    if loader is not None:
        return loader
    _charge_text(state, len(name))
    return f"\n\tno field package.preload['{name}']"


def _search_lua_file(state: State, name: str) -> Resumable:
    found = yield from _search(state, name, "path")
    if type(found) is not str:
        return found[1]
    loaded = yield from loadfile(state, found)
    if type(loaded) is not Closure:
        raise _unloadable(name, found, loaded[1], state.dialect)
    return loaded, found


def _refuse_c_library(state: State, name: str, library_name: str) -> Resumable:
    found = yield from _search(state, library_name, "cpath")
    if type(found) is str:
        raise _unloadable(name, found, _NO_C_MODULES, state.dialect)
    return found[1]


def _search_c_library(state: State, name: str) -> Resumable:
    return _refuse_c_library(state, name, name)


def _search_c_root_library(state: State, name: str) -> Results | Resumable:
    root, dot, _ = name.partition(".")
    return _refuse_c_library(state, name, root) if dot else ()


_SEARCHERS = [
    Native(library.builtin(searcher))
    for searcher in (_search_preload, _search_lua_file, _search_c_library, _search_c_root_library)
]


def _path_from_environment(variable: str, default: str) -> str:
    path = environment_variable(variable + "_5_3")
    if path is None:
        path = environment_variable(variable)
    return default if path is None else path.replace(";;", f";{default};")


def _open(state: State, searchers: list[Native], fields: dict[str, Value]) -> Table:
    preload = state.new_table()
    package = state.library_data["package"] = state.new_record(
        {
            "config": _CONFIG,
            "loaded": state.loaded,
            "preload": preload,
            "searchers": state.new_list(searchers),
            **fields,
        }
    )
    raw_set(state.registry, "_PRELOAD", preload)
    # `require` goes on using this table after a script has dropped it, so the collector must see it.
    raw_set(state.registry, "_PACKAGE", package)
    raw_set(state.globals, "require", _globals.functions["require"])
    return package


def open_library(state: State, use_environment: bool = True) -> Table:
    path, cpath = DEFAULT_PATH, DEFAULT_CPATH
    if use_environment:
        path, cpath = _path_from_environment("LUA_PATH", path), _path_from_environment("LUA_CPATH", cpath)
    return _open(state, _SEARCHERS, {**library.functions, "path": path, "cpath": cpath})


def open_sandboxed(state: State) -> Table:
    """Modules come from `package.preload` only."""
    return _open(state, _SEARCHERS[:1], {})
