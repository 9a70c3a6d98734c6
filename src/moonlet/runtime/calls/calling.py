"""Calling a Lua value."""

from __future__ import annotations

from moonlet.runtime.signals import Call, OperandError, OperationError
from moonlet.runtime.tables.metatables import described_type
from moonlet.runtime.values import MANY, Closure, Native, Results, Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.stack.depth import Depth, StateView


def call_handler(state: StateView, callee: Value, is_operand: bool = False) -> Closure | Native:
    """The `__call` of something that is not a function. In 5.3 the handler itself must be one."""
    handler = state.metafield(callee, "__call")
    if type(handler) is Closure or type(handler) is Native:
        return handler
    message = f"attempt to call a {described_type(callee, state.dialect)} value"
    raise OperandError(message, 0) if is_operand else OperationError(message)


def call(depth: Depth, function: Value, *arguments: Value) -> Results:
    """Take a step and call. The caller's frame must have a reader, unless it only passes the results on."""
    if type(function) is not Closure and type(function) is not Native:
        function, arguments = call_handler(depth.state, function), (function, *arguments)
    meter = depth.state.meter
    if (next(meter.ticks) and meter.finish_batch()) or not depth.room:
        raise Call(function, arguments)
    count = len(arguments)
    if count == 2:
        return function.entries[2](function, depth.inner, arguments[0], arguments[1])
    if count == 1:
        return function.entries[1](function, depth.inner, arguments[0])
    return function.entries[count if count < MANY else MANY](function, depth.inner, *arguments)
