"""Lua's standard libraries, one module each. Those here are 5.3's; a dialect's folder has the ones that differ."""

from __future__ import annotations

from functools import cache
from importlib import import_module

from moonlet.dialects import LUA_53, Dialect
from moonlet.runtime.tables.access import raw_set
from moonlet.stdlib.io.files import Files
from moonlet.stdlib.io.host_stream import HostStream
from moonlet.stdlib.io.streams import NullStream, Stream
from moonlet.stdlib.modules import harmless_modules, modules_of, open_module
from moonlet.stdlib.requests import set_new_fields

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from types import ModuleType
    from typing import IO, Any

    from moonlet.bytecode.protection import ChunkKeys
    from moonlet.runtime.state import State
    from moonlet.runtime.values import Value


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


def _check_module(dialect: Dialect, name: str, trusted: bool) -> None:
    choices = list(modules_of(dialect)) if trusted else harmless_modules(dialect)
    if name not in choices:
        raise ValueError(f"unknown module {name!r}: Lua {dialect.version} offers {', '.join(map(repr, choices))}")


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
) -> None:
    """Give a new state its libraries: all of them if `trusted`, or else only what reaches nothing outside it.

    `stdout` and `stderr` may be Python files, text or binary. Without them, output goes to whatever
    `sys.stdout` and `sys.stderr` are when it is written, except that a sandbox's warnings go nowhere.
    A text file gets it decoded by `encoding`.
    `keys` open protected chunks, and `decoder` is the first value of `package.decoder`.
    `use_environment` lets LUA_PATH and LUA_CPATH set the search paths of a trusted state.
    `modules` names those of the dialect's optional modules that are opened like the other libraries.
    """
    for name in modules:
        _check_module(state.dialect, name, trusted)
    if stderr is None and not trusted:
        stderr = NullStream()
    state.library_data["io"] = Files(
        stdout if isinstance(stdout, Stream) else HostStream(stdout, "stdout", encoding),
        stderr if isinstance(stderr, Stream) else HostStream(stderr, "stderr", encoding),
    )
    standard = _modules_of(state.dialect)
    raw_set(state.loaded, "_G", standard["base"].open_library(state))
    libraries = {
        "package": standard["package"].open_library(state, use_environment)
        if trusted
        else standard["package"].open_sandboxed(state),
        "coroutine": standard["coroutine"].open_library(state),
        "table": standard["table"].open_library(state),
        "os": standard["os"].open_library(state) if trusted else standard["os"].open_sandboxed(state),
        "string": standard["string"].open_library(state),
        "math": standard["math"].open_library(state),
    }
    if "utf8" in standard:
        libraries["utf8"] = standard["utf8"].open_library(state)
    if trusted:
        libraries["io"] = standard["io"].open_library(state)
        libraries["debug"] = standard["debug"].open_library(state)
    for name in modules:
        libraries[name] = open_module(state, name)
        if name == "cjson":
            raw_set(state.loaded, "cjson.safe", open_module(state, "cjson.safe"))
    set_new_fields(state.loaded, libraries)
    set_new_fields(state.globals, libraries)
    raw_set(libraries["package"], "decoder", decoder)
    standard["loading"].open_library(state, trusted, keys)
    standard["printing"].open_library(state)
    if state.strings is not None:
        from moonlet.stdlib.registration_order import refill_libraries

        refill_libraries(state)
