"""Arithmetic, comparison and concatenation."""

from __future__ import annotations

from moonlet.bytecode import opcodes as op
from moonlet.interpreter import feedback
from moonlet.interpreter.feedback import FLOAT_INTEGER, FLOATS, INTEGER_FLOAT, INTEGERS, IRREGULAR, LARGE, OTHER
from moonlet.jit import operations as ops
from moonlet.jit.details import Bounds, Pieces
from moonlet.jit.inference import overflow_bounds
from moonlet.jit.ir import Node
from moonlet.jit.translate.builder import Builder
from moonlet.jit.types import ANY, BOOLEAN, FLOAT, INTEGER, NIL, NUMBER, STRING, TABLE
from moonlet.numeric.rules import BITWISE
from moonlet.runtime.values import FALSE, TRUE, is_true, raw_equal

_WITH_FLOAT = FLOATS | INTEGER_FLOAT | FLOAT_INTEGER
_LINEAR = {op.ADD: ops.ADD, op.SUB: ops.SUBTRACT}
_LOGICAL = {op.BAND: ops.BIT_AND, op.BOR: ops.BIT_OR, op.BXOR: ops.BIT_XOR}


def arithmetic(b: Builder, opcode: int, x: Node, y: Node) -> Node:
    seen = b.seen()
    if b.unit.is_native and b.has_varied():
        seen |= feedback.NUMBERS
    if not seen & (INTEGERS | _WITH_FLOAT):
        seen |= FLOATS if FLOAT in (x.types, y.types) else INTEGERS
    if seen & OTHER or not x.types & NUMBER or not y.types & NUMBER:
        return b.emit(ops.ARITHMETIC, x, y, detail=opcode)
    if b.unit.is_native:
        x, y = _as_seen(b, seen, x, y)
    if op.EVENTS[opcode] in BITWISE:
        return _bitwise(b, opcode, seen, x, y)
    if opcode in _LINEAR:
        return checked(b, seen, exactly(b, _LINEAR[opcode], x, y))
    if opcode == op.UNM:
        return _product(b, seen, exactly(b, ops.NEGATE, x), x, b.constant(-1))
    if opcode == op.MUL:
        x, y = _as_factors(b, seen, x, y)
        return _product(b, seen, exactly(b, ops.MULTIPLY, x, y), x, y)
    if not seen & IRREGULAR:
        if opcode == op.DIV:
            if not y.is_a(FLOAT):
                x, y = (x, _to_float(b, y)) if y.is_constant() else (_to_float(b, x), y)
            return b.emit(ops.DIVIDE, x, y)
        if opcode == op.POW:
            may_square = b.dialect.squares_by_multiplying and (not y.is_constant() or y.value == 2)
            return b.guard(b.emit(ops.SQUARE_OR_POWER if may_square else ops.POWER, _to_float(b, x), y), FLOAT)
        if not seen & _WITH_FLOAT:
            x, y = b.guard(x, INTEGER), b.guard(y, INTEGER)
            return b.emit(ops.MODULO, x, y) if opcode == op.MOD else checked(b, seen, b.emit(ops.FLOOR_DIVIDE, x, y))
    elif seen & INTEGERS and opcode in (op.MOD, op.IDIV):
        return b.emit(ops.ARITHMETIC, x, y, detail=opcode)
    x, y = b.guard(x, NUMBER), b.guard(y, NUMBER)
    if opcode == op.DIV:
        return b.emit(ops.NUMBER_DIVIDE, x, y)
    if opcode == op.MOD and not b.dialect.has_integers and not seen & IRREGULAR:
        return b.emit(ops.DOUBLE_MODULO, x, y)
    operation = ops.NUMBER_MODULO if opcode == op.MOD and b.dialect.has_integers else ops.NUMBER_RULE
    return b.emit(operation, x, y, detail=b.dialect.numbers.operators[op.EVENTS[opcode]])


def _as_seen(b: Builder, seen: int, x: Node, y: Node) -> tuple[Node, Node]:
    """Python's operators take either kind of number for nothing. Machine code must know which."""
    if b.has_varied():
        return b.guard(x, NUMBER), b.guard(y, NUMBER)
    left = INTEGER * bool(seen & (INTEGERS | INTEGER_FLOAT)) | FLOAT * bool(seen & (FLOATS | FLOAT_INTEGER))
    right = INTEGER * bool(seen & (INTEGERS | FLOAT_INTEGER)) | FLOAT * bool(seen & (FLOATS | INTEGER_FLOAT))
    guarded = b.guard(x, left if left & x.types else NUMBER)
    return guarded, guarded if y is x else b.guard(y, right if right & y.types else NUMBER)


def exactly(b: Builder, operation: ops.Operation, *operands: Node) -> Node:
    return b.emit(operation, *operands, detail=b.greatest_whole_double)


def fitted(b: Builder, exact: Node) -> Node:
    """Make a Lua number of an exact result of any size."""
    if b.greatest_whole_double is None:
        return b.emit(ops.WRAP_OR_FAIL, exact)
    return b.emit(ops.TO_DOUBLE, exact, detail=b.greatest_whole_double)


def _product(b: Builder, seen: int, exact: Node, x: Node, y: Node) -> Node:
    """Among doubles, a product of integers may be the negative zero."""
    product = checked(b, seen, exact)
    if b.dialect.has_integers or not product.types & INTEGER:
        return product
    if seen & (IRREGULAR | _WITH_FLOAT):
        return b.emit(ops.SIGNED_ZERO, product, x, y, detail=b.dialect.numbers.operators["__mul"])
    return b.emit(ops.UNSIGNED_ZERO, product, x, y)


def checked(b: Builder, seen: int, exact: Node) -> Node:
    """Make a Lua number of an exact result."""
    if not seen & INTEGERS and exact.types & FLOAT:
        return b.guard(exact, FLOAT)
    if seen & (LARGE | _WITH_FLOAT) or (b.unit.is_native and b.dialect.has_integers):  # The processor wraps by itself.
        return fitted(b, exact)
    return b.emit(ops.NO_OVERFLOW, exact, detail=overflow_bounds(exact))


def _to_float(b: Builder, value: Node) -> Node:
    return b.constant(float(value.value)) if value.is_constant() else b.emit(ops.TO_FLOAT, value)


def _as_factors(b: Builder, seen: int, x: Node, y: Node) -> tuple[Node, Node]:
    """Rule out repeating a string. With a float on one side, the other needs no guard."""
    if x.is_a(FLOAT) or y.is_a(FLOAT):
        return x, y
    left_is_float = not seen & (INTEGERS | INTEGER_FLOAT)
    right_is_float = not seen & (INTEGERS | FLOAT_INTEGER)
    # A variable's guard is more likely to be proved, or to serve twice, than that of a value just read.
    if right_is_float and (not left_is_float or y.operation is ops.PARAMETER):
        return x, b.guard(y, FLOAT)
    if left_is_float:
        return b.guard(x, FLOAT), y
    types = NUMBER if seen & _WITH_FLOAT else INTEGER
    return b.guard(x, types), b.guard(y, types)


def _bitwise(b: Builder, opcode: int, seen: int, x: Node, y: Node) -> Node:
    if seen & _WITH_FLOAT:
        x, y = b.emit(ops.TO_INTEGER, x), b.emit(ops.TO_INTEGER, y)
        seen |= INTEGERS | IRREGULAR
    if opcode in _LOGICAL:
        return b.emit(_LOGICAL[opcode], x, y)
    if opcode == op.BNOT:
        return b.emit(ops.BIT_NOT, x)
    if opcode == op.SHL and not seen & IRREGULAR:
        return checked(b, seen, b.emit(ops.SHIFT_LEFT, x, b.emit(ops.BOUNDED, y, detail=Bounds(0, 63))))
    x, y = b.guard(x, INTEGER), b.guard(y, INTEGER)
    if seen & IRREGULAR:
        return b.emit(ops.NUMBER_RULE, x, y, detail=BITWISE[op.EVENTS[opcode]])
    return b.emit(ops.SHIFT_RIGHT, x, y, detail=False)


def comparison(b: Builder, opcode: int, x: Node, y: Node) -> Node:
    if opcode == op.EQ:
        if x.is_constant() and y.is_constant() and not (x.types & y.types & ~(NIL | BOOLEAN | NUMBER | STRING)):
            return b.constant(raw_equal(x.value, y.value))
        for named, name in ((x, y), (y, x)) if b.unit.has_plain_tables else ():
            if named.operation is ops.TYPE_NAME and name.is_a(STRING) and name.value in ops.TESTED_TYPE_NAMES:
                return b.emit(ops.HAS_TYPE_NAME, named.operands[0], detail=name.value)
        if x.is_a(NIL | BOOLEAN) or y.is_a(NIL | BOOLEAN):
            return b.emit(ops.SAME, x, y) if x.types & y.types else b.constant(False)
        if x.is_a(NUMBER | STRING) or y.is_a(NUMBER | STRING):
            return b.emit(ops.EQUAL_PRIMITIVE, x, y)
    seen = b.seen()
    if seen & OTHER:
        return b.emit(ops.COMPARE, x, y, detail=opcode)
    if opcode == op.EQ:
        return b.emit(ops.EQUAL, x, y, detail=bool(seen & feedback.OBJECTS))
    if b.unit.is_native and bool(seen & feedback.STRING) != bool(seen & feedback.NUMBERS):
        x, y = (b.guard(x, STRING), b.guard(y, STRING)) if seen & feedback.STRING else _as_seen(b, seen, x, y)
    return b.emit(ops.LESS if opcode == op.LT else ops.LESS_EQUAL, x, y)


def learn_from(b: Builder, condition: Node) -> None:
    """On a path where `condition` holds. After `i < n`, adding 1 to `i` cannot overflow."""
    if condition.operation is ops.LESS and not condition.operands[0].is_constant():
        value, bound = condition.operands
        if bound.types == INTEGER and value.types & INTEGER:
            b.refine(value, exactly(b, ops.BELOW, value, bound))


def truth(b: Builder, value: Node) -> tuple[Node, bool]:
    """A condition, and what it is when `value` is true."""
    if value.is_constant():
        return b.constant(is_true(value.value)), True
    if not value.types & (NIL | BOOLEAN):
        return b.constant(True), True
    if value.operation is ops.TO_BOOLEAN:
        return value.operands[0], value.detail_as(bool)
    return b.emit(ops.IS_TRUE, value), True


def to_boolean(b: Builder, condition: Node, true_when: bool) -> Node:
    if condition.is_constant():
        return b.constant(TRUE if condition.value is true_when else FALSE)
    return b.emit(ops.TO_BOOLEAN, condition, detail=true_when)


def length(b: Builder, value: Node) -> Node:
    seen = b.seen()
    if value.is_a(STRING) or seen == feedback.STRING:
        return b.emit(ops.STRING_LENGTH, b.guard(value, STRING))
    if seen & (OTHER | feedback.STRING) or not b.unit.has_plain_tables or not value.types & TABLE:
        return b.emit(ops.LENGTH, value)
    check_lacks_handler(b, value, "__len", seen)
    return b.emit(ops.TABLE_LENGTH, value)


def check_lacks_handler(b: Builder, table: Node, event: str, seen: int) -> None:
    if seen & feedback.METATABLE:
        b.check(b.emit(ops.LACKS_HANDLER, table, detail=event))
    else:
        b.check(b.emit(ops.SAME, b.emit(ops.METATABLE, table), b.nil))


def concatenation(b: Builder, operands: list[Node]) -> Node:
    seen = b.seen()
    was_integer = [bool(seen & feedback.INTEGER_OPERAND << index) for index in range(len(operands))]
    is_mixed = any(seen & feedback.STRING_OPERAND << index for index, flag in enumerate(was_integer) if flag)
    if seen & OTHER:
        return b.emit(ops.CONCATENATE, *operands)
    pieces = []
    for operand, is_integer in zip(operands, was_integer, strict=True):
        if operand.is_constant() and operand.is_a(NUMBER):
            operand = b.constant(b.dialect.numbers.format(operand.value))
        elif is_mixed or seen & FLOATS:
            operand = b.emit(ops.TO_TEXT, operand, detail=b.dialect.numbers.format)
        elif is_integer or any(was_integer):
            operand = b.guard(operand, INTEGER if is_integer else STRING)
        pieces.append(operand)
    if b.unit.counts_memory or b.unit.counts_steps:
        b.emit(ops.ALLOCATE_TEXT, *[b.guard(piece, STRING) for piece in pieces if not piece.is_a(INTEGER)])
    kinds = tuple(piece.types if piece.types in (STRING, INTEGER) else ANY for piece in pieces)
    return b.emit(ops.JOIN, *pieces, detail=Pieces(kinds))
