"""Types and ranges of what loops carry round.

Translation takes a loop's parameters to be anything. This pass starts from the opposite guess, that they
are what they are on entry, and widens that until it holds.
"""

from __future__ import annotations

from moonlet.jit.inference import infer, union
from moonlet.jit.ir import Block, Graph, Node
from moonlet.jit.types import INTEGER
from moonlet.numeric.arithmetic import MAX_INTEGER, MIN_INTEGER


def infer_loop_types(graph: Graph) -> None:
    if not any(header.parameters for header in graph.loops):
        return
    visited: set[Block] = set()
    has_widened = True
    while has_widened:
        for block in graph.blocks[1:]:
            is_header = block in graph.loops
            for index, parameter in enumerate(block.parameters):
                if is_header and block in visited:
                    _widen(parameter, _incoming(block.predecessors, index))
                else:
                    sources = block.predecessors[:1] if is_header else block.predecessors
                    parameter.types, parameter.low, parameter.high = union(_incoming(sources, index))
            visited.add(block)
            for node in block.nodes:
                infer(node)
        has_widened = False
        for header in graph.loops:
            for index, parameter in enumerate(header.parameters):
                has_widened |= _widen(parameter, _incoming(header.predecessors, index))


def _incoming(predecessors: list[Block], index: int) -> list[Node]:
    return [predecessor.nodes[-1].operands[index] for predecessor in predecessors]


def _widen(parameter: Node, incoming: list[Node]) -> bool:
    """Make room for `incoming`, in strides long enough that the search soon ends."""
    before = parameter.types, parameter.low, parameter.high
    types, low, high = union([parameter, *incoming])
    if parameter.types & INTEGER:
        if low < parameter.low:
            low = min(low, 1) if low >= 0 else MIN_INTEGER
        if high > parameter.high:
            high = MAX_INTEGER
    parameter.types, parameter.low, parameter.high = types, low, high
    return before != (types, low, high)
