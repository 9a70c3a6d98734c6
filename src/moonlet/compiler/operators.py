"""Code for Lua's operators and conditions, with constant folding."""

from __future__ import annotations

from moonlet.bytecode import opcodes
from moonlet.bytecode.metering import metered
from moonlet.bytecode.opcodes import CONSTANT_BIT, EVENTS
from moonlet.compiler.assembler import join
from moonlet.compiler.operands import (
    COMPARISON,
    CONSTANT,
    LITERAL,
    UNPLACED,
    Operand,
    load_for_test,
    push,
    read,
    release,
    settle,
    to_argument,
    to_register,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.compiler.assembler import Assembler

# How tightly each operator binds. Those that associate to the right let an equal one into their right operand.
PRECEDENCE = {
    "or": 1,
    "and": 2,
    "<": 3, ">": 3, "<=": 3, ">=": 3, "~=": 3, "==": 3,
    "|": 4,
    "~": 5,
    "&": 6,
    "<<": 7, ">>": 7,
    "..": 8,
    "+": 9, "-": 9,
    "*": 10, "/": 10, "//": 10, "%": 10,
    "^": 12,
}  # fmt: skip
RIGHT_ASSOCIATIVE = ("..", "^")
UNARY_PRECEDENCE = 11
UNARY = {"not": opcodes.NOT, "-": opcodes.UNM, "~": opcodes.BNOT, "#": opcodes.LEN}

_ARITHMETIC = {
    "+": opcodes.ADD, "-": opcodes.SUB, "*": opcodes.MUL, "%": opcodes.MOD, "^": opcodes.POW, "/": opcodes.DIV,
    "//": opcodes.IDIV, "&": opcodes.BAND, "|": opcodes.BOR, "~": opcodes.BXOR, "<<": opcodes.SHL, ">>": opcodes.SHR,
}  # fmt: skip
# Opcode, the outcome that makes the comparison true, and whether the operands change places.
_COMPARISONS = {
    "==": (opcodes.EQ, True, False),
    "~=": (opcodes.EQ, False, False),
    "<": (opcodes.LT, True, False),
    "<=": (opcodes.LE, True, False),
    ">": (opcodes.LT, True, True),
    ">=": (opcodes.LE, True, True),
}
_UNDECIDED_REGISTER = 255


def _known_truth(operand: Operand) -> bool | None:
    if operand.kind > CONSTANT:
        return None
    return operand.kind == CONSTANT or not (operand.value is None or operand.value is False)


def _jump_when(assembler: Assembler, operand: Operand, truth: bool) -> list[int] | None:
    """A jump that is taken when the operand has this truth, unless it never has."""
    read(assembler, operand)
    if operand.kind == COMPARISON:
        if not truth:
            assembler.invert_comparison(operand.index)
        return [operand.index]
    if _known_truth(operand) is (not truth):
        return None
    if operand.kind == UNPLACED and assembler.code[operand.index] & 63 == opcodes.NOT:
        negated = assembler.code[operand.index] >> 23
        assembler.retract()
        return [assembler.jump_if(opcodes.TEST, negated, 0, not truth)]
    return [assembler.jump_if(opcodes.TESTSET, _UNDECIDED_REGISTER, load_for_test(assembler, operand), truth)]


def continue_if_true(assembler: Assembler, operand: Operand) -> None:
    """Fall through when the operand is true. `if_false` collects every other way out."""
    operand.if_false = join(operand.if_false, _jump_when(assembler, operand, False))
    assembler.land_here(operand.if_true)
    operand.if_true = None


def continue_if_false(assembler: Assembler, operand: Operand) -> None:
    operand.if_true = join(operand.if_true, _jump_when(assembler, operand, True))
    assembler.land_here(operand.if_false)
    operand.if_false = None


def _apply_not(assembler: Assembler, operand: Operand) -> None:
    read(assembler, operand)
    truth = _known_truth(operand)
    if truth is not None:
        operand.kind = LITERAL
        operand.value = not truth
    elif operand.kind == COMPARISON:
        assembler.invert_comparison(operand.index)
    else:
        operand.index = assembler.emit(opcodes.NOT, 0, load_for_test(assembler, operand), 0)
        operand.kind = UNPLACED
    operand.if_true, operand.if_false = operand.if_false, operand.if_true
    for jumps in operand.if_true, operand.if_false:
        for jump in metered(jumps or (), assembler.reader.charge, 1):
            assembler.drop_value(jump)


def apply_unary(assembler: Assembler, operator: str, operand: Operand, line: int) -> None:
    if operator == "not":
        _apply_not(assembler, operand)
        return
    if operator != "#" and operand.is_numeral():
        folded = assembler.fold(EVENTS[UNARY[operator]], operand.value, operand.value)
        if folded is not None:
            operand.value = folded
            return
    source = to_register(assembler, operand)
    release(assembler, operand)
    operand.kind = UNPLACED
    operand.index = assembler.emit(UNARY[operator], 0, source, 0)
    assembler.set_operator_line(line)


def prepare_left(assembler: Assembler, operator: str, left: Operand) -> None:
    """The part of a binary operation that comes before the code of its right operand."""
    if operator == "and":
        continue_if_true(assembler, left)
    elif operator == "or":
        continue_if_false(assembler, left)
    elif operator == "..":
        push(assembler, left)
    elif operator in _COMPARISONS or not left.is_numeral():
        to_argument(assembler, left)


def apply_binary(assembler: Assembler, operator: str, left: Operand, right: Operand, line: int) -> Operand:
    if operator in _COMPARISONS:
        return _compare(assembler, operator, left, right)
    if operator == "and":
        read(assembler, right)
        right.if_false = join(right.if_false, left.if_false)
        return right
    if operator == "or":
        read(assembler, right)
        right.if_true = join(right.if_true, left.if_true)
        return right
    if operator == "..":
        return _concatenate(assembler, left, right, line)
    opcode = _ARITHMETIC[operator]
    if left.is_numeral() and right.is_numeral():
        folded = assembler.fold(EVENTS[opcode], left.value, right.value)
        if folded is not None:
            return Operand(LITERAL, 0, folded)
    return _emit_binary(assembler, opcode, left, right, line)


def _emit_binary(assembler: Assembler, opcode: int, left: Operand, right: Operand, line: int) -> Operand:
    c = to_argument(assembler, right)
    b = to_argument(assembler, left)
    assembler.release(b)
    assembler.release(c)
    result = Operand(UNPLACED, assembler.emit(opcode, 0, b, c))
    assembler.set_operator_line(line)
    return result


def _concatenate(assembler: Assembler, left: Operand, right: Operand, line: int) -> Operand:
    settle(assembler, right)
    if right.kind == UNPLACED and assembler.code[right.index] & 63 == opcodes.CONCAT:
        # One instruction joins a whole run of registers, so widen the one already there.
        release(assembler, left)
        assembler.set_b(right.index, left.index)
        return right
    push(assembler, right)
    return _emit_binary(assembler, opcodes.CONCAT, left, right, line)


def _compare(assembler: Assembler, operator: str, left: Operand, right: Operand) -> Operand:
    opcode, outcome, swapped = _COMPARISONS[operator]
    b = left.index | CONSTANT_BIT if left.kind == CONSTANT else left.index
    c = to_argument(assembler, right)
    assembler.release(b)
    assembler.release(c)
    if swapped:
        b, c = c, b
    return Operand(COMPARISON, assembler.jump_if(opcode, outcome, b, c))
