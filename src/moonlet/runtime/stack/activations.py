"""The stack as scripts see it: levels, each with a position and a name."""

from __future__ import annotations

from moonlet.bytecode.prototype import Prototype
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
    return f"{prototype.short_source()}:{prototype.lines[pc]}: " if prototype.lines else ""


def name_at(state: StateView, frame: LuaFrame, operand: int | None = None) -> tuple[str, str] | None:
    """The kind of name, and the name, of an operand of the frame's instruction, or else of the function it called."""
    prototype, pc = frame.function.routine.prototype, frame.pc
    if pc >= INSTRUCTIONS_PER_STEP:
        state.meter.charge(pc // INSTRUCTIONS_PER_STEP)
    names, key = prototype.names, (pc, operand)
    if names is None:
        names = prototype.names = {}
    if key not in names:
        from moonlet.runtime.stack.naming import callee_name, operand_name

        names[key] = callee_name(prototype, pc) if operand is None else operand_name(prototype, pc, operand)
    return names[key]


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
        # As in lua5.3, it is the interrupted function, not the finalizer, that is called "__gc".
        if type(self.above) is Barrier and self.above.reason == FINALIZER:
            return "metamethod", "__gc"
        if self.is_tail_call():
            return None
        if self.called_by_hook:
            return "hook", "?"
        return name_at(state, self.caller) if type(self.caller) is LuaFrame else None


def is_visible(frame: Frame) -> bool:
    return type(frame) is LuaFrame or (type(frame) is NativeFrame and bool(frame.function.routine.name))


def frame_at(frames: Iterable[Frame], level: int) -> Frame | None:
    """The frame of one level. Unlike `activations`, this reads no further."""
    for frame in frames:
        if is_visible(frame):
            if not level:
                return frame
            level -= 1
    return None


def activations(frames: Iterable[Frame], level: int = 0) -> Iterator[Activation]:
    """The levels of a stack from `level` outwards. There are none from a negative one."""
    current: Activation | None = None
    above = None
    from_outside = False
    for frame in frames if level >= 0 else ():
        if type(frame) is LuaFrame or (type(frame) is NativeFrame and is_visible(frame)):
            if level:
                level -= 1
            else:
                if current is not None:
                    current.caller = None if from_outside else frame
                    # lua5.3 gives a hook no name while it interrupts a native function.
                    current.called_by_hook &= type(frame) is LuaFrame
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
    # Most modules hold none of these, which a set finds out quickly. Nil, because the search sweeps cleared keys out.
    of_interest = {None, *functions}
    wanted = {id(function) for function in of_interest if function is not None}
    names: dict[int, str] = {}
    for module_name, module in list(raw_items(state.loaded)):
        if type(module_name) is not str or not wanted:
            continue
        found = [(module_name, module)] if id(module) in wanted else []
        if isinstance(module, Table):
            state.meter.charge(1 + len(module.hash) // INSTRUCTIONS_PER_STEP)
            if type(module) is not Table or not of_interest.isdisjoint(module.hash.values()):
                prefix = "" if module_name == "_G" else module_name + "."
                found += [(prefix + name, value) for name, value in fields_holding(module, wanted)]
        for name, function in found:
            names[id(function)] = name
            wanted.remove(id(function))
    return names
