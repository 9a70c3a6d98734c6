"""Decides what is compiled, and when. The compiler proper is imported when something first gets hot."""

from __future__ import annotations

import sys
from itertools import islice
from time import monotonic

from moonlet.bytecode.effects import CALLS
from moonlet.interpreter import feedback
from moonlet.interpreter.decode import count_run
from moonlet.jit.grades import PYTHON
from moonlet.jit.pacing import Pacing
from moonlet.jit.weak_sets import add_weakly, living
from moonlet.runtime.limits.sizes import NODE_SIZE
from moonlet.runtime.signals import Launch, Retry
from moonlet.runtime.stack.frames import LuaFrame
from moonlet.runtime.stack.suspendable import Suspendable, chain_frames
from moonlet.runtime.values import Frame, Results

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from weakref import ref

    from moonlet.jit.compilation import Compilation
    from moonlet.jit.frames import Site
    from moonlet.jit.native.promotion import Promotion
    from moonlet.jit.portable import PortableCode
    from moonlet.jit.report import Report
    from moonlet.jit.specialised import SpecialisedCode
    from moonlet.runtime.state import Depth, State
    from moonlet.runtime.values import Closure, Routine, SharedRoutine

# Calls and iterations before a routine is compiled. Compiling an instruction costs about as much as
# interpreting it this many times.
DEFAULT_THRESHOLD = 150

_SMALL_FUNCTION, _CALLS_PER_INSTRUCTION = 24, 3
# A yield that unwinds costs as much as this many interpreted calls.
_YIELD_WEIGHT = 4
_FRAMES_NOTED_PER_YIELD = 12
_FRAMES_NOTED_PER_OVERFLOW = 24
# Leaving a compiled loop for an interpreted one around it counts as this many iterations.
_EXIT_WEIGHT = 8
_NODES_ALWAYS_ALLOWED = 20_000
# Feedback comes from any state, so this bounds the work that one can cause the others.
MOST_PORTABLE_VERSIONS = 5
# A call that has done nothing to make the code hot gives at most this share of its time left to compiling it.
_SHARE_OF_TIME = 0.25
_SECONDS_PER_INSTRUCTION, _SECONDS_TO_IMPORT = 1e-4, 0.02


class _SuspendableLoop(Suspendable):
    """A loop that runs as a generator, on top of its own frame's record."""

    __slots__ = ()
    is_loop = True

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
        first_grade: int | None = None,
    ) -> None:
        self.state = state
        self.threshold = threshold
        self.calls_before_inlining = threshold**2 // 2
        self.forced_failures = forced_failures
        self.checks_graphs = checks_graphs
        self._compilations: set[ref[Compilation]] = set()
        self._portable_code: set[ref[PortableCode]] = set()  # What this state has compiled for all.
        self._time_given = 0.0, 0.0  # A call's deadline, and the seconds that it has spent on that.
        self._report: Report | None = None
        # The grade that code starts with, if there is a native tier.
        self.first_grade = first_grade
        self._promotion: Promotion | None = None
        self.after_native_batch: Callable[[], None] | None = None
        self.pacing = Pacing()
        self.nodes_compiled = 0
        self.has_probes = False  # For the profiler, in the code that is specialised from now on.
        self.upvalues_are_stable = True
        self.metatables_are_stable = True

    def failures_allowed(self, size: int) -> int:
        """How many deoptimisations cost about as much as compiling `size` nodes again."""
        return 1 + self.threshold * (20 + size) // DEFAULT_THRESHOLD

    def begin_slice(self, seconds: float) -> None:
        self.pacing.begin_slice(seconds)

    def end_slice(self) -> None:
        self.pacing.end_slice()

    def has_room(self) -> bool:
        """Compiled code is not Lua's data, so under a memory limit it has a bound of its own, in nodes."""
        limit = self.state.collector.limit
        if limit is None:
            return True
        allowed = _NODES_ALWAYS_ALLOWED + limit // NODE_SIZE
        if self.nodes_compiled > allowed:
            self.nodes_compiled = sum(code.size for code in self.specialised_code())
            self.nodes_compiled += sum(code.size for code in living(self._portable_code))
        return self.nodes_compiled <= allowed

    def specialised_code(self) -> list[SpecialisedCode]:
        return [code for compilation in living(self._compilations) for code in compilation.all_code()]

    def promotion(self) -> Promotion:
        if self._promotion is None:
            from moonlet.jit.native.promotion import Promotion

            self._promotion = Promotion(self)
        return self._promotion

    def _compilation(self, routine: Routine) -> Compilation:
        if routine.compilation is None:
            from moonlet.jit.compilation import Compilation

            routine.compilation = compilation = Compilation(self, routine)
            add_weakly(self._compilations, compilation)
        return routine.compilation  # type: ignore[return-value]  # Nothing else sets it.

    def function_is_hot(self, function: Closure) -> None:
        routine = function.routine
        if routine.sharing_left > 0:
            self._share(routine)
        elif routine.compilation is None and (extra := self._extra_wait(routine)):
            self._compilation(routine)
            routine.hotness_counter = extra
        else:
            routine.shared.hotness_counter = 0  # If it is loaded again, it will be hot again.
            self._compilation(routine).compile_function(function)

    def _extra_wait(self, routine: Routine) -> int:
        """A large function takes longer to compile, while one call of it runs only some of its branches."""
        if self.threshold < DEFAULT_THRESHOLD:
            return 0
        return max(count_run(routine) - _SMALL_FUNCTION, 0) * _CALLS_PER_INSTRUCTION

    def _share(self, routine: Routine) -> None:
        """Give a routine portable code, or count a call towards that."""
        shared = routine.shared
        shared.hotness_counter -= 1
        if shared.portable_entries is None and shared.hotness_counter < 0:
            if shared.function_versions >= MOST_PORTABLE_VERSIONS:
                routine.sharing_left, routine.hotness_counter = 0, self.threshold
                return
            self._compile_portable(shared)
        entries = shared.portable_entries
        if entries is None:
            routine.sharing_left -= 1
        else:
            routine.entries[:], routine.is_compiled = entries, True

    def _compile_portable(self, shared: SharedRoutine, is_yielding: bool = False) -> None:
        started, deadline = monotonic(), self.state.meter.budget.deadline
        spent = self._time_given[1] if deadline == self._time_given[0] else 0.0
        expected = _SECONDS_PER_INSTRUCTION * len(shared.prototype.code)
        expected += _SECONDS_TO_IMPORT * ("moonlet.jit.code" not in sys.modules)
        if (
            spent + expected > _SHARE_OF_TIME * (deadline - started)
            or self.pacing.seconds_left <= 0
            or not self.has_room()
        ):
            return
        from moonlet.jit.portable import compile_portable

        if (code := compile_portable(self, shared, is_yielding)) is not None:
            add_weakly(self._portable_code, code)
            self.nodes_compiled += code.size
        seconds = monotonic() - started
        self._time_given = deadline, spent + seconds
        self.pacing.note_compiling(seconds, self.state.meter.budget)

    def share_compiled_code(self, routines: Iterable[Routine]) -> None:
        """For a fork: what is compiled only for this state gets portable code too."""
        for routine in routines if self._compilations else ():
            if routine.compilation is None:
                continue
            shared, compilation = routine.shared, self._compilation(routine)
            # A loop in a main function has nearly always run its course.
            is_hot = None in compilation.code or (compilation.code and routine.parent is not None)
            if is_hot and not shared.function_versions:
                self._compile_portable(shared)
            if compilation.generator is not None and not shared.generator_versions:
                self._compile_portable(shared, is_yielding=True)

    def replace_on_stack(self, frame: LuaFrame, depth: Depth) -> LuaFrame | None:
        """Run the loop at `frame.pc`, if it is compiled or worth compiling. Returns the record to go on with."""
        routine = frame.function.routine
        compilation = self._compilation(routine)
        code = compilation.code.get(frame.pc)
        if code is None:
            routine.shared.hotness_counter -= 1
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
                self._count_yield(top)
            top = top.caller

    def _count_yield(self, frame: LuaFrame) -> None:
        routine, shared = frame.function.routine, frame.function.routine.shared
        is_sharing = routine.sharing_left > 0 and shared.generator_versions < MOST_PORTABLE_VERSIONS
        if routine.prototype.code[frame.pc] & 63 in CALLS and not routine.seen[frame.pc] & feedback.YIELDS:
            routine.seen[frame.pc] |= feedback.YIELDS
            if is_sharing:
                shared.portable_generator = None
            if routine.compilation is not None:
                routine.compilation.discard()
        routine.hotness_counter -= _YIELD_WEIGHT
        if is_sharing:
            routine.sharing_left -= 1
            shared.yields += _YIELD_WEIGHT
            if shared.portable_generator is None and shared.yields > self.threshold:
                shared.yields = 0
                self._compile_portable(shared, is_yielding=True)
            routine.generator_entry = shared.portable_generator
        elif routine.hotness_counter < 0:
            compilation = self._compilation(routine)
            compilation.yields += _YIELD_WEIGHT
            if compilation.generator is None and compilation.yields > self.threshold:
                compilation.compile_generator(frame.function)

    def notice_overflow(self, top: Frame | None, unwound: int) -> None:
        """Python's stack was full. The functions that keep filling it are compiled to recurse without it."""
        seen: set[Routine] = set()
        recursive: dict[Routine, Closure] = {}
        for frame in islice(chain_frames(top), _FRAMES_NOTED_PER_OVERFLOW):
            if type(frame) is LuaFrame:
                if frame.function.routine in seen:
                    recursive[frame.function.routine] = frame.function
                seen.add(frame.function.routine)
        for routine, function in recursive.items():
            if routine.recursive_entry is None and not routine.prototype.is_vararg:
                self._compilation(routine).count_overflow(function, unwound)

    def distrust_upvalues(self) -> bool:
        """Stop taking an upvalue that no instruction assigns for a constant. Returns whether code did until now."""
        were_stable, self.upvalues_are_stable = self.upvalues_are_stable, False
        if were_stable:
            self.discard()
        return were_stable

    def distrust_metatables(self) -> bool:
        """Stop taking the metatables of strings and numbers for constants. Returns whether code did until now."""
        if not self.metatables_are_stable or not self._compilations:
            return False
        self.metatables_are_stable = False
        self.discard()
        return True

    def discard(self, is_dead: Callable[[object], bool] | None = None) -> None:
        """Drop all code, or that which holds on to an object that is dead to Lua."""
        for compilation in living(self._compilations):
            if is_dead is None or any(map(is_dead, compilation.constants())):
                compilation.discard()

    def _reporter(self) -> Report:
        if self._report is None:
            from moonlet.jit.report import Report

            self._report = Report()
        return self._report

    def note_compilation(
        self, routine: Routine, pc: int | None, refusal: str | None, grade: int = PYTHON, is_portable: bool = False
    ) -> None:
        self._reporter().note_compilation(routine, pc, refusal, grade, is_portable)

    def note_deoptimisation(self, site: Site) -> None:
        self._reporter().note_deoptimisation(site)

    def report(self) -> str:
        waiting = sum(code.is_warming_up() for code in self.specialised_code())
        return self._reporter().text(waiting)
