"""The variables that closures share."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.values.results import Value


class Upvalue:
    """A variable that closures share.

    `value` is always current. While the variable also lives in a register of an interpreted frame the
    upvalue is open: `registers[index]` is that register, and whoever writes one writes both.
    """

    __slots__ = ("index", "registers", "value")
    index: int
    registers: list[Value] | None
    value: Value

    def assign(self, value: Value) -> None:
        self.value = value
        if self.registers is not None:
            self.registers[self.index] = value


def closed_upvalue(value: Value) -> Upvalue:
    upvalue = Upvalue()
    upvalue.value = value
    upvalue.registers = None
    return upvalue
