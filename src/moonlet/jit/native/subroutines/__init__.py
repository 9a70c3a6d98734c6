"""The runtime of native code: functions in the low IR that all compiled Lua shares, built when they are first called.

Only these count references or write to Python's objects. Unless one is declared to `FREES`, it must not run Python
code, free an object that compiled Lua could be holding, or leave an exception set.
"""

from __future__ import annotations

from moonlet.jit.native import low
from moonlet.jit.native.low import Builder, Callee, Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# A subroutine's annotations give the kinds of its parameters and of its result.
Integer = Value
Float = Value
Flag = Value
Object = Value
Slot = Value
Address = Value
_KINDS = {
    "Integer": low.INTEGER,
    "Float": low.FLOAT,
    "Flag": low.FLAG,
    "Object": low.OBJECT,
    "Slot": low.SLOT,
    "Address": low.ADDRESS,
    "None": low.NOTHING,
}


class Subroutine(Callee):
    def __init__(self, body: Callable[..., Value | None], effects: int, is_inlinable: bool, is_quick: bool) -> None:
        _, *parameters, result = body.__annotations__.values()
        super().__init__(
            f"moonlet.{body.__name__}", _KINDS[result], tuple(_KINDS[name] for name in parameters), effects
        )
        self.is_inlinable = is_inlinable
        self.is_quick = is_quick or is_inlinable
        self._body = body

    def build(self) -> Builder:
        b = Builder()
        result = self._body(b, *[b.parameter(b.blocks[0], kind) for kind in self.parameters])
        if b.block is not None:
            b.give(*([] if result is None else [result]))
        for block in b.blocks:
            for call in block.instructions:
                assert not call.effects & ~self._allowed_effects(), f"{self.name} hides a callee's effects"
        return b

    def _allowed_effects(self) -> int:
        return self.effects | low.MOVES_SLOTS * bool(self.effects & low.FREES)

    def without_effects(self) -> Callable[..., Value]:
        """Calls of this subroutine in places where its effects cannot matter."""

        def call(*arguments: Value | int) -> Value:
            instruction = self(*arguments)
            instruction.effects = 0
            return instruction

        return call


def subroutine(
    effects: int = 0, *, inline: bool = False, quick: bool = False
) -> Callable[[Callable[..., Value | None]], Subroutine]:
    """The function takes a builder and the parameters.

    One that is `inline` is copied into its hot callers. Only those and the `quick` ones are optimised, which takes
    eight times as long, and gains little where most of the work is CPython's.
    """
    return lambda body: Subroutine(body, effects, inline, quick)
