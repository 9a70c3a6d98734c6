"""The IR as text, for tests and for people working on the JIT."""

from __future__ import annotations

from moonlet.jit import operations, types
from moonlet.jit.details import Detail, Pieces
from moonlet.jit.ir import Graph, Node, resolved
from moonlet.numeric.arithmetic import MAX_INTEGER, MIN_INTEGER
from moonlet.runtime.values import Boolean, Native


def format_graph(graph: Graph) -> str:
    labels = {block: f"b{index}" for index, block in enumerate(graph.blocks)}
    names: dict[Node, str] = {graph.function: "frame" if graph.is_loop else "function"}

    def use(node: Node) -> str:
        node = resolved(node)
        return _show(node.value) if node.is_constant() else names.setdefault(node, f"v{len(names)}")

    def define(node: Node) -> str:
        is_bounded = node.types & types.INTEGER and (node.low, node.high) != (MIN_INTEGER, MAX_INTEGER)
        return f"{use(node)}: {types.describe(node.types)}" + (f" {node.low}..{node.high}" if is_bounded else "")

    lines = []
    for block in graph.blocks:
        lines.append(f"{labels[block]}({', '.join(map(define, block.parameters))}):")
        for node in block.nodes:
            words = [*map(use, node.operands)]
            if node.detail is not None:
                is_type = node.operation is operations.HAS_TYPE
                words.append(f"[{types.describe(node.detail_as(int)) if is_type else _show(node.detail)}]")
            if node is block.nodes[-1] and block.targets:
                words += ["->", *(labels[target] for target in block.targets)]
            result = f"{define(node)} = " if node.types else ""
            lines.append(f"  {result}{' '.join([node.operation.name, *words])}")
    return "\n".join(lines) + "\n"


def _show(value: object) -> str:
    if value is None:
        return "nil"
    if isinstance(value, Pieces):
        return ", ".join(map(types.describe, value.types))
    if isinstance(value, Detail):
        return ", ".join(f"{name} {_show(getattr(value, name))}" for name in value.__slots__)
    if isinstance(value, tuple):
        return f"({', '.join(map(_show, value))})"
    if isinstance(value, (int, float, str, Boolean)):
        return repr(value)
    return f"<{value.routine.name if type(value) is Native else getattr(value, '__name__', type(value).__name__)}>"
