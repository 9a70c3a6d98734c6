"""Lua's operators in full: coercions, metamethods and errors. Every tier comes here off its fast paths.

A metamethod is called on the Python stack. If that call unwinds, the frames here vanish and a
continuation delivers the result to the waiting instruction.
"""

from __future__ import annotations

from moonlet.bytecode.opcodes import EVENTS
from moonlet.numeric.arithmetic import exact_integer
from moonlet.numeric.rules import BITWISE
from moonlet.runtime.calls.calling import call
from moonlet.runtime.calls.coercions import to_number, to_string
from moonlet.runtime.limits.sizes import SLOT_SIZE, STRING_SIZE
from moonlet.runtime.signals import (
    Call,
    DeoptimiseAll,
    GuardFailed,
    OperandError,
    OperationError,
    WrongOperand,
    pass_on_interruption,
)
from moonlet.runtime.stack.frames import Continuation
from moonlet.runtime.stack.readers import recorded_as
from moonlet.runtime.tables.access import raw_get, raw_length
from moonlet.runtime.tables.metatables import MODE, described_type
from moonlet.runtime.tables.table import Table, normal_key
from moonlet.runtime.values import (
    FALSE,
    Closure,
    Native,
    Results,
    Userdata,
    Value,
    boolean,
    first,
    is_true,
    raw_equal,
    type_name,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from moonlet.dialects import Dialect
    from moonlet.runtime.stack.depth import Depth, StateView


# A chain longer than this is charged as work.
FREE_METATABLE_CHAIN = 16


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
    error = WrongOperand("index", described_type(target, dialect), 0)
    return OperationError(error.value) if hops else error


def _charge_hop(state: StateView, hops: int, complaint: str) -> None:
    state.meter.charge(1)
    if hops >= state.dialect.longest_index_chain:
        raise OperationError(complaint)


def index(depth: Depth, target: Value, key: Value) -> Value:
    hops = 0
    while True:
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
            _charge_hop(depth.state, hops, depth.state.dialect.endless_index)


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
    state.raw_set(table, key, value)
    # A metatable that is already in use can turn weak.
    return type(key) is str and key == MODE and state.notice_weak_mode()


def _make_key(state: StateView, table: Table, key: Value) -> None:
    """This checks the key. In the node layout it also takes a node."""
    if type(table) is not Table:
        state.allocate(SLOT_SIZE)
        state.raw_set(table, key, None)
    else:
        normal_key(key)


def store(depth: Depth, target: Value, key: Value, value: Value) -> None:
    hops = 0
    while True:
        if isinstance(target, Table):
            handler = None if target.meta is None else target.meta.hash.get("__newindex")
            if handler is None or raw_get(target, key) is not None:
                if raw_store(depth.state, target, key, value):
                    raise DeoptimiseAll
                return
            if depth.state.dialect.makes_key_before_newindex:
                _make_key(depth.state, target, key)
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
            _charge_hop(depth.state, hops, depth.state.dialect.endless_newindex)


def arithmetic(depth: Depth, opcode: int, a: Value, b: Value) -> Value:
    """Any arithmetic or bitwise operator. A unary one gets its operand twice."""
    event = EVENTS[opcode]
    if type(a) is Table and a.meta is not None and (handler := a.meta.hash.get(event)) is not None:
        return call_metamethod(depth, handler, a, b)
    dialect, is_bitwise = depth.state.dialect, event in BITWISE
    x = a if type(a) is int or type(a) is float else to_number(a, dialect) if dialect.operators_coerce_strings else None
    y = b if type(b) is int or type(b) is float else to_number(b, dialect) if dialect.operators_coerce_strings else None
    inexact = None
    if x is not None and y is not None:
        if is_bitwise:
            x, y = exact_integer(x), exact_integer(y)
        elif (type(a) is str or type(b) is str) and dialect.has_integers:
            x, y = float(x), float(y)
        if x is not None and y is not None:
            return on_numbers(event, x, y, dialect)
        inexact = 0 if x is None else 1
    handler = _either_metamethod(depth.state, a, b, event)
    if handler is not None:
        return call_metamethod(depth, handler, a, b)
    if inexact is not None:
        raise OperandError("number", inexact, " has no integer representation")
    action = "perform bitwise operation on" if is_bitwise else "perform arithmetic on"
    culprit = 0 if x is None else 1
    raise WrongOperand(action, described_type((a, b)[culprit], dialect), culprit)


def on_numbers(event: str, a: float, b: float, dialect: Dialect) -> float:
    try:
        return dialect.numbers.operators[event](a, b)
    except ZeroDivisionError as error:
        pass_on_interruption(error)
        raise OperationError("attempt to perform 'n%0'" if event == "__mod" else "attempt to divide by zero") from None


def length(depth: Depth, value: Value) -> Value:
    if type(value) is str:
        return len(value)
    dialect, is_table = depth.state.dialect, isinstance(value, Table)
    handler = depth.state.metafield(value, "__len") if dialect.tables_have_len_metamethod or not is_table else None
    if handler is not None:
        return call_metamethod(depth, handler, value, value if dialect.tables_have_len_metamethod else None)
    if is_table:
        return raw_length(value)
    raise WrongOperand("get length of", described_type(value, dialect), 0)


def _comparison_metamethod(state: StateView, a: Value, b: Value, event: str) -> Value:
    if not state.dialect.comparisons_need_same_metamethod:
        return _either_metamethod(state, a, b, event)
    handler = state.metafield(a, event)
    return handler if type_name(a) == type_name(b) and raw_equal(handler, state.metafield(b, event)) else None


def equal(depth: Depth, a: Value, b: Value) -> bool:
    if a is not b and type(a) is type(b) and isinstance(a, (Table, Userdata)):
        handler = _comparison_metamethod(depth.state, a, b, "__eq")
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
    handler = _comparison_metamethod(depth.state, a, b, "__lt")
    if handler is None:
        raise _cannot_compare(a, b, depth.state.dialect)
    return is_true(call_metamethod(depth, handler, a, b))


class Negation(Continuation):
    __slots__ = ()

    def resume(self, depth: Depth, results: Results) -> Results:
        return boolean(not is_true(first(results)))


@recorded_as(lambda: Negation())
def _not_greater(depth: Depth, handler: Value, a: Value, b: Value) -> bool:
    result = first(call(depth, handler, b, a))
    return result is None or result is FALSE


def less_equal(depth: Depth, a: Value, b: Value) -> bool:
    if _are_ordered(a, b):
        return bool(a <= b)
    handler = _comparison_metamethod(depth.state, a, b, "__le")
    if handler is not None:
        return is_true(call_metamethod(depth, handler, a, b))
    handler = _comparison_metamethod(depth.state, b, a, "__lt") if depth.state.dialect.le_falls_back_on_lt else None
    if handler is None:
        raise _cannot_compare(a, b, depth.state.dialect)
    return _not_greater(depth, handler, a, b)


class Concatenating(Continuation):
    __slots__ = ("operands",)

    def __init__(self, operands: list[Value]) -> None:
        self.caller = None
        self.operands = operands

    def resume(self, depth: Depth, results: Results) -> Results:
        return concatenate(depth, [*self.operands, first(results)])

    def roots(self) -> Iterable[Value]:
        return self.operands


@recorded_as(lambda before: Concatenating(before))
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
            raise WrongOperand("concatenate", kind, len(operands) + culprit)
        operands.append(_call_concat(depth, operands, handler, a, b))
    return operands[0]
