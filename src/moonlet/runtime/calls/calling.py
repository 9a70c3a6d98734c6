"""Calling a Lua value."""

from __future__ import annotations

from moonlet.runtime.limits.sizes import ARRAY_SLOT_SIZE
from moonlet.runtime.signals import Call, OperationError, WrongOperand
from moonlet.runtime.stack.frames import MAX_HEIGHT
from moonlet.runtime.tables.metatables import described_type
from moonlet.runtime.values import MANY, Closure, Native, Results, Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from moonlet.runtime.stack.depth import Depth, StateView


def through_metamethod(
    state: StateView, callee: Value, arguments: Iterable[Value], is_operand: bool = False
) -> tuple[Closure | Native, tuple[Value, ...]]:
    """The `__call` of something that is not a function, and the arguments for that."""
    dialect, passed = state.dialect, [callee]
    while type(handler := state.metafield(callee, "__call")) is not Closure and type(handler) is not Native:
        if handler is None or not dialect.call_metamethods_chain:
            error = WrongOperand("call", described_type(callee, dialect), None if dialect.names_every_callee else 0)
            raise error if is_operand or dialect.names_every_callee else OperationError(error.value)
        if len(passed) > MAX_HEIGHT:
            raise OperationError("stack overflow")
        state.memory.charge(1, ARRAY_SLOT_SIZE)
        passed.append(callee := handler)
    return handler, (*reversed(passed), *arguments)


def call(depth: Depth, function: Value, *arguments: Value) -> Results:
    """Take a step and call. The caller's frame must have a reader, unless it only passes the results on."""
    if type(function) is not Closure and type(function) is not Native:
        function, arguments = through_metamethod(depth.state, function, arguments)
    meter = depth.state.meter
    if (next(meter.ticks) and meter.finish_batch()) or not depth.room:
        raise Call(function, arguments)
    count = len(arguments)
    if count == 2:
        return function.entries[2](function, depth.inner, arguments[0], arguments[1])
    if count == 1:
        return function.entries[1](function, depth.inner, arguments[0])
    return function.entries[count if count < MANY else MANY](function, depth.inner, *arguments)
