"""Order and loops of a control-flow graph, for bytecode and for the IR."""

from __future__ import annotations

from moonlet.jit.ir import Refusal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import TypeVar

    Node = TypeVar("Node")

# Nested loops share their members, so this count grows with the square of the nesting.
_MAX_MEMBERSHIPS = 200_000


def reverse_postorder(entry: Node, successors: Callable[[Node], Sequence[Node]]) -> list[Node]:
    """The reachable nodes, each before its successors except along a back edge."""
    order = []
    visited = {entry}
    stack = [(entry, list(successors(entry)))]
    while stack:
        node, remaining = stack[-1]
        if not remaining:
            order.append(node)
            stack.pop()
        elif (successor := remaining.pop()) not in visited:
            visited.add(successor)
            stack.append((successor, list(successors(successor))))
    return order[::-1]


def natural_loops(order: list[Node], successors: Callable[[Node], Sequence[Node]]) -> dict[Node, set[Node]] | None:
    """The members of each loop, by its header. None if some loop can be entered other than by its header."""
    position = {node: index for index, node in enumerate(order)}
    predecessors: dict[Node, list[Node]] = {node: [] for node in order}
    back_edges = []
    for node in order:
        for successor in successors(node):
            predecessors[successor].append(node)
            if position[successor] <= position[node]:
                back_edges.append((node, successor))
    loops: dict[Node, set[Node]] = {}
    memberships = 0
    for latch, header in back_edges:
        members = loops.setdefault(header, {header})
        pending = [latch]
        while pending:
            node = pending.pop()
            if node not in members:
                if position[node] < position[header]:
                    return None
                members.add(node)
                memberships += 1 + len(predecessors[node])
                if memberships > _MAX_MEMBERSHIPS:
                    raise Refusal("nested too deeply")
                pending += predecessors[node]
    return loops
