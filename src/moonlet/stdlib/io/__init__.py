"""The `io` library."""

from __future__ import annotations

from moonlet.runtime.calls.arguments import ABSENT, check_string
from moonlet.runtime.calls.coercions import to_string
from moonlet.runtime.calls.natives import Library
from moonlet.runtime.calls.resumable import Resumable
from moonlet.runtime.signals import ArgumentError, LibraryError
from moonlet.runtime.tables.access import raw_set
from moonlet.runtime.values import Results, Userdata, Value
from moonlet.stdlib.io import methods
from moonlet.stdlib.io.files import (
    Complaints,
    check_open_file,
    close_file,
    default_file,
    files_of,
    is_file,
    new_file,
    set_default_file,
)
from moonlet.stdlib.io.processes import open_process_stream
from moonlet.stdlib.io.reading import read_formats
from moonlet.stdlib.io.streams import open_stream, open_temporary_stream
from moonlet.stdlib.io.system import c_string, failure, named_failure, reason

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from moonlet.runtime.state import State
    from moonlet.runtime.tables.table import Table

library = Library("io")


@library.function
def open_(state: State, filename: str, mode: str = "r") -> Results | Resumable:
    mode = c_string(mode).rstrip("b")
    if mode not in ("r", "w", "a", "r+", "w+", "a+"):
        raise ArgumentError(2, "invalid mode")
    return open_file(state, filename, mode)


def open_file(state: State, filename: str, mode: str) -> Results | Resumable:
    try:
        return new_file(state, open_stream(filename, mode))
    except OSError as error:
        return named_failure(state, error, filename)


@library.function
def popen(state: State, command: str, mode: str = "r") -> Results | Resumable:
    if mode not in ("r", "w"):
        raise ArgumentError(2, "invalid mode")
    files_of(state).flush_all()
    try:
        return new_file(state, open_process_stream(command, mode))
    except OSError as error:
        return named_failure(state, error, command)


@library.function
def tmpfile(state: State) -> Results | Resumable:
    try:
        return new_file(state, open_temporary_stream())
    except OSError as error:
        return failure(error)


@library.function
def close(state: State, file: Value = ABSENT) -> Results:
    return close_file(
        state, check_open_file(files_of(state).defaults["output"] if file is ABSENT else file, 1, state.dialect)
    )


@library.function
def type_(value: Value) -> Value:
    if not is_file(value):
        return None
    return "closed file" if value.payload.is_closed else "file"


def _open_or_raise(state: State, filename: str, mode: str) -> Resumable:
    try:
        return new_file(state, open_stream(filename, mode))
    except OSError as error:
        raise LibraryError(f"cannot open file '{c_string(filename)}' ({reason(error)})") from None


def change_default(
    state: State, direction: str, target: Value, open_: Callable[[State, str, str], Resumable] = _open_or_raise
) -> Resumable:
    filename = to_string(target, state.dialect)
    file = (
        check_open_file(target, 1, state.dialect)
        if filename is None
        else (yield from open_(state, filename, "r" if direction == "input" else "w"))
    )
    set_default_file(state, direction, file)
    return file


@library.function
def input_(state: State, target: Value = None) -> Results | Resumable:
    return files_of(state).defaults["input"] if target is None else change_default(state, "input", target)


@library.function
def output(state: State, target: Value = None) -> Results | Resumable:
    return files_of(state).defaults["output"] if target is None else change_default(state, "output", target)


@library.function
def lines(state: State, filename: Value = None, *formats: Value) -> Resumable:
    if filename is None:
        file = check_open_file(files_of(state).defaults["input"], 1, state.dialect)
    else:
        file = yield from _open_or_raise(state, check_string(filename, 1, state.dialect), "r")
    return methods.line_iterator(state, file, formats, closes=filename is not None)


@library.function
def read(state: State, *formats: Value) -> Results:
    return read_formats(state, default_file(state, "input").payload, formats, 1)


@library.function
def write(state: State, *values: Value) -> Results:
    return methods.write_values(state, default_file(state, "output"), values, 1)


@library.function
def flush(state: State) -> Results:
    return methods.flush(default_file(state, "output"))


def open_library(state: State) -> Table:
    metatable = state.new_record({**methods.library.functions, **methods.METAMETHODS, "__name": "FILE*"})
    raw_set(metatable, "__index", metatable)
    return new_io(state, library, metatable)


def new_io(state: State, library: Library, metatable: Table, complaints: type[Complaints] = Complaints) -> Table:
    files = files_of(state)
    files.metatable, files.complaints = metatable, complaints
    raw_set(state.registry, "FILE*", metatable)
    # These are never closed, so the collector is not told of them and may stay idle.
    stdin, stdout, stderr = (Userdata(stream, metatable) for stream in (files.stdin, files.stdout, files.stderr))
    files.stdout_handle = stdout
    set_default_file(state, "input", stdin)
    set_default_file(state, "output", stdout)
    return state.new_record({**library.functions, "stdin": stdin, "stdout": stdout, "stderr": stderr})
