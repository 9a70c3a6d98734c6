"""`concurrent.all`: runs functions so that their awaits overlap, and where nothing can await, one after another."""

from __future__ import annotations

from moonlet.runtime.calls.natives import Library
from moonlet.runtime.calls.resumable import Resumable
from moonlet.runtime.limits.sizes import SLOT_SIZE
from moonlet.runtime.signals import ArgumentError, Overlap
from moonlet.runtime.tables.access import raw_items, raw_length
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import Value, first, is_function, type_name
from moonlet.stdlib.restarting import restartable
from moonlet.stdlib.text import scalar_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.signals import ScriptError
    from moonlet.runtime.state import State

library = Library("concurrent")

_LONGEST_SHOWN_KEY = 40


def open_library(state: State) -> Table:
    return state.new_record(library.functions)


class Group:
    """The functions of one call of `all`, and what has come of them. The collector finds its values, as scratch."""

    def __init__(self, state: State, functions: Table, limit: int | None) -> None:
        self._state = state
        size = len(functions.array) + len(functions.hash)
        state.charge(size, SLOT_SIZE * size)
        # With their keys, and the next one last.
        self.waiting = [*raw_items(functions)][::-1]
        self.limit = min(limit or len(self.waiting), len(self.waiting))
        self.results = state.new_table(min(raw_length(functions), len(self.waiting)))
        self.error: ScriptError | None = None
        self.error_value: Value = None

    def keep_result(self, key: Value, value: Value) -> None:
        _keep_result(self._state, self.results, key, value)

    def keep_error(self, error: ScriptError) -> None:
        self.error, self.error_value = error, error.value


@library.function
def all_(state: State, functions: Table, limit: int | None = None) -> Resumable:
    if limit is not None and limit < 1:
        raise ArgumentError(2, "the limit must be at least 1")
    group = Group(state, functions, limit)
    for key, function in reversed(group.waiting):
        if not is_function(function) and state.metafield(function, "__call") is None:
            raise ArgumentError(1, f"function expected{_place(state, key)}, got {type_name(function)}")
    if group.limit > 1:
        yield Overlap(group)
    return _run_in_turn(state, [part for entry in group.waiting for part in entry], group.results)


@restartable("concurrent.all")
def _run_in_turn(state: State, waiting: list[Value], results: Table) -> Resumable:
    """`waiting` has each key and then its function."""
    while len(waiting) > 1:
        _keep_result(state, results, waiting[-2], first((yield (waiting[-1],))))
        del waiting[-2:]
    return results


def _keep_result(state: State, results: Table, key: Value, value: Value) -> None:
    state.allocate(SLOT_SIZE)
    state.raw_set(results, key, value)


def _place(state: State, key: Value) -> str:
    if type(key) is str:
        return f" in field '{key[:_LONGEST_SHOWN_KEY]}'"
    text = scalar_text(key, state.dialect)
    return "" if text is None else f" at index {text}"
