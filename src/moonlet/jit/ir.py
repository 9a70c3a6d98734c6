"""The IR: basic blocks of typed operations in SSA form, with block parameters in place of phis.

It knows Lua's values and nothing of Python's syntax. operations.py says what each operation means.
"""

from __future__ import annotations

from moonlet.jit import operations
from moonlet.jit.types import OBJECT, OF_CLASS
from moonlet.numeric.arithmetic import MAX_INTEGER, MIN_INTEGER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import TypeVar

    from moonlet.jit.operations import Operation
    from moonlet.runtime.values import Routine, Value

    Origin = tuple[Routine, int]
    Kind = TypeVar("Kind")


class Refusal(Exception):
    """This function or loop stays interpreted. The message says why."""


class Postponement(Refusal):
    """What stands in the way may pass, so there will be another try."""


def reason_for(refusal: Refusal | RecursionError) -> str:
    return str(refusal) if isinstance(refusal, Refusal) else "the stack is too deep"


class Node:
    """An operation, and the value that it gives. If that is an integer, it lies within `low..high`."""

    __slots__ = (
        "callers",
        "detail",
        "high",
        "is_pinned",
        "low",
        "operands",
        "operation",
        "origin",
        "replacement",
        "snapshot",
        "types",
        "user",
        "uses",
        "value",
        "waiting",
    )

    def __init__(self, operation: Operation, operands: list[Node], detail: object = None) -> None:
        self.operation = operation
        self.operands = operands
        self.detail = detail
        self.value: Value = None  # Of a constant.
        self.types = operation.result
        self.low = MIN_INTEGER
        self.high = MAX_INTEGER
        self.origin: Origin | None = None
        self.callers: tuple[Origin, ...] = ()  # The calls that it is inlined in, innermost first.
        self.snapshot: Snapshot | None = None
        self.waiting: Snapshot | None = None
        # Set by a pass that removes this node. Users look it up; nothing is rewritten eagerly.
        self.replacement: Node | None = None
        # Set by `passes.uses`: how many operands it is, of whom, and whether a snapshot holds it.
        self.uses = 0
        self.user: Node | None = None
        self.is_pinned = False

    def detail_as(self, kind: type[Kind]) -> Kind:
        """`kind` is the class that the operation declares."""
        assert isinstance(self.detail, kind)
        return self.detail

    def is_a(self, types: int) -> bool:
        return not self.types & ~types

    def is_constant(self) -> bool:
        return self.operation is operations.CONSTANT


def constant(value: object) -> Node:
    node = Node(operations.CONSTANT, [])
    node.value = value
    node.types = OF_CLASS.get(type(value), OBJECT)
    if type(value) is int:
        node.low = node.high = value
    return node


def resolved(node: Node) -> Node:
    while node.replacement is not None:
        node = node.replacement
    return node


def unguarded(node: Node) -> Node:
    """The value itself, without the guards that refine it."""
    while node.replacement is not None or node.operation.is_guard:
        node = node.replacement or node.operands[0]
    return node


class Snapshot:
    """A frame as the interpreter would have it at `pc`. An inlined frame has its caller's as `parent`.

    `registers` pairs each register that matters with its value, or with its upvalue if it is in `captured`.
    `refund` counts the steps taken since this state, which are taken again if the frame goes back to it.
    `native` is a native function whose body the frame is running without its entry.
    `is_last` says that the frame and all its parents are waiting for nothing but a tail call.
    `tail_calls` counts the calls that a cycle of them has replaced by this frame, if the dialect needs to know.
    """

    __slots__ = (
        "captured", "function", "is_last", "native", "parent", "pc", "pinned", "refund", "registers", "tail_calls",
        "varargs",
    )  # fmt: skip
    pinned: list[Node]  # Its `own_values`, from `passes.uses` on.

    def __init__(
        self,
        parent: Snapshot | None,
        function: Node,
        varargs: Node,
        pc: int,
        registers: list[tuple[int, Node]],
        captured: int,
    ) -> None:
        self.parent = parent
        self.function = function
        self.varargs = varargs
        self.pc = pc
        self.registers = registers
        self.captured = captured
        self.refund = 0
        self.is_last = False
        self.native: Node | None = None
        self.tail_calls: Node | None = None

    def after_step(self) -> Snapshot:
        later = Snapshot(self.parent, self.function, self.varargs, self.pc, self.registers, self.captured)
        later.refund, later.tail_calls = self.refund + 1, self.tail_calls
        return later

    def own_values(self) -> Iterator[Node]:
        """What must exist for this frame, not its parent, to be rebuilt."""
        pending = [self.function, self.varargs, *[value for _, value in self.registers]]
        pending += filter(None, (self.native, self.tail_calls))
        while pending:
            node = unguarded(pending.pop())
            if node.operation is operations.UNMADE_TABLE or node.operation is operations.UNMADE_RESULTS:
                pending += node.operands
            elif node.operation is not operations.CONSTANT:
                yield node


class Block:
    """The last node is the terminator. Only a JUMP leads to a block with several predecessors."""

    __slots__ = ("nodes", "parameters", "predecessors", "targets")

    def __init__(self) -> None:
        self.parameters: list[Node] = []
        self.nodes: list[Node] = []
        self.targets: list[Block] = []
        self.predecessors: list[Block] = []


class Graph:
    """`blocks` is in reverse postorder. The entry's parameters are the Python function's, after the depth."""

    __slots__ = (
        "blocks",
        "counts_steps",
        "function",
        "has_probes",
        "is_loop",
        "is_native",
        "is_portable",
        "is_recursive",
        "is_vararg",
        "is_yielding",
        "loops",
        "routines",
    )

    def __init__(self, is_loop: bool, is_yielding: bool, counts_steps: bool, is_portable: bool = False) -> None:
        self.is_portable = is_portable
        self.blocks: list[Block] = []
        self.loops: dict[Block, set[Block]] = {}
        # The closure, or for a loop the frame.
        self.function = Node(operations.PARAMETER, [])
        self.is_loop = is_loop
        self.is_yielding = is_yielding
        self.counts_steps = counts_steps
        self.has_probes = self.is_native = self.is_vararg = False
        self.is_recursive = False  # It yields its calls to a trampoline.
        # Those whose feedback went into it.
        self.routines: list[Routine] = []
