"""Lists of values. Their length is known at compile time, or all but a last tuple of them are."""

from __future__ import annotations

from moonlet.bytecode import effects
from moonlet.jit import operations as ops
from moonlet.jit.ir import Node
from moonlet.jit.translate.builder import Builder
from moonlet.jit.types import TUPLE


def results_of(values: list[Node], rest: Node | None = None) -> Node:
    """Results that are not made unless something needs them as one object."""
    return Node(ops.UNMADE_RESULTS, values if rest is None else [*values, rest], rest is not None)


def split(b: Builder, results: Node) -> tuple[list[Node], Node | None]:
    """The known values of `results`, and a tuple of the rest if there may be more."""
    if results.operation is ops.UNMADE_RESULTS:
        return (results.operands[:-1], results.operands[-1]) if results.detail else (results.operands[:], None)
    if not results.types & TUPLE:
        return [results], None
    return [], results if results.types == TUPLE else b.emit(ops.SPREAD, results)


def adjusted(b: Builder, results: Node, count: int) -> list[Node]:
    """Exactly `count` values."""
    if not count:
        return []
    is_unknown = results.operation is not ops.UNMADE_RESULTS and results.types & TUPLE
    values, rest = ([], results) if is_unknown else split(b, results)
    if rest is not None and rest.operation is ops.SPREAD:
        rest = rest.operands[0]
    missing = count - len(values)
    if missing <= 0 or rest is None:
        return values[:count] + [b.nil] * missing
    if missing == 1:
        return [*values, b.emit(ops.FIRST, rest)]
    padded = b.emit(ops.UNPACK, rest, detail=missing)
    return values + [b.emit(ops.ITEM, padded, detail=index) for index in range(missing)]


def read_list(b: Builder, first: int, count: int) -> tuple[list[Node], Node | None]:
    """`count` registers from `first`; or, if `count` is negative, those up to and with the open results."""
    if count >= 0:
        return [b.read(register) for register in range(first, first + count)], None
    top = effects.open_register(b.code, b.pc)
    fixed = [b.read(register) for register in range(first, top)]
    values, rest = split(b, b.path.values[top])
    return fixed + values, rest


def as_tuple(b: Builder, values: list[Node], rest: Node | None) -> Node:
    if not values and rest is not None:
        return rest
    return b.emit(ops.PACK, *results_of(values, rest).operands, detail=rest is not None)
