"""The rules that every graph must keep. The tests run this after each pass."""

from __future__ import annotations

from moonlet.jit import operations as ops
from moonlet.jit.ir import Block, Graph, Node, resolved

_TARGET_COUNTS = {
    ops.JUMP: 1,
    ops.BRANCH: 2,
    ops.ITERATE_RANGE: 2,
    ops.ITERATE_ENTRIES: 2,
    ops.RETURN: 0,
    ops.DEOPTIMISE: 0,
}


class BrokenGraph(Exception):
    pass


def _require(condition: object, node: Node, rule: str) -> None:
    if not condition:
        raise BrokenGraph(f"{node.operation.name}: {rule}")


def check_graph(graph: Graph) -> None:
    defined_after: dict[Block, set[Node]] = {}
    for block in graph.blocks:
        earlier = [defined_after[each] for each in block.predecessors if each in defined_after]
        defined = set.intersection(*earlier) if earlier else {graph.function}
        defined.update(block.parameters)
        for node in block.nodes:
            _require((node.operation in _TARGET_COUNTS) == (node is block.nodes[-1]), node, "one terminator, last")
            _check_node(node, defined)
            defined.add(node)
        last = block.nodes[-1]
        _require(len(block.targets) == _TARGET_COUNTS[last.operation], last, "wrong number of targets")
        for target in block.targets:
            is_jump = last.operation is ops.JUMP
            _require(is_jump or len(target.predecessors) == 1, last, "only a jump leads to a merge")
            _require(len(target.parameters) == len(last.operands) * is_jump, last, "one value for each parameter")
        defined_after[block] = defined


def _check_node(node: Node, defined: set[Node]) -> None:
    _require(isinstance(node.detail, node.operation.detail), node, "wrong kind of detail")
    _require(node.snapshot or not node.operation.needs_snapshot, node, "fails without a snapshot")
    _require(node.waiting or not node.operation.raises, node, "raises without a snapshot")
    used = [resolved(operand) for operand in node.operands]
    for snapshot in (node.snapshot, node.waiting):
        while snapshot is not None:
            used += snapshot.own_values()
            snapshot = snapshot.parent
    for value in used:
        _require(value.is_constant() or value in defined, node, f"uses a {value.operation.name} that may not exist")
