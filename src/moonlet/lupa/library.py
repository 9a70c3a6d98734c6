"""The `python` library, as scripts see it."""

from __future__ import annotations

import builtins
from typing import TYPE_CHECKING, Any

from moonlet.lupa.keywords import Arguments
from moonlet.lupa.objects import Objects, check_reference, objects_of, run_python
from moonlet.runtime.calls.arguments import ABSENT
from moonlet.runtime.calls.natives import Library
from moonlet.runtime.limits.sizes import FUNCTION_SIZE
from moonlet.runtime.values import Native, Results, Value, is_function

if TYPE_CHECKING:
    from collections.abc import Iterator

    from moonlet.lupa.references import Reference
    from moonlet.runtime.state import Depth, State
    from moonlet.runtime.tables.table import Table

library = Library("python", {"Reference": check_reference})


def open_library(state: State, has_eval: bool, has_builtins: bool) -> Table:
    bridge = objects_of(state).bridge
    fields: dict[str, Value] = {**library.functions, "none": bridge.none}
    if has_eval:
        fields["eval"] = bridge.wrap(eval)
    if has_builtins:
        fields["builtins"] = bridge.wrap(builtins)
    return state.new_record(fields)


@library.function
def as_attrgetter(state: State, reference: Reference) -> Value:
    return objects_of(state).bridge.wrap(reference.target, by_item=False)


@library.function
def as_itemgetter(state: State, reference: Reference) -> Value:
    return objects_of(state).bridge.wrap(reference.target, by_item=True)


def call_payload(native: Native, depth: Depth, *arguments: Value) -> Results:
    return run_python(depth, Objects.call, native.payload, arguments)


_CALL_PAYLOAD = library.builtin(call_payload)


@library.function
def as_function(state: State, reference: Reference) -> Value:
    state.allocate(FUNCTION_SIZE)
    return Native(_CALL_PAYLOAD, None, reference)


@library.function
def args(depth: Depth, table: Table) -> Value:
    return run_python(depth, lambda objects: objects.bridge.wrap(Arguments(objects.bridge, table)))


@library.function
def set_overflow_handler(state: State, handler: Value = ABSENT) -> None:
    if handler is not None and not is_function(handler):
        check_reference(handler, 1, state.dialect)
    objects_of(state).bridge.overflow_handler = handler


def _start(objects: Objects, iterable: Any) -> Value:
    return objects.bridge.wrap(iter(iterable))


def _advance(objects: Objects, iterator: Iterator[Any], spreads_tuples: bool, count: int | None) -> Results:
    bridge = objects.bridge
    item = next(iterator, ABSENT)
    if item is ABSENT:
        return None
    values = item if (spreads_tuples or bridge.unpacks_tuples) and isinstance(item, tuple) else (item,)
    if count is not None:
        return count, *bridge.arguments_to_lua(values)
    return (bridge.key_to_lua(values[0]), *bridge.arguments_to_lua(values[1:])) if values else ()


def next_item(depth: Depth, iterator: Reference) -> Results:
    return run_python(depth, _advance, iterator.target, False, None)


def next_spread(depth: Depth, iterator: Reference) -> Results:
    return run_python(depth, _advance, iterator.target, True, None)


def next_counted(depth: Depth, iterator: Reference, previous: int) -> Results:
    return run_python(depth, _advance, iterator.target, False, depth.state.dialect.numbers.fit(previous + 1))


_NEXT_ITEM = Native(library.builtin(next_item))
_NEXT_SPREAD = Native(library.builtin(next_spread))
_NEXT_COUNTED = Native(library.builtin(next_counted))


@library.function
def iter_(depth: Depth, iterable: Reference) -> Results:
    return _NEXT_ITEM, run_python(depth, _start, iterable.target), None


@library.function
def iterex(depth: Depth, iterable: Reference) -> Results:
    return _NEXT_SPREAD, run_python(depth, _start, iterable.target), None


@library.function
def enumerate_(depth: Depth, iterable: Reference, start: int = 0) -> Results:
    return _NEXT_COUNTED, run_python(depth, _start, iterable.target), depth.state.dialect.numbers.fit(start - 1)
