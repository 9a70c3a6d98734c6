"""`newproxy`, by which a script makes a userdata, and so can have a finalizer."""

from __future__ import annotations

from moonlet.runtime.calls.natives import Library
from moonlet.runtime.calls.resumable import Resumable
from moonlet.runtime.limits.sizes import SLOT_SIZE, USERDATA_SIZE
from moonlet.runtime.signals import ArgumentError
from moonlet.runtime.tables.access import raw_get, raw_set
from moonlet.runtime.tables.metatables import MODE
from moonlet.runtime.values import TRUE, Results, Userdata, Value, is_true
from moonlet.stdlib import base

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.state import State
    from moonlet.runtime.tables.table import Table

library = Library(base.library.name)


@library.function
def newproxy(state: State, model: Value = None) -> Results | Resumable:
    state.allocate(USERDATA_SIZE)
    proxy = Userdata(None)
    if not is_true(model):
        return proxy
    metatable = _new_metatable(state) if model is TRUE else _shared_metatable(state, model)
    return base.after_deoptimising(proxy) if state.set_metatable(proxy, metatable) else proxy


def _new_metatable(state: State) -> Table:
    """It is noted in a weak set. That needs no collections of its own, because each proxy brings them on."""
    if "proxies" not in state.library_data:
        keep_proxy_metatables(state, made := state.new_table())
        made.meta = state.new_record({MODE: "k"})
    state.allocate(SLOT_SIZE)
    metatable = state.new_table()
    raw_set(state.library_data["proxies"], metatable, TRUE)
    return metatable


def keep_proxy_metatables(state: State, made: Table) -> None:
    state.library_data["proxies"] = made
    state.collector.host_roots.append(lambda: (state.library_data.get("proxies"),))


def _shared_metatable(state: State, model: Value) -> Table:
    """Only one that was made here will do: a file's or a host object's expects a payload."""
    metatable, made = state.metatable_of(model), state.library_data.get("proxies")
    if metatable is None or made is None or raw_get(made, metatable) is None:
        raise ArgumentError(1, "boolean or proxy expected")
    return metatable
