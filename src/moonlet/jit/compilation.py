"""The code that is specialised to one routine: making it, and dropping it to try again."""

from __future__ import annotations

from collections import Counter
from time import monotonic

from moonlet.jit import operations as ops
from moonlet.jit.code import HARMLESS, Code, cold_code_policy
from moonlet.jit.ir import Graph, Refusal, reason_for
from moonlet.jit.python.support import names_of_state
from moonlet.jit.recursion import trampoline
from moonlet.jit.translate.builder import Unit
from moonlet.jit.translate.entry import translate_function, translate_loop
from moonlet.runtime.stack.frames import LuaFrame
from moonlet.runtime.values import MANY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.jit.frames import Site
    from moonlet.jit.tiering import Jit
    from moonlet.runtime.values import Closure, Routine

_WAIT_WITHOUT_ROOM, _WAIT_WITHOUT_TIME = 10_000, 8
# Unwinding this many times the JIT's threshold in frames costs about as much as compiling.
_UNWOUND_FRAMES_PER_THRESHOLD = 6
_TRAMPOLINES = 4000


class SpecialisedCode(Code):
    """It may hold the state's closures and tables as constants. `pc` is that of a loop."""

    def __init__(self, owner: Compilation, unit: Unit, pc: int | None) -> None:
        super().__init__(owner.jit, unit, owner.versions[pc])
        self.owner = owner
        self.pc = pc
        self._routines = unit.graph.routines
        self._feedback = self._current_feedback()
        self._generated.namespace.update(names_of_state(owner.jit.state))
        self.constants = [*unit.constant_values(), *self._generated.objects.values(), *self._routines]

    def _current_feedback(self) -> list[object]:
        return [(each.code[:], each.seen[:], each.targets[:], each.closure_count) for each in self._routines]

    def _note_exit(self, jit: Jit, site: Site, frame: LuaFrame) -> None:
        operation, owner = site.node.operation, self.owner
        if operation is ops.DEOPTIMISE and site.node.detail:
            owner.has_left_loop = True
        elif operation is ops.COUNT_DOWN:
            owner.inlines = True
            owner.drop(self)
        elif operation not in HARMLESS and self._is_worn_out(jit, site):
            if self._current_feedback() == self._feedback:
                self._blame_common_failures()
            owner.versions[self.pc] += owner.drop(self)


class Compilation:
    """What the JIT has made for one routine. Code is filed by pc for a loop, and under None for the function."""

    def __init__(self, jit: Jit, routine: Routine) -> None:
        self.jit = jit
        self.routine = routine
        self.code: dict[int | None, SpecialisedCode] = {}
        self.generator: SpecialisedCode | None = None
        self.versions: Counter[int | None] = Counter()
        self.refused: set[int | None] = set()
        self.iterations: Counter[int] = Counter()
        self.yields = 0
        self.has_left_loop = False
        self.frames_unwound = 0
        self.trampolines_left = 0  # While this is positive, the function is compiled for deep recursion.
        self.inlines = not jit.calls_before_inlining

    def compile_function(self, function: Closure) -> None:
        code = self._compile(function)
        if code is not None:
            self.code[None] = code
            routine = self.routine
            routine.recursive_entry = code.function if self.trampolines_left else None
            routine.entries[:] = [trampoline] * (MANY + 1) if self.trampolines_left else code.entries_for(routine)
            routine.is_compiled, routine.sharing_left = True, 0

    def count_overflow(self, function: Closure, unwound: int) -> None:
        self.frames_unwound += unwound
        if self.frames_unwound > _UNWOUND_FRAMES_PER_THRESHOLD * self.jit.threshold:
            self.frames_unwound, self.trampolines_left = 0, _TRAMPOLINES
            self.compile_function(function)

    def note_trampoline(self) -> None:
        """A trampoline slows shallow calls, so now and then the function must show that it still needs one."""
        self.trampolines_left = max(self.trampolines_left - 1, 0)
        if not self.trampolines_left and None in self.code:
            self.drop(self.code[None])

    def compile_generator(self, function: Closure) -> None:
        self.generator = self._compile(function, is_yielding=True)
        self.routine.generator_entry = self.generator.function if self.generator else None

    def compile_loop(self, frame: LuaFrame) -> SpecialisedCode | None:
        code = self._compile(frame)
        if code is not None:
            self.code[frame.pc] = code
        return code

    def _compile(self, start: Closure | LuaFrame, is_yielding: bool = False) -> SpecialisedCode | None:
        jit, pc = self.jit, start.pc if isinstance(start, LuaFrame) else None
        if pc in self.refused:
            return None
        if not jit.has_room():
            self.routine.hotness_counter = _WAIT_WITHOUT_ROOM
            return None
        if jit.pacing.seconds_left <= 0:
            self.routine.hotness_counter = _WAIT_WITHOUT_TIME
            return None
        started = monotonic()
        graph = Graph(pc is not None, is_yielding, jit.state.meter.is_counting)
        graph.is_recursive = pc is None and not is_yielding and self.trampolines_left > 0
        graph.has_probes = jit.has_probes
        unit = Unit(jit, graph, cold_code_policy(jit, self.versions[pc]))
        if pc is None and not self.inlines:
            unit.put_off_inlining(jit.calls_before_inlining)
        try:
            if isinstance(start, LuaFrame):
                translate_loop(unit, start)
            else:
                translate_function(unit, self.routine, start)
            code = SpecialisedCode(self, unit, pc)
        except (Refusal, RecursionError) as refusal:
            self.refused.add(pc)
            jit.note_compilation(self.routine, pc, reason_for(refusal))
            return None
        finally:
            jit.pacing.note_compiling(monotonic() - started, jit.state.meter.budget)
        if graph.is_recursive:
            # A function may be inlined in itself once.
            width = 2 * sum(routine.prototype.register_count for routine in graph.routines)
            jit.state.stack.widest_frame = max(jit.state.stack.widest_frame, width)
        jit.nodes_compiled += code.size
        jit.note_compilation(self.routine, pc, None)
        jit.state.meter.check_clock()
        return code

    def drop(self, code: SpecialisedCode) -> bool:
        """Go back to the interpreter. Returns False if the code had been dropped already."""
        if code is self.generator:
            self.generator = self.routine.generator_entry = None
            self.yields = 0
        elif self.code.get(code.pc) is code:
            del self.code[code.pc]
            if code.pc is None:
                self.routine.use_interpreter()
                self.routine.generator_entry = self.generator.function if self.generator else None
        else:
            return False
        return True

    def all_code(self) -> list[SpecialisedCode]:
        return [code for code in (*self.code.values(), self.generator) if code is not None]

    def constants(self) -> list[object]:
        """What its code keeps from being freed."""
        return [held for code in self.all_code() for held in code.constants]

    def discard(self) -> None:
        """Drop all the code, through no fault of its own."""
        self.code.clear()
        self.generator = None
        self.routine.use_interpreter()
