"""One function or loop as machine code: the stages that make it, its entry, and its exits."""

from __future__ import annotations

from array import array

from moonlet.interpreter.loop import interpret
from moonlet.jit import operations as ops
from moonlet.jit.code import resume
from moonlet.jit.frames import Rebuilder
from moonlet.jit.grades import OPTIMISED
from moonlet.jit.native import callbacks, layouts, shelter
from moonlet.jit.native import structures as s
from moonlet.jit.native.checker import check_ownership
from moonlet.jit.native.frames import innermost_frame
from moonlet.jit.native.liveness import Liveness
from moonlet.jit.native.lowering import Function, lower_graph
from moonlet.jit.native.machine import MACHINE
from moonlet.jit.native.ownership import assign_ownership
from moonlet.jit.native.passes import PASSES
from moonlet.jit.native.spilling import spill
from moonlet.jit.native.subroutines.calls import enter
from moonlet.jit.specialised import SpecialisedCode
from moonlet.runtime.values import MANY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.jit.compilation import Compilation
    from moonlet.jit.frames import Site
    from moonlet.jit.ir import Graph
    from moonlet.jit.native.structures import Handle
    from moonlet.jit.tiering import Jit
    from moonlet.jit.translate.builder import Unit
    from moonlet.runtime.stack.frames import LuaFrame
    from moonlet.runtime.state import Depth, State
    from moonlet.runtime.values import Entry, Results, Routine

# Plain code has lost what it takes to optimise it when each of its nodes has run about this often.
_ROUNDS_BEFORE_OPTIMISING = 1_200_000


def _stay_in_interpreter(frame: LuaFrame, depth: Depth) -> LuaFrame:
    return frame


def _header_for(state: State, graph: Graph, address: int) -> bytearray:
    contents = {
        s.HEADER_ENTRY: address,
        s.HEADER_PARAMETER_COUNT: len(graph.blocks[0].parameters) - graph.is_vararg,
        s.HEADER_IS_VARARG: graph.is_vararg,
        s.HEADER_FALLBACK: id(_stay_in_interpreter if graph.is_loop else interpret),
        s.HEADER_TICKS: id(state.meter.ticks),
        s.HEADER_METER: id(state.meter),
        s.HEADER_MEMORY: id(state.memory),
        s.HEADER_STACK: id(state.stack),
    }
    return bytearray(array("q", [contents[field] for field in sorted(contents, key=lambda field: field.offset)]))


class NativeCode(SpecialisedCode):
    """Each frame of it keeps it alive."""

    passes = PASSES
    _header: bytearray | None = None

    def __init__(self, owner: Compilation, unit: Unit, pc: int | None, grade: int) -> None:
        shelter.require_no_obstacle()
        self.grade = grade
        super().__init__(owner, unit, pc)
        steps = sum(node.operation in (ops.STEP, ops.INVOKE) for block in unit.graph.blocks for node in block.nodes)
        self._steps_to_optimise = self._steps_left = _ROUNDS_BEFORE_OPTIMISING * max(steps, 1)

    def _generate(self, jit: Jit, graph: Graph) -> tuple[Entry, list[object]]:
        state = jit.state
        function = Function(graph, state, self._leave, inlines=self.grade == OPTIMISED)
        lower_graph(function)
        liveness = Liveness(function)
        assign_ownership(function, liveness)
        check_ownership(function)
        self._sites = spill(function, liveness, function.frame, self)
        names = {node: node for site in self._sites for node, _ in site.places}
        rebuilder = Rebuilder({graph.function: graph.function, **names}, graph)
        for site in self._sites:
            site.code = self
        self.rebuilder = rebuilder
        state.meter.check_clock()
        address = MACHINE.compile(function, optimises=self.grade == OPTIMISED, owner=self)
        self._header = _header_for(state, graph, address)
        return MACHINE.builtin(enter, (self._header, self)), list(function.objects.values())

    def __del__(self) -> None:
        """Another finalizer may still call the entry, which then falls back on the interpreter."""
        if self._header is not None:
            self._header[s.HEADER_ENTRY.offset : s.HEADER_ENTRY.offset + layouts.WORD] = bytes(layouts.WORD)
        MACHINE.free(self)

    def entries_for(self, routine: Routine) -> list[Entry]:
        return [self.function] * (MANY + 1)

    def _note_exit(self, jit: Jit, site: Site, frame: LuaFrame) -> None:
        if site.node.operation is ops.STEP and jit.state.meter.has_long_strings():
            self.owner.replace(self)  # It counts on batches being longer than they now are.
        super()._note_exit(jit, site, frame)

    def _blame_common_failures(self, seen: list[int] | None = None) -> None:
        """The interpreter learns nothing if it calls Python code for what failed, since that takes any kind of number.

        Nothing here is held against Python code, which is what the routine is left with if this does not help.
        """
        blamed = {(routine.prototype, pc) for routine, pc in self._common_failures()}
        if blamed <= self.owner.varied:
            self.owner.refuse_native(self.pc, "its guards kept failing")
        self.owner.varied |= blamed

    def sample(self, steps: int) -> bool:
        """Put so many steps down to this code. True if the stack should unwind, for better code to take over."""
        self._steps_left -= steps
        if self.grade == OPTIMISED or self._steps_left > 0:
            return False
        self._steps_left, owner = self._steps_to_optimise, self.owner
        if self not in owner.all_code():
            return True  # It has been replaced, but one call of it goes on and on.
        if shelter.obstacle() or not owner.jit.promotion().can_wait_for(self.size, OPTIMISED):
            return False
        owner.grades[self.pc] = OPTIMISED
        owner.replace(self)
        return self.pc is not None

    def _leave(self, segment: Handle, depth: Depth) -> Results:
        site, variables = innermost_frame(segment)
        frame = self.deoptimise_at(depth.state, site, self.rebuilder, variables)
        del variables
        return frame if self.rebuilder.is_loop else resume(frame, depth)


callbacks.stub(NativeCode._leave)
