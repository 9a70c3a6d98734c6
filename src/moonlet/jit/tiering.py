"""Decides what is compiled, and when. The compiler proper is imported when something first gets hot."""

from __future__ import annotations

from moonlet.bytecode.effects import CALLS
from moonlet.interpreter import feedback
from moonlet.runtime.signals import Launch, Retry
from moonlet.runtime.stack.frames import LuaFrame
from moonlet.runtime.stack.suspendable import Suspendable
from moonlet.runtime.values import Frame, Results

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from weakref import WeakSet

    from moonlet.jit.compilation import Compilation
    from moonlet.jit.python.statements import Statement
    from moonlet.jit.report import Report
    from moonlet.runtime.state import Depth, State
    from moonlet.runtime.values import Closure, Routine

# Calls and iterations before a routine is compiled. Compiling an instruction costs about as much as
# interpreting it this many times.
DEFAULT_THRESHOLD = 150

# A yield that unwinds costs as much as this many interpreted calls.
_YIELD_WEIGHT = 4
_FRAMES_NOTED_PER_YIELD = 12
# Leaving a compiled loop for an interpreted one around it counts as this many iterations.
_EXIT_WEIGHT = 8
_NODES_ALWAYS_ALLOWED, _BYTES_PER_NODE = 20_000, 2000


class _SuspendableLoop(Suspendable):
    """A loop that runs as a generator, on top of its own frame's record."""

    __slots__ = ()

    def finish(self, results: Results) -> tuple[Frame | None, Results]:
        return results, Retry


class Jit:
    """`forced_failures` and `checks_graphs` are for tests: the first makes a guard fail whenever it gives True."""

    def __init__(
        self,
        state: State,
        threshold: int = DEFAULT_THRESHOLD,
        forced_failures: Iterator[bool] | None = None,
        checks_graphs: bool = False,
    ) -> None:
        self.state = state
        self.threshold = threshold
        self.forced_failures = forced_failures
        self.checks_graphs = checks_graphs
        self._compilations: WeakSet[Compilation] | None = None
        self._report: Report | None = None
        self.nodes_compiled = 0
        self.upvalues_are_stable = True

    def failures_allowed(self, size: int) -> int:
        """How many deoptimisations cost about as much as compiling `size` nodes again."""
        return 1 + self.threshold * (20 + size) // DEFAULT_THRESHOLD

    def has_room(self) -> bool:
        """Compiled code is not Lua's data, so under a memory limit it has a bound of its own, in nodes."""
        limit = self.state.collector.limit
        if limit is None:
            return True
        allowed = _NODES_ALWAYS_ALLOWED + limit // _BYTES_PER_NODE
        if self.nodes_compiled > allowed:
            self.nodes_compiled = sum(code.size for each in self._compilations or () for code in each.all_code())
        return self.nodes_compiled <= allowed

    def _compilation(self, routine: Routine) -> Compilation:
        if routine.compilation is None:
            from weakref import WeakSet

            from moonlet.jit.compilation import Compilation

            routine.compilation = Compilation(self, routine)
            if self._compilations is None:
                self._compilations = WeakSet()
            self._compilations.add(routine.compilation)
        return routine.compilation  # type: ignore[return-value]  # Nothing else sets it.

    def function_is_hot(self, function: Closure) -> None:
        self._compilation(function.routine).compile_function(function)

    def replace_on_stack(self, frame: LuaFrame, depth: Depth) -> LuaFrame | None:
        """Run the loop at `frame.pc`, if it is compiled or worth compiling. Returns the record to go on with."""
        routine = frame.function.routine
        compilation = self._compilation(routine)
        code = compilation.code.get(frame.pc)
        if code is None:
            # If the function is soon called again, compiling that will do.
            compilation.iterations[frame.pc] += _EXIT_WEIGHT if compilation.has_left_loop else 1
            compilation.has_left_loop = False
            if compilation.iterations[frame.pc] <= self.threshold or frame.pc in compilation.refused:
                return None
            compilation.iterations[frame.pc] = 0
            code = compilation.compile_loop(frame)
            if code is None:
                return None
        # The interpreter must get past the header before it asks again, in case the code stops right there.
        routine.hotness_counter = 1
        if code.is_yielding:
            raise Launch(_SuspendableLoop(code.function, frame, depth))
        top: LuaFrame = code.function(frame, depth)
        routine.hotness_counter = 1 if top is frame and frame.pc == code.pc else 0
        return top

    def notice_yield(self, top: Frame | None) -> None:
        """A yield has unwound these frames. Those that keep being unwound are compiled as generators."""
        for _ in range(_FRAMES_NOTED_PER_YIELD):
            if top is None:
                return
            if type(top) is LuaFrame:
                routine = top.function.routine
                if routine.prototype.code[top.pc] & 63 in CALLS and not routine.seen[top.pc] & feedback.YIELDS:
                    routine.seen[top.pc] |= feedback.YIELDS
                    if routine.compilation is not None:
                        routine.compilation.discard()
                routine.hotness_counter -= _YIELD_WEIGHT
                if routine.hotness_counter < 0:
                    compilation = self._compilation(routine)
                    compilation.yields += _YIELD_WEIGHT
                    if compilation.generator is None and compilation.yields > self.threshold:
                        compilation.compile_generator(top.function)
            top = top.caller

    def distrust_upvalues(self) -> bool:
        """Stop taking an upvalue that no instruction assigns for a constant. Returns whether code did until now."""
        were_stable, self.upvalues_are_stable = self.upvalues_are_stable, False
        if were_stable:
            self.discard()
        return were_stable

    def discard(self, is_dead: Callable[[object], bool] | None = None) -> None:
        """Drop all code, or that which holds on to an object that is dead to Lua."""
        for compilation in list(self._compilations or ()):
            if is_dead is None or any(map(is_dead, compilation.constants())):
                compilation.discard()

    def _reporter(self) -> Report:
        if self._report is None:
            from moonlet.jit.report import Report

            self._report = Report()
        return self._report

    def note_compilation(self, routine: Routine, pc: int | None, refusal: str | None) -> None:
        self._reporter().note_compilation(routine, pc, refusal)

    def note_deoptimisation(self, site: Statement) -> None:
        self._reporter().note_deoptimisation(site)

    def report(self) -> str:
        return self._reporter().text()
