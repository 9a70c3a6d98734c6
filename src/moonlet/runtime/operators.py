"""Lua's operators in full: coercions, metamethods and errors. Every tier comes here off its fast paths.

A metamethod is called on the Python stack. If that call unwinds, the frames here vanish and a
continuation delivers the result to the waiting instruction.
"""

from __future__ import annotations

import operator

from moonlet.bytecode import opcodes
from moonlet.numeric import arithmetic as numbers
from moonlet.runtime.calls.calling import call
from moonlet.runtime.calls.coercions import to_number, to_string
from moonlet.runtime.limits.sizes import SLOT_SIZE, STRING_SIZE
from moonlet.runtime.signals import Call, DeoptimiseAll, GuardFailed, OperandError, OperationError, pass_on_interruption
from moonlet.runtime.stack.frames import Continuation
from moonlet.runtime.stack.readers import recorded_as
from moonlet.runtime.tables.access import raw_get, raw_length, raw_set
from moonlet.runtime.tables.metatables import EVENTS, MODE, described_type
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import FALSE, Closure, Native, Results, Userdata, Value, boolean, first, is_true, raw_equal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    from moonlet.dialects import Dialect
    from moonlet.runtime.stack.depth import Depth, StateView


MAX_METATABLE_CHAIN = 2000
# A chain longer than this is charged as work.
FREE_METATABLE_CHAIN = 16

# By opcode: the rule for two numbers.
ARITHMETIC: dict[int, Callable[[Any, Any], float]] = {
    opcodes.ADD: numbers.add,
    opcodes.SUB: numbers.subtract,
    opcodes.MUL: numbers.multiply,
    opcodes.MOD: numbers.modulo,
    opcodes.POW: numbers.power,
    opcodes.DIV: numbers.divide,
    opcodes.IDIV: numbers.floor_divide,
    opcodes.UNM: lambda a, _: numbers.negate(a),
}
BITWISE: dict[int, Callable[[Any, Any], float]] = {
    opcodes.BAND: operator.and_,
    opcodes.BOR: operator.or_,
    opcodes.BXOR: operator.xor,
    opcodes.SHL: numbers.shift_left,
    opcodes.SHR: numbers.shift_right,
    opcodes.BNOT: lambda a, _: ~a,
}


class FirstResult(Continuation):
    __slots__ = ()

    def resume(self, depth: Depth, results: Results) -> Results:
        return first(results)


@recorded_as(lambda: FirstResult())
def call_metamethod(depth: Depth, handler: Value, a: Value, b: Value) -> Value:
    if type(handler) is not Closure or not depth.room:
        return first(call(depth, handler, a, b))
    meter = depth.state.meter
    if next(meter.ticks) and meter.finish_batch():
        raise Call(handler, (a, b))
    results = handler.entries[2](handler, depth.inner, a, b)
    return first(results) if type(results) is tuple else results


@recorded_as(lambda: FirstResult())
def _call_newindex(depth: Depth, handler: Value, target: Value, key: Value, value: Value) -> None:
    call(depth, handler, target, key, value)


def _either_metamethod(state: StateView, a: Value, b: Value, event: str) -> Value:
    handler = state.metafield(a, event)
    return state.metafield(b, event) if handler is None else handler


def _cannot_index(target: Value, hops: int, dialect: Dialect) -> OperationError:
    message = f"attempt to index a {described_type(target, dialect)} value"
    return OperationError(message) if hops else OperandError(message, 0)


def index(depth: Depth, target: Value, key: Value) -> Value:
    hops = 0
    while hops < MAX_METATABLE_CHAIN:
        if isinstance(target, Table):
            value = target.hash.get(key) if type(key) is str else raw_get(target, key)
            if value is not None or target.meta is None:
                return value
            handler = target.meta.hash.get("__index")
            if handler is None:
                return None
        else:
            handler = depth.state.metafield(target, "__index")
            if handler is None:
                raise _cannot_index(target, hops, depth.state.dialect)
        if type(handler) is Closure or type(handler) is Native:
            return call_metamethod(depth, handler, target, key)
        target = handler
        hops += 1
        if hops > FREE_METATABLE_CHAIN:
            depth.state.meter.charge(1)
    raise OperationError("'__index' chain too long; possible loop")


def inherited(table: Table, key: Value) -> Value:
    """What `__index` tables hold for a key that `table` lacks. Raises `GuardFailed` if only `index` can tell."""
    hops = 0
    while hops < FREE_METATABLE_CHAIN:
        parent = None if table.meta is None else table.meta.hash.get("__index")
        if parent is None:
            return None
        if type(parent) is not Table:
            break
        value = parent.hash.get(key) if type(key) is str else raw_get(parent, key)
        if value is not None:
            return value
        table = parent
        hops += 1
    raise GuardFailed


def raw_store(state: StateView, table: Table, key: Value, value: Value) -> bool:
    """`raw_set`, paid for. Returns True if a caller that can should raise `DeoptimiseAll`."""
    if state.memory.is_counting and value is not None and raw_get(table, key) is None:
        state.allocate(SLOT_SIZE)
    raw_set(table, key, value)
    # A metatable that is already in use can turn weak.
    return type(key) is str and key == MODE and state.notice_weak_mode()


def store(depth: Depth, target: Value, key: Value, value: Value) -> None:
    hops = 0
    while hops < MAX_METATABLE_CHAIN:
        if isinstance(target, Table):
            handler = None if target.meta is None else target.meta.hash.get("__newindex")
            if handler is None or raw_get(target, key) is not None:
                if raw_store(depth.state, target, key, value):
                    raise DeoptimiseAll
                return
        else:
            handler = depth.state.metafield(target, "__newindex")
            if handler is None:
                raise _cannot_index(target, hops, depth.state.dialect)
        if type(handler) is Closure or type(handler) is Native:
            _call_newindex(depth, handler, target, key, value)
            return
        target = handler
        hops += 1
        if hops > FREE_METATABLE_CHAIN:
            depth.state.meter.charge(1)
    raise OperationError("'__newindex' chain too long; possible loop")


def arithmetic(depth: Depth, opcode: int, a: Value, b: Value) -> Value:
    """Any arithmetic or bitwise operator. A unary one gets its operand twice."""
    is_bitwise = opcode in BITWISE
    event, rule = EVENTS[opcode], BITWISE[opcode] if is_bitwise else ARITHMETIC[opcode]
    if type(a) is Table and a.meta is not None and (handler := a.meta.hash.get(event)) is not None:
        return call_metamethod(depth, handler, a, b)
    x = a if type(a) is int or type(a) is float else to_number(a, depth.state.dialect)
    y = b if type(b) is int or type(b) is float else to_number(b, depth.state.dialect)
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
            except ZeroDivisionError as error:
                pass_on_interruption(error)
                problem = "attempt to perform 'n%0'" if opcode == opcodes.MOD else "attempt to divide by zero"
                raise OperationError(problem) from None
    handler = _either_metamethod(depth.state, a, b, event)
    if handler is not None:
        return call_metamethod(depth, handler, a, b)
    if inexact is not None:
        raise OperandError("number", inexact, " has no integer representation")
    action = "perform bitwise operation on" if is_bitwise else "perform arithmetic on"
    culprit = 0 if x is None else 1
    raise OperandError(f"attempt to {action} a {described_type((a, b)[culprit], depth.state.dialect)} value", culprit)


def length(depth: Depth, value: Value) -> Value:
    if type(value) is str:
        return len(value)
    handler = depth.state.metafield(value, "__len")
    if handler is not None:
        return call_metamethod(depth, handler, value, value)
    if isinstance(value, Table):
        return raw_length(value)
    raise OperandError(f"attempt to get length of a {described_type(value, depth.state.dialect)} value", 0)


def equal(depth: Depth, a: Value, b: Value) -> bool:
    if a is not b and type(a) is type(b) and isinstance(a, (Table, Userdata)):
        handler = _either_metamethod(depth.state, a, b, "__eq")
        return handler is not None and is_true(call_metamethod(depth, handler, a, b))
    return raw_equal(a, b)


def _are_ordered(a: Value, b: Value) -> bool:
    return type(b) is str if type(a) is str else type(a) in (int, float) and type(b) in (int, float)


def _cannot_compare(a: Value, b: Value, dialect: Dialect) -> OperationError:
    left, right = described_type(a, dialect), described_type(b, dialect)
    return OperationError("attempt to compare " + (f"two {left} values" if left == right else f"{left} with {right}"))


def less(depth: Depth, a: Value, b: Value) -> bool:
    if _are_ordered(a, b):
        return bool(a < b)
    handler = _either_metamethod(depth.state, a, b, "__lt")
    if handler is None:
        raise _cannot_compare(a, b, depth.state.dialect)
    return is_true(call_metamethod(depth, handler, a, b))


class _Negation(Continuation):
    __slots__ = ()

    def resume(self, depth: Depth, results: Results) -> Results:
        return boolean(not is_true(first(results)))


@recorded_as(lambda: _Negation())
def _not_greater(depth: Depth, handler: Value, a: Value, b: Value) -> bool:
    result = first(call(depth, handler, b, a))
    return result is None or result is FALSE


def less_equal(depth: Depth, a: Value, b: Value) -> bool:
    if _are_ordered(a, b):
        return bool(a <= b)
    handler = _either_metamethod(depth.state, a, b, "__le")
    if handler is not None:
        return is_true(call_metamethod(depth, handler, a, b))
    handler = _either_metamethod(depth.state, b, a, "__lt")
    if handler is None:
        raise _cannot_compare(a, b, depth.state.dialect)
    return _not_greater(depth, handler, a, b)


class _Concatenating(Continuation):
    __slots__ = ("operands",)

    def __init__(self, operands: list[Value]) -> None:
        self.caller = None
        self.operands = operands

    def resume(self, depth: Depth, results: Results) -> Results:
        return concatenate(depth, [*self.operands, first(results)])

    def roots(self) -> Iterable[Value]:
        return self.operands


@recorded_as(lambda before: _Concatenating(before))
def _call_concat(depth: Depth, before: list[Value], handler: Value, a: Value, b: Value) -> Value:
    return first(call(depth, handler, a, b))


def concatenate(depth: Depth, operands: list[Value]) -> Value:
    """`a .. b .. c`, from the right. The list is used up."""
    while len(operands) > 1:
        size = STRING_SIZE
        pieces: list[str] = []
        for operand in reversed(operands):
            piece = operand if type(operand) is str else to_string(operand, depth.state.dialect)
            if piece is None:
                break
            pieces.append(piece)
            size += len(piece)
        if len(pieces) > 1:
            depth.state.allocate(size)
            pieces.reverse()
            if len(pieces) == len(operands):
                return "".join(pieces)
            operands[-len(pieces) :] = ["".join(pieces)]
            continue
        b, a = operands.pop(), operands.pop()
        handler = _either_metamethod(depth.state, a, b, "__concat")
        if handler is None:
            culprit = 0 if to_string(a, depth.state.dialect) is None else 1
            kind = described_type((a, b)[culprit], depth.state.dialect)
            raise OperandError(f"attempt to concatenate a {kind} value", len(operands) + culprit)
        operands.append(_call_concat(depth, operands, handler, a, b))
    return operands[0]
