"""Turns an instruction, when it first runs, into the tuple `(action, a, b, c, d)` that the loop dispatches on.

Decoding late keeps cold code cheap, and tells the JIT which code has run. Where an operand may be a
register or a constant, a constant is a negative index into `routine.constants`, which is kept reversed.
"""

from __future__ import annotations

from moonlet.bytecode import effects
from moonlet.bytecode import opcodes as op
from moonlet.bytecode.names import is_field_name
from moonlet.runtime.limits.meter import SCANS_BETWEEN_SAFEPOINTS
from moonlet.runtime.values import FALSE, TRUE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.bytecode.prototype import Prototype
    from moonlet.runtime.values import Routine, SharedRoutine
    from moonlet.runtime.values.shared import Arrays, Decoded

# The dispatch loop tests these as literals, in this order.
# Negative actions are prefixes, which give way to the real instruction.
TRACE = -3  # Run hooks.
UNDECODED = -2  # a: the registers for PREFIXED.
PREFIXED = -1  # Copy the registers a to their open upvalues, and pass a safepoint if c. Then do b.
MOVE = 0  # R[a] = R[b]
GET_FIELD = 1  # R[a] = R[b][c]
LOAD = 2  # R[a] = b, and go to c
GET_UPVALUE = 3  # R[a] = U[b]
GET_UPVALUE_FIELD = 4  # R[a] = U[b][c]
CALL = 5  # Call R[a] with b arguments (-1: up to the open results in R[d]) for c results (-1: open).
TAIL_CALL = 6
ITERATE = 7  # The call of a generic for: c results.
RETURN = 8  # b values from R[a] (-1: up to the open results in R[d]).
TEST = 9  # Go to c if R[a] is true, else to d.
EQUAL_CONSTANT = 10  # Go to c if R[a] == b, else to d.
COMPARE = 11  # Compare RK[a] with RK[b] by the opcode c; go to d[outcome].
GET_METHOD = 12  # R[a + 1] = R[b]; R[a] = R[b][c]
GET_INDEX = 13  # R[a] = R[b][RK[c]]; U[b] if d
SET_FIELD = 14  # R[a][b] = RK[c]; U[a] if d
SET_INDEX = 15  # R[a][RK[b]] = RK[c]; U[a] if d
ARITHMETIC = 16  # R[a] = RK[b] op RK[c], by the opcode d.
JUMP = 17  # Close upvalues from R[a - 1] if a; go to b. c: it goes backwards.
FOR_LOOP = 18
ITERATE_LOOP = 19
LENGTH = 20
NEW_TABLE = 21
CONCATENATE = 22
RARE = 23  # Everything else, by the opcode d.

# Code is cut into stretches of this many instructions, with a safepoint on each way forward out of one.
_STRETCH = 2 * SCANS_BETWEEN_SAFEPOINTS

_UNDECODED: Decoded = (UNDECODED, (), None, None, None)


def prepare(routine: Routine) -> list[Decoded]:
    """Give a routine the arrays that it needs to run."""
    code, routine.constants, routine.seen, targets = routine.shared.arrays or _make_arrays(routine.shared)
    routine.targets = [*targets]
    routine.code = code
    return code


def _make_arrays(shared: SharedRoutine) -> Arrays:
    prototype = shared.prototype
    size = len(prototype.code)
    constants = [shared.constant(index) for index in range(min(len(prototype.constants), 256))][::-1]
    code = [_UNDECODED] * size
    for pc, registers in _synchronised_registers(prototype).items():
        code[pc] = (UNDECODED, registers, None, None, None)
    arrays: Arrays = code, constants, [0] * size, [None] * size
    shared.arrays = arrays
    return arrays


def make_feedback_private(routine: Routine) -> None:
    """For the JIT, which must not have another thread's state change what it is reading."""
    if not routine.code:
        prepare(routine)
    if routine.shared.arrays is not None and routine.code is routine.shared.arrays[0]:
        routine.code, routine.seen = routine.code.copy(), routine.seen.copy()


def has_run(routine: Routine, pc: int) -> bool:
    return bool(routine.code) and routine.code[pc][0] != UNDECODED


def count_run(routine: Routine) -> int:
    """How many of its instructions have run."""
    return sum([decoded[0] != UNDECODED for decoded in routine.code])


def captured_registers(prototype: Prototype) -> int:
    captured = 0
    for child in prototype.children:
        for origin in child.upvalues:
            captured |= origin.in_register << origin.index
    return captured


def _synchronised_registers(prototype: Prototype) -> dict[int, tuple[int, ...]]:
    """By pc, the captured registers that the instruction before may have written."""
    captured = captured_registers(prototype)
    pending: dict[int, tuple[int, ...]] = {}
    if captured:
        for pc, instruction in enumerate(prototype.code):
            changed = effects.written(instruction) & captured
            if changed and not effects.leaves_open_results(instruction):
                registers = tuple(r for r in range(instruction >> 6 & 255, changed.bit_length()) if changed >> r & 1)
                for successor in effects.successors(prototype.code, pc):
                    pending[successor] = pending.get(successor, ()) + registers
    return pending


def decode_in_place(routine: Routine, pc: int) -> Decoded:
    decoded = routine.code[pc]
    if decoded[0] == UNDECODED:  # Or else another thread was quicker.
        registers, decoded = decoded[1], _decode(routine, pc)
        is_safepoint = _leaves_stretch(routine.prototype.code, pc)
        if registers or is_safepoint:
            decoded = PREFIXED, registers, decoded, is_safepoint, None
        routine.code[pc] = decoded
    return decoded


def _leaves_stretch(code: list[int], pc: int) -> bool:
    """Whether an instruction can go on to a later stretch of its function without taking a step."""
    opcode, next_stretch = code[pc] & 63, pc - pc % _STRETCH + _STRETCH
    if opcode in effects.TESTS:
        return max(pc + 2, effects.jump_target(code, pc + 1)) >= next_stretch
    if opcode in effects.CALLS or (pc + 2 < next_stretch and opcode != op.JMP and opcode != op.FORPREP):
        return False
    return max(effects.successors(code, pc), default=0) >= next_stretch


def _operand(field: int) -> int:
    return op.CONSTANT_BIT - 1 - field if field & op.CONSTANT_BIT else field


def field_name(routine: Routine, field: int) -> str | None:
    """The operand in an instruction's `field`, if it is a constant that can name a field of a table."""
    constant: str | None = routine.constants[_operand(field)] if field & op.CONSTANT_BIT else None
    return constant if is_field_name(constant) else None


def _branch_targets(code: list[int], pc: int, jumps_if: int) -> tuple[int, int]:
    """Where a test goes when it is false and when it is true. A plain forward jump is taken directly."""
    target = effects.jump_target(code, pc + 1)
    if op.decode(code[pc + 1])[1] or target <= pc + 1:
        target = pc + 1
    return (pc + 2, target) if jumps_if else (target, pc + 2)


def _decode(routine: Routine, pc: int) -> Decoded:
    code = routine.prototype.code
    opcode, a, b, c = op.decode(code[pc])
    if op.ADD <= opcode <= op.SHR:
        return ARITHMETIC, a, _operand(b), _operand(c), opcode
    match opcode:
        case op.MOVE:
            return MOVE, a, b, None, None
        case op.LOADK:
            return LOAD, a, routine.shared.constant(op.bx(code[pc])), pc + 1, None
        case op.GETTABLE | op.GETTABUP:
            if (name := field_name(routine, c)) is None:
                return GET_INDEX, a, b, _operand(c), opcode == op.GETTABUP
            return GET_FIELD if opcode == op.GETTABLE else GET_UPVALUE_FIELD, a, b, name, None
        case op.SETTABLE | op.SETTABUP:
            if (name := field_name(routine, b)) is None:
                return SET_INDEX, a, _operand(b), _operand(c), opcode == op.SETTABUP
            return SET_FIELD, a, name, _operand(c), opcode == op.SETTABUP
        case op.CALL | op.TAILCALL:
            action = CALL if opcode == op.CALL else TAIL_CALL
            return action, a, b - 1, c - 1 if action == CALL else -1, effects.open_register(code, pc)
        case op.RETURN:
            return RETURN, a, b - 1, None, effects.open_register(code, pc)
        case op.GETUPVAL:
            return GET_UPVALUE, a, b, None, None
        case op.SELF if (name := field_name(routine, c)) is not None:
            return GET_METHOD, a, b, name, None
        case op.TEST:
            if_false, if_true = _branch_targets(code, pc, c)
            return TEST, a, None, if_true, if_false
        case op.EQ if (b ^ c) & op.CONSTANT_BIT:
            if_false, if_true = _branch_targets(code, pc, a)
            return EQUAL_CONSTANT, min(b, c), routine.constants[_operand(max(b, c))], if_true, if_false
        case op.EQ | op.LT | op.LE:
            return COMPARE, _operand(b), _operand(c), opcode, _branch_targets(code, pc, a)
        case op.JMP:
            target = effects.jump_target(code, pc)
            return JUMP, a, target, target <= pc, None
        case op.NEWTABLE:
            return NEW_TABLE, a, op.decode_size(b), op.decode_size(c), None
        case op.LOADBOOL:
            return LOAD, a, TRUE if b else FALSE, pc + 2 if c else pc + 1, None
        case op.LOADNIL if not b:
            return LOAD, a, None, pc + 1, None
        case op.LOADKX:
            return LOAD, a, routine.shared.constant(op.ax(code[pc + 1])), pc + 2, None
        case op.UNM | op.BNOT:
            return ARITHMETIC, a, b, b, opcode
        case op.LEN:
            return LENGTH, a, b, None, None
        case op.CONCAT:
            return CONCATENATE, a, b, c + 1, None
        case op.FORLOOP | op.TFORLOOP:
            return FOR_LOOP if opcode == op.FORLOOP else ITERATE_LOOP, a, effects.jump_target(code, pc), None, None
        case op.TFORCALL:
            return ITERATE, a, 2, c, None
    return RARE, a, b, c, opcode
