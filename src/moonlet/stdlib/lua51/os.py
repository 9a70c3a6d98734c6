"""Lua 5.1's `os`, which passes on what C gives: a wait status, and nil for a time that it cannot represent."""

from __future__ import annotations

from moonlet.numeric.doubles import fit, narrow
from moonlet.runtime.calls.arguments import small_integer
from moonlet.runtime.calls.coercions import to_integer
from moonlet.runtime.calls.resumable import Resumable
from moonlet.runtime.signals import LibraryError
from moonlet.runtime.values import TRUE, Results, Value
from moonlet.stdlib import os as common
from moonlet.stdlib.buffer import paid
from moonlet.stdlib.dates import CONVERSIONS, join_time, split_time
from moonlet.stdlib.io.system import c_string
from moonlet.stdlib.restarting import replayed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from time import struct_time

    from moonlet.dialects import Dialect
    from moonlet.runtime.state import State
    from moonlet.runtime.tables.table import Table

library = common.library.variant()

# Any letter goes to `strftime` unchecked, so those of GNU's C library work too.
_CONVERSIONS: dict[str, Callable[[struct_time], str]] = {
    **CONVERSIONS,
    "k": lambda date: f"{date.tm_hour:2}",
    "l": lambda date: f"{date.tm_hour % 12 or 12:2}",
    "P": lambda date: CONVERSIONS["p"](date).lower(),
    "s": lambda date: str(_seconds_or_none(*date[:6], date.tm_isdst) or 0),
}


def _convert(layout: str, percent: int, date: struct_time) -> tuple[str, int]:
    """What is no conversion stays as it is, though a digit is first taken for a width."""
    letter = layout[percent + 1 : percent + 2]
    if letter in _CONVERSIONS:
        return _CONVERSIONS[letter](date), percent + 2
    return f"%{letter}".rjust(int(letter) if "0" <= letter <= "9" else 0), percent + 2


@library.function
def date(state: State, layout: str = "%c", seconds: int | None = None) -> Results | Resumable:
    try:
        parts = common.moment_for(layout, seconds)
    except LibraryError:
        return None
    return common.describe_moment(state, c_string(layout), parts, _convert)


@library.function
def time_(state: State, fields: Table | None = None) -> Results | Resumable:
    return common.time_(state) if fields is None else _time_of(state, fields)


@replayed("os.time (5.1)")
def _time_of(state: State, fields: Table) -> Resumable:
    """The table is left as it is."""
    seconds = _seconds_or_none(*(yield from common.read_date(state, fields, reversed(common.DATE_FIELDS), _field)))
    return None if seconds is None else fit(seconds)


def _seconds_or_none(*fields: int) -> int | None:
    try:
        seconds = join_time(*fields)
        split_time(seconds)  # It fails if the year no longer fits.
    except LibraryError:
        return None
    return seconds


def _field(name: str, value: Value, dialect: Dialect) -> int | None:
    integer, offset = to_integer(value, dialect), common.FIELD_OFFSETS.get(name, 0)
    return None if integer is None else small_integer(integer - offset) + offset


@library.function
def difftime(later: int, earlier: int = 0) -> Value:
    return narrow(common.difftime(later, earlier))


@library.function
def execute(command: str | None = None) -> int:
    if command is None:
        return int(common.execute() is TRUE)
    _, ending, number = common.execute(command)
    return int({"exit": number << 8, "signal": number}.get(ending, -1))


@library.function
def exit_(state: State, status: int = 0) -> Results:
    return common.exit_(state, small_integer(status))


@library.function
def rename(state: State, old_name: str, new_name: str) -> Results:
    results = common.rename(old_name, new_name)
    return TRUE if results is TRUE else (None, paid(state, f"{c_string(old_name)}: {results[1]}"), results[2])


def open_library(state: State) -> Table:
    return state.new_record(library.functions)


def open_sandboxed(state: State) -> Table:
    return common.open_sandboxed(state, library)
