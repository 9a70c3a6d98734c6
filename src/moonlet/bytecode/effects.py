"""What each instruction does to registers and to control flow."""

from __future__ import annotations

from functools import lru_cache

from moonlet.bytecode import opcodes as op

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.bytecode.prototype import Prototype

_BINARY = frozenset((*range(op.ADD, op.SHR + 1), op.EQ, op.LT, op.LE))
_READS_B = frozenset((op.MOVE, op.UNM, op.BNOT, op.NOT, op.LEN, op.TESTSET, op.TBC, op.CLOSE))
_WRITES_NOTHING = frozenset(
    (op.SETTABUP, op.SETUPVAL, op.SETTABLE, op.JMP, op.EQ, op.LT, op.LE, op.TEST, op.RETURN, op.SETLIST, op.EXTRAARG)
) | {op.CLOSE}
CALLS = frozenset((op.CALL, op.TAILCALL, op.TFORCALL))
TESTS = frozenset((op.EQ, op.LT, op.LE, op.TEST, op.TESTSET))
_JUMPS_OR_SKIPS = TESTS | {op.JMP, op.FORPREP, op.FORLOOP, op.TFORLOOP, op.RETURN, op.LOADKX, op.LOADBOOL, op.SETLIST}


def span(first: int, count: int) -> int:
    """A set of consecutive registers. Sets of registers are bit masks."""
    return (1 << count) - 1 << first


def _register(operand: int) -> int:
    return 0 if operand & op.CONSTANT_BIT else 1 << operand


def leaves_open_results(instruction: int) -> bool:
    opcode, _, b, c = op.decode(instruction)
    if opcode == op.CLOSE:
        return c != 0
    return opcode == op.TAILCALL or (opcode == op.CALL and c == 0) or (opcode == op.VARARG and b == 0)


def takes_open_results(instruction: int) -> bool:
    if instruction & 63 == op.CLOSE:
        return leaves_open_results(instruction)
    return instruction >> 23 == 0 and instruction & 63 in (op.CALL, op.TAILCALL, op.SETLIST, op.RETURN)


def open_register(code: list[int], pc: int) -> int:
    """For an instruction that takes values up to the top: the register of the open results."""
    return code[pc - 1] >> 6 & 255


@lru_cache(maxsize=4096)
def written(instruction: int) -> int:
    """The registers that an instruction may write. Open results count as one register."""
    opcode, a, b, c = op.decode(instruction)
    if opcode in _WRITES_NOTHING:
        return 0
    match opcode:
        case op.CALL:
            return span(a, c - 1 if c else 1)
        case op.VARARG:
            return span(a, b - 1 if b else 1)
        case op.LOADNIL:
            return span(a, b + 1)
        case op.SELF:
            return span(a, 2)
        case op.FORLOOP:
            return 1 << a | 1 << a + 3
        case op.FORPREP:
            return span(a, 3)
        case op.TFORCALL:
            return span(a + 3, c)
    return 1 << a


def read(code: list[int], pc: int) -> int:
    """The registers that an instruction reads, apart from those that CLOSURE captures."""
    opcode, a, b, c = op.decode(code[pc])
    if opcode in _BINARY or opcode == op.SETTABUP:
        return _register(b) | _register(c)
    if opcode in _READS_B:
        return 1 << b
    match opcode:
        case op.GETTABLE | op.SELF:
            return 1 << b | _register(c)
        case op.GETTABUP:
            return _register(c)
        case op.SETTABLE:
            return 1 << a | _register(b) | _register(c)
        case op.SETUPVAL | op.TEST:
            return 1 << a
        case op.CALL | op.TAILCALL | op.RETURN | op.SETLIST if not b:
            return span(a, open_register(code, pc) + 1 - a)
        case op.CALL | op.TAILCALL:
            return span(a, b)
        case op.RETURN:
            return span(a, b - 1)
        case op.SETLIST:
            return span(a, b + 1)
        case op.CONCAT:
            return span(b, c + 1 - b)
        case op.FORLOOP | op.FORPREP | op.TFORCALL:
            return span(a, 3)
        case op.TFORLOOP:
            return 1 << a + 1
    return 0


def jump_target(code: list[int], pc: int) -> int:
    return pc + 1 + (code[pc] >> 14) - op.SBX_BIAS


def successors(code: list[int], pc: int) -> tuple[int, ...]:
    if code[pc] & 63 not in _JUMPS_OR_SKIPS:
        return (pc + 1,)
    opcode, _, _, c = op.decode(code[pc])
    if opcode in TESTS:
        return pc + 1, pc + 2
    match opcode:
        case op.JMP | op.FORPREP:
            return (jump_target(code, pc),)
        case op.FORLOOP | op.TFORLOOP:
            return jump_target(code, pc), pc + 1
        case op.RETURN:
            return ()
    skips = opcode == op.LOADKX or (opcode == op.LOADBOOL and c) or (opcode == op.SETLIST and not c)
    return (pc + 2 if skips else pc + 1,)


def variables_to_close(prototype: Prototype) -> dict[int, int]:
    """By pc, the registers that an error there must close. A CLOSE has taken on its own register already."""
    if prototype.to_close is None:
        code = prototype.code
        to_close: dict[int, int] = {}
        waiting = [(pc + 1, written(instruction)) for pc, instruction in enumerate(code) if instruction & 63 == op.TBC]
        # The outermost goes first, and takes along those that it meets. So compiled source needs only one pass.
        waiting.reverse()
        while waiting:
            pc, registers = waiting.pop()
            if code[pc] & 63 == op.CLOSE:
                registers &= ~read(code, pc)
            if registers & ~to_close.get(pc, 0):
                to_close[pc] = to_close.get(pc, 0) | registers
                if code[pc] & 63 == op.TBC:
                    registers |= written(code[pc])
                waiting += [(successor, registers) for successor in successors(code, pc)]
        prototype.to_close = to_close
    return prototype.to_close


def first_list_key(code: list[int], pc: int) -> int:
    """The key at which a SETLIST starts."""
    batch = code[pc] >> 14 & op.MAX_C or op.ax(code[pc + 1])
    return (batch - 1) * op.FIELDS_PER_FLUSH + 1
