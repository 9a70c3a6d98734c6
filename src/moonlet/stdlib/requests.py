"""Lua's operators for resumable natives, which may not call a metamethod themselves.

value = yield INDEX, table, key
size = yield from integer_length(value, state.dialect)
"""

from __future__ import annotations

from functools import partial

from moonlet.runtime import operators
from moonlet.runtime.calls.coercions import to_integer
from moonlet.runtime.calls.natives import hidden_native
from moonlet.runtime.limits.sizes import SLOT_SIZE
from moonlet.runtime.signals import LibraryError
from moonlet.runtime.tables.access import raw_set
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import first
from moonlet.stdlib.restarting import restartable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from moonlet.dialects import Dialect
    from moonlet.runtime.calls.resumable import Resumable
    from moonlet.runtime.state import Depth, State
    from moonlet.runtime.values import Value


def _index(depth: Depth, target: Value, key: Value) -> Value:
    return operators.index(depth, target, key)


def _store(depth: Depth, target: Value, key: Value, value: Value) -> Value:
    operators.store(depth, target, key, value)


def _length(depth: Depth, value: Value) -> Value:
    return operators.length(depth, value)


def _less(depth: Depth, a: Value, b: Value) -> bool:
    return operators.less(depth, a, b)


INDEX = hidden_native(_index)
STORE = hidden_native(_store)
LENGTH = hidden_native(_length)
# Its result is a Lua value: test it with `is_true`.
LESS = hidden_native(_less)


@restartable("first result")
def first_result(function: Value, *arguments: Value) -> Resumable:
    return first((yield function, *arguments))


def integer_length(value: Value, dialect: Dialect) -> Resumable:
    size = to_integer(first((yield LENGTH, value)), dialect)
    if size is None:
        raise LibraryError("object length is not an integer")
    return size


def get_field(table: Table, name: str) -> Resumable:
    return first((yield partial(table.hash.get, name) if table.meta is None else (INDEX, table, name)))


def set_new_fields(table: Table, fields: Mapping[str, Value]) -> None:
    """For setting up a state: nothing is paid for, and none of the values is nil."""
    if type(table) is Table:
        table.hash.update(fields)
    else:
        for name, value in fields.items():
            raw_set(table, name, value)


def set_field(state: State, table: Table, name: str, value: Value) -> Resumable:
    yield partial(_set_raw_field, state, table, name, value) if table.meta is None else (STORE, table, name, value)


def _set_raw_field(state: State, table: Table, name: str, value: Value) -> None:
    state.charge(0, SLOT_SIZE)
    raw_set(table, name, value)
