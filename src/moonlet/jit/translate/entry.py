"""The two ways into compiled code: at a function's start, and by on-stack replacement at the header of a loop."""

from __future__ import annotations

from moonlet.bytecode.effects import CALLS
from moonlet.interpreter import feedback
from moonlet.jit import operations as ops
from moonlet.jit import types
from moonlet.jit.flow import is_analysable, registers_in
from moonlet.jit.graphs import natural_loops, reverse_postorder
from moonlet.jit.ir import Block, Graph, Node, Refusal
from moonlet.jit.translate.builder import Builder, Path, Unit
from moonlet.jit.translate.control import translate_frame
from moonlet.jit.translate.results import results_of
from moonlet.runtime.limits.sizes import ARRAY_SLOT_SIZE, GENERATOR_SIZE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.stack.frames import LuaFrame
    from moonlet.runtime.values import Closure, Routine


def _start(unit: Unit, routine: Routine, function: Closure | None) -> tuple[Builder, Block]:
    if not is_analysable(routine):
        raise Refusal("too large")
    # Code for a routine's only closure is dropped when a second is made.
    known = unit.constant(function) if function is not None and routine.closure_count == 1 else unit.graph.function
    b = Builder(unit, routine, known, results_of([]), None)
    b.path = Path(Block(), [b.nil] * routine.prototype.register_count, 0, None)
    return b, b.path.block


def translate_function(unit: Unit, routine: Routine, function: Closure | None) -> None:
    b, entry = _start(unit, routine, function)
    entry.parameters = [Node(ops.PARAMETER, []) for _ in range(b.routine.prototype.parameter_count)]
    b.path.values[: len(entry.parameters)] = entry.parameters
    if b.routine.prototype.is_vararg:
        unit.graph.is_vararg = True
        b.varargs = Node(ops.PARAMETER, [])
        b.varargs.types = types.TUPLE
        entry.parameters.append(b.varargs)
    if unit.graph.is_yielding:
        b.allocate(GENERATOR_SIZE + ARRAY_SLOT_SIZE * b.routine.prototype.register_count)
    descent = b.emit(ops.DESCEND)
    b.warm_up()
    translate_frame(b)
    _finish(unit.graph, entry)
    calls = any(node.operation.writes == ops.EVERYTHING for block in unit.graph.blocks for node in block.nodes)
    if not calls or unit.graph.is_recursive:
        entry.nodes.remove(descent)


def translate_loop(unit: Unit, frame: LuaFrame) -> None:
    b, entry = _start(unit, frame.function.routine, frame.function)
    members = b.flow.structure.loops.get(b.flow.structure.header_for(frame.pc))
    if members is None:
        raise Refusal("not the header of a loop")
    unit.graph.is_yielding = _yields_in_loop(b, members)
    record = unit.graph.function
    b.pc = frame.pc
    if not b.function.is_constant():
        b.function = b.emit(ops.FRAME_FUNCTION, record)
    if b.routine.prototype.is_vararg:
        b.varargs = b.emit(ops.FRAME_VARARGS, record)
    b.path.captured = b.flow.captured[b.pc]
    registers = registers_in(b.flow.kept[b.pc])
    for register in registers:
        is_captured = b.path.captured >> register & 1
        b.path.values[register] = b.emit(
            ops.FRAME_UPVALUE if is_captured else ops.FRAME_REGISTER, record, detail=register
        )
    if not b.routine.seen[b.pc] & feedback.FAILED:
        # Numbers usually keep their type, and one guard here saves one in every iteration.
        for register in registers:
            kind = type(frame.registers[register])
            if kind in (int, float) and not b.path.captured >> register & 1:
                b.guard(b.path.values[register], types.OF_CLASS[kind])
    translate_frame(b, frame.pc)
    _finish(unit.graph, entry)


def _yields_in_loop(b: Builder, members: set[int]) -> bool:
    calls = [pc for pc in b.flow.instructions_in(members) if b.code[pc] & 63 in CALLS]
    return any(b.routine.seen[pc] & feedback.YIELDS for pc in calls)


def _finish(graph: Graph, entry: Block) -> None:
    graph.blocks = reverse_postorder(entry, lambda block: block.targets)
    graph.loops = natural_loops(graph.blocks, lambda block: block.targets) or {}
