"""The stack as scripts see it: levels, each with a position and a name."""

from __future__ import annotations

from moonlet.bytecode.prototype import Prototype
from moonlet.runtime.stack.frames import FINALIZER, HOOK, Barrier, LuaFrame, NativeFrame, TailCalls
from moonlet.runtime.tables.access import fields_holding, raw_items
from moonlet.runtime.tables.table import Table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from moonlet.runtime.stack.depth import StateView
    from moonlet.runtime.values import Frame, Realm, Value

# Recovering a name scans the function. One step pays for this many instructions.
INSTRUCTIONS_PER_STEP = 16
# More than a traceback shows. A loop of tail calls can leave any number of levels.
_MOST_TAIL_CALL_LEVELS = 32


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

    __slots__ = ("above", "called_by", "caller", "frame")

    def __init__(self, frame: LuaFrame | NativeFrame | TailCalls, above: Frame | None) -> None:
        self.frame = frame
        self.above = above
        self.caller: Frame | None = None
        self.called_by = ""  # The reason of the barrier below it, if there is one.

    def position(self) -> str:
        frame = self.frame
        return position_of(frame.function.routine.prototype, frame.pc) if type(frame) is LuaFrame else ""

    def is_tail_call(self) -> bool:
        return type(self.frame) is LuaFrame and self.frame.tail_calls > 0

    def name(self, state: StateView) -> tuple[str, str] | None:
        """The kind of name and the name by which the function was called."""
        dialect = state.dialect
        if dialect.bears_finalizer_name == "interrupted":
            is_finalizer = type(self.above) is Barrier and self.above.reason == FINALIZER
        else:
            is_finalizer = dialect.bears_finalizer_name == "finalizer" and self.called_by == FINALIZER
        if is_finalizer:
            return "metamethod", "__gc"
        if self.is_tail_call() or type(self.frame) is TailCalls:
            return None
        if self.called_by == HOOK:
            is_named = dialect.named_hooks == "all" or (dialect.named_hooks == "lua" and type(self.caller) is LuaFrame)
            return ("hook", "?") if is_named else None
        return name_at(state, self.caller) if type(self.caller) is LuaFrame and not self.called_by else None


def is_visible(frame: Frame) -> bool:
    return bool(frame.function.routine.name) if type(frame) is NativeFrame else type(frame) in (LuaFrame, TailCalls)


def frame_at(frames: Iterable[Frame], level: int) -> Frame | None:
    """The frame of one level, which is not negative. Unlike `activations`, this reads no further."""
    for frame in frames:
        if type(frame) is LuaFrame or is_visible(frame):
            level -= frame.count if type(frame) is TailCalls else 1
            if level < 0:
                return frame
    return None


def activations(frames: Iterable[Frame], level: int = 0) -> Iterator[Activation]:
    """The levels of a stack from `level` outwards. There are none from a negative one."""
    current: Activation | None = None
    above = None
    for frame in frames if level >= 0 else ():
        if type(frame) is LuaFrame or type(frame) is TailCalls or (type(frame) is NativeFrame and is_visible(frame)):
            count = frame.count if type(frame) is TailCalls else 1
            if level >= count:
                level -= count
            else:
                for _ in range(min(count - level, _MOST_TAIL_CALL_LEVELS)):
                    if current is not None:
                        current.caller = frame
                        yield current
                    current = Activation(frame, above)
                level = 0
        elif type(frame) is Barrier and current is not None:
            current.called_by = frame.reason
        above = frame
    if current is not None:
        yield current


def realm_below(state: StateView, levels: Iterable[Activation]) -> Realm:
    """That of the innermost Lua function, among `levels` or else further out."""
    for level in levels if state.has_other_realms else ():
        if type(level.frame) is LuaFrame:
            return level.frame.function.routine.realm
    return state.running_realm()


def global_names(state: StateView, realm: Realm, functions: Iterable[Value]) -> dict[int, str]:
    """By id, the names under which the realm's modules hold any of `functions`. One search serves them all."""
    # Most modules hold none of these, which a set finds out quickly. Nil, because the search sweeps cleared keys out.
    of_interest = {None, *functions}
    wanted = {id(function) for function in of_interest if function is not None}
    names: dict[int, str] = {}
    for module_name, module in list(raw_items(realm.loaded)) if state.dialect.names_module_functions else ():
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
