"""Lua's operators in full: coercions, metamethods and errors. Every tier comes here off its fast paths.

A metamethod is called on the Python stack. If that call unwinds, the frames here vanish and a
continuation delivers the result to the waiting instruction.
"""

from __future__ import annotations

import operator

from moonlet.bytecode import opcodes
from moonlet.numeric import arithmetic as numbers
from moonlet.numeric.numerals import format_number, parse_number
from moonlet.runtime.calls import call, described_type
from moonlet.runtime.frames import Continuation
from moonlet.runtime.long_work import LONG_TEXT, charge_for_text
from moonlet.runtime.signals import Call, OperandError, OperationError
from moonlet.runtime.sizes import SLOT_SIZE, STRING_SIZE
from moonlet.runtime.stack import recorded_as
from moonlet.runtime.table import Table
from moonlet.runtime.values import (
    FALSE,
    Closure,
    Miss,
    Native,
    Results,
    Userdata,
    Value,
    boolean,
    first,
    is_true,
    raw_equal,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    from moonlet.runtime.state import Level, State

MAX_METATABLE_CHAIN = 2000
# A chain longer than this is charged as work.
FREE_METATABLE_CHAIN = 16

# By opcode: the event, and the rule for two numbers.
ARITHMETIC: dict[int, tuple[str, Callable[[Any, Any], float]]] = {
    opcodes.ADD: ("__add", numbers.add),
    opcodes.SUB: ("__sub", numbers.subtract),
    opcodes.MUL: ("__mul", numbers.multiply),
    opcodes.MOD: ("__mod", numbers.modulo),
    opcodes.POW: ("__pow", numbers.power),
    opcodes.DIV: ("__div", numbers.divide),
    opcodes.IDIV: ("__idiv", numbers.floor_divide),
    opcodes.UNM: ("__unm", lambda a, _: numbers.negate(a)),
}
BITWISE: dict[int, tuple[str, Callable[[Any, Any], float]]] = {
    opcodes.BAND: ("__band", operator.and_),
    opcodes.BOR: ("__bor", operator.or_),
    opcodes.BXOR: ("__bxor", operator.xor),
    opcodes.SHL: ("__shl", numbers.shift_left),
    opcodes.SHR: ("__shr", numbers.shift_right),
    opcodes.BNOT: ("__bnot", lambda a, _: ~a),
}


def to_number(value: Value) -> int | float | None:
    if type(value) is int or type(value) is float:
        return value
    if type(value) is not str:
        return None
    if len(value) >= LONG_TEXT:
        charge_for_text(value)
    return parse_number(value)


def to_integer(value: Value) -> int | None:
    number = to_number(value)
    return None if number is None else numbers.exact_integer(number)


def to_string(value: Value) -> str | None:
    if type(value) is str:
        return value
    return format_number(value) if type(value) is int or type(value) is float else None


class FirstResult(Continuation):
    __slots__ = ()

    def resume(self, level: Level, results: Results) -> Results:
        return first(results)


@recorded_as(lambda _: FirstResult())
def call_metamethod(level: Level, handler: Value, a: Value, b: Value) -> Value:
    if type(handler) is not Closure or not level.room:
        return first(call(level, handler, a, b))
    meter = level.state.meter
    if next(meter.ticks) and meter.finish_batch():
        raise Call(handler, (a, b))
    results = handler.entries[2](handler, level.inner, a, b)
    return first(results) if type(results) is tuple else results


@recorded_as(lambda _: FirstResult())
def _call_newindex(level: Level, handler: Value, target: Value, key: Value, value: Value) -> None:
    call(level, handler, target, key, value)


def _either_metamethod(state: State, a: Value, b: Value, event: str) -> Value:
    handler = state.metafield(a, event)
    return state.metafield(b, event) if handler is None else handler


def _cannot_index(target: Value, hops: int) -> OperationError:
    message = f"attempt to index a {described_type(target)} value"
    return OperationError(message) if hops else OperandError(message, 0)


def index(level: Level, target: Value, key: Value) -> Value:
    hops = 0
    while hops < MAX_METATABLE_CHAIN:
        if isinstance(target, Table):
            value = target.hash.get(key) if type(key) is str else target.raw_get(key)
            if value is not None or target.meta is None:
                return value
            handler = target.meta.hash.get("__index")
            if handler is None:
                return None
        else:
            handler = level.state.metafield(target, "__index")
            if handler is None:
                raise _cannot_index(target, hops)
        if type(handler) is Closure or type(handler) is Native:
            return call_metamethod(level, handler, target, key)
        target = handler
        hops += 1
        if hops > FREE_METATABLE_CHAIN:
            level.state.charge(1)
    raise OperationError("'__index' chain too long; possible loop")


def inherited(table: Table, key: Value) -> Value:
    """What `__index` tables hold for a key that `table` lacks. Raises `Miss` if only `index` can tell."""
    for _ in range(FREE_METATABLE_CHAIN):
        parent = None if table.meta is None else table.meta.hash.get("__index")
        if parent is None:
            return None
        if type(parent) is not Table:
            break
        value = parent.hash.get(key) if type(key) is str else parent.raw_get(key)
        if value is not None:
            return value
        table = parent
    raise Miss


def store(level: Level, target: Value, key: Value, value: Value) -> None:
    hops = 0
    while hops < MAX_METATABLE_CHAIN:
        if isinstance(target, Table):
            handler = None if target.meta is None else target.meta.hash.get("__newindex")
            if handler is None or target.raw_get(key) is not None:
                if level.state.counts_allocation and value is not None and target.raw_get(key) is None:
                    level.state.allocate(SLOT_SIZE)
                target.raw_set(key, value)
                return
        else:
            handler = level.state.metafield(target, "__newindex")
            if handler is None:
                raise _cannot_index(target, hops)
        if type(handler) is Closure or type(handler) is Native:
            _call_newindex(level, handler, target, key, value)
            return
        target = handler
        hops += 1
        if hops > FREE_METATABLE_CHAIN:
            level.state.charge(1)
    raise OperationError("'__newindex' chain too long; possible loop")


def arithmetic(level: Level, opcode: int, a: Value, b: Value) -> Value:
    """Any arithmetic or bitwise operator. A unary one gets its operand twice."""
    is_bitwise = opcode in BITWISE
    event, rule = BITWISE[opcode] if is_bitwise else ARITHMETIC[opcode]
    if type(a) is Table and a.meta is not None and (handler := a.meta.hash.get(event)) is not None:
        return call_metamethod(level, handler, a, b)
    x = a if type(a) is int or type(a) is float else to_number(a)
    y = b if type(b) is int or type(b) is float else to_number(b)
    inexact = None
    if x is not None and y is not None:
        if is_bitwise:
            x, y = numbers.exact_integer(x), numbers.exact_integer(y)
            if x is not None and y is not None:
                return rule(x, y)
            inexact = 0 if x is None else 1
        elif type(a) is str or type(b) is str:
            return rule(float(x), float(y))
        else:
            try:
                return rule(x, y)
            except ZeroDivisionError:
                problem = "attempt to perform 'n%0'" if opcode == opcodes.MOD else "attempt to divide by zero"
                raise OperationError(problem) from None
    handler = _either_metamethod(level.state, a, b, event)
    if handler is not None:
        return call_metamethod(level, handler, a, b)
    if inexact is not None:
        raise OperandError("number", inexact, " has no integer representation")
    action = "perform bitwise operation on" if is_bitwise else "perform arithmetic on"
    culprit = 0 if x is None else 1
    raise OperandError(f"attempt to {action} a {described_type((a, b)[culprit])} value", culprit)


def length(level: Level, value: Value) -> Value:
    if type(value) is str:
        return len(value)
    handler = level.state.metafield(value, "__len")
    if handler is not None:
        return call_metamethod(level, handler, value, value)
    if isinstance(value, Table):
        return value.raw_length()
    raise OperandError(f"attempt to get length of a {described_type(value)} value", 0)


def equal(level: Level, a: Value, b: Value) -> bool:
    if a is not b and type(a) is type(b) and isinstance(a, (Table, Userdata)):
        handler = _either_metamethod(level.state, a, b, "__eq")
        return handler is not None and is_true(call_metamethod(level, handler, a, b))
    return raw_equal(a, b)


def _are_ordered(a: Value, b: Value) -> bool:
    return type(b) is str if type(a) is str else type(a) in (int, float) and type(b) in (int, float)


def _cannot_compare(a: Value, b: Value) -> OperationError:
    left, right = described_type(a), described_type(b)
    return OperationError("attempt to compare " + (f"two {left} values" if left == right else f"{left} with {right}"))


def less(level: Level, a: Value, b: Value) -> bool:
    if _are_ordered(a, b):
        return bool(a < b)
    handler = _either_metamethod(level.state, a, b, "__lt")
    if handler is None:
        raise _cannot_compare(a, b)
    return is_true(call_metamethod(level, handler, a, b))


class _Negation(Continuation):
    __slots__ = ()

    def resume(self, level: Level, results: Results) -> Results:
        return boolean(not is_true(first(results)))


@recorded_as(lambda _: _Negation())
def _not_greater(level: Level, handler: Value, a: Value, b: Value) -> bool:
    result = first(call(level, handler, b, a))
    return result is None or result is FALSE


def less_equal(level: Level, a: Value, b: Value) -> bool:
    if _are_ordered(a, b):
        return bool(a <= b)
    handler = _either_metamethod(level.state, a, b, "__le")
    if handler is not None:
        return is_true(call_metamethod(level, handler, a, b))
    handler = _either_metamethod(level.state, b, a, "__lt")
    if handler is None:
        raise _cannot_compare(a, b)
    return _not_greater(level, handler, a, b)


class _Concatenating(Continuation):
    __slots__ = ("operands",)

    def __init__(self, operands: list[Value]) -> None:
        self.caller = None
        self.operands = operands

    def resume(self, level: Level, results: Results) -> Results:
        return concatenate(level, [*self.operands, first(results)])

    def roots(self) -> Iterable[Value]:
        return self.operands


@recorded_as(lambda variables: _Concatenating(variables["before"]))
def _call_concat(level: Level, before: list[Value], handler: Value, a: Value, b: Value) -> Value:
    return first(call(level, handler, a, b))


def concatenate(level: Level, operands: list[Value]) -> Value:
    """`a .. b .. c`, from the right. The list is used up."""
    while len(operands) > 1:
        pieces: list[str] = []
        while len(pieces) < len(operands) and (piece := to_string(operands[-1 - len(pieces)])) is not None:
            pieces.append(piece)
        if len(pieces) > 1:
            level.state.allocate(STRING_SIZE + sum(map(len, pieces)))
            operands[-len(pieces) :] = ["".join(reversed(pieces))]
            continue
        b, a = operands.pop(), operands.pop()
        handler = _either_metamethod(level.state, a, b, "__concat")
        if handler is None:
            culprit = 0 if to_string(a) is None else 1
            kind = described_type((a, b)[culprit])
            raise OperandError(f"attempt to concatenate a {kind} value", len(operands) + culprit)
        operands.append(_call_concat(level, operands, handler, a, b))
    return operands[0]
