"""Lua's standard libraries, one module each. Those here are 5.3's; a dialect's folder has the ones that differ."""

from __future__ import annotations

from functools import cache
from importlib import import_module

from moonlet.dialects import LUA_53, Dialect
from moonlet.runtime.tables.access import raw_get, raw_items, raw_set
from moonlet.runtime.values import Native
from moonlet.stdlib.io.files import Files
from moonlet.stdlib.io.host_stream import HostStream
from moonlet.stdlib.io.streams import NullStream, Stream
from moonlet.stdlib.modules import modules_of, open_module
from moonlet.stdlib.package import module_loader, preloaded
from moonlet.stdlib.requests import set_new_fields

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from types import ModuleType
    from typing import IO, Any

    from moonlet.bytecode.protection import ChunkKeys
    from moonlet.runtime.state import State
    from moonlet.runtime.tables.table import Table
    from moonlet.runtime.values import Realm, Value


_MODULES = (
    "base", "coroutine", "debug", "io", "loading", "math", "os", "package", "printing", "string", "table", "utf8",
)  # fmt: skip


@cache
def _modules_of(dialect: Dialect) -> dict[str, ModuleType]:
    if dialect is LUA_53:
        return {name: import_module(f"{__name__}.{name}") for name in _MODULES}
    from importlib.util import find_spec

    folder = f"{__name__}.{dialect.folder}"
    names = [name for name in _MODULES if name not in import_module(folder).ABSENT_LIBRARIES]
    return {name: import_module(f"{folder if find_spec(f'{folder}.{name}') else __name__}.{name}") for name in names}


def library_module(dialect: Dialect, name: str) -> ModuleType:
    return _modules_of(dialect)[name]


def open_libraries(
    state: State,
    trusted: bool = True,
    *,
    stdout: Stream | IO[Any] | None = None,
    stderr: Stream | IO[Any] | None = None,
    encoding: str = "utf-8",
    keys: ChunkKeys | None = None,
    decoder: Value = None,
    use_environment: bool = True,
    modules: Iterable[str] = (),
    find_extension: Callable[[str], Value] | None = None,
) -> None:
    """Give a new state its libraries: all of them if `trusted`, or else only what reaches nothing outside it.

    `stdout` and `stderr` may be Python files, text or binary. Without them, output goes to whatever
    `sys.stdout` and `sys.stderr` are when it is written, except that a sandbox's warnings go nowhere.
    A text file gets it decoded by `encoding`.
    `keys` open protected chunks, and `decoder` is the first value of `package.decoder`.
    `use_environment` lets LUA_PATH and LUA_CPATH set the search paths of a trusted state.
    `modules` names those of `stdlib.modules` that are opened like the other libraries.
    `find_extension` gives a trusted state's `require` the loader of a module from elsewhere, or nil.
    """
    if stderr is None and not trusted:
        stderr = NullStream()
    state.library_data["io"] = Files(
        stdout if isinstance(stdout, Stream) else HostStream(stdout, "stdout", encoding),
        stderr if isinstance(stderr, Stream) else HostStream(stderr, "stderr", encoding),
    )
    state.library_data["extensions"] = find_extension
    open_realm(state, state.realm, trusted, keys, decoder, modules, use_environment)


def open_realm(
    state: State,
    realm: Realm,
    trusted: bool = False,
    keys: ChunkKeys | None = None,
    decoder: Value = None,
    modules: Iterable[str] = (),
    use_environment: bool = False,
) -> None:
    """Only the main realm can be `trusted`."""
    standard = _modules_of(state.dialect)
    standard["base"].open_library(state, realm)
    raw_set(realm.loaded, "_G", realm.globals)
    libraries = {
        "package": standard["package"].open_library(state, use_environment)
        if trusted
        else standard["package"].open_sandboxed(state, realm),
        "coroutine": standard["coroutine"].open_library(state),
        "table": standard["table"].open_library(state),
        "os": standard["os"].open_library(state) if trusted else standard["os"].open_sandboxed(state),
        "string": standard["string"].open_library(state, realm),
        "math": standard["math"].open_library(state),
    }
    if "utf8" in standard:
        libraries["utf8"] = standard["utf8"].open_library(state)
    if trusted:
        libraries["io"] = standard["io"].open_library(state)
        libraries["debug"] = standard["debug"].open_library(state)
    set_new_fields(realm.loaded, libraries)
    set_new_fields(realm.globals, libraries)
    for name in modules:
        _open_module(state, realm, name)
    raw_set(libraries["package"], "decoder", decoder)
    standard["loading"].open_library(realm, trusted, keys)
    standard["printing"].open_library(state, realm)
    if not realm.is_main:
        searchers = raw_get(libraries["package"], state.dialect.searchers_field)
        for table in (realm.globals, searchers, *libraries.values()):
            _bind_functions(table, realm)
    if state.strings is not None:
        from moonlet.stdlib.registration_order import refill_libraries

        refill_libraries(realm, state.dialect)


def _open_module(state: State, realm: Realm, name: str) -> None:
    """Its submodules wait for `require`."""
    table = open_module(state, name)
    raw_set(realm.loaded, name, table)
    if "." not in name:
        raw_set(realm.globals, name, table)
    for other in modules_of(state.dialect):
        if other.startswith(name + "."):
            raw_set(preloaded(realm), other, module_loader(other))


def _bind_functions(library: Table, realm: Realm) -> None:
    """Replace the light functions that would act on the main realm."""
    for name, function in [*raw_items(library)]:
        if type(function) is Native and function.routine.takes_realm:
            raw_set(library, name, Native(function.routine, payload=realm))
