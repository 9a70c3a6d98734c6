"""The code that is specialised to one routine: making it, and dropping it to try again."""

from __future__ import annotations

from collections import Counter, defaultdict
from time import monotonic

from moonlet.jit.code import cold_code_policy
from moonlet.jit.grades import PLAIN, PYTHON
from moonlet.jit.ir import Graph, Postponement, Refusal, reason_for
from moonlet.jit.recursion import trampoline
from moonlet.jit.specialised import SpecialisedCode
from moonlet.jit.translate.builder import Unit
from moonlet.jit.translate.entry import translate_function, translate_loop
from moonlet.runtime.stack.frames import LuaFrame
from moonlet.runtime.values import MANY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.bytecode.prototype import Prototype
    from moonlet.jit.tiering import Jit
    from moonlet.runtime.values import Closure, Routine

_WAIT_WITHOUT_ROOM, _WAIT_WITHOUT_TIME = 10_000, 8
# Unwinding this many times the JIT's threshold in frames costs about as much as compiling.
_UNWOUND_FRAMES_PER_THRESHOLD = 6
_TRAMPOLINES = 4000


class Account:
    """What Python code has done since machine code was last tried for it, and what machine code would have saved."""

    def __init__(self, grade: int = PLAIN, patience: int = 1) -> None:
        self.work = self.gain = 0.0
        self.grade = grade  # To be tried next.
        self.patience = patience  # It waits for this multiple of the usual gain.


class Compilation:
    """What the JIT has made for one routine. Code is filed by pc for a loop, and under None for the function."""

    def __init__(self, jit: Jit, routine: Routine) -> None:
        self.jit = jit
        self.routine = routine
        self.code: dict[int | None, SpecialisedCode] = {}
        self.generator: SpecialisedCode | None = None
        self.versions: Counter[int | None] = Counter()
        self.refused: set[int | None] = set()
        self.grades: dict[int | None, int] = {}  # For the next version, where native/promotion.py has raised it.
        self.refused_native: set[int | None] = set()
        # The instructions at which machine code has been wrong about the kind of a number.
        self.varied: set[tuple[Prototype, int]] = set()
        self.accounts: defaultdict[int | None, Account] = defaultdict(Account)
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
            if code.grade != PYTHON:
                self.trampolines_left = 0
            routine.recursive_entry = code.function if self.trampolines_left else None
            routine.entries[:] = [trampoline] * (MANY + 1) if self.trampolines_left else code.entries_for(routine)
            routine.is_compiled, routine.sharing_left = True, 0

    def count_overflow(self, function: Closure, unwound: int) -> None:
        if None in self.code and self.code[None].grade != PYTHON:
            return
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
        started, code = monotonic(), None
        try:
            grade = self.grades.get(pc, jit.first_grade or PYTHON)
            if grade != PYTHON and not is_yielding and self._may_be_native(pc):
                code = self._try_to_make(start, pc, is_yielding, grade)
            code = code or self._try_to_make(start, pc, is_yielding, PYTHON)
        finally:
            jit.pacing.note_compiling(monotonic() - started, jit.state.meter.budget)
        if code is not None:
            jit.nodes_compiled += code.size
            jit.state.meter.check_clock()
        return code

    def _may_be_native(self, pc: int | None) -> bool:
        return self.jit.first_grade is not None and pc not in self.refused_native

    def _try_to_make(
        self, start: Closure | LuaFrame, pc: int | None, is_yielding: bool, grade: int
    ) -> SpecialisedCode | None:
        jit = self.jit
        try:
            unit = self._translate(start, pc, is_yielding, grade != PYTHON)
            is_plain_python = grade == PYTHON and not unit.counts_warm_up
            code = SpecialisedCode(self, unit, pc) if is_plain_python else jit.promotion().make(self, unit, pc, grade)
        except (Refusal, RecursionError) as refusal:
            if isinstance(refusal, Postponement):
                self._postpone_native(pc, grade)
            else:
                (self.refused if grade == PYTHON else self.refused_native).add(pc)
            jit.note_compilation(self.routine, pc, reason_for(refusal), grade)
            return None
        if unit.graph.is_recursive:
            # A function may be inlined in itself once.
            width = 2 * sum(routine.prototype.register_count for routine in unit.graph.routines)
            jit.state.stack.widest_frame = max(jit.state.stack.widest_frame, width)
        jit.note_compilation(self.routine, pc, None, grade)
        return code

    def _translate(self, start: Closure | LuaFrame, pc: int | None, is_yielding: bool, is_native: bool) -> Unit:
        jit = self.jit
        graph = Graph(pc is not None, is_yielding, jit.state.meter.is_counting)
        graph.is_recursive = pc is None and not is_yielding and not is_native and self.trampolines_left > 0
        graph.has_probes, graph.is_native = jit.has_probes, is_native
        unit = Unit(jit, graph, cold_code_policy(jit, self.versions[pc]))
        if pc is None and not self.inlines and not is_native:
            unit.put_off_inlining(jit.calls_before_inlining)
        unit.varied = self.varied
        unit.counts_warm_up = not is_native and not is_yielding and self._may_be_native(pc)
        if isinstance(start, LuaFrame):
            translate_loop(unit, start)
        else:
            translate_function(unit, self.routine, start)
        return unit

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

    def wear_out(self, code: SpecialisedCode) -> None:
        """Machine code must earn its place again. Python code is quicker to make while the feedback settles."""
        if self.drop(code):
            self.versions[code.pc] += 1
            if code.grade != PYTHON:
                self.grades.pop(code.pc, None)
                self.accounts.pop(code.pc, None)

    def replace(self, code: SpecialisedCode) -> None:
        """Drop code that has done nothing wrong, so that its next version is made at once."""
        if self.drop(code) and code.pc is not None:
            self.iterations[code.pc] = self.jit.threshold

    def _postpone_native(self, pc: int | None, grade: int) -> None:
        """It keeps the grade that it has earned. Each wait is twice the last, since the obstacle may stay."""
        self.grades.pop(pc, None)
        self.accounts[pc] = Account(grade, 2 * self.accounts[pc].patience)

    def refuse_native(self, pc: int | None, reason: str) -> None:
        self.refused_native.add(pc)
        self.jit.note_compilation(self.routine, pc, reason, PLAIN)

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
