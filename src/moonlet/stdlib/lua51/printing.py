"""Lua 5.1's `print`, which writes each value only up to a zero byte."""

from __future__ import annotations

from moonlet.runtime.calls.natives import Library
from moonlet.runtime.calls.resumable import Resumable
from moonlet.runtime.tables.access import raw_set
from moonlet.runtime.values import Realm, Results, Value
from moonlet.stdlib import printing as common
from moonlet.stdlib.lua51 import base

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.state import State

library = Library(common.library.name)

_TOSTRING = base.library.functions["tostring"]


@library.function
def print_(state: State, realm: Realm, *values: Value) -> Results | Resumable:
    tostring = realm.globals_of(state.thread).hash.get("tostring")
    if tostring is _TOSTRING and common.print_plain(state, values, ends_at_zero=True):
        return ()
    return common.print_through_tostring(state, realm, values, ends_at_zero=True)


def open_library(state: State, realm: Realm) -> None:
    raw_set(realm.globals, "print", library.functions["print"])
