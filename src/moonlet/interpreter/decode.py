"""Turns an instruction, when it is about to run, into the tuple `(action, a, b, c, d)` that the loop dispatches on.

Decoding late keeps cold code cheap, and tells the JIT which code has run. It goes ahead no further than the next call
or branch, so only an error can keep a decoded instruction from running.

Where an operand may be a register or a constant, a constant is a negative index into `routine.constants`, which is kept
reversed.
"""

from __future__ import annotations

from functools import lru_cache
from operator import itemgetter

from moonlet.bytecode import effects
from moonlet.bytecode import opcodes as op
from moonlet.bytecode.names import is_field_name
from moonlet.runtime.limits.meter import SCANS_BETWEEN_SAFEPOINTS
from moonlet.runtime.values import FALSE, TRUE
from moonlet.runtime.values.shared import Arrays

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.bytecode.prototype import Prototype
    from moonlet.runtime.values import Routine, SharedRoutine
    from moonlet.runtime.values.shared import Decoded

# The dispatch loop tests these as literals, in this order.
# Negative actions are prefixes, which give way to the real instruction.
TRACE = -3  # Run hooks.
UNDECODED = -2  # a: the registers for PREFIXED.
PREFIXED = -1  # Copy the registers a to their open upvalues, and pass a safepoint if c. Then do b.
MOVE = 0  # R[a] = R[b]
LOAD = 1  # R[a] = b, and go to c
GET_UPVALUE = 2  # R[a] = U[b]
GET_FIELD = 3  # R[a] = R[b][c]; U[b] if d
TEST = 4  # Go to c if R[a] is true, else to d.
IS_CONSTANT = 5  # Go to c if R[a] is b, which is nil or a boolean, else to d.
EQUAL_CONSTANT = 6  # The same for a number or a string.
ITERATE_LOOP = 7
CALL = 8  # Call R[a] for c results (-1: open) with b arguments, the slice d (-1: up to the open results in R[d]).
TAIL_CALL = 9
ITERATE = 10  # The call of a generic for.
GET_METHOD = 11  # R[a + 1] = R[b]; R[a] = R[b][c]
GET_INDEX = 12  # R[a] = R[b][RK[c]]; U[b] if d
RETURN = 13  # b values from R[a], the slice d (-1: up to the open results in R[d]).
SET_FIELD = 14  # R[a][b] = RK[c]; U[a] if d
SET_INDEX = 15  # R[a][RK[b]] = RK[c]; U[a] if d
ARITHMETIC = 16  # R[a] = RK[b] op RK[c], by the opcode d.
NEW_TABLE = 17
CONCATENATE = 18  # R[a] = the slice b, joined.
LENGTH = 19
RARE = 20  # Everything else, by the opcode d.
SET_LIST = 21  # Store the slice b in R[a], from the key c on.
COMPARE = 22  # Compare RK[a] with RK[b] by the opcode c; go to d[outcome].
JUMP = 23  # Close upvalues from R[a - 1] if a; go to b. c: it goes backwards.
FOR_LOOP = 24

# Code is cut into stretches of this many instructions, with a safepoint on each way forward out of one.
_STRETCH = 2 * SCANS_BETWEEN_SAFEPOINTS

_UNDECODED: Decoded = (UNDECODED, (), None, None, None)

_INDEXING = frozenset((op.GETTABLE, op.GETTABUP, op.SETTABLE, op.SETTABUP, op.SELF))
# These always go on to the next instruction, and decode the same in any function.
_SELF_CONTAINED = frozenset(
    (*range(op.ADD, op.CONCAT + 1), op.MOVE, op.GETUPVAL, op.SETUPVAL, op.NEWTABLE, op.CLOSURE, op.VARARG)
)


def prepare(routine: Routine) -> list[Decoded]:
    """Give a routine the arrays that it needs to run."""
    arrays = routine.shared.arrays or _make_arrays(routine.shared)
    routine.constants, routine.seen, routine.targets = arrays.constants, arrays.seen, [*arrays.targets]
    routine.code = arrays.code
    return arrays.code


def _make_arrays(shared: SharedRoutine) -> Arrays:
    prototype = shared.prototype
    constants = [shared.constant(index) for index in range(min(len(prototype.constants), 256))][::-1]
    code = [_UNDECODED] * len(prototype.code)
    for pc, registers in _synchronised_registers(prototype).items():
        code[pc] = (UNDECODED, registers, None, None, None)
    arrays = shared.arrays = Arrays(code, constants)
    return arrays


def make_feedback_private(routine: Routine) -> None:
    """For the JIT, which must not have another thread's state change what it is reading."""
    if not routine.code:
        prepare(routine)
    if routine.shared.arrays is not None and routine.code is routine.shared.arrays.code:
        routine.code, routine.seen = routine.code.copy(), routine.seen.copy()


def has_run(routine: Routine, pc: int) -> bool:
    return bool(routine.code) and routine.code[pc][0] != UNDECODED


def count_run(routine: Routine) -> int:
    """How many of its instructions have run."""
    return len(routine.code) - [*map(itemgetter(0), routine.code)].count(UNDECODED)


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
            # Nothing below A is written, and most instructions work above the local variables.
            changed = captured >> (instruction >> 6 & 255) and effects.written(instruction) & captured
            if changed and not effects.leaves_open_results(instruction):
                registers = tuple(r for r in range(instruction >> 6 & 255, changed.bit_length()) if changed >> r & 1)
                for successor in effects.successors(prototype.code, pc):
                    pending[successor] = pending.get(successor, ()) + registers
    return pending


def decode_in_place(routine: Routine, start: int) -> Decoded:
    """Decode from `start` to the next call or branch, or to the end of the stretch. Returns the first instruction."""
    code, instructions = routine.code, routine.prototype.code
    last = start - start % _STRETCH + _STRETCH - 1
    for pc in range(start, last + 1):
        waiting, instruction = code[pc], instructions[pc]
        if waiting[0] != UNDECODED:  # A jump has led here before, or another thread was quicker.
            break
        opcode = instruction & 63
        is_last = is_safepoint = pc == last
        if opcode in _SELF_CONTAINED:
            decoded = _decode_alone(instruction)
        elif opcode in _INDEXING:
            decoded = _decode_indexing(routine, instruction)
        elif opcode == op.LOADK:
            decoded = LOAD, instruction >> 6 & 255, routine.shared.constant(instruction >> 14), pc + 1, None
        elif opcode == op.SETLIST and instruction >> 23 and instruction >> 14 & op.MAX_C:
            decoded = _decode_alone(instruction)
        elif opcode == op.CALL and instruction >> 23:
            decoded, is_last, is_safepoint = _decode_alone(instruction), True, False
        else:
            decoded, is_last, is_safepoint = _decode_in_context(routine, pc), True, _leaves_stretch(instructions, pc)
        code[pc] = (PREFIXED, waiting[1], decoded, is_safepoint, None) if waiting[1] or is_safepoint else decoded
        if is_last:
            break
    return code[start]


def _leaves_stretch(code: list[int], pc: int) -> bool:
    """Whether an instruction can go on to a later stretch of its function without taking a step."""
    opcode, next_stretch = code[pc] & 63, pc - pc % _STRETCH + _STRETCH
    if opcode in effects.TESTS:
        return pc + 2 >= next_stretch or effects.jump_target(code, pc + 1) >= next_stretch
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
    if code[pc + 1] >> 6 & 255 or target <= pc + 1:
        target = pc + 1
    return (pc + 2, target) if jumps_if else (target, pc + 2)


@lru_cache(maxsize=4096)
def _decode_alone(instruction: int) -> Decoded:
    """What can be told without the function."""
    opcode, a, b, c = op.decode(instruction)
    if op.ADD <= opcode <= op.SHR:
        return ARITHMETIC, a, _operand(b), _operand(c), opcode
    match opcode:
        case op.GETTABLE | op.GETTABUP:
            return GET_INDEX, a, b, _operand(c), opcode == op.GETTABUP
        case op.SETTABLE | op.SETTABUP:
            return SET_INDEX, a, _operand(b), _operand(c), opcode == op.SETTABUP
        case op.SELF:
            return GET_METHOD, a, b, _operand(c), None
        case op.MOVE:
            return MOVE, a, b, None, None
        case op.GETUPVAL:
            return GET_UPVALUE, a, b, None, None
        case op.CALL:
            return CALL, a, b - 1, c - 1, slice(a + 1, a + b)
        case op.TAILCALL:
            return TAIL_CALL, a, b - 1, -1, slice(a + 1, a + b)
        case op.TFORCALL:
            return ITERATE, a, 2, c, slice(a + 1, a + 3)
        case op.RETURN:
            return RETURN, a, b - 1, None, slice(a, a + b - 1)
        case op.NEWTABLE:
            return NEW_TABLE, a, op.decode_size(b), op.decode_size(c), None
        case op.SETLIST if b and c:
            return SET_LIST, a, slice(a + 1, a + 1 + b), effects.first_list_key([instruction], 0), None
        case op.UNM | op.BNOT:
            return ARITHMETIC, a, b, b, opcode
        case op.LEN:
            return LENGTH, a, b, None, None
        case op.CONCAT:
            return CONCATENATE, a, slice(b, c + 1), None, None
    return RARE, a, b, c, opcode


def _decode_indexing(routine: Routine, instruction: int) -> Decoded:
    action, a, b, c, d = decoded = _decode_alone(instruction)
    key = b if action == SET_INDEX else c
    if key >= 0 or not is_field_name(name := routine.constants[key]):
        return (RARE, a, b, c, op.SELF) if action == GET_METHOD else decoded
    if action == SET_INDEX:
        return SET_FIELD, a, name, c, d
    return GET_FIELD if action == GET_INDEX else GET_METHOD, a, b, name, d


def _decode_in_context(routine: Routine, pc: int) -> Decoded:
    code = routine.prototype.code
    opcode, a, b, c = op.decode(code[pc])
    match opcode:
        case op.TEST:
            if_false, if_true = _branch_targets(code, pc, c)
            return TEST, a, None, if_true, if_false
        case op.EQ if (b ^ c) & op.CONSTANT_BIT:
            if_false, if_true = _branch_targets(code, pc, a)
            constant = routine.constants[_operand(max(b, c))]
            action = IS_CONSTANT if constant is None or constant is TRUE or constant is FALSE else EQUAL_CONSTANT
            return action, min(b, c), constant, if_true, if_false
        case op.EQ | op.LT | op.LE:
            return COMPARE, _operand(b), _operand(c), opcode, _branch_targets(code, pc, a)
        case op.CALL | op.TAILCALL | op.RETURN if not b:
            return *_decode_alone(code[pc])[:4], effects.open_register(code, pc)
        case op.JMP:
            target = effects.jump_target(code, pc)
            return JUMP, a, target, target <= pc, None
        case op.LOADBOOL:
            return LOAD, a, TRUE if b else FALSE, pc + 2 if c else pc + 1, None
        case op.LOADNIL if not b:
            return LOAD, a, None, pc + 1, None
        case op.LOADKX:
            return LOAD, a, routine.shared.constant(op.ax(code[pc + 1])), pc + 2, None
        case op.FORLOOP | op.TFORLOOP:
            return FOR_LOOP if opcode == op.FORLOOP else ITERATE_LOOP, a, effects.jump_target(code, pc), None, None
    return _decode_alone(code[pc])
