"""Lua 5.1's `io`, which leaves it to C to check a mode."""

from __future__ import annotations

import errno

from moonlet.runtime.calls.arguments import ABSENT, check_string, wrong_type
from moonlet.runtime.calls.resumable import Resumable
from moonlet.runtime.signals import ArgumentError
from moonlet.runtime.tables.access import raw_set
from moonlet.runtime.values import TRUE, Results, Value
from moonlet.stdlib import io as common
from moonlet.stdlib.io.files import check_open_file, default_file, files_of, new_file
from moonlet.stdlib.io.methods import METAMETHODS, write_values
from moonlet.stdlib.io.reading import read_formats
from moonlet.stdlib.io.streams import open_stream
from moonlet.stdlib.io.system import c_string, named_failure, reason, system_error
from moonlet.stdlib.lua51.io import methods
from moonlet.stdlib.lua51.io.reading import read_one

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.state import State
    from moonlet.runtime.tables.table import Table

library = common.library.variant()

# GNU's `fopen` reads no more of a mode than this, and ignores the letters that it does not know.
_MODE_LENGTH = 7


@library.function
def open_(state: State, filename: str, mode: str = "r") -> Results | Resumable:
    if not mode.startswith(("r", "w", "a")):
        return named_failure(state, system_error(errno.EINVAL), filename)
    return common.open_file(state, filename, c_string(mode[:_MODE_LENGTH]))


@library.function
def popen(state: State, command: str, mode: str = "r") -> Results | Resumable:
    directions = set(c_string(mode)) - {"e"}
    if directions not in ({"r"}, {"w"}):
        return named_failure(state, system_error(errno.EINVAL), command)
    return common.popen(state, command, directions.pop())


@library.function
def close(state: State, file: Value = ABSENT) -> Results:
    return methods.close(state, files_of(state).defaults["output"] if file is ABSENT else file)


def _open_or_raise(state: State, filename: str, mode: str) -> Resumable:
    try:
        return new_file(state, open_stream(filename, mode))
    except OSError as error:
        raise ArgumentError(1, f"{c_string(filename)}: {reason(error)}") from None


@library.function
def input_(state: State, target: Value = None) -> Results | Resumable:
    return common.input_(state) if target is None else common.change_default(state, "input", target, _open_or_raise)


@library.function
def output(state: State, target: Value = None) -> Results | Resumable:
    return common.output(state) if target is None else common.change_default(state, "output", target, _open_or_raise)


@library.function
def lines(state: State, filename: Value = ABSENT) -> Resumable:
    if filename is None:
        raise wrong_type(None, 1, "FILE*", state.dialect)
    if filename is ABSENT:
        file = check_open_file(files_of(state).defaults["input"], 1, state.dialect)
    else:
        file = yield from _open_or_raise(state, check_string(filename, 1, state.dialect), "r")
    return methods.line_iterator(state, file, closes=filename is not ABSENT)


@library.function
def read(state: State, *formats: Value) -> Results:
    return read_formats(state, default_file(state, "input").payload, formats, 1, read_one)


@library.function
def write(state: State, *values: Value) -> Results:
    file = default_file(state, "output")
    results = write_values(state, file, values, 1)
    return TRUE if results is file else results


def open_library(state: State) -> Table:
    metatable = state.new_record({**methods.library.functions, **METAMETHODS})
    raw_set(metatable, "__index", metatable)
    return common.new_io(state, library, metatable)
