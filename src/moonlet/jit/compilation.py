"""A routine's compiled code: making it, counting its failures, and dropping it to try again."""

from __future__ import annotations

from collections import Counter

from moonlet.interpreter import feedback
from moonlet.interpreter.decode import prepare
from moonlet.interpreter.loop import execute
from moonlet.jit import operations as ops
from moonlet.jit.checker import check_graph
from moonlet.jit.ir import Graph, Refusal
from moonlet.jit.passes import PASSES
from moonlet.jit.python.generate import Generated, with_parameters
from moonlet.jit.python.support import names_of_state
from moonlet.jit.translate.builder import GENERALISE, GUESS, LEAVE, Unit
from moonlet.jit.translate.entry import translate_function, translate_loop
from moonlet.runtime.signals import Retry
from moonlet.runtime.stack.frames import LuaFrame
from moonlet.runtime.stack.readers import locals_of, recorded_as
from moonlet.runtime.values import MANY, Closure, Results

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.jit.python.statements import Statement
    from moonlet.jit.tiering import Jit
    from moonlet.runtime.state import Depth
    from moonlet.runtime.values import Entry, Routine, Value

# These leave compiled code without anything being wrong with it.
_HARMLESS = (ops.ALLOCATE, ops.STEP, ops.DESCEND, ops.FAIL_SOMETIMES)
# After this many versions, code that has never run is compiled too, so that new paths stop costing versions.
_PRUNED_VERSIONS = 3
_MAX_DOUBLINGS = 6
_WAIT_WITHOUT_ROOM = 10_000


@recorded_as(lambda frame, is_running: None if is_running else frame)
def _resume(frame: LuaFrame, depth: Depth) -> Results:
    """Finish a compiled function in the interpreter."""
    if not depth.inner.room:
        raise Retry
    is_running = True  # noqa: F841
    return execute(frame, depth.inner)[0]


def _widening_entry(function: Entry) -> Entry:
    """The entry for calls with more arguments than `function` takes. It makes a proper one for each count."""

    def entry(closure: Closure, depth: Depth, *arguments: Value) -> Results:
        count = len(arguments)
        if count >= MANY:
            return function(closure, depth.inner, *arguments[: function.__code__.co_argcount - 2])
        wider = with_parameters(function, count)
        if closure.entries[count] is entry:
            closure.entries[count] = wider
        return wider(closure, depth.inner, *arguments)

    return entry


class Code:
    """One compiled function or loop."""

    def __init__(self, owner: Compilation, unit: Unit, pc: int | None) -> None:
        graph = unit.graph
        self.owner = owner
        self.pc = pc
        self.size = unit.node_count
        self.is_yielding = graph.is_yielding
        self._routines = graph.routines
        self._feedback = self._current_feedback()
        self._failures: Counter[Statement] = Counter()
        doublings = min(owner.versions[pc], _MAX_DOUBLINGS)
        self._failures_left = owner.jit.failures_allowed(unit.node_count) << doublings
        generated = Generated(graph)
        generated.namespace.update(names_of_state(owner.jit.state), deoptimise=self._deoptimise, resume=_resume)
        self.function: Entry = generated.function
        self.source = generated.source
        self.constants = [*unit.constant_values(), *generated.objects.values(), *graph.routines]
        self._frame_map = generated.frame_map

    def _current_feedback(self) -> list[object]:
        return [(each.decoded_count, each.seen[:], each.targets[:], each.closure_count) for each in self._routines]

    def _deoptimise(self, failure: Exception) -> LuaFrame | None:
        """The record to go on with in the interpreter; None if `failure` is not a failed guard of this code."""
        site = self._frame_map.failed_site(failure)
        if site is None:
            return None
        assert site.snapshot is not None and failure.__traceback__ is not None
        self.owner.jit.state.meter.refund(site.snapshot.refund)
        frame = self._frame_map.rebuild(site.snapshot, locals_of(failure.__traceback__.tb_frame), is_linked=True)
        operation = site.node.operation
        if operation is ops.DEOPTIMISE and site.node.detail:
            self.owner.has_left_loop = True
        elif operation not in _HARMLESS:
            self._count_failure(site)
        return frame

    def _count_failure(self, site: Statement) -> None:
        self.owner.jit.note_deoptimisation(site)
        self._failures[site] += 1
        self._failures_left -= 1
        if self._failures_left:
            return
        if self._current_feedback() == self._feedback:
            # The interpreter saw nothing new, so the assumption is one that it keeps no notes on.
            site = self._failures.most_common(1)[0][0]
            for node in (site.node, *site.fused):
                if node.origin is not None and node.operation.needs_snapshot:
                    node.origin[0].seen[node.origin[1]] |= feedback.FAILED
        self.owner.drop(self)


class Compilation:
    """What the JIT has made for one routine. Code is filed by pc for a loop, and under None for the function."""

    def __init__(self, jit: Jit, routine: Routine) -> None:
        self.jit = jit
        self.routine = routine
        self.code: dict[int | None, Code] = {}
        self.generator: Code | None = None
        self.versions: Counter[int | None] = Counter()
        self.refused: set[int | None] = set()
        self.iterations: Counter[int] = Counter()
        self.yields = 0
        self.has_left_loop = False

    def compile_function(self, function: Closure) -> None:
        code = self._compile(function)
        if code is not None:
            self.code[None] = code
            routine, count = self.routine, self.routine.parameter_count
            entries = [code.function] * (MANY + 1)
            if not routine.is_vararg:
                exact = min(count + 1, MANY)
                entries[exact:] = [_widening_entry(code.function)] * (MANY + 1 - exact)
            routine.entries[:] = entries
            routine.is_compiled = True

    def compile_generator(self, function: Closure) -> None:
        self.generator = self._compile(function, is_yielding=True)
        self.routine.generator_entry = self.generator.function if self.generator else None

    def compile_loop(self, frame: LuaFrame) -> Code | None:
        code = self._compile(frame)
        if code is not None:
            self.code[frame.pc] = code
        return code

    def _compile(self, start: Closure | LuaFrame, is_yielding: bool = False) -> Code | None:
        jit, pc = self.jit, start.pc if isinstance(start, LuaFrame) else None
        if pc in self.refused:
            return None
        if not jit.has_room():
            self.routine.hotness_counter = _WAIT_WITHOUT_ROOM
            return None
        if not self.routine.code:
            prepare(self.routine)
        if jit.threshold:
            cold_code = LEAVE if self.versions[pc] < _PRUNED_VERSIONS else GENERALISE
        else:
            cold_code = GENERALISE if self.versions[pc] else GUESS
        unit = Unit(jit, Graph(pc is not None, is_yielding, jit.state.meter.is_counting), cold_code)
        try:
            if isinstance(start, LuaFrame):
                translate_loop(unit, start)
            else:
                translate_function(unit, start)
            for run_pass in PASSES:
                if jit.checks_graphs:
                    check_graph(unit.graph)
                run_pass(unit.graph)
                jit.state.meter.check_clock()
            code = Code(self, unit, pc)
        except (Refusal, RecursionError) as refusal:
            self.refused.add(pc)
            jit.note_compilation(
                self.routine, pc, str(refusal) if type(refusal) is Refusal else "the stack is too deep"
            )
            return None
        jit.nodes_compiled += code.size
        jit.note_compilation(self.routine, pc, None)
        jit.state.meter.check_clock()
        return code

    def drop(self, code: Code) -> None:
        """Go back to the interpreter for a while, to gather feedback for the next version."""
        if code is self.generator:
            self.generator = self.routine.generator_entry = None
            self.yields = 0
        elif self.code.get(code.pc) is code:
            del self.code[code.pc]
            if code.pc is None:
                self.routine.use_interpreter()
                self.routine.generator_entry = self.generator.function if self.generator else None
        else:
            return
        self.versions[code.pc] += 1

    def all_code(self) -> list[Code]:
        return [code for code in (*self.code.values(), self.generator) if code is not None]

    def constants(self) -> list[object]:
        """What its code keeps from being freed."""
        return [held for code in self.all_code() for held in code.constants]

    def discard(self) -> None:
        """Drop all the code, through no fault of its own."""
        self.code.clear()
        self.generator = None
        self.routine.use_interpreter()
