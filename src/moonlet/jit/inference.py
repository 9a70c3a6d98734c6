"""The type and range of a node, given those of its operands."""

from __future__ import annotations

from moonlet.interpreter.feedback import SMALL
from moonlet.jit import operations as ops
from moonlet.jit.details import BodyCall, Bounds, HostCall
from moonlet.jit.ir import Node
from moonlet.jit.types import ANY, FLOAT, INTEGER, NIL, NUMBER, RESULTS, STRING
from moonlet.numeric.arithmetic import MAX_INTEGER, MIN_INTEGER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from moonlet.jit.operations import Operation

    Facts = tuple[int, int, int]

_LONGEST = 1 << 44  # No string, table or tuple is this long.
_LARGEST_FLOAT = 1 << 1024
_INT32_SIGN = 1 << 31
_KNOW_DIALECT = frozenset((ops.ADD, ops.SUBTRACT, ops.MULTIPLY, ops.NEGATE, ops.BELOW))


def infer(node: Node) -> None:
    rule = _RULES.get(node.operation)
    if rule is not None:
        node.types, node.low, node.high = rule(node, *node.operands)


def union(nodes: Sequence[Node]) -> Facts:
    types, low, high = 0, MAX_INTEGER, MIN_INTEGER
    for node in nodes:
        types |= node.types
        if node.types & INTEGER:
            low, high = min(low, node.low), max(high, node.high)
    return (types, low, high) if types & INTEGER else (types, MIN_INTEGER, MAX_INTEGER)


def _number_type(a: Node, b: Node) -> int:
    return a.types & b.types & INTEGER | (a.types | b.types) & FLOAT


def _integer_range(exact: Node) -> tuple[int, int]:
    """That of the dialect, for an operation whose `detail` tells. Nodes that know nothing have the widest."""
    greatest = exact.detail if exact.operation in _KNOW_DIALECT else None
    return (-greatest, greatest) if isinstance(greatest, int) else (MIN_INTEGER, MAX_INTEGER)


def _range_of(operand: Node, user: Node) -> tuple[int, int]:
    if user.detail is None:
        return operand.low, operand.high
    least, greatest = _integer_range(user)
    return max(operand.low, least), min(operand.high, greatest)


def _add(node: Node, a: Node, b: Node) -> Facts:
    (a_low, a_high), (b_low, b_high) = _range_of(a, node), _range_of(b, node)
    return _number_type(a, b) | a.types & b.types & STRING, a_low + b_low, a_high + b_high


def _subtract(node: Node, a: Node, b: Node) -> Facts:
    (a_low, a_high), (b_low, b_high) = _range_of(a, node), _range_of(b, node)
    return _number_type(a, b), a_low - b_high, a_high - b_low


def _multiply(node: Node, a: Node, b: Node) -> Facts:
    corners = [x * y for x in _range_of(a, node) for y in _range_of(b, node)]
    return _number_type(a, b), min(corners), max(corners)


def _negate(node: Node, a: Node) -> Facts:
    low, high = _range_of(a, node)
    return a.types & NUMBER, -high, -low


def _floor_divide(_: Node, a: Node, b: Node) -> Facts:
    if b.low > 0:
        return INTEGER, min(a.low, 0) // b.low, max(a.high, 0) // b.low
    size = max(-a.low, a.high)
    return INTEGER, -size, size


def _rounded(_: Node, a: Node) -> Facts:
    return (INTEGER, -_LARGEST_FLOAT, _LARGEST_FLOAT) if a.types & FLOAT else (INTEGER, a.low, a.high)


def _bit_and(_: Node, a: Node, b: Node) -> Facts:
    highs = [operand.high for operand in (a, b) if operand.low >= 0]
    return (INTEGER, 0, min(highs)) if highs else _signed_bits(a, b)


def _signed_bits(a: Node, b: Node) -> Facts:
    """A bitwise operation on numbers that fit so many bits gives another."""
    sign = 1 << max(a.high, b.high, ~a.low, ~b.low, 0).bit_length()
    return INTEGER, -sign, sign - 1


def _bit_or(_: Node, a: Node, b: Node) -> Facts:
    if a.low >= 0 and b.low >= 0:
        return INTEGER, 0, (1 << max(a.high, b.high).bit_length()) - 1
    return _signed_bits(a, b)


def _shift_left(_: Node, a: Node, b: Node) -> Facts:
    count = max(min(b.high, 63), 0)
    return INTEGER, min(a.low, 0) << count, max(a.high, 0) << count


def _shift_right(_: Node, a: Node, b: Node) -> Facts:
    count = min(max(b.low, 0), 64)
    if a.low >= 0:
        return INTEGER, 0, max(a.high, 0) >> count
    return (INTEGER, 0, MAX_INTEGER >> count - 1) if count else (INTEGER, MIN_INTEGER, MAX_INTEGER)


def overflow_bounds(exact: Node) -> Bounds:
    """The bounds that NO_OVERFLOW has to test. They are tighter than needed, because small ones test faster."""
    least, greatest = _integer_range(exact)
    low = -SMALL if exact.types & INTEGER and exact.low < least else None
    high = SMALL if (exact.types & INTEGER and exact.high > greatest) or exact.types & STRING else None
    return Bounds(low, high)


def _within(node: Node, a: Node) -> Facts:
    bounds = node.detail_as(Bounds)
    low, high = bounds.low, bounds.high
    return a.types & NUMBER, a.low if low is None else max(a.low, low), a.high if high is None else min(a.high, high)


def may_overflow(exact: Node) -> bool:
    least, greatest = _integer_range(exact)
    return bool(exact.types & INTEGER) and (exact.low < least or exact.high > greatest)


def _to_double(_: Node, a: Node) -> Facts:
    return (NUMBER, MIN_INTEGER, MAX_INTEGER) if may_overflow(a) else (a.types & NUMBER, a.low, a.high)


def _may_be_negative_zero(a: Node, sources: list[Node]) -> bool:
    if not a.types & INTEGER:
        return False
    lows = [source.low if source.is_a(INTEGER) else MIN_INTEGER for source in sources]
    # With a positive factor, only the other's own zero gives one.
    return a.low <= 0 <= a.high and min(lows) < 0 and max(lows) <= 0


def _wrap(_: Node, a: Node) -> Facts:
    return (a.types & NUMBER, MIN_INTEGER, MAX_INTEGER) if may_overflow(a) else (a.types & NUMBER, a.low, a.high)


def _is_int32(a: Node) -> bool:
    return a.low >= -_INT32_SIGN and a.high < _INT32_SIGN


def _iterated(node: Node, iterator: Node) -> Facts:
    if iterator.operation is ops.ENTRIES:
        return node.operation.result & ~NIL, MIN_INTEGER, MAX_INTEGER
    start, limit, _ = iterator.operands
    return (INTEGER, start.low, limit.high) if iterator.detail else (INTEGER, limit.low, start.high)


def _length(*_: Node) -> Facts:
    return INTEGER, 0, _LONGEST


_RULES: dict[Operation, Callable[..., Facts]] = {
    ops.HAS_TYPE: lambda node, a: (a.types & node.detail_as(int), a.low, a.high),
    ops.NOT_NIL: lambda _, a: (a.types & ~NIL, a.low, a.high),
    ops.FINAL: lambda _, a, table: (a.types, a.low, a.high),
    ops.BELOW: lambda node, a, bound: (a.types & NUMBER, a.low, min(a.high, _range_of(bound, node)[1] - 1)),
    ops.UNSIGNED_ZERO: lambda _, a, *sources: (a.types, a.low, a.high),
    ops.BOUNDED: _within,
    ops.NO_OVERFLOW: _within,
    ops.WRAP: _wrap,
    ops.WRAP_OR_FAIL: _wrap,
    ops.TO_DOUBLE: _to_double,
    ops.ADD: _add,
    ops.SUBTRACT: _subtract,
    ops.MULTIPLY: _multiply,
    ops.NEGATE: _negate,
    ops.ABSOLUTE: lambda _, a: (a.types & NUMBER, 0, max(-a.low, a.high)),
    ops.FLOOR: _rounded,
    ops.CEILING: _rounded,
    ops.FLOOR_DIVIDE: _floor_divide,
    ops.MODULO: lambda _, a, b: (INTEGER, min(b.low + 1, 0), max(b.high - 1, 0)),
    ops.NUMBER_MODULO: lambda _, a, b: (_number_type(a, b), MIN_INTEGER, MAX_INTEGER),
    ops.DOUBLE_MODULO: lambda _, a, b: (_number_type(a, b), MIN_INTEGER, MAX_INTEGER),
    ops.TO_INT32: lambda _, a: (INTEGER, a.low, a.high) if _is_int32(a) else (INTEGER, -_INT32_SIGN, _INT32_SIGN - 1),
    ops.BIT_AND: _bit_and,
    ops.BIT_OR: _bit_or,
    ops.BIT_XOR: _bit_or,
    ops.SHIFT_LEFT: _shift_left,
    ops.SHIFT_RIGHT: _shift_right,
    ops.SELECT: lambda _, condition, a, b: union((a, b)),
    ops.ITERATED: _iterated,
    ops.STRING_LENGTH: _length,
    ops.TABLE_LENGTH: _length,
    ops.COUNT: _length,
    ops.BYTE_AT: lambda *_: (INTEGER, 0, 255),
    ops.CALL_HOST: lambda node, *_: (ANY if node.detail_as(HostCall).wants_one else RESULTS, MIN_INTEGER, MAX_INTEGER),
    ops.CALL_BODY: lambda node, *_: (node.detail_as(BodyCall).returns, MIN_INTEGER, MAX_INTEGER),
}


def is_redundant(node: Node) -> bool:
    """Whether `node` always just gives its first operand back."""
    operation = node.operation
    if operation not in _MAY_BE_REDUNDANT:
        return False
    a = node.operands[0]
    if operation is ops.HAS_TYPE:
        return a.is_a(node.detail_as(int))
    if operation is ops.NOT_NIL or operation is ops.FINAL or operation is ops.INHERIT:
        return not a.types & NIL
    if operation in _CONVERSIONS:
        return a.is_a(operation.result)
    if operation is ops.TO_INT32:
        return _is_int32(a)
    if operation is ops.UNSIGNED_ZERO:
        return not _may_be_negative_zero(a, node.operands[1:])
    if not a.is_a(NUMBER):
        return False
    if operation is ops.BOUNDED or operation is ops.NO_OVERFLOW:
        # Whatever takes a bounded number rejects a float itself.
        return not a.types & INTEGER or _within(node, a)[1:] == (a.low, a.high)
    return not may_overflow(a)


_CONVERSIONS = frozenset((ops.TO_FLOAT, ops.TO_INTEGER, ops.TO_TEXT))
_MAY_BE_REDUNDANT = _CONVERSIONS | frozenset(
    (
        ops.HAS_TYPE,
        ops.NOT_NIL,
        ops.FINAL,
        ops.INHERIT,
        ops.BOUNDED,
        ops.NO_OVERFLOW,
        ops.WRAP,
        ops.WRAP_OR_FAIL,
        ops.TO_DOUBLE,
        ops.TO_INT32,
        ops.UNSIGNED_ZERO,
    )
)
