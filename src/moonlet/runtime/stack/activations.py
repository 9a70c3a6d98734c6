"""The stack as scripts see it: levels, each with a position and a name."""

from __future__ import annotations

from moonlet.bytecode.prototype import Prototype, short_source
from moonlet.runtime.stack.frames import FINALIZER, HOOK, Barrier, LuaFrame, NativeFrame
from moonlet.runtime.tables.access import fields_holding, raw_items
from moonlet.runtime.tables.table import Table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from moonlet.runtime.stack.depth import StateView
    from moonlet.runtime.values import Frame, Value

# Recovering a name scans the function. One step pays for this many instructions.
INSTRUCTIONS_PER_STEP = 16


def position_of(prototype: Prototype, pc: int) -> str:
    """The "file:line: " with which a message starts, if the line is known."""
    return f"{short_source(prototype.source)}:{prototype.lines[pc]}: " if prototype.lines else ""


class Activation:
    """One level of the stack, with the neighbours that explain it."""

    __slots__ = ("above", "called_by_hook", "caller", "frame")

    def __init__(self, frame: LuaFrame | NativeFrame, above: Frame | None) -> None:
        self.frame = frame
        self.above = above
        self.caller: Frame | None = None
        self.called_by_hook = False

    def position(self) -> str:
        frame = self.frame
        return position_of(frame.function.routine.prototype, frame.pc) if type(frame) is LuaFrame else ""

    def is_tail_call(self) -> bool:
        return type(self.frame) is LuaFrame and self.frame.is_tail_call

    def name(self, state: StateView) -> tuple[str, str] | None:
        """The kind of name and the name by which the function was called."""
        from moonlet.runtime.stack.naming import callee_name

        # As in lua5.3, it is the interrupted function, not the finalizer, that is called "__gc".
        if type(self.above) is Barrier and self.above.reason == FINALIZER:
            return "metamethod", "__gc"
        if self.is_tail_call():
            return None
        if self.called_by_hook:
            return "hook", "?"
        if type(self.caller) is not LuaFrame:
            return None
        state.meter.charge(self.caller.pc // INSTRUCTIONS_PER_STEP)
        return callee_name(self.caller.function.routine.prototype, self.caller.pc)


def is_visible(frame: Frame) -> bool:
    return type(frame) is LuaFrame or (type(frame) is NativeFrame and bool(frame.function.routine.name))


def activations(frames: Iterable[Frame]) -> Iterator[Activation]:
    """The levels of a stack, innermost first."""
    current: Activation | None = None
    above = None
    from_outside = False
    for frame in frames:
        if isinstance(frame, (LuaFrame, NativeFrame)) and is_visible(frame):
            if current is not None:
                current.caller = None if from_outside else frame
                yield current
            current, from_outside = Activation(frame, above), False
        elif type(frame) is Barrier and current is not None:
            from_outside = True
            current.called_by_hook = frame.reason == HOOK
        above = frame
    if current is not None:
        yield current


def global_names(state: StateView, functions: Iterable[Value]) -> dict[int, str]:
    """By id, the names under which loaded modules hold any of `functions`. One search serves them all."""
    wanted = set(map(id, functions))
    names: dict[int, str] = {}
    for module_name, module in list(raw_items(state.loaded)):
        if type(module_name) is not str or not wanted:
            continue
        found = [(module_name, module)] if id(module) in wanted else []
        if isinstance(module, Table):
            state.meter.charge(1 + len(module.hash) // INSTRUCTIONS_PER_STEP)
            prefix = "" if module_name == "_G" else module_name + "."
            found += [(prefix + name, value) for name, value in fields_holding(module, wanted)]
        for name, function in found:
            names[id(function)] = name
            wanted.remove(id(function))
    return names
