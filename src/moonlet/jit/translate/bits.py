"""The functions of 5.1's `bit` module, on integers. Only the low 32 bits of an operand reach the result."""

from __future__ import annotations

from functools import reduce

from moonlet.jit import operations as ops

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.jit.ir import Node
    from moonlet.jit.translate.builder import Builder

_LOGICAL = {"band": ops.BIT_AND, "bor": ops.BIT_OR, "bxor": ops.BIT_XOR}
_UNARY = ("tobit", "bnot")
_MOST_OPERANDS = 3  # The library charges for more.


def takes_count(name: str, count: int) -> bool:
    return 2 <= count <= _MOST_OPERANDS if name in _LOGICAL else count == (1 if name in _UNARY else 2)


def bit_function(b: Builder, name: str, operands: list[Node]) -> Node:
    return b.emit(ops.TO_INT32, _low_bits(b, name, operands))


def _low_bits(b: Builder, name: str, operands: list[Node]) -> Node:
    x = operands[0]
    if name in _LOGICAL:
        return reduce(lambda left, right: b.emit(_LOGICAL[name], left, right), operands)
    if name in _UNARY:
        return b.emit(ops.BIT_NOT, x) if name == "bnot" else x
    count = _shift_count(b, operands[1], is_reversed=name == "ror")
    if name == "lshift":
        return b.emit(ops.SHIFT_LEFT, x, count)
    if name == "arshift":
        return b.emit(ops.FLOOR_DIVIDE, b.emit(ops.TO_INT32, x), b.emit(ops.SHIFT_LEFT, b.constant(1), count))
    unsigned = b.emit(ops.BIT_AND, x, b.constant(2**32 - 1))
    if name == "rshift":
        return b.emit(ops.SHIFT_RIGHT, unsigned, count, detail=True)
    shifted = b.emit(ops.SHIFT_LEFT, unsigned, count)
    return b.emit(ops.BIT_OR, shifted, b.emit(ops.SHIFT_RIGHT, shifted, b.constant(32), detail=True))


def _shift_count(b: Builder, count: Node, is_reversed: bool) -> Node:
    if count.is_constant():
        return b.constant((-count.value if is_reversed else count.value) & 31)
    return b.emit(ops.BIT_AND, b.emit(ops.NEGATE, count) if is_reversed else count, b.constant(31))
