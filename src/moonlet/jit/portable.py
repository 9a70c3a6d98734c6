"""Portable code: compiled once for a function that is hot in the process, and run by any state.

It refers to nothing in a heap. It finds the state through its depth and its upvalues through its closure, inlines only
the library, and counts steps and allocations whether or not the state does. So no state can make it wrong.

A routine starts on it, and leaves for code of its own when `sharing_left` has run out. That counts what portable code
has cost the routine: each deoptimisation, each call spent waiting for it, and each batch of steps that ends in it.
"""

from __future__ import annotations

from moonlet.jit.code import HARMLESS, Code, cold_code_policy
from moonlet.jit.ir import Graph, Refusal, reason_for
from moonlet.jit.tiering import MOST_PORTABLE_VERSIONS
from moonlet.jit.translate.builder import Unit
from moonlet.jit.translate.entry import translate_function
from moonlet.runtime.code_cache import CODE_CACHE
from moonlet.runtime.limits.sizes import NODE_SIZE
from moonlet.runtime.values import Realm, Routine, SharedRoutine

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.jit.frames import Site
    from moonlet.jit.tiering import Jit
    from moonlet.runtime.stack.frames import LuaFrame


class PortableCode(Code):
    def __init__(self, jit: Jit, unit: Unit, stand_in: Routine) -> None:
        super().__init__(jit, unit, stand_in.shared.versions(unit.graph.is_yielding) - 1)
        self._stand_in = stand_in

    def publish(self) -> None:
        main = shared = self._stand_in.shared
        while main.parent is not None:
            main = main.parent
        main.code_size += NODE_SIZE * self.size
        CODE_CACHE.make_room(NODE_SIZE * self.size)
        if self.is_yielding:
            shared.portable_generator = self.function
        else:
            shared.portable_entries = self.entries_for(self._stand_in)

    def _is_current(self) -> bool:
        shared = self._stand_in.shared
        entries = shared.portable_entries
        return self.function is (shared.portable_generator if self.is_yielding else entries and entries[0])

    def _note_exit(self, jit: Jit, site: Site, frame: LuaFrame) -> None:
        routine = frame.function.routine
        if site.node.operation not in HARMLESS:
            routine.sharing_left -= 1
            if self._is_worn_out(jit, site) and self._is_current():
                self._withdraw()
        if routine.sharing_left > 0 and self._is_current():
            return
        if routine.generator_entry is self.function:
            routine.generator_entry = None
        elif routine.entries[0] is self.function:
            routine.entries[:], routine.is_compiled = routine.shared.interpreted_entries, False
            if routine.sharing_left <= 0:
                routine.hotness_counter = jit.threshold  # To learn what it calls in this state.

    def _withdraw(self) -> None:
        """Make way for a version from the new feedback, unless this is the last."""
        stand_in, shared = self._stand_in, self._stand_in.shared
        if shared.versions(self.is_yielding) >= MOST_PORTABLE_VERSIONS:
            return
        arrays = shared.arrays
        assert arrays is not None
        if (arrays.code, arrays.seen, arrays.targets) == (stand_in.code, stand_in.seen, stand_in.targets):
            self._blame_common_failures(arrays.seen)
        if self.is_yielding:
            shared.portable_generator = None
        else:
            shared.portable_entries = None


def compile_portable(jit: Jit, shared: SharedRoutine, is_yielding: bool = False) -> PortableCode | None:
    """Any state that is running the function may be the one to do this."""
    earlier_versions = shared.versions(is_yielding)
    shared.set_versions(is_yielding, earlier_versions + 1)
    stand_in = Routine(shared, Realm())  # It has the feedback, but belongs to no state.
    graph = Graph(is_loop=False, is_yielding=is_yielding, counts_steps=True, is_portable=True)
    unit = Unit(jit, graph, cold_code_policy(jit, earlier_versions))
    try:
        translate_function(unit, stand_in, None)
        code = PortableCode(jit, unit, stand_in)
    except (Refusal, RecursionError) as refusal:
        shared.set_versions(is_yielding, MOST_PORTABLE_VERSIONS)
        jit.note_compilation(stand_in, None, reason_for(refusal))
        return None
    code.publish()
    jit.note_compilation(stand_in, None, None, is_portable=True)
    return code
