"""Lua 5.1's coroutine library."""

from __future__ import annotations

from moonlet.runtime.signals import ArgumentError
from moonlet.runtime.values import Closure, Value
from moonlet.stdlib import coroutine as common

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.state import State
    from moonlet.runtime.tables.table import Table

library = common.library.variant(without="isyieldable")


def open_library(state: State) -> Table:
    return state.new_record(library.functions)


def _check_body(body: Value) -> Closure:
    if type(body) is not Closure:
        raise ArgumentError(1, "Lua function expected")
    return body


@library.function
def create(state: State, body: Value = None) -> Value:
    return common.create(state, _check_body(body))


@library.function
def wrap(state: State, body: Value = None) -> Value:
    return common.wrap(state, _check_body(body))


@library.function
def running(state: State) -> Value:
    return state.thread.resumer and state.thread
