"""What a script can do to a Python object: index it, call it and print it."""

from __future__ import annotations

import sys
from types import MethodType
from typing import TYPE_CHECKING, Any

from moonlet.embed.plain import plain_size
from moonlet.embed.tracebacks import is_own
from moonlet.lupa.keywords import Arguments, spread_arguments
from moonlet.lupa.references import Reference, reference_in
from moonlet.runtime.calls.natives import Library
from moonlet.runtime.limits.sizes import BYTES_PER_STEP, STRING_SIZE
from moonlet.runtime.signals import ArgumentError
from moonlet.runtime.stack.readers import native_entry
from moonlet.runtime.tables.access import raw_set
from moonlet.runtime.values import MANY, Native, Results, Userdata, Value

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence

    from moonlet.dialects import Dialect
    from moonlet.lupa.bridge import Bridge
    from moonlet.runtime.state import Depth, State

    Handler = Callable[..., Any]


def check_reference(value: Value, position: int, _: Dialect) -> Reference:
    reference = reference_in(value)
    if reference is None:
        raise ArgumentError(position, "not a python object")
    return reference


class Objects:
    """One runtime's access to Python objects, with the host's filter or its handlers."""

    def __init__(
        self, bridge: Bridge, attribute_filter: Handler | None, handlers: Iterable[Handler | None] | None
    ) -> None:
        if attribute_filter is not None and not callable(attribute_filter):
            raise ValueError("attribute_filter must be callable")
        pair = tuple(handlers or ()) or (None, None)
        if len(pair) != 2 or not all(handler is None or callable(handler) for handler in pair):
            raise ValueError("attribute_handlers must be a getter and a setter, each of them callable or None")
        if attribute_filter is not None and pair != (None, None):
            raise ValueError("attribute_filter and attribute_handlers are mutually exclusive")
        self.bridge = bridge
        self._filter = attribute_filter
        self._getter, self._setter = pair
        bridge.state.library_data["python"] = self
        raw_set(bridge.metatable, "__name", "POBJECT")
        for name, function in _metamethods.functions.items():
            raw_set(bridge.metatable, f"__{name}", function)

    def get(self, reference: Reference, key: Value) -> Value:
        bridge, target = self.bridge, reference.target
        if self._getter is not None:
            return bridge.to_lua(self._getter(target, bridge.to_python(key)))
        if reference.by_item:
            return bridge.to_lua(target[bridge.to_python(key)])
        return bridge.to_lua(getattr(target, self._attribute_name(target, key, is_setting=False)))

    def set(self, reference: Reference, key: Value, value: Value) -> None:
        target, to_python = reference.target, self.bridge.to_python
        if self._setter is not None:
            self._setter(target, to_python(key), to_python(value))
        elif reference.by_item:
            target[to_python(key)] = to_python(value)
        else:
            setattr(target, self._attribute_name(target, key, is_setting=True), to_python(value))

    def call(self, reference: Reference, values: Sequence[Value]) -> Results:
        function, arguments = reference.target, self.bridge.arguments_to_python(values)
        named: dict[str, Any] = {}
        for argument in arguments:
            if type(argument) is Arguments:
                arguments, named = spread_arguments(arguments)
                break
        if type(function) is MethodType and arguments and arguments[0] is function.__self__:
            arguments = arguments[1:]  # `object:method()` passes the object, to which the method is bound already.
        elif (function is eval or function is exec) and len(arguments) == 1 and not named:
            arguments = [*arguments, *_namespaces_of_host()]
        return self.bridge.results_to_lua(function(*arguments, **named))

    def text(self, reference: Reference) -> str:
        text = self.bridge.encode(str(reference.target))
        self.bridge.state.charge(len(text) // BYTES_PER_STEP, STRING_SIZE + len(text))
        return text

    def _attribute_name(self, target: Any, key: Value, is_setting: bool) -> Any:
        if self._filter is None and self.bridge.plain_text and type(key) is str and key.isascii():
            return key
        name = self.bridge.to_python(key)
        if self._filter is not None:
            name = self._filter(target, name, is_setting)
        return name.decode(self.bridge.source_encoding) if isinstance(name, bytes) else name


def _namespaces_of_host() -> tuple[Any, Any]:
    """`eval` and `exec` default to their caller's, and that should be the code that called into Lua."""
    frame = sys._getframe()
    while is_own(frame) and frame.f_back is not None:
        frame = frame.f_back
    return frame.f_globals, frame.f_locals


def objects_of(state: State) -> Objects:
    objects: Objects = state.library_data["python"]
    return objects


def run_python(depth: Depth, job: Callable[..., Results], *arguments: Any) -> Results:
    """For a native function: run `job(objects, *arguments)`, which may raise or call into Lua again."""
    state = depth.state
    objects, outer = state.library_data["python"], state.stack.entry
    host = objects.bridge.host
    state.stack.entry = depth.inner
    try:
        results = job(objects, *arguments)
        if host.allowance.is_alert:
            host.check_allowance()
        return results
    except Exception as error:
        raise host.reporter.script_error(error) from None
    finally:
        state.stack.entry = outer


_metamethods = Library("python.object", {"Reference": check_reference})


@_metamethods.function
def index(depth: Depth, reference: Reference, key: Value) -> Value:
    return run_python(depth, Objects.get, reference, key)


@_metamethods.function
def newindex(depth: Depth, reference: Reference, key: Value, value: Value) -> None:
    run_python(depth, Objects.set, reference, key, value)


@_metamethods.function
def call(depth: Depth, reference: Reference, *arguments: Value) -> Results:
    return run_python(depth, Objects.call, reference, arguments)


@native_entry
def _call_with_plain_values(native: Native, depth: Depth, subject: Value, *rest: Value) -> Results:
    """`call` in one frame, for arguments that are the same in both languages, and so are no method's object."""
    reference = subject.payload if type(subject) is Userdata else None
    if type(reference) is not Reference or reference.target is eval or reference.target is exec:
        return call(depth, check_reference(subject, 1, depth.state.dialect), *rest)
    stack, bridge = depth.state.stack, depth.state.library_data["python"].bridge
    for value in rest:
        kind = type(value)
        if not (
            kind is int
            or kind is bridge.plain_float
            or (kind is bridge.plain_text and plain_size(value, bridge.plain_bits))
        ):
            return call(depth, reference, *rest)
    outer, stack.entry = stack.entry, depth.inner
    try:
        results = reference.target(*rest)
        if plain_size(results, bridge.plain_bits) != 0:
            results = bridge.results_to_lua(results)
        if bridge.host.allowance.is_alert:
            bridge.host.check_allowance()
        return results
    except Exception as error:
        raise bridge.host.reporter.script_error(error) from None
    finally:
        stack.entry = outer


_metamethods.functions["call"].entries[1:] = [_call_with_plain_values] * MANY


@_metamethods.function
def tostring(depth: Depth, reference: Reference) -> Value:
    return run_python(depth, Objects.text, reference)
