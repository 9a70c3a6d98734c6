"""Lua's standard libraries, one module each."""

from __future__ import annotations

from moonlet.runtime.tables.access import raw_set
from moonlet.stdlib import base, coroutine, debug, io, loading, math, os, package, printing, string, table, utf8
from moonlet.stdlib.io.files import Files
from moonlet.stdlib.io.host_stream import HostStream
from moonlet.stdlib.io.streams import Stream
from moonlet.stdlib.requests import set_new_fields

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import IO, Any

    from moonlet.bytecode.protection import ChunkKeys
    from moonlet.runtime.state import State
    from moonlet.runtime.values import Value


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
) -> None:
    """Give a new state its libraries: all of them if `trusted`, or else only what reaches nothing outside it.

    `stdout` and `stderr` may be Python files, text or binary. Without them, output goes to whatever
    `sys.stdout` and `sys.stderr` are when it is written. A text file gets it decoded by `encoding`.
    `keys` open protected chunks, and `decoder` is the first value of `package.decoder`.
    `use_environment` lets LUA_PATH and LUA_CPATH set the search paths of a trusted state.
    """
    state.library_data["io"] = Files(
        stdout if isinstance(stdout, Stream) else HostStream(stdout, "stdout", encoding),
        stderr if isinstance(stderr, Stream) else HostStream(stderr, "stderr", encoding),
    )
    raw_set(state.loaded, "_G", base.open_library(state))
    libraries = {
        "package": package.open_library(state, use_environment) if trusted else package.open_sandboxed(state),
        "coroutine": coroutine.open_library(state),
        "table": table.open_library(state),
        "os": os.open_library(state) if trusted else os.open_sandboxed(state),
        "string": string.open_library(state),
        "math": math.open_library(state),
        "utf8": utf8.open_library(state),
    }
    if trusted:
        libraries["io"] = io.open_library(state)
        libraries["debug"] = debug.open_library(state)
    set_new_fields(state.loaded, libraries)
    set_new_fields(state.globals, libraries)
    raw_set(libraries["package"], "decoder", decoder)
    loading.open_library(state, trusted, keys)
    printing.open_library(state)
    if state.strings is not None:
        from moonlet.stdlib.registration_order import refill_libraries

        refill_libraries(state)
