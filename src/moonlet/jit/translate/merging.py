"""Joining paths. A register that holds different values on them becomes a parameter of the new block."""

from __future__ import annotations

from moonlet.jit import operations as ops
from moonlet.jit.flow import registers_in
from moonlet.jit.inference import union
from moonlet.jit.ir import Block, Node
from moonlet.jit.translate.builder import Builder, Path
from moonlet.jit.translate.results import adjusted, results_of


def _common_value(values: list[Node]) -> Node | None:
    """The value that all of these are, with the guards that they share."""
    candidate = values[0]
    while not all(_refines(value, candidate) for value in values):
        if not candidate.operation.is_guard:
            return None
        candidate = candidate.operands[0]
    return candidate


def _refines(value: Node, other: Node) -> bool:
    while value is not other and value.operation.is_guard:
        value = value.operands[0]
    return value is other


def _join(b: Builder, paths: list[Path], columns: list[list[Node]]) -> tuple[Path, list[Node]]:
    """A path that `paths` all jump to, and for each column of their values, one value."""
    block = Block()
    common = [_common_value(column) for column in columns]
    passed: list[list[Node]] = []
    for index, path in enumerate(paths):
        b.path = path
        passed.append([b.made(column[index]) for column, same in zip(columns, common, strict=True) if same is None])
        b.terminate(ops.JUMP, *passed[-1], targets=(block,))
    for incoming in zip(*passed, strict=True):
        parameter = Node(ops.PARAMETER, [])
        parameter.types, parameter.low, parameter.high = union(incoming)
        block.parameters.append(parameter)
    parameters = iter(block.parameters)
    first = paths[0]
    is_shared = all(path.checkpoint is first.checkpoint for path in paths)
    joined = Path(block, first.values, first.captured, first.checkpoint if is_shared else None)
    return joined, [same or next(parameters) for same in common]


def merge(b: Builder, paths: list[Path], kept: int) -> Path:
    if len(paths) == 1:
        return paths[0]
    registers = registers_in(kept)
    joined, values = _join(b, paths, [[path.values[register] for path in paths] for register in registers])
    joined.values = [b.nil] * len(joined.values)
    for register, value in zip(registers, values, strict=True):
        joined.values[register] = value
    return joined


def merge_results(b: Builder, returns: list[tuple[Path, Node]], wanted: int) -> tuple[Path, Node]:
    """Join the returns of an inlined call."""
    if len(returns) == 1:
        return returns[0]
    paths = [path for path, _ in returns]
    shapes = {(len(results.operands), results.detail) for _, results in returns}
    is_listed = all(results.operation is ops.UNMADE_RESULTS for _, results in returns)
    if wanted < 0 and is_listed and len(shapes) == 1 and not returns[0][1].detail:
        wanted = len(returns[0][1].operands)
    rows = []
    for b.path, results in returns:
        rows.append(adjusted(b, results, wanted) if wanted >= 0 else [b.made(results)])
    joined, values = _join(b, paths, [list(column) for column in zip(*rows, strict=True)])
    return joined, results_of(values) if wanted >= 0 else values[0]
