"""Guesses what code would gain from being native, given its graph for the Python back end.

Work is counted in nodes of Python code, each of which takes about 10 ns. Native code does a node in a fifth of that,
but pays a dozen extra for each call of a stub.
"""

from __future__ import annotations

from moonlet.jit import operations as ops
from moonlet.jit.details import BodyCall
from moonlet.jit.ir import Block, Graph, Node
from moonlet.runtime.values import Builtin, Routine

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# The work of a node in Python code, and how much of that native code saves.
_SIMPLE = 1.0, 0.8
_CALL_OF_NATIVE_CODE = 8.0, 7.0
_CALL_OF_UNKNOWN = 8.0, 0.0
_SHORTCUT = 20.0, 15.0
_TRAMPOLINE = 30.0, 30.0  # Besides the call.
_STUB = 25.0, -12.0
# Any other operation is simple, unless it may raise. Native code leaves those to stubs.
_PRICES = {
    **dict.fromkeys((ops.NEW_TABLE, ops.NEW_CLOSURE, ops.CACHED_CLOSURE, ops.NEW_UPVALUE, ops.JOIN), (25.0, 10.0)),
    **dict.fromkeys((ops.WRAP, ops.WRAP_OR_FAIL, ops.NUMBER_RULE, ops.NUMBER_MODULO, ops.RAW_GET), (8.0, 7.0)),
    **dict.fromkeys((ops.SET_INTEGER, ops.FIND_INTEGER, ops.TABLE_LENGTH, ops.BYTE_AT, ops.INHERIT), (4.0, 3.0)),
    **dict.fromkeys((ops.INDEX_IF_NIL, ops.RAW_CLEAR, ops.RAW_SET), (8.0, 0.0)),
    **dict.fromkeys((ops.NEW_LIST, ops.TO_TEXT, ops.USERDATA_HANDLER, ops.ALLOCATE_ITEMS, ops.FRAME_UPVALUE), _STUB),
}
_NOT_SIMPLE = frozenset((*_PRICES, ops.WARM_UP))
# Native code calls the Lua function that one of these has been seen to call.
_DIRECT_CALLS = (ops.CALL, ops.CALL_RECURSIVE, ops.ARITHMETIC, ops.INDEX, ops.STORE)
# A block that only a branch leads to is taken to run this often.
_ONE_WAY = 0.5


class Region:
    """What runs once for each count of one WARM_UP: the body of a loop without the loops in it, or all outside them."""

    def __init__(self) -> None:
        self.counters: list[Node] = []
        self._work = self._gain = 0.0
        self._calls: list[tuple[Routine, float]] = []

    def add(self, block: Block, share: float) -> None:
        """`share` is how often it runs for each count."""
        special = [node for node in block.nodes if node.operation in _NOT_SIMPLE or node.operation.raises]
        self._charge(_SIMPLE, share * (len(block.nodes) - len(special)))
        for node in special:
            self._add_special(node, share)

    def _charge(self, price: tuple[float, float], share: float) -> None:
        self._work += share * price[0]
        self._gain += share * price[1]

    def _add_special(self, node: Node, share: float) -> None:
        operation = node.operation
        price = _PRICES.get(operation, _STUB if operation.raises else _SIMPLE)
        if operation is ops.WARM_UP:
            self.counters.append(node)
        elif isinstance(node.detail, BodyCall) and node.detail.shortcut is not None:
            price = _SHORTCUT
        elif operation in _DIRECT_CALLS and node.detail is not True:
            assert node.origin is not None
            target = node.origin[0].targets[node.origin[1]]
            if operation is ops.CALL_RECURSIVE:
                self._charge(_TRAMPOLINE, share)
            if type(target) is Routine:
                self._calls.append((target, share))
                return
            if operation in (ops.CALL, ops.CALL_RECURSIVE) and type(target) is not Builtin:
                price = _CALL_OF_UNKNOWN
        self._charge(price, share)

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
        region.add(block, _ONE_WAY if is_one_way else 1.0)
    return [region for region in regions.values() if region.counters]


def _is_fork(block: Block, innermost: dict[Block, Block]) -> bool:
    """As opposed to the test that ends a loop."""
    return len(block.targets) == 2 and innermost.get(block.targets[0]) is innermost.get(block.targets[1])
