"""The state of a frame during translation, and the making of nodes and snapshots.

Registers are tracked, not stored: each holds the node of its current value, so moves and constants cost
nothing. A failing node goes back to the *checkpoint*, a snapshot since which nothing visible has happened.
Sharing one checkpoint among many nodes is what lets the back end fuse them into one expression.
"""

from __future__ import annotations

from itertools import repeat

from moonlet.bytecode import effects
from moonlet.bytecode import opcodes as op
from moonlet.interpreter import feedback
from moonlet.interpreter.decode import has_run, make_feedback_private
from moonlet.jit import operations as ops
from moonlet.jit.flow import flow_of, registers_in
from moonlet.jit.inference import infer, is_redundant
from moonlet.jit.ir import Block, Graph, Node, Refusal, Snapshot, constant
from moonlet.runtime.tables.table import new_table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Container

    from moonlet.bytecode.prototype import Prototype
    from moonlet.jit.ir import Origin
    from moonlet.jit.operations import Operation
    from moonlet.jit.tiering import Jit
    from moonlet.runtime.values import Routine

# What to do with code that has never run: leave it to the interpreter, guess its commonest case, or hold every case.
LEAVE, GUESS, GENERALISE = "leave", "guess", "generalise"

_MAX_NODES = 4000
# In all of a unit's snapshots. Any node can have one, of every variable.
_MAX_SNAPSHOT_REGISTERS = 150_000


class Unit:
    """What the frames of one compilation share."""

    def __init__(self, jit: Jit, graph: Graph, cold_code: str) -> None:
        """Portable code takes nothing from the state but the layout of its tables."""
        self.state = state = jit.state
        self.graph = graph
        self.cold_code = cold_code
        self.inlining_countdown: Node | None = None
        self.counts_warm_up = False  # Whether the code counts its calls and iterations, for the native tier.
        self.has_yielding_calls = False
        self.varied: Container[tuple[Prototype, int]] = ()  # See `Compilation`.
        self.is_native = graph.is_native
        self.failures = jit.forced_failures
        self.has_plain_tables = state.make_table is new_table
        self.upvalues_are_stable = jit.upvalues_are_stable and not graph.is_portable
        self.metatables_are_stable = jit.metatables_are_stable and not graph.is_portable
        self.counts_steps = graph.counts_steps
        self.counts_memory = state.memory.is_counting or graph.is_portable
        self.node_count = self.snapshot_registers = 0
        self.call_count = 0  # Of nodes that run library code.
        self.inlined_size = 0
        self._constants: dict[object, Node] = {}

    def put_off_inlining(self, calls: int) -> None:
        """Have the code count the calls that it could have inlined, and deoptimise after so many."""
        self.inlining_countdown = self.constant(repeat(None, calls))

    def constant(self, value: object) -> Node:
        key = value if type(value) in (int, str) else value.hex() if type(value) is float else id(value)
        node = self._constants.get((type(value), key))
        if node is None:
            node = self._constants[type(value), key] = constant(value)
        return node

    def constant_values(self) -> list[object]:
        return [node.value for node in self._constants.values()]


class Path:
    """One way through a frame so far. A register in `captured` holds its upvalue, not its value."""

    __slots__ = ("block", "captured", "checkpoint", "values")

    def __init__(self, block: Block, values: list[Node], captured: int, checkpoint: Snapshot | None) -> None:
        self.block = block
        self.values = values
        self.captured = captured
        self.checkpoint = checkpoint

    def branch_to(self, block: Block) -> Path:
        return Path(block, self.values[:], self.captured, self.checkpoint)


class Builder:
    """Translates one frame: the outermost, or an inlined call, whose `caller` waits as `parent`."""

    path: Path
    pc: int
    # Translates an inlined callee. control.py sets it, which keeps the imports one-way.
    inline: Callable[[Builder], list[tuple[Path, Node]]]

    def __init__(self, unit: Unit, routine: Routine, function: Node, varargs: Node, caller: Builder | None) -> None:
        self.unit = unit
        self.state = unit.state
        self.routine = routine
        make_feedback_private(routine)
        self.flow = flow_of(routine)
        self.code = routine.prototype.code
        self.dialect = routine.prototype.dialect
        self.greatest_whole_double = self.dialect.numbers.greatest_whole_double
        self.function = function
        self.varargs = varargs
        self.caller = caller
        self.callers: tuple[Origin, ...] = () if caller is None else ((caller.routine, caller.pc), *caller.callers)
        self.parent: Snapshot | None = None if caller is None else caller.waiting_snapshot()
        # Whether its results are those of the whole compiled function.
        self.is_last: bool = caller is None or (caller.is_last and caller.is_tail_calling())
        # For a frame that later tail calls may start again: its first block. See inlining.py.
        self.restart: Block | None = None
        self.tail_calls: Node | None = None
        self.constant = unit.constant
        self.nil = unit.constant(None)
        self.pc = 0
        if routine not in unit.graph.routines:
            unit.graph.routines.append(routine)

    def is_tail_calling(self) -> bool:
        return self.code[self.pc] & 63 == op.TAILCALL

    def is_in_plain_calls(self) -> bool:
        """Whether this call and those that it is inlined in are call instructions, not the work of a metamethod."""
        is_call = self.code[self.pc] & 63 in (op.CALL, op.TAILCALL)
        return is_call and (self.caller is None or self.caller.is_in_plain_calls())

    def may_yield(self) -> bool:
        """Whether a yield from this instruction can be Python's own. Any other goes to the driver, to be checked."""
        return self.unit.graph.is_yielding and (self.dialect.yields_across_natives or self.is_in_plain_calls())

    def seen(self, pc: int | None = None) -> int:
        """The feedback for an instruction. OTHER means that only its general form will do."""
        pc = self.pc if pc is None else pc
        flags = self.routine.seen[pc]
        if flags & feedback.FAILED or (self.unit.cold_code == GENERALISE and not has_run(self.routine, pc)):
            return flags | feedback.OTHER
        return flags

    def has_varied(self) -> bool:
        return (self.routine.prototype, self.pc) in self.unit.varied

    def emit(self, operation: Operation, *operands: Node, detail: object = None, native: Node | None = None) -> Node:
        node = Node(operation, list(operands), detail)
        if is_redundant(node):
            return operands[0]
        infer(node)
        path = self.path
        node.origin, node.callers = (self.routine, self.pc), self.callers
        if operation.needs_snapshot:
            node.snapshot = path.checkpoint or self.checkpoint(may_fail=operation is not ops.ITERATE_ENTRIES)
        elif self.unit.is_native and not operation.raises:
            node.snapshot = path.checkpoint  # Native code has checks of its own, which may use it.
        if operation.raises:
            node.waiting = self.waiting_snapshot()
            node.waiting.native = native
            node.waiting.is_last = self.is_last and self.is_tail_calling() and native is None
        if operation.writes & ~ops.COUNTERS:
            path.checkpoint = None
        path.block.nodes.append(node)
        self.unit.node_count += 1
        self.unit.call_count += operation.raises or operation is ops.ALLOCATE_TEXT
        if self.unit.node_count > _MAX_NODES:
            raise Refusal("too large")
        return node

    def terminate(
        self, operation: Operation, *operands: Node, targets: tuple[Block, ...] = (), detail: object = None
    ) -> None:
        self.emit(operation, *operands, detail=detail)
        block = self.path.block
        block.targets = list(targets)
        for target in targets:
            target.predecessors.append(block)

    def check(self, condition: Node, expected: bool = True) -> None:
        if not (condition.is_constant() and condition.value is expected):
            self.emit(ops.CHECK, condition, detail=expected)

    def guard(self, value: Node, types: int) -> Node:
        """`value`, known from here on to be of these types."""
        return self.refine(value, self.emit(ops.HAS_TYPE, value, detail=types))

    def refine(self, value: Node, guarded: Node) -> Node:
        if guarded is not value:
            self.path.values = [guarded if held is value else held for held in self.path.values]
        return guarded

    def step(self) -> None:
        """Count a call or an iteration, which is redone if the frame goes back to the checkpoint."""
        if self.unit.counts_steps:
            later = self.checkpoint().after_step()
            self.emit(ops.STEP, detail=later.refund)
            self.path.checkpoint = later

    def warm_up(self) -> None:
        if self.unit.counts_warm_up:
            self.emit(ops.WARM_UP)  # It gets its operand when the graph is complete.

    def go_round(self) -> None:
        """At the end of each iteration. Native code takes a step even if none is counted, to give Python a turn."""
        self.warm_up()
        if self.unit.is_native and not self.unit.counts_steps:
            self.emit(ops.STEP, detail=0)

    def allocate(self, size: int) -> None:
        if self.unit.counts_memory:
            self.emit(ops.ALLOCATE, detail=size)

    def checkpoint(self, may_fail: bool = True) -> Snapshot:
        path = self.path
        if path.checkpoint is None:
            path.checkpoint = self._snapshot(self.flow.kept[self.pc])
            if may_fail and self.unit.failures is not None:
                self.emit(ops.FAIL_SOMETIMES, self.constant(self.unit.failures))
        return path.checkpoint

    def waiting_snapshot(self) -> Snapshot:
        opcode, a, _, _ = op.decode(self.code[self.pc])
        if opcode in effects.CALLS:
            return self._snapshot(effects.span(0, a + 3 if opcode == op.TFORCALL else a))
        return self._snapshot(self.flow.kept[self.pc] | (opcode == op.SELF) << a + 1)

    def _snapshot(self, kept: int) -> Snapshot:
        path, nil = self.path, self.nil
        kept |= path.captured
        registers = [pair for pair in enumerate(path.values) if kept >> pair[0] & 1 and pair[1] is not nil]
        self.unit.snapshot_registers += len(registers)
        if self.unit.snapshot_registers > _MAX_SNAPSHOT_REGISTERS:
            raise Refusal("too large")
        snapshot = Snapshot(self.parent, self.function, self.varargs, self.pc, registers, path.captured)
        snapshot.tail_calls = self.tail_calls
        return snapshot

    def read(self, register: int) -> Node:
        value = self.path.values[register]
        if self.path.captured >> register & 1:
            return self.emit(ops.GET_UPVALUE, value)
        if value.operation is ops.UNMADE_TABLE:
            value = self.path.values[register] = self.made(value)
        return value

    def operand(self, field: int) -> Node:
        """A register or a constant."""
        if field & op.CONSTANT_BIT:
            return self.constant(self.routine.shared.constant(field - op.CONSTANT_BIT))
        return self.read(field)

    def write(self, register: int, value: Node) -> None:
        if self.path.captured >> register & 1:
            self.emit(ops.SET_OWN_UPVALUE, self.path.values[register], value)
        else:
            self.path.values[register] = value

    def capture(self, registers: int) -> None:
        """Move the values of these registers into upvalues."""
        for register in registers_in(registers & ~self.path.captured):
            self.path.values[register] = self.emit(ops.NEW_UPVALUE, self.read(register))
            self.path.captured |= 1 << register

    def is_untouched(self, value: Node) -> bool:
        """Whether `value` is a table just made, which nothing can have changed."""
        if value.operation is ops.NEW_TABLE:
            for node in reversed(self.path.block.nodes):
                if node is value or node.operation.writes & ~ops.COUNTERS:
                    return node is value
        return False

    def made(self, value: Node) -> Node:
        """`value`, as a real object if its making has been put off."""
        if value.operation is ops.UNMADE_TABLE:
            return self.emit(ops.NEW_TABLE, *value.operands, detail=value.detail)
        if value.operation is ops.UNMADE_RESULTS:
            if len(value.operands) == 1:
                return value.operands[0]
            return self.emit(ops.PACK, *value.operands, detail=value.detail)
        return value
