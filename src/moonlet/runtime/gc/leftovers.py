"""References that Python counts and Lua does not: the tiers' caches, and variables that are out of scope."""

from __future__ import annotations

from itertools import compress, count

from moonlet.runtime.stack.readers import locals_of
from moonlet.runtime.stack.suspendable import Suspendable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.gc.marks import Marks
    from moonlet.runtime.stack.frames import LuaFrame
    from moonlet.runtime.values import Routine, Thread, Upvalue


class Leftovers:
    """The places with such references that one mark phase has met."""

    def __init__(self) -> None:
        self.routines: list[Routine] = []
        self.open_upvalues: list[Upvalue] = []
        # Each with the number of its registers that are in use.
        self.frames: list[tuple[LuaFrame, int]] = []
        # Suspended in compiled code, whose variables may hold what is dead to Lua.
        self.compiled_coroutines: list[Thread] = []

    def held(self) -> list[object]:
        held: list[object] = [upvalue.registers for upvalue in self.open_upvalues]
        for routine in self.routines:
            held += [routine.last_closure, *filter(None, routine.targets)]
            held += routine.compilation.constants() if routine.compilation else ()
        for thread in self.compiled_coroutines:
            assert isinstance(thread.top_frame, Suspendable)
            held += [value for frame in thread.top_frame.python_frames() for value in locals_of(frame).values()]
        for frame, in_use in self.frames:
            held += frame.registers[in_use:]
        return held

    def release(self, marks: Marks) -> None:
        """Drop those that are to dead objects, so that Python can free them."""
        for routine in self.routines:
            if marks.is_dead(routine.last_closure):
                routine.last_closure = None
            for pc in compress(count(), routine.targets):
                if marks.is_unmarked(routine.targets[pc]):
                    routine.targets[pc] = None
        for frame, in_use in self.frames:
            frame.registers[in_use:] = [None] * (len(frame.registers) - in_use)
        live_registers = {id(frame.registers) for frame, _ in self.frames}
        for upvalue in self.open_upvalues:
            if id(upvalue.registers) not in live_registers:
                upvalue.registers = None
