"""The methods of Lua 5.1's files. Writing and closing return only `true`, and `lines` takes no formats."""

from __future__ import annotations

from moonlet.numeric.doubles import fit
from moonlet.runtime.limits.sizes import FUNCTION_SIZE
from moonlet.runtime.signals import LibraryError
from moonlet.runtime.values import TRUE, Native, Results, Userdata, Value
from moonlet.stdlib.io import methods as common
from moonlet.stdlib.io.files import OpenFile, check_open_file, close_file
from moonlet.stdlib.io.processes import ProcessStream
from moonlet.stdlib.io.reading import read_formats
from moonlet.stdlib.io.system import reason
from moonlet.stdlib.lua51.io.reading import read_line, read_one

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.state import State

library = common.library.variant()


def line_iterator(state: State, file: Userdata, closes: bool) -> Native:
    state.allocate(FUNCTION_SIZE)
    return Native(NEXT_LINE, [file], closes)


def _next_line(state: State, iterator: Native) -> Results:
    assert iterator.upvalues is not None
    file = iterator.upvalues[0]  # `debug` cannot change the upvalues of a native function in this version.
    if file.payload.is_closed:
        raise LibraryError("file is already closed")
    try:
        line = read_line(state, file.payload)
    except OSError as error:
        raise LibraryError(reason(error)) from None
    if line is not None:
        return line
    if iterator.payload:
        close_file(state, file)
    return ()


NEXT_LINE = library.builtin(_next_line)


@library.function
def close(state: State, file: Value = None) -> Results:
    results = close_file(state, check_open_file(file, 1, state.dialect))
    return TRUE if type(file.payload) is ProcessStream and results[1] in ("exit", "signal") else results


@library.function
def lines(state: State, file: OpenFile) -> Value:
    return line_iterator(state, file, closes=False)


@library.function
def read(state: State, file: OpenFile, *formats: Value) -> Results:
    return read_formats(state, file.payload, formats, 2, read_one)


@library.function
def seek(file: OpenFile, origin: str = "cur", offset: int = 0) -> Results:
    results = common.seek(file, origin, offset)
    return fit(results) if type(results) is int else results


@library.function
def write(state: State, file: OpenFile, *values: Value) -> Results:
    results = common.write_values(state, file, values, 2)
    return TRUE if results is file else results
