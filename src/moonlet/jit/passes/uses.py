"""Counts the uses of each value, and removes the nodes and parameters that have none.

From here on a guard is only a statement: its users refer to the value that it guards.
"""

from __future__ import annotations

from moonlet.jit import operations as ops
from moonlet.jit.ir import Block, Graph, Node, Snapshot, unguarded


def _must_run(node: Node) -> bool:
    operation = node.operation
    return operation.needs_snapshot or bool(operation.writes)


def count_uses(graph: Graph) -> None:
    home: dict[Node, tuple[Block, int]] = {}
    pending = []
    for block in graph.blocks:
        for index, parameter in enumerate(block.parameters):
            home[parameter] = block, index
        pending += [node for node in block.nodes if _must_run(node)]
        last = block.nodes[-1]
        if last.operation is not ops.JUMP and not _must_run(last):
            pending.append(last)
    alive = set(pending)
    snapshots: set[Snapshot] = set()

    def use(user: Node, index: int) -> None:
        operand = user.operands[index] = unguarded(user.operands[index])
        operand.uses += 1
        operand.user = user
        if operand not in alive:
            alive.add(operand)
            pending.append(operand)

    while pending:
        node = pending.pop()
        if node in home:
            block, index = home[node]
            for predecessor in block.predecessors:
                use(predecessor.nodes[-1], index)
            continue
        for index in range(len(node.operands)):
            use(node, index)
        for snapshot in (node.snapshot, node.waiting):
            while snapshot is not None and snapshot not in snapshots:
                snapshots.add(snapshot)
                snapshot.pinned = [*snapshot.own_values()]
                for value in snapshot.pinned:
                    value.is_pinned = True
                    if value not in alive:
                        alive.add(value)
                        pending.append(value)
                snapshot = snapshot.parent

    for block in graph.blocks:
        block.nodes[:-1] = [node for node in block.nodes[:-1] if node in alive]
        if block.predecessors and not alive.issuperset(block.parameters):
            indexes = [index for index, parameter in enumerate(block.parameters) if parameter in alive]
            block.parameters = [block.parameters[index] for index in indexes]
            for predecessor in block.predecessors:
                jump = predecessor.nodes[-1]
                jump.operands = [jump.operands[index] for index in indexes]
