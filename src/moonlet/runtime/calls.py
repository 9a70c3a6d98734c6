"""Calling a Lua value from Python code that can be unwound, and the mechanism for resumable natives."""

from __future__ import annotations

from moonlet.runtime.frames import Continuation, Frame
from moonlet.runtime.signals import Call, OperandError, OperationError, Unwind
from moonlet.runtime.stack import locals_of, recorded_as
from moonlet.runtime.table import Table
from moonlet.runtime.values import MANY, Closure, Native, Results, Userdata, Value, type_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Generator, Iterable
    from typing import Any, TypeAlias

    from moonlet.runtime.state import Level, State

    # Yields `(function, *arguments)` and is sent the results; or yields an `Unwind`, which is raised for it.
    Resumable: TypeAlias = Generator[Any, Results, Results]
else:
    Resumable = object


def described_type(value: Value) -> str:
    """The type as error messages give it: a metatable's `__name`, if there is one."""
    metatable = value.meta if isinstance(value, Table) else value.metatable if type(value) is Userdata else None
    name = None if metatable is None else metatable.hash.get("__name")
    return name if type(name) is str else type_name(value)


def call_handler(state: State, callee: Value, is_operand: bool = False) -> Closure | Native:
    """The `__call` of something that is not a function. In 5.3 the handler itself must be one."""
    handler = state.metafield(callee, "__call")
    if type(handler) is Closure or type(handler) is Native:
        return handler
    message = f"attempt to call a {described_type(callee)} value"
    raise OperandError(message, 0) if is_operand else OperationError(message)


def call(level: Level, function: Value, *arguments: Value) -> Results:
    """Take a step and call. The caller's frame must have a reader, unless it only passes the results on."""
    if type(function) is not Closure and type(function) is not Native:
        function, arguments = call_handler(level.state, function), (function, *arguments)
    meter = level.state.meter
    if (next(meter.ticks) and meter.finish_batch()) or not level.room:
        raise Call(function, arguments)
    count = len(arguments)
    if count == 2:
        return function.entries[2](function, level.inner, arguments[0], arguments[1])
    if count == 1:
        return function.entries[1](function, level.inner, arguments[0])
    return function.entries[count if count < MANY else MANY](function, level.inner, *arguments)


class Resuming(Continuation):
    """A resumable native, waiting for a call that it asked for."""

    __slots__ = ("generator",)
    allows_yield = False

    def __init__(self, generator: Resumable) -> None:
        self.caller = None
        self.generator = generator

    def resume(self, level: Level, results: Results) -> Results:
        return run_resumable(level, self.generator, results)

    def roots(self) -> Iterable[Value]:
        generator: Any = self.generator
        while generator is not None and generator.gi_frame is not None:
            yield from locals_of(generator.gi_frame).values()
            generator = generator.gi_yieldfrom


def _resuming(variables: dict[str, Any]) -> Frame:
    return Resuming(variables["generator"])


@recorded_as(_resuming)
def run_resumable(level: Level, generator: Resumable, results: Results = None) -> Results:
    """Make the calls that `generator` asks for, until it returns."""
    meter, inner, send = level.state.meter, level.inner, generator.send
    try:
        while True:
            request = send(results)
            if type(request) is not tuple:
                assert isinstance(request, Unwind)
                raise request
            function = request[0]
            if type(function) is not Closure or len(request) != 3 or not level.room:
                results = call(inner, *request) if inner.room else call(level, *request)
            elif next(meter.ticks) and meter.finish_batch():
                raise Call(function, request[1:])
            else:
                # A comparator, called n log n times.
                results = function.entries[2](function, inner, request[1], request[2])
    except StopIteration as finished:
        return finished.value
