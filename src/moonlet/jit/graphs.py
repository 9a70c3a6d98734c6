"""Order and loops of a control-flow graph, for bytecode and for the IR."""

from __future__ import annotations

from moonlet.jit.ir import Refusal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence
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


def side_entries(start: Node, successors: Callable[[Node], Sequence[Node]]) -> list[list[Node]]:
    """For each loop that can be entered in several places, those places."""
    found = []
    everything = reverse_postorder(start, successors)
    predecessors: dict[Node, list[Node]] = {node: [] for node in everything}
    for node in everything:
        for successor in successors(node):
            predecessors[successor].append(node)
    # Without the edges to its entries, a loop falls apart into those inside it.
    pending, work = [([start], set(everything))], 0
    while pending:
        entries, members = pending.pop()
        work += len(members)
        if work > _MAX_MEMBERSHIPS // 4:
            raise Refusal("nested too deeply")
        for loop in _cycles(entries, members.difference(entries), successors, predecessors):
            doors = [node for node in loop if not loop.issuperset(predecessors[node])]
            found += [doors] * (len(doors) > 1)
            pending.append((doors, loop))
    return found


def _cycles(
    entries: list[Node],
    members: set[Node],
    successors: Callable[[Node], Sequence[Node]],
    predecessors: dict[Node, list[Node]],
) -> Iterator[set[Node]]:
    """The strongly connected parts of `members` that have several nodes, by Kosaraju's method."""

    def forwards(node: Node | None) -> Sequence[Node | None]:
        return entries if node is None else [each for each in successors(node) if each in members]

    def backwards(node: Node) -> Sequence[Node]:
        return [each for each in predecessors[node] if each in unplaced]

    unplaced = set(members)
    for node in reverse_postorder(None, forwards):
        if node is not None and node in unplaced:
            part = set(reverse_postorder(node, backwards))
            unplaced -= part
            if len(part) > 1:
                yield part
