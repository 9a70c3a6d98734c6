"""A 5.1 function while it is being compiled: its environment, its `arg`, its constants and its limits."""

from __future__ import annotations

import math

from moonlet.bytecode.opcodes import PACKARGS
from moonlet.compiler.scopes import FunctionScope
from moonlet.numeric.doubles import narrow

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

    from moonlet.bytecode.prototype import Constant, Prototype
    from moonlet.compiler.tokens import TokenReader

_MAX_UPVALUES = 60


class Scope(FunctionScope):
    """A function `needs_arg_table` if it takes `...` but never uses it."""

    __slots__ = ("_zero_sign", "needs_arg_table")

    max_registers = 249
    out_of_registers = "function or expression too complex"

    def __init__(self, prototype: Prototype, reader: TokenReader, enclosing: FunctionScope | None) -> None:
        super().__init__(prototype, reader, enclosing)
        self.needs_arg_table = False
        self._zero_sign: float | None = None
        self._last_target = -1
        if enclosing:
            self._add_upvalue(prototype.dialect.environment_name, False, 0)

    def fail_limit(self, what: str, limit: int) -> NoReturn:
        line = self.prototype.first_line
        where = f"function at line {line}" if line else "main function"
        self.reader.fail_without_token(f"{where} has more than {limit} {what}")

    def _add_upvalue(self, name: str, in_register: bool, index: int) -> int:
        if len(self.prototype.upvalues) > _MAX_UPVALUES:  # The environment does not count.
            self.fail_limit("upvalues", _MAX_UPVALUES)
        return super()._add_upvalue(name, in_register, index)

    def is_in_loop(self) -> bool:
        return any(block.is_loop for block in self._blocks)

    def finish(self) -> None:
        super().finish()
        if self.needs_arg_table:
            prototype = self.prototype
            self.code.insert(0, PACKARGS | prototype.parameter_count << 6)
            prototype.lines.insert(0, prototype.lines[0])
            for index, local in enumerate(prototype.locals):
                local.start_pc += index > prototype.parameter_count
                local.end_pc += 1

    def set_operator_line(self, line: int) -> None:
        """An operator is on the line on which its last operand ends."""

    def load_nil(self, first: int, count: int) -> None:
        """Registers start as nil. Leaving them alone shows in the lines that a hook sees."""
        if self.code or self._last_target == 0 or first < self.local_count:
            super().load_nil(first, count)

    def constant(self, value: Constant) -> int:
        """lua5.1 has one constant for 0 and -0, so in each function the first to appear stands for both."""
        if (type(value) is int or type(value) is float) and not value:
            if self._zero_sign is None:
                self._zero_sign = math.copysign(1.0, value)
            value = -0.0 if self._zero_sign < 0 else abs(value)
        return super().constant(value)

    def fold(self, event: str, a: float, b: float) -> float | None:
        """Such numerals as `2^31` are meant as whole numbers."""
        result = super().fold(event, a, b)
        return narrow(result) if result is not None and type(a) is type(b) is int else result

    def _may_be_constant(self, number: float) -> bool:
        return number == number
