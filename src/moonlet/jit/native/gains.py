"""Guesses what code would gain from being native, given its graph for the Python back end.

Work is counted in nodes of Python code, each of which takes about 10 ns. Native code does a node in a fifth of that,
but pays a dozen extra for each call of a stub.
"""

from __future__ import annotations

from moonlet.jit import operations as ops
from moonlet.jit.ir import Block, Graph, Node
from moonlet.runtime.values import Builtin, Routine

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# The work of a node in Python code, and how much of that native code saves.
_SIMPLE = 1.0, 0.8
_ALLOCATION = 25.0, 10.0
_CALL_OF_NATIVE_CODE = 8.0, 7.0
_CALL_OF_UNKNOWN = 8.0, 0.0
_STUB = 25.0, -12.0

_ALLOCATIONS = frozenset((ops.NEW_TABLE, ops.NEW_CLOSURE, ops.NEW_UPVALUE, ops.JOIN))
# These may raise, but native code does their usual cases itself.
_MOSTLY_NATIVE = frozenset((ops.INDEX_IF_NIL, ops.RAW_CLEAR, ops.RAW_SET))
_ALWAYS_STUBS = frozenset((ops.CACHED_CLOSURE, ops.NEW_LIST, ops.TO_TEXT, ops.USERDATA_HANDLER, ops.NEXT_INDEX))
# A block that only a branch leads to is taken to run this often.
_ONE_WAY = 0.5


class Region:
    """What runs once for each count of one WARM_UP: the body of a loop without the loops in it, or all outside them."""

    def __init__(self) -> None:
        self.counters: list[Node] = []
        self._work = self._gain = 0.0
        self._calls: list[tuple[Routine, float]] = []

    def add(self, node: Node, share: float) -> None:
        operation, price = node.operation, _SIMPLE
        if operation is ops.WARM_UP:
            self.counters.append(node)
        elif operation in (ops.CALL, ops.CALL_RECURSIVE) and not node.detail:
            assert node.origin is not None
            target = node.origin[0].targets[node.origin[1]]
            if type(target) is Routine:
                self._calls.append((target, share))
                return
            price = _STUB if type(target) is Builtin else _CALL_OF_UNKNOWN
        elif operation in _ALWAYS_STUBS or (operation.raises and operation not in _MOSTLY_NATIVE):
            price = _STUB
        elif operation in _ALLOCATIONS:
            price = _ALLOCATION
        self._work += share * price[0]
        self._gain += share * price[1]

    def work_and_gain(self, may_be_native: Callable[[Routine], bool]) -> tuple[float, float]:
        """What is known of the callees changes, so this is asked again each time."""
        work, gain = self._work, self._gain
        for callee, share in self._calls:
            price = _CALL_OF_NATIVE_CODE if may_be_native(callee) else _STUB
            work, gain = work + share * price[0], gain + share * price[1]
        return work, gain


def regions_of(graph: Graph) -> list[Region]:
    """Those that have a counter."""
    innermost: dict[Block, Block] = {}
    for header in sorted(graph.loops, key=lambda header: -len(graph.loops[header])):
        innermost |= dict.fromkeys(graph.loops[header], header)
    regions: dict[Block | None, Region] = {}
    for block in graph.blocks:
        region = regions.setdefault(innermost.get(block), Region())
        is_one_way = len(block.predecessors) == 1 and _is_fork(block.predecessors[0], innermost)
        for node in block.nodes:
            region.add(node, _ONE_WAY if is_one_way else 1.0)
    return [region for region in regions.values() if region.counters]


def _is_fork(block: Block, innermost: dict[Block, Block]) -> bool:
    """As opposed to the test that ends a loop."""
    return len(block.targets) == 2 and innermost.get(block.targets[0]) is innermost.get(block.targets[1])
