"""The stack as scripts see it, and the parts of messages that come from it: positions, names, tracebacks."""

from __future__ import annotations

from collections import deque
from itertools import islice

from moonlet.bytecode.prototype import Prototype, short_source
from moonlet.runtime.frames import FINALIZER, HOOK, Barrier, Frame, LuaFrame, NativeFrame
from moonlet.runtime.signals import ArgumentError, LibraryError, OperandError, OperationError, ScriptError
from moonlet.runtime.sizes import STRING_SIZE
from moonlet.runtime.stack import thread_frames
from moonlet.runtime.table import Table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from moonlet.runtime.state import State
    from moonlet.runtime.values import Thread, Value

_TRACEBACK_HEAD, _TRACEBACK_TAIL = 10, 11
# Recovering a name scans the function. One step pays for this many instructions.
_INSTRUCTIONS_PER_STEP = 16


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

    def name(self, state: State) -> tuple[str, str] | None:
        """The kind of name and the name by which the function was called."""
        from moonlet.runtime.naming import callee_name

        # As in lua5.3, it is the interrupted function, not the finalizer, that is called "__gc".
        if type(self.above) is Barrier and self.above.reason == FINALIZER:
            return "metamethod", "__gc"
        if self.is_tail_call():
            return None
        if self.called_by_hook:
            return "hook", "?"
        if type(self.caller) is not LuaFrame:
            return None
        state.charge(self.caller.pc // _INSTRUCTIONS_PER_STEP)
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


def complete(state: State, error: ScriptError, frames: Iterable[Frame]) -> bool:
    """Finish an error's message from the stack at which it was raised.

    Returns False, and changes nothing, if it asks for a level that is not among `frames`.
    """
    if error.is_complete:
        return True
    if isinstance(error, ArgumentError):
        levels = list(islice(activations(frames), 2))
        position = levels[1].position() if len(levels) > 1 else ""
        error.value = position + _bad_argument(state, error, levels[0] if levels else None)
    elif isinstance(error, LibraryError):
        frame = next(islice(filter(is_visible, frames), error.level, None), None)
        if frame is None:
            return False
        if type(frame) is LuaFrame:
            state.allocate(STRING_SIZE + len(error.value))
            error.value = Activation(frame, None).position() + error.value
    elif isinstance(error, OperationError):
        error.value = _failed_operation(state, error, next(filter(is_visible, frames), None))
    error.is_complete = True
    return True


def _failed_operation(state: State, error: OperationError, frame: Frame | None) -> str:
    message: str = error.value
    after = error.after if isinstance(error, OperandError) else ""
    if type(frame) is not LuaFrame:
        return message + after
    prototype = frame.function.routine.prototype
    if isinstance(error, OperandError):
        from moonlet.runtime.naming import operand_name

        state.charge(frame.pc // _INSTRUCTIONS_PER_STEP)
        if name := operand_name(prototype, frame.pc, error.operand):
            message += f" ({name[0]} '{name[1]}')"
    return f"{short_source(prototype.source)}:{prototype.line_at(frame.pc)}: {message}{after}"


def _bad_argument(state: State, error: ArgumentError, callee: Activation | None) -> str:
    if callee is None:
        return f"bad argument #{error.position} ({error.value})"
    kind, name = callee.name(state) or ("", _global_name(state, callee.frame.function) or "?")
    position = error.position - (kind == "method")
    if not position:
        return f"calling '{name}' on bad self ({error.value})"
    return f"bad argument #{position} to '{name}' ({error.value})"


def _global_name(state: State, function: Value) -> str | None:
    """The name under which a loaded module holds `function`."""
    for module_name, module in state.loaded.raw_items():
        if type(module_name) is not str:
            continue
        if module is function:
            return module_name
        if isinstance(module, Table):
            state.charge((len(module.array) + len(module.hash)) // _INSTRUCTIONS_PER_STEP)
            for key, value in module.raw_items():
                if value is function and type(key) is str:
                    return key if module_name == "_G" else f"{module_name}.{key}"
    return None


def traceback(state: State, thread: Thread, level: int) -> str:
    return format_traceback(state, thread_frames(state, thread), level)


def format_traceback(state: State, frames: Iterable[Frame], level: int = 0) -> str:
    levels = islice(activations(frames), level, None) if level >= 0 else iter(())
    lines = ["stack traceback:", *(_describe(state, each) for each in islice(levels, _TRACEBACK_HEAD))]
    rest = deque(levels, _TRACEBACK_TAIL + 2)
    if len(rest) > _TRACEBACK_TAIL + 1:
        lines.append("...")
        del rest[0], rest[0]
    return "\n\t".join([*lines, *(_describe(state, each) for each in rest)])


def function_description(state: State, activation: Activation) -> str:
    """The part of a traceback's line after "in"."""
    frame = activation.frame
    if name := _global_name(state, frame.function):
        return f"function '{name}'"
    if kind_and_name := activation.name(state):
        return "{} '{}'".format(*kind_and_name)
    if type(frame) is not LuaFrame:
        return "?"
    prototype = frame.function.routine.prototype
    return (
        f"function <{short_source(prototype.source)}:{prototype.first_line}>" if prototype.first_line else "main chunk"
    )


def _describe(state: State, activation: Activation) -> str:
    frame = activation.frame
    place = "[C]: "
    if type(frame) is LuaFrame:
        place = activation.position() or f"{short_source(frame.function.routine.prototype.source)}: "
    tail_calls = "\n\t(...tail calls...)" if activation.is_tail_call() else ""
    return f"{place}in {function_description(state, activation)}{tail_calls}"
