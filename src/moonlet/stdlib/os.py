"""The `os` library."""

from __future__ import annotations

import os
from stat import S_ISDIR
from time import process_time, struct_time, time

from moonlet.runtime.calls.arguments import check_integer
from moonlet.runtime.calls.coercions import to_integer
from moonlet.runtime.calls.natives import Library
from moonlet.runtime.calls.resumable import Resumable
from moonlet.runtime.limits.sizes import BYTES_PER_STEP, STRING_SIZE
from moonlet.runtime.signals import ArgumentError, Exit, LibraryError, Turn, pass_on_interruption
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import FALSE, TRUE, Results, Value, boolean, is_true
from moonlet.stdlib.dates import convert_as_in_c99, format_part, join_time, split_time
from moonlet.stdlib.io.files import files_of
from moonlet.stdlib.io.processes import run_command
from moonlet.stdlib.io.system import c_string, environment_variable, failure, from_system, named_failure, to_system
from moonlet.stdlib.requests import get_field, set_field
from moonlet.stdlib.restarting import replayed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from moonlet.dialects import Dialect
    from moonlet.runtime.state import State
    from moonlet.stdlib.dates import Convert

library = Library("os")

# With their defaults.
DATE_FIELDS = {"year": None, "month": None, "day": None, "hour": 12, "min": 0, "sec": 0}
# What C takes from a field before it stores it in an `int`.
FIELD_OFFSETS = {"year": 1900, "month": 1}

_SANDBOXED = ("clock", "date", "difftime", "time")
_LOCALE_CATEGORIES = ("all", "collate", "ctype", "monetary", "numeric", "time")
_MAX_DATE_FIELD = (1 << 30) - 1
_CONVERSIONS_AT_ONCE = 64
# A conversion's text, and the two list entries and strings that hold it and what comes before it.
_CONVERSION_SIZE = 2 * STRING_SIZE + 48


@library.function
def clock() -> float:
    return round(process_time(), 6)


def date_fields(parts: struct_time) -> dict[str, Value]:
    """In the order in which lua5.3 sets them, on which `pairs` depends."""
    return {
        "sec": parts.tm_sec,
        "min": parts.tm_min,
        "hour": parts.tm_hour,
        "day": parts.tm_mday,
        "month": parts.tm_mon,
        "year": parts.tm_year,
        "wday": (parts.tm_wday + 1) % 7 + 1,
        "yday": parts.tm_yday,
        "isdst": boolean(parts.tm_isdst > 0),
    }


@library.function
def date(state: State, layout: str = "%c", seconds: int | None = None) -> Results | Resumable:
    return describe_moment(state, layout, moment_for(layout, seconds))


def moment_for(layout: str, seconds: int | None) -> struct_time:
    return split_time(int(time()) if seconds is None else seconds, utc=layout.startswith("!"))


def describe_moment(
    state: State, layout: str, parts: struct_time, convert: Convert = convert_as_in_c99
) -> Results | Resumable:
    layout = layout.removeprefix("!")
    if c_string(layout) == "*t":
        return state.new_record(date_fields(parts))
    conversions = layout.count("%")
    state.charge(
        conversions + len(layout) // BYTES_PER_STEP, STRING_SIZE + len(layout) + conversions * _CONVERSION_SIZE
    )
    if conversions <= _CONVERSIONS_AT_ONCE:
        return format_part(layout, 0, parts, conversions, convert)[0]
    return _long_date(state, layout, parts, convert)


def _long_date(state: State, layout: str, parts: struct_time, convert: Convert) -> Resumable:
    pieces, position = [], 0
    while position < len(layout):
        piece, position = format_part(layout, position, parts, _CONVERSIONS_AT_ONCE, convert)
        pieces.append(piece)
        state.meter.check_clock()
        if state.meter.wants_turn:
            yield Turn()
    return "".join(pieces)


@library.function
def time_(state: State, fields: Table | None = None) -> Results | Resumable:
    return int(time()) if fields is None else _time_of(state, fields)


@replayed("os.time")
def _time_of(state: State, fields: Table) -> Resumable:
    seconds = join_time(*(yield from read_date(state, fields, reversed(DATE_FIELDS), _bounded_field)))
    for name, value in date_fields(split_time(seconds)).items():
        yield from set_field(state, fields, name, value)
    return seconds


def read_date(
    state: State, fields: Table, order: Iterable[str], check: Callable[[str, Value, Dialect], int | None]
) -> Resumable:
    """The arguments for `join_time`. `check` makes an integer of a field, or None if it counts as missing."""
    integers = {}
    for name in order:
        value = yield from get_field(fields, name)
        integer = None if value is None else check(name, value, state.dialect)
        if integer is None and (integer := DATE_FIELDS[name]) is None:
            raise LibraryError(f"field '{name}' missing in date table")
        integers[name] = integer
    summer_time = yield from get_field(fields, "isdst")
    return *(integers[name] for name in DATE_FIELDS), -1 if summer_time is None else is_true(summer_time)


def integer_field(name: str, value: Value, dialect: Dialect, least: int, greatest: int) -> int:
    integer = to_integer(value, dialect)
    if integer is None:
        raise LibraryError(f"field '{name}' is not an integer")
    if not least <= integer <= greatest:
        raise LibraryError(f"field '{name}' is out-of-bound")
    return integer


def _bounded_field(name: str, value: Value, dialect: Dialect) -> int:
    return integer_field(name, value, dialect, -_MAX_DATE_FIELD, _MAX_DATE_FIELD)


@library.function
def difftime(later: int, earlier: int) -> float:
    return float(later - earlier)


@library.function
def execute(command: str | None = None) -> Results:
    if command is None:
        return boolean(os.system("exit 0") == 0)
    return run_command(command)


@library.function
def exit_(state: State, status: Value = None, close: bool = False) -> Results:
    code = 0 if status is None or status is TRUE else 1 if status is FALSE else check_integer(status, 1, state.dialect)
    files_of(state).flush_all()
    raise Exit(code, close)


@library.function
def getenv(name: str) -> Value:
    return environment_variable(name)


@library.function
def remove(state: State, filename: str) -> Results:
    path = to_system(filename)
    try:
        if S_ISDIR(os.lstat(path).st_mode):
            os.rmdir(path)
        else:
            os.unlink(path)
    except OSError as error:
        return named_failure(state, error, filename)
    return TRUE


@library.function
def rename(old_name: str, new_name: str) -> Results:
    try:
        os.rename(to_system(old_name), to_system(new_name))
    except OSError as error:
        return failure(error)
    return TRUE


@library.function
def setlocale(locale: str = "C", category: str = "all") -> Value:
    """Only the C locale exists: the real one belongs to the whole process."""
    if category not in _LOCALE_CATEGORIES:
        raise ArgumentError(2, f"invalid option '{category}'")
    return "C" if locale in ("C", "POSIX", "") else None


@library.function
def tmpname() -> str:
    import tempfile

    try:
        descriptor, path = tempfile.mkstemp(prefix="lua_")
    except OSError as error:
        pass_on_interruption(error)
        raise LibraryError("unable to generate a unique filename") from None
    os.close(descriptor)
    return from_system(path)


def open_library(state: State) -> Table:
    return state.new_record(library.functions)


def open_sandboxed(state: State, library: Library = library) -> Table:
    """Clocks and the calendar only."""
    return state.new_record({name: library.functions[name] for name in _SANDBOXED})
