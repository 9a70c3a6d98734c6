"""Puts a safepoint wherever code could run for long without taking a step.

The clock is read once in a batch of steps, which bounds time only if the work between two steps is bounded.
Most code needs no safepoint: it soon comes to a call or a loop.
"""

from __future__ import annotations

from moonlet.bytecode.prototype import MAX_SHORT_STRING
from moonlet.jit import operations as ops
from moonlet.jit.ir import Block, Graph, Node
from moonlet.jit.types import STRING
from moonlet.runtime.limits.meter import SCANS_BETWEEN_SAFEPOINTS

# Work is counted in simple nodes.
_MOST_WORK = 512
_GENERAL_OPERATION = 8
_SCAN = _MOST_WORK // SCANS_BETWEEN_SAFEPOINTS
# Returns take no steps, so the callers of a deep recursion must not each get to scan.
_AFTER_A_CALL = _MOST_WORK - _SCAN + 1


def place_safepoints(graph: Graph) -> None:
    if not graph.counts_steps:
        return
    work_after: dict[Block, int] = {}
    for block in graph.blocks:
        # A back edge can be ignored, since every loop takes a step.
        work = max([work_after.get(each, 0) for each in block.predecessors], default=0)
        nodes = []
        for node in block.nodes[:-1]:
            cost = _cost(node)
            if node.operation is ops.STEP:
                work = 0
            elif cost and work + cost > _MOST_WORK:
                nodes.append(_safepoint_before(node))
                work = 0
            work += cost
            if node.operation.writes == ops.EVERYTHING:
                work = max(work, _AFTER_A_CALL)
            nodes.append(node)
        block.nodes[:-1] = nodes
        work_after[block] = work


def _cost(node: Node) -> int:
    operation = node.operation
    if operation is ops.ITERATED:
        return 0  # It is part of the loop's heading.
    if operation.scans and all(_may_be_long_string(node.operands[index]) for index in operation.scans):
        return _SCAN
    if operation is ops.PACK and node.detail:
        return _SCAN  # It copies a list of any length.
    return _GENERAL_OPERATION if operation.raises or operation.is_fresh else 1


def _may_be_long_string(node: Node) -> bool:
    return bool(node.types & STRING) and not (node.is_constant() and len(node.value) <= MAX_SHORT_STRING)


def _safepoint_before(node: Node) -> Node:
    safepoint = Node(ops.SAFEPOINT, [])
    # It never fails, but the traceback of a stopped script should show its line.
    safepoint.origin, safepoint.snapshot = node.origin, node.snapshot or node.waiting
    safepoint.callers = node.callers
    return safepoint
