"""Code that belongs to one routine, and what its exits tell the routine's `Compilation`."""

from __future__ import annotations

from moonlet.jit import operations as ops
from moonlet.jit.code import HARMLESS, Code

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.jit.compilation import Compilation
    from moonlet.jit.frames import Site
    from moonlet.jit.tiering import Jit
    from moonlet.jit.translate.builder import Unit
    from moonlet.runtime.stack.frames import LuaFrame


class SpecialisedCode(Code):
    """It may hold the state's closures and tables as constants. `pc` is that of a loop."""

    def __init__(self, owner: Compilation, unit: Unit, pc: int | None) -> None:
        super().__init__(owner.jit, unit, owner.versions[pc])
        self.owner = owner
        self.pc = pc
        self._counts_warm_up = unit.counts_warm_up
        self._routines = unit.graph.routines
        self._feedback = self._current_feedback()
        self.constants = [*unit.constant_values(), *self._objects, *self._routines]

    def is_warming_up(self) -> bool:
        return self._counts_warm_up and self.pc not in self.owner.refused_native

    def _current_feedback(self) -> list[object]:
        return [(each.code[:], each.seen[:], each.targets[:], each.closure_count) for each in self._routines]

    def _note_exit(self, jit: Jit, site: Site, frame: LuaFrame) -> None:
        operation, owner = site.node.operation, self.owner
        if operation is ops.DEOPTIMISE and site.node.detail:
            owner.has_left_loop = True
        elif operation is ops.COUNT_DOWN:
            owner.inlines = True
            owner.drop(self)
        elif operation is ops.WARM_UP:
            owner.replace(self)
        elif operation not in HARMLESS and self._is_worn_out(jit, site):
            if self._current_feedback() == self._feedback:
                self._blame_common_failures()
            owner.wear_out(self)
