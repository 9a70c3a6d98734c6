"""The methods and metamethods of files."""

from __future__ import annotations

import os

from moonlet.runtime.calls.arguments import check_string
from moonlet.runtime.calls.natives import Library
from moonlet.runtime.limits.sizes import BYTES_PER_STEP, FUNCTION_SIZE
from moonlet.runtime.signals import ArgumentError, LibraryError
from moonlet.runtime.values import TRUE, Native, Results, Userdata, Value
from moonlet.stdlib.io.files import OpenFile, check_file, check_open_file, close_file
from moonlet.stdlib.io.reading import read_formats, read_line
from moonlet.stdlib.io.system import failure, reason

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from moonlet.runtime.state import State

_ORIGINS = {"set": os.SEEK_SET, "cur": os.SEEK_CUR, "end": os.SEEK_END}
_MAX_LINE_FORMATS = 250

library = Library("file", {"OpenFile": check_open_file, "Userdata": check_file})


def write_values(state: State, file: Userdata, values: Sequence[Value], position: int) -> Results:
    """`position` is that of the first value among the arguments."""
    write = file.payload.write
    try:
        for value in values:
            if type(value) is int:
                value = str(value)
            elif type(value) is not str:
                # Unlike `tostring`, this adds no ".0".
                value = (
                    f"{value:.14g}"
                    if type(value) is float and value == value
                    else check_string(value, position, state.dialect)
                )
            if state.meter.is_counting:
                state.charge(1 + len(value) // BYTES_PER_STEP)
            write(value)
            position += 1
    except OSError as error:
        return failure(error)
    return file


def line_iterator(state: State, file: Userdata, formats: Sequence[Value], closes: bool) -> Native:
    if len(formats) > _MAX_LINE_FORMATS:
        raise ArgumentError(_MAX_LINE_FORMATS + 2, "too many arguments")
    state.charge(len(formats), FUNCTION_SIZE)
    return Native(NEXT_LINE, [file, *formats], closes)


def _next_line(state: State, iterator: Native) -> Results:
    upvalues = iterator.upvalues
    assert upvalues is not None
    file = check_file(upvalues[0], 1, state.dialect)
    if file.payload.is_closed:
        raise LibraryError("file is already closed")
    if len(upvalues) == 1:
        try:
            line = read_line(state, file.payload)
        except OSError as error:
            raise LibraryError(reason(error)) from None
        if line:
            return line.removesuffix("\n")
    else:
        results = read_formats(state, file.payload, upvalues[1:], 2)
        if results[0] is not None:
            return results
        if len(results) > 1:
            raise LibraryError(results[1])
    if iterator.payload:
        close_file(state, file)
    return ()


NEXT_LINE = library.builtin(_next_line)


@library.function
def close(state: State, file: OpenFile) -> Results:
    return close_file(state, file)


@library.function
def flush(file: OpenFile) -> Results:
    try:
        file.payload.flush()
    except OSError as error:
        return failure(error)
    return TRUE


@library.function
def lines(state: State, file: OpenFile, *formats: Value) -> Value:
    return line_iterator(state, file, formats, closes=False)


@library.function
def read(state: State, file: OpenFile, *formats: Value) -> Results:
    return read_formats(state, file.payload, formats, 2)


@library.function
def seek(file: OpenFile, origin: str = "cur", offset: int = 0) -> Results:
    if origin not in _ORIGINS:
        raise ArgumentError(2, f"invalid option '{origin}'")
    try:
        return file.payload.seek(offset, _ORIGINS[origin])
    except OSError as error:
        return failure(error)


@library.function
def setvbuf(file: OpenFile, mode: str, size: int = 0) -> Results:
    """The size is a hint, which glibc ignores as well."""
    if mode not in ("no", "full", "line"):
        raise ArgumentError(2, f"invalid option '{mode}'")
    try:
        file.payload.set_buffering(mode)
    except OSError as error:
        return failure(error)
    return TRUE


@library.function
def write(state: State, file: OpenFile, *values: Value) -> Results:
    return write_values(state, file, values, 2)


def _finalize(state: State, file: Userdata) -> None:
    close_file(state, file)


def _describe(file: Userdata) -> str:
    return "file (closed)" if file.payload.is_closed else f"file ({id(file):#x})"


METAMETHODS = {
    "__gc": Native(library.builtin(_finalize)),
    "__tostring": Native(library.builtin(_describe)),
}
