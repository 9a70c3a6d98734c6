"""Lua 5.4's `os`, whose dates reach as far as C's."""

from __future__ import annotations

from moonlet.runtime.calls.resumable import Resumable
from moonlet.runtime.signals import LibraryError
from moonlet.runtime.values import Results, Value
from moonlet.stdlib import os as common
from moonlet.stdlib.dates import join_time, split_time
from moonlet.stdlib.requests import set_field
from moonlet.stdlib.restarting import replayed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.dialects import Dialect
    from moonlet.runtime.state import State
    from moonlet.runtime.tables.table import Table

library = common.library.variant()


@library.function
def date(state: State, layout: str = "%c", seconds: int | None = None) -> Results | Resumable:
    try:
        parts = common.moment_for(layout, seconds)
    except LibraryError:
        raise LibraryError("date result cannot be represented in this installation") from None
    return common.describe_moment(state, layout, parts)


@library.function
def time_(state: State, fields: Table | None = None) -> Results | Resumable:
    return common.time_(state) if fields is None else _time_of(state, fields)


@replayed("os.time (5.4)")
def _time_of(state: State, fields: Table) -> Resumable:
    seconds = join_time(*(yield from common.read_date(state, fields, common.DATE_FIELDS, _field)))
    normalised = common.date_fields(split_time(seconds))
    for name in (*common.DATE_FIELDS, "yday", "wday", "isdst"):
        yield from set_field(state, fields, name, normalised[name])
    return seconds


def _field(name: str, value: Value, dialect: Dialect) -> int:
    offset = common.FIELD_OFFSETS.get(name, 0)
    return common.integer_field(name, value, dialect, offset - 2**31, offset + 2**31 - 1)


def open_library(state: State) -> Table:
    return state.new_record(library.functions)


def open_sandboxed(state: State) -> Table:
    return common.open_sandboxed(state, library)
