"""One function's instructions, constants, registers and jumps, while it is being compiled.

A jump whose target is not known yet is kept in a list of instruction positions. A list has one owner:
whoever is handed it may extend it. Jumps to the next instruction wait in `_pending` until that instruction is
emitted, because if it is itself a jump they go straight to its target.
"""

from __future__ import annotations

from moonlet.bytecode.errors import ChunkError
from moonlet.bytecode.names import shared_string
from moonlet.bytecode.opcodes import (
    CONSTANT_BIT,
    EXTRAARG,
    FIELDS_PER_FLUSH,
    JMP,
    LOADK,
    LOADKX,
    LOADNIL,
    MAX_AX,
    MAX_BX,
    MAX_C,
    SBX_BIAS,
    SETLIST,
    TEST,
    TESTS,
    TESTSET,
    decode,
)
from moonlet.numeric.arithmetic import exact_integer
from moonlet.numeric.rules import BITWISE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

    from moonlet.bytecode.prototype import Constant, Prototype
    from moonlet.compiler.tokens import TokenReader

    Jumps = list[int] | None

MULTIPLE = -1  # As a count of values: all that a call or `...` gives.


def join(first: Jumps, second: Jumps) -> Jumps:
    """Both lists as one. The longer one grows, which keeps long chains of conditions linear."""
    if not first or not second:
        return first or second
    if len(first) < len(second):
        first, second = second, first
    first += second
    return first


def too_many(what: str, limit: int) -> ChunkError:
    """For the limits that Lua reports with no position."""
    return ChunkError(f"too many {what} (limit is {limit})")


class Assembler:
    """Registers form a stack: `local_count` variables, then temporaries up to `free_register`."""

    __slots__ = (
        "_last_target",
        "_lines",
        "_pending",
        "code",
        "constant_indexes",
        "free_register",
        "local_count",
        "prototype",
        "reader",
    )

    max_registers = 254
    out_of_registers = "function or expression needs too many registers"

    def __init__(self, prototype: Prototype, reader: TokenReader, constant_indexes: dict[object, int]) -> None:
        self.prototype = prototype
        self.reader = reader
        self.constant_indexes = constant_indexes
        self.code = prototype.code
        self.free_register = 0
        self.local_count = 0
        self._lines = prototype.lines
        self._pending: Jumps = None
        self._last_target = 0

    def fail_limit(self, what: str, limit: int) -> NoReturn:
        line = self.prototype.first_line
        where = f"function at line {line}" if line else "main function"
        self.reader.fail(f"too many {what} (limit is {limit}) in {where}")

    # Instructions

    def emit(self, opcode: int, a: int, b: int, c: int) -> int:
        """Append an instruction and return its position. With B zero, C may be as wide as Bx."""
        code = self.code
        pc = len(code)
        if self._pending:
            self._patch(self._pending, pc)
            self._pending = None
        code.append(opcode | a << 6 | c << 14 | b << 23)
        self._lines.append(self.reader.previous_line)
        return pc

    def emit_bx(self, opcode: int, a: int, bx: int) -> int:
        return self.emit(opcode, a, 0, bx)

    def _emit_extra_argument(self, ax: int) -> None:
        self.emit_bx(EXTRAARG, ax & 255, ax >> 8)

    def retract(self) -> None:
        """Remove the last instruction."""
        self.code.pop()
        self._lines.pop()

    def set_line(self, line: int) -> None:
        """Attribute the last instruction to `line`."""
        self._lines[-1] = line

    def set_operator_line(self, line: int) -> None:
        """The last instruction is that of an operator on `line`."""
        self._lines[-1] = line

    def set_opcode(self, pc: int, opcode: int) -> None:
        self.code[pc] = self.code[pc] & ~63 | opcode

    def set_a(self, pc: int, a: int) -> None:
        self.code[pc] = self.code[pc] & ~(255 << 6) | a << 6

    def set_b(self, pc: int, b: int) -> None:
        self.code[pc] = self.code[pc] & ~(511 << 23) | b << 23

    def set_c(self, pc: int, c: int) -> None:
        self.code[pc] = self.code[pc] & ~(511 << 14) | c << 14

    def load_constant(self, register: int, index: int) -> None:
        if index <= MAX_BX:
            self.emit(LOADK, register, 0, index)
        else:
            self.emit(LOADKX, register, 0, 0)
            self._emit_extra_argument(index)

    def load_nil(self, first: int, count: int) -> None:
        """Widens a LOADNIL just before, if the two ranges touch and no jump lands between them."""
        last = first + count - 1
        if self.code and len(self.code) > self._last_target:
            opcode, other_first, other_span, _ = decode(self.code[-1])
            other_last = other_first + other_span
            if opcode == LOADNIL and first <= other_last + 1 and other_first <= last + 1:
                first = min(first, other_first)
                self.set_a(-1, first)
                self.set_b(-1, max(last, other_last) - first)
                return
        self.emit(LOADNIL, first, count - 1, 0)

    def store_list(self, table: int, total: int, count: int) -> None:
        """Store the last `count` of a constructor's `total` items, which lie in the registers above `table`."""
        batch = (total - 1) // FIELDS_PER_FLUSH + 1
        self.emit(SETLIST, table, 0 if count == MULTIPLE else count, batch if batch <= MAX_C else 0)
        if batch > MAX_C:
            self._emit_extra_argument(batch)
        self.free_register = table + 1

    # Constants

    def constant(self, value: Constant) -> int:
        """The index of `value` among the constants, added if need be.

        All functions of a chunk share one map to the latest index of each value. So a function repeats a constant
        that a nested function has since put elsewhere, as luac does.
        """
        constants = self.prototype.constants
        kind = type(value)
        key = value if kind is str or kind is int else (kind, value)
        index = self.constant_indexes.get(key, MAX_AX)
        if index < len(constants) and constants[index] == value and type(constants[index]) is kind:
            return index
        index = self.constant_indexes[key] = len(constants)
        if index == MAX_AX:
            raise too_many("constants", MAX_AX)
        constants.append(shared_string(value) if type(value) is str else value)
        return index

    def fold(self, event: str, a: float, b: float) -> float | None:
        """What an operator, named by its metamethod, gives for two numerals. None if that may not be a constant."""
        rule = self.prototype.dialect.numbers.operators[event]
        if event in BITWISE:
            left, right = exact_integer(a), exact_integer(b)
            return None if left is None or right is None else rule(left, right)
        if b == 0 and event in ("__div", "__idiv", "__mod"):
            return None
        result = rule(a, b)
        return result if type(result) is int or self._may_be_constant(result) else None

    def _may_be_constant(self, number: float) -> bool:
        """NaN equals no constant, and -0.0 equals the wrong one."""
        return number == number and number != 0

    # Registers

    def need_registers(self, top: int) -> None:
        if top > self.prototype.register_count:
            if top > self.max_registers:
                self.reader.fail(self.out_of_registers)
            self.prototype.register_count = top

    def reserve(self, count: int) -> int:
        """Take the next `count` registers and return the first."""
        first = self.free_register
        self.free_register = top = first + count
        if top > self.prototype.register_count:
            self.need_registers(top)
        return first

    def release(self, argument: int) -> None:
        """Give back a B or C argument, if it is a temporary."""
        if self.local_count <= argument < CONSTANT_BIT:
            self.free_register -= 1

    # Jumps

    def label(self) -> int:
        """The position of the next instruction, noted as a jump target."""
        self._last_target = len(self.code)
        return self._last_target

    def jump(self) -> list[int]:
        """Emit a jump. The result includes the jumps that would have landed on it."""
        jumps = self._pending or []
        self._pending = None
        jumps.append(self.emit(JMP, 0, 0, 0))
        return jumps

    def jump_if(self, test: int, a: int, b: int, c: int) -> int:
        self.emit(test, a, b, c)
        return self.emit(JMP, 0, 0, 0)

    def land_here(self, jumps: Jumps) -> None:
        self._last_target = len(self.code)
        if jumps:
            self._pending = join(self._pending, jumps)

    def land_at(self, jumps: Jumps, target: int) -> None:
        if target == len(self.code):
            self.land_here(jumps)
        elif jumps:
            self._patch(jumps, target)

    def land_with_value(self, jumps: Jumps, register: int, boolean_loader: int) -> None:
        """Land here with the tested value in `register`. Jumps that carry none go to `boolean_loader`."""
        here = self.label()
        for pc in jumps or ():
            if self.carries_value(pc):
                if register == self.code[pc - 1] >> 23:
                    self.drop_value(pc)
                else:
                    self.set_a(pc - 1, register)
                self._aim(pc, here)
            else:
                self._aim(pc, boolean_loader)

    def close_upvalues(self, jumps: Jumps, first_register: int) -> None:
        for pc in jumps or ():
            self.set_a(pc, first_register + 1)

    def carries_value(self, jump: int) -> bool:
        return jump > 0 and self.code[jump - 1] & 63 == TESTSET

    def drop_value(self, jump: int) -> None:
        """Make the test before `jump`, if it would copy its value, a plain one."""
        if self.carries_value(jump):
            _, _, tested, expected = decode(self.code[jump - 1])
            self.code[jump - 1] = TEST | tested << 6 | expected << 14

    def invert_comparison(self, jump: int) -> None:
        assert self.code[jump - 1] & 63 in TESTS
        self.code[jump - 1] ^= 1 << 6

    def _patch(self, jumps: list[int], target: int) -> None:
        for pc in jumps:
            self.drop_value(pc)
            self._aim(pc, target)

    def _aim(self, pc: int, target: int) -> None:
        offset = target - pc - 1
        if not -SBX_BIAS <= offset <= SBX_BIAS:
            self.reader.fail("control structure too long")
        self.code[pc] = self.code[pc] & 0x3FFF | offset + SBX_BIAS << 14
