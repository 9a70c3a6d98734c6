"""Reading and writing a field from a resumable native, with a call only if a metamethod may be involved."""

from __future__ import annotations

from moonlet.runtime.calls import Resumable
from moonlet.runtime.requests import INDEX, STORE
from moonlet.runtime.sizes import SLOT_SIZE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.state import State
    from moonlet.runtime.table import Table
    from moonlet.runtime.values import Value


def get_field(table: Table, name: str) -> Resumable:
    return table.hash.get(name) if table.meta is None else (yield INDEX, table, name)


def set_field(state: State, table: Table, name: str, value: Value) -> Resumable:
    if table.meta is None:
        state.charge(0, SLOT_SIZE)
        table.raw_set(name, value)
    else:
        yield STORE, table, name, value
