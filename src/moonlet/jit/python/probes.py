"""Probes: places at which the profiler's thread can stop compiled code.

Python changes threads only at a call or at the end of a round of a loop. Arithmetic has neither, so its time would go
to whatever came next, even in another function. A probe is a call that does nothing. It stands for the *stretch* of
nodes that are sure to have run since the last such place, and so does a step.
"""

from __future__ import annotations

from moonlet.jit import operations as ops
from moonlet.jit.ir import Block, Node
from moonlet.jit.python.statements import Layout, Statement

PROBE = "callable(0)"

# In nodes. A probe costs about as much as two.
_SHORTEST_STRETCH, _LONGEST_STRETCH = 10, 40


class Probes:
    """Each is a statement with no snapshot. One `after` a return comes between its expression and the return proper."""

    def __init__(self) -> None:
        self.before: dict[Statement, Statement] = {}
        self.after: dict[Statement, Statement] = {}

    def place(self, layout: Layout) -> None:
        left_over: dict[Block, list[Node]] = {}
        for block, statements in layout.statements.items():
            stretch = left_over[block.predecessors[0]] if len(block.predecessors) == 1 else []
            for statement in statements:
                stretch = self._pass(statement, stretch)
            left_over[block] = stretch

    def _pass(self, statement: Statement, stretch: list[Node]) -> list[Node]:
        """Returns the stretch that goes on after `statement`."""
        operation, nodes = statement.node.operation, [statement.node, *statement.fused]
        if operation is ops.STEP:
            statement.stretch = stretch + nodes
            return []
        if operation is ops.RETURN and len(stretch + nodes) >= _SHORTEST_STRETCH:
            self.after[statement] = _probe(stretch + nodes)
        elif len(stretch) >= (_SHORTEST_STRETCH if operation.raises or operation is ops.JUMP else _LONGEST_STRETCH):
            self.before[statement], stretch = _probe(stretch), []
        return [] if operation.raises else stretch + nodes


def _probe(stretch: list[Node]) -> Statement:
    probe = Statement(Node(ops.SAFEPOINT, []))
    probe.stretch = stretch
    return probe
