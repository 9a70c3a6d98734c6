"""The value of an expression, before the code that finishes it has been chosen.

Code is emitted as late as possible, when the consumer says where it wants the value: in a given register, in
any register, as an argument that may also name a constant, or only as a branch. Each step changes the operand
in place to say where the value now is.
"""

from __future__ import annotations

from moonlet.bytecode import opcodes
from moonlet.bytecode.opcodes import CONSTANT_BIT
from moonlet.compiler.assembler import join

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from moonlet.bytecode.prototype import Constant
    from moonlet.compiler.assembler import Assembler, Jumps

# The kinds, with the meaning of `index`. Their order matters: the code tests for ranges of them.
LITERAL = 0  # nil, a boolean or a number, in `value`
CONSTANT = 1  # among the constants
REGISTER = 2  # the register
UNPLACED = 3  # an instruction whose destination is still to be filled in
COMPARISON = 4  # the jump that is taken if it holds
LOCAL = 5  # the variable's register
UPVALUE = 6  # among the upvalues
FIELD = 7  # the table's register, with the key's argument in `value`
UPVALUE_FIELD = 8  # the table's upvalue, with the key's argument in `value`
CALL = 9  # the instruction
VARARG = 10  # the instruction


class Operand:
    """`if_true` and `if_false` are the early exits of `and` and `or`: jumps taken once the outcome is known."""

    __slots__ = ("if_false", "if_true", "index", "kind", "value")

    def __init__(self, kind: int, index: int, value: Any = None) -> None:
        self.kind = kind
        self.index = index
        self.value = value
        self.if_true: Jumps = None
        self.if_false: Jumps = None

    def is_assignable(self) -> bool:
        return LOCAL <= self.kind <= UPVALUE_FIELD

    def has_suffix(self) -> bool:
        """Whether it is a field or a call. A global counts as a field."""
        return self.kind > UPVALUE

    def is_multiple(self) -> bool:
        return self.kind >= CALL

    def is_numeral(self) -> bool:
        return self.kind == LITERAL and type(self.value) in (int, float) and not (self.if_true or self.if_false)


def release(assembler: Assembler, operand: Operand) -> None:
    if operand.kind == REGISTER and operand.index >= assembler.local_count:
        assembler.free_register -= 1


def set_result_count(assembler: Assembler, operand: Operand, count: int) -> None:
    """Make a call or `...` leave `count` values, the first of them in the topmost register taken."""
    if operand.kind == CALL:
        assembler.set_c(operand.index, count + 1)
    else:
        assembler.set_b(operand.index, count + 1)
        assembler.set_a(operand.index, assembler.reserve(1))


def read(assembler: Assembler, operand: Operand) -> None:
    """Turn a variable, a call or `...` into one value."""
    kind = operand.kind
    if kind < LOCAL:
        return
    if kind == LOCAL:
        operand.kind = REGISTER
        return
    operand.kind = UNPLACED
    if kind == FIELD:
        assembler.release(operand.value)
        assembler.release(operand.index)
        operand.index = assembler.emit(opcodes.GETTABLE, 0, operand.index, operand.value)
    elif kind == UPVALUE_FIELD:
        assembler.release(operand.value)
        operand.index = assembler.emit(opcodes.GETTABUP, 0, operand.index, operand.value)
    elif kind == UPVALUE:
        operand.index = assembler.emit(opcodes.GETUPVAL, 0, operand.index, 0)
    elif kind == CALL:
        operand.kind = REGISTER
        operand.index = assembler.code[operand.index] >> 6 & 255
    else:
        assembler.set_b(operand.index, 2)


def _load(assembler: Assembler, operand: Operand, register: int) -> None:
    """Put a value that has been read into `register`, ignoring its early exits."""
    kind = operand.kind
    if kind == UNPLACED:
        assembler.code[operand.index] |= register << 6
    elif kind == REGISTER:
        if operand.index != register:
            assembler.emit(opcodes.MOVE, register, operand.index, 0)
    elif kind == CONSTANT:
        assembler.load_constant(register, operand.index)
    elif operand.value is None:
        assembler.load_nil(register, 1)
    elif type(operand.value) is bool:
        assembler.emit(opcodes.LOADBOOL, register, operand.value, 0)
    else:
        assembler.load_constant(register, assembler.constant(operand.value))
    operand.kind = REGISTER
    operand.index = register


def load_for_test(assembler: Assembler, operand: Operand) -> int:
    """The register, already released, in which the next instruction can test a value that has been read."""
    if operand.kind != REGISTER:
        _load(assembler, operand, assembler.reserve(1))
    release(assembler, operand)
    return operand.index


def _place(assembler: Assembler, operand: Operand, register: int) -> None:
    """Put a value that has been read into `register`, on every path."""
    falls_through = operand.kind != COMPARISON
    if falls_through:
        _load(assembler, operand, register)
        if not (operand.if_true or operand.if_false):
            return
    else:
        operand.if_true = join(operand.if_true, [operand.index])
    load_false = load_true = -1
    if not all(map(assembler.carries_value, (*(operand.if_true or ()), *(operand.if_false or ())))):
        skip = assembler.jump() if falls_through else None
        load_false = assembler.emit(opcodes.LOADBOOL, register, False, 1)
        load_true = assembler.emit(opcodes.LOADBOOL, register, True, 0)
        assembler.land_here(skip)
    assembler.land_with_value(operand.if_false, register, load_false)
    assembler.land_with_value(operand.if_true, register, load_true)
    operand.if_true = operand.if_false = None
    operand.kind = REGISTER
    operand.index = register


def push(assembler: Assembler, operand: Operand) -> int:
    """Put the value into the next free register, and return that."""
    if operand.kind == LOCAL:
        operand.kind = REGISTER
    elif operand.kind > LOCAL:
        read(assembler, operand)
    if operand.kind == REGISTER and operand.index >= assembler.local_count:
        assembler.free_register -= 1
    register = assembler.free_register  # `reserve`, inline: nearly every value comes this way.
    assembler.free_register = register + 1
    if register >= assembler.prototype.register_count:
        assembler.need_registers(register + 1)
    if operand.if_true or operand.if_false or operand.kind == COMPARISON:
        _place(assembler, operand, register)
    else:
        _load(assembler, operand, register)
    return register


def to_register(assembler: Assembler, operand: Operand) -> int:
    """Any register that holds the value."""
    if operand.kind >= LOCAL:
        read(assembler, operand)
    if operand.kind == REGISTER:
        if not (operand.if_true or operand.if_false):
            return operand.index
        if operand.index >= assembler.local_count:
            _place(assembler, operand, operand.index)
            return operand.index
    return push(assembler, operand)


def settle(assembler: Assembler, operand: Operand) -> None:
    """Read the value and merge its early exits."""
    if operand.if_true or operand.if_false:
        to_register(assembler, operand)
    else:
        read(assembler, operand)


def to_argument(assembler: Assembler, operand: Operand) -> int:
    """A B or C argument for the value: a constant if one fits, or else a register."""
    if operand.kind <= CONSTANT and not (operand.if_true or operand.if_false):
        if operand.kind == LITERAL:
            operand.kind = CONSTANT
            operand.index = assembler.constant(operand.value)
        if operand.index < CONSTANT_BIT:
            return operand.index | CONSTANT_BIT
    return to_register(assembler, operand)


def constant_argument(assembler: Assembler, value: Constant) -> int:
    """`to_argument` for a value that needs no operand."""
    index = assembler.constant(value)
    if index < CONSTANT_BIT:
        return index | CONSTANT_BIT
    register = assembler.reserve(1)
    assembler.load_constant(register, index)
    return register


def prepare_table(assembler: Assembler, table: Operand) -> None:
    """Put a value where it can be indexed. This comes before any code for the key."""
    if table.kind != UPVALUE and table.kind != LOCAL:
        to_register(assembler, table)


def select_field(table: Operand, key_argument: int) -> None:
    table.kind = UPVALUE_FIELD if table.kind == UPVALUE else FIELD
    table.value = key_argument


def select_method(assembler: Assembler, receiver: Operand, name: str) -> int:
    """Push the method and then its receiver. Returns the method's register."""
    key = Operand(CONSTANT, assembler.constant(name))
    source = to_register(assembler, receiver)
    release(assembler, receiver)
    method = assembler.reserve(2)
    assembler.emit(opcodes.SELF, method, source, to_argument(assembler, key))
    release(assembler, key)
    return method


def store(assembler: Assembler, target: Operand, operand: Operand) -> None:
    if target.kind == LOCAL:
        read(assembler, operand)
        release(assembler, operand)
        _place(assembler, operand, target.index)
        return
    if target.kind == UPVALUE:
        assembler.emit(opcodes.SETUPVAL, to_register(assembler, operand), target.index, 0)
    else:
        opcode = opcodes.SETTABLE if target.kind == FIELD else opcodes.SETTABUP
        assembler.emit(opcode, target.index, target.value, to_argument(assembler, operand))
    release(assembler, operand)


def push_adjusted(assembler: Assembler, last: Operand | None, found: int, wanted: int) -> None:
    """Finish a list of `found` expressions, all but the last already pushed, so that it leaves `wanted` values."""
    missing = wanted - found
    if last and last.is_multiple():
        set_result_count(assembler, last, max(missing + 1, 0))
        if missing > 0:
            assembler.reserve(missing)
    else:
        if last:
            push(assembler, last)
        if missing > 0:
            assembler.load_nil(assembler.reserve(missing), missing)
    if missing < 0:
        assembler.free_register += missing


def protect_from_assignment(assembler: Assembler, earlier_targets: list[Operand], variable: Operand) -> None:
    """In `t[i], i = ...` the variable is assigned first, so fields that depend on it get a copy of its old value."""
    is_local = variable.kind == LOCAL
    dependent_kind = FIELD if is_local else UPVALUE_FIELD
    copy = assembler.free_register
    needed = False
    for target in earlier_targets:
        if target.kind == dependent_kind and target.index == variable.index:
            target.kind = FIELD
            target.index = copy
            needed = True
        if is_local and target.kind in (FIELD, UPVALUE_FIELD) and target.value == variable.index:
            target.value = copy
            needed = True
    if needed:
        assembler.emit(opcodes.MOVE if is_local else opcodes.GETUPVAL, assembler.reserve(1), variable.index, 0)
