"""What is done to the IR on its way to machine code, besides the passes that both back ends have."""

from __future__ import annotations

from moonlet.jit import operations as ops
from moonlet.jit import passes
from moonlet.jit.inference import infer
from moonlet.jit.ir import Block, Graph, Node, unguarded
from moonlet.jit.passes.loop_types import infer_loop_types
from moonlet.jit.types import NUMBER


def guard_loop_entries(graph: Graph) -> None:
    """A loop that counts from an argument or a field would carry a box round. A guard before it saves that."""
    guards = {place: _insert_guard(*place, wanted) for place, wanted in _guarded_parameters(graph).items()}
    infer_loop_types(graph)
    useless = [(place, guard) for place, guard in guards.items() if not place[0].parameters[place[1]].is_a(NUMBER)]
    for (header, index), guard in useless:
        entry = header.predecessors[0]
        entry.nodes.remove(guard)
        entry.nodes[-1].operands[index] = guard.operands[0]
    if useless:
        infer_loop_types(graph)
    for block in graph.blocks:
        if block.nodes[-1].operation is ops.JUMP:
            block.nodes[-1].snapshot = None


def _guarded_parameters(graph: Graph) -> dict[tuple[Block, int], int]:
    """By loop and index: the types of number that the body has asked a parameter to be."""
    places = {
        parameter: (header, index)
        for header in graph.loops
        if header.predecessors[0].nodes[-1].snapshot is not None
        for index, parameter in enumerate(header.parameters)
    }
    wanted: dict[tuple[Block, int], int] = {}
    for block in reversed(graph.blocks):
        for node in reversed(block.nodes):
            if node.operation is ops.HAS_TYPE and not node.detail_as(int) & ~NUMBER:
                _note_wanted(wanted, places, node.operands[0], node.detail_as(int))
            elif node.operation is ops.JUMP and block.targets[0].predecessors[0] is block:
                # What an inner loop wants of its parameter, it wants of the outer loop's too.
                for index, operand in enumerate(node.operands):
                    _note_wanted(wanted, places, operand, wanted.get((block.targets[0], index), 0))
    return {place: types for place, types in wanted.items() if _may_be_other(_initial_value(*place), types)}


def _note_wanted(
    wanted: dict[tuple[Block, int], int], places: dict[Node, tuple[Block, int]], node: Node, types: int
) -> None:
    if types and (place := places.get(unguarded(node))) is not None:
        wanted[place] = wanted.get(place, 0) | types


def _initial_value(header: Block, index: int) -> Node:
    return header.predecessors[0].nodes[-1].operands[index]


def _may_be_other(value: Node, types: int) -> bool:
    return bool(value.types & types) and not value.is_a(NUMBER)


def _insert_guard(header: Block, index: int, types: int) -> Node:
    entry = header.predecessors[0]
    jump = entry.nodes[-1]
    guard = jump.operands[index] = Node(ops.HAS_TYPE, [jump.operands[index]], types)
    guard.origin, guard.callers, guard.snapshot = jump.origin, jump.callers, jump.snapshot
    infer(guard)
    entry.nodes.insert(-1, guard)
    return guard


def join_steps_to_calls(graph: Graph) -> None:
    """A call that takes its own step needs one site, not two."""
    for block in graph.blocks:
        nodes: list[Node] = []
        for node in block.nodes:
            if node.operation in (ops.CALL, ops.CALL_ANYTHING) and not node.detail:
                if graph.counts_steps:
                    step = nodes.pop()
                    assert step.operation is ops.STEP
                node.operation, node.detail, node.snapshot = ops.INVOKE, None, None
            nodes.append(node)
        block.nodes = nodes


PASSES = (guard_loop_entries, join_steps_to_calls, *passes.PASSES[1:])
