"""Drops a check when a later operation would fail in its place, or could not tell the difference.

The later one must fail back to the same snapshot: then nothing visible has happened in between. Nor may
anything in between rely on the check, since it could raise an exception that it does not declare.
"""

from __future__ import annotations

from moonlet.jit import operations as ops
from moonlet.jit.ir import Graph, Node
from moonlet.jit.types import INTEGER, NIL

_ON_ELEMENTS = (ops.GET_ELEMENT, ops.SET_ELEMENT)
_MODULAR = (ops.ADD, ops.SUBTRACT, ops.MULTIPLY)
# These do no harm with a value that a check would have rejected.
_ONLY_LOOK = (ops.HAS_TYPE, ops.BOUNDED, ops.SAME, ops.IS_TRUE)


def drop_implied_checks(graph: Graph) -> None:
    for block in graph.blocks:
        # By value, the snapshot of a later node that fails if it is nil, or if it is a huge integer.
        not_nil: dict[Node, object] = {}
        not_huge: dict[Node, object] = {}
        kept = []
        for node in reversed(block.nodes):
            operation, operands = node.operation, node.operands
            if operation is ops.NOT_NIL or operation is ops.FINAL:
                is_implied = not_nil.get(operands[0]) is node.snapshot
            elif operation is ops.NO_OVERFLOW:
                is_implied = not_huge.get(operands[0]) is node.snapshot
            else:
                is_implied = False
            if is_implied:
                for operand in operands:
                    operand.uses -= 1
                continue
            if operation not in _ONLY_LOOK:
                for operand in operands:
                    not_nil.pop(operand, None)
                    not_huge.pop(operand, None)
            for index in operation.rejects_nil:
                not_nil[operands[index]] = node.snapshot
            if operation is ops.HAS_TYPE and not node.detail_as(int) & NIL:
                not_nil[operands[0]] = node.snapshot
            elif operation is ops.CHECK and node.detail and _is_false_for_nil(operands[0]):
                not_nil[operands[0].operands[0]] = node.snapshot
            elif operation in _ON_ELEMENTS:
                not_huge[operands[1]] = node.snapshot
            for operand in operands:
                operand.user = node
            kept.append(node)
        block.nodes = kept[::-1]
        for node in block.nodes:
            if node.operation is ops.WRAP and node.types == INTEGER and _only_low_bits_matter(node):
                node.operation = ops.COPY


def _is_false_for_nil(condition: Node) -> bool:
    if condition.operation is ops.SAME:
        return not condition.operands[1].types & NIL
    return condition.operation is ops.IS_TRUE


def _only_user(node: Node) -> Node | None:
    return node.user if node.uses == 1 and not node.is_pinned else None


def _only_low_bits_matter(node: Node) -> bool:
    user = _only_user(node)
    if user is None:
        return False
    if user.operation is ops.BIT_AND:
        return any(operand.is_constant() and operand.low >= 0 for operand in user.operands)
    wrapper = _only_user(user) if user.operation in _MODULAR and user.types == INTEGER else None
    return wrapper is not None and wrapper.operation in (ops.WRAP, ops.COPY)
