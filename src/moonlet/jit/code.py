"""One compiled function or loop: the stages that make it, its entries, and what happens when its guards fail."""

from __future__ import annotations

from collections import Counter

from moonlet.interpreter import feedback
from moonlet.interpreter.loop import execute
from moonlet.jit import operations as ops
from moonlet.jit.checker import check_graph
from moonlet.jit.grades import PYTHON
from moonlet.jit.passes import PASSES
from moonlet.jit.python.generate import Generated, with_parameters
from moonlet.jit.python.support import names_of_state
from moonlet.jit.translate.builder import GENERALISE, GUESS, LEAVE, Unit
from moonlet.runtime.signals import Retry
from moonlet.runtime.stack.readers import locals_of, recorded_as
from moonlet.runtime.values import MANY, Closure, Results

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from moonlet.jit.frames import Rebuilder, Site, Variables
    from moonlet.jit.ir import Graph, Origin
    from moonlet.jit.tiering import Jit
    from moonlet.runtime.stack.frames import LuaFrame
    from moonlet.runtime.state import Depth, State
    from moonlet.runtime.values import Entry, Routine, Value

# These leave compiled code without anything being wrong with it.
HARMLESS = (ops.ALLOCATE, ops.STEP, ops.DESCEND, ops.FAIL_SOMETIMES)
# After this many versions, code that has never run is compiled too, so that new paths stop costing versions.
_PRUNED_VERSIONS = 3
_MAX_DOUBLINGS = 6
# Sites that fail up to this many times less often than the commonest are given up with it, to save versions.
_RARER_THAN_COMMONEST = 8


def cold_code_policy(jit: Jit, version: int) -> str:
    if jit.threshold:
        return LEAVE if version < _PRUNED_VERSIONS else GENERALISE
    return GENERALISE if version else GUESS


@recorded_as(lambda frame, is_running: None if is_running else frame)
def resume(frame: LuaFrame, depth: Depth) -> Results:
    """Finish a compiled function in the interpreter."""
    if not depth.inner.room:
        raise Retry
    is_running = True  # noqa: F841
    return execute(frame, depth.inner)[0]


def _widening_entry(function: Entry) -> Entry:
    """The entry for calls with more arguments than `function` takes. It makes a proper one for each count."""
    made: dict[int, Entry] = {}

    def entry(closure: Closure, depth: Depth, *arguments: Value) -> Results:
        count = len(arguments)
        if count >= MANY:
            return function(closure, depth.inner, *arguments[: function.__code__.co_argcount - 2])
        wider = made.get(count) or made.setdefault(count, with_parameters(function, count))
        if closure.entries[count] is entry:
            closure.entries[count] = wider
        return wider(closure, depth.inner, *arguments)

    return entry


class Code:
    """Made from a translated `unit`. Raises `Refusal`. A subclass may replace the Python back end."""

    grade = PYTHON
    passes: tuple[Callable[[Graph], None], ...] = PASSES

    def __init__(self, jit: Jit, unit: Unit, version: int) -> None:
        graph = unit.graph
        for run_pass in self.passes:
            if jit.checks_graphs:
                check_graph(graph)
            run_pass(graph)
            jit.state.meter.check_clock()
        self.size = unit.node_count
        self.is_yielding = graph.is_yielding
        self._failures: Counter[Site] = Counter()
        self._failures_left = jit.failures_allowed(unit.node_count) << min(version, _MAX_DOUBLINGS) + self.grade
        self.function, self._objects = self._generate(jit, graph)

    def _generate(self, jit: Jit, graph: Graph) -> tuple[Entry, list[object]]:
        """The function, and the objects that it refers to."""
        self._generated = generated = Generated(graph)
        generated.namespace.update(deoptimise=self._deoptimise, resume=resume)
        if not graph.is_portable:
            generated.namespace.update(names_of_state(jit.state))
        return generated.function, list(generated.objects.values())

    def entries_for(self, routine: Routine) -> list[Entry]:
        entries = [self.function] * (MANY + 1)
        exact = routine.prototype.parameter_count + 1
        if not routine.prototype.is_vararg and exact <= MANY:
            entries[exact:] = [_widening_entry(self.function)] * (MANY + 1 - exact)
        return entries

    def _deoptimise(self, failure: Exception) -> LuaFrame | None:
        """The record to go on with in the interpreter; None if `failure` is not a failed guard of this code."""
        frame_map = self._generated.frame_map
        site = frame_map.failed_site(failure)
        if site is None:
            return None
        assert failure.__traceback__ is not None
        variables = locals_of(failure.__traceback__.tb_frame)
        return self.deoptimise_at(variables["depth"].state, site, frame_map.rebuilder, variables)

    def deoptimise_at(self, state: State, site: Site, rebuilder: Rebuilder, variables: Variables) -> LuaFrame:
        assert site.snapshot is not None
        state.meter.refund(site.snapshot.refund)
        frame = rebuilder.rebuild(site.snapshot, variables, is_linked=True)
        assert frame is not None
        self._note_exit(state.jit, site, frame)  # type: ignore[arg-type]  # There is one kind of JIT.
        return frame

    def _note_exit(self, jit: Jit, site: Site, frame: LuaFrame) -> None:
        """A guard has failed at `site`, and `frame` goes on in the interpreter. Decide whether this code stays."""
        raise NotImplementedError

    def _is_worn_out(self, jit: Jit, site: Site) -> bool:
        """Count a failure. True, once, when they have cost as much as another version would."""
        jit.note_deoptimisation(site)
        self._failures[site] += 1
        self._failures_left -= 1
        return not self._failures_left

    def _blame_common_failures(self, seen: list[int] | None = None) -> None:
        """For when the interpreter has seen nothing new: the assumptions are ones that it keeps no notes on."""
        for routine, pc in self._common_failures():
            (seen or routine.seen)[pc] |= feedback.FAILED

    def _common_failures(self) -> list[Origin]:
        failures = self._failures.copy()
        least = max(failures.values()) // _RARER_THAN_COMMONEST
        nodes = [node for site, count in failures.items() if count > least for node in (site.node, *site.fused)]
        return [node.origin for node in nodes if node.origin is not None and node.operation.needs_snapshot]
