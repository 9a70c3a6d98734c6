"""Which values of compiled Lua are still to be used, at each place. Sets of values are bit masks."""

from __future__ import annotations

from moonlet.jit.native.low import Block, Builder, Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator


def used_by(instruction: Value) -> list[Value]:
    """A guard uses what its exit needs."""
    return instruction.operands if instruction.site is None else instruction.operands + instruction.site.operands()


class Liveness:
    def __init__(self, function: Builder) -> None:
        self.values = [value for block in function.blocks for value in (*block.parameters, *block.instructions)]
        self.bits = {value: 1 << index for index, value in enumerate(self.values)}
        self.uses = {value: self.mask(used_by(value)) for value in self.values}
        self.after: dict[Value, int] = {}  # For a parameter, at the start of its block.
        at_start = dict.fromkeys(function.blocks, 0)
        has_changed = True
        while has_changed:
            has_changed = False
            for block in reversed(function.blocks):
                alive = self._pass_over(block, at_start)
                has_changed |= alive != at_start[block]
                at_start[block] = alive

    def _pass_over(self, block: Block, at_start: dict[Block, int]) -> int:
        alive, after, bits, uses = 0, self.after, self.bits, self.uses
        for target in block.targets:
            alive |= at_start[target]
        for instruction in reversed(block.instructions):
            after[instruction] = alive
            alive = alive & ~bits[instruction] | uses[instruction]
        for parameter in block.parameters:
            after[parameter] = alive
        return alive & ~self.mask(block.parameters)

    def mask(self, values: Iterable[Value]) -> int:
        """Constants are in no set."""
        mask, bits = 0, self.bits
        for value in values:
            mask |= bits.get(value, 0)
        return mask

    def members(self, mask: int) -> Iterator[Value]:
        while mask:
            lowest = mask & -mask
            yield self.values[lowest.bit_length() - 1]
            mask ^= lowest
