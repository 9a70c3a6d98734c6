"""Finishing an error's message with what the stack knows: positions, and the names of variables and functions."""

from __future__ import annotations

from itertools import chain, islice

from moonlet.runtime.signals import ArgumentError, LibraryError, OperandError, OperationError, ScriptError, WrongOperand
from moonlet.runtime.stack.activations import (
    Activation,
    activations,
    frame_at,
    global_names,
    name_at,
    position_of,
    realm_below,
)
from moonlet.runtime.stack.frames import LuaFrame

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from moonlet.runtime.stack.depth import StateView
    from moonlet.runtime.values import Frame


def complete(state: StateView, error: ScriptError, frames: Iterable[Frame], is_whole: bool) -> bool:
    """Finish an error's message from the stack at which it was raised.

    Returns False, and changes nothing, if it asks for a level beyond `frames` and those are not the whole stack.
    """
    if error.is_complete:
        return True
    if isinstance(error, ArgumentError):
        outer = activations(frames)
        levels = list(islice(outer, 2))
        position = levels[1].position() if len(levels) > 1 else ""
        error.value = position + _bad_argument(state, error, chain(levels, outer))
    elif isinstance(error, LibraryError):
        frame = frame_at(frames, error.level)
        if frame is None and not is_whole:
            return False
        if type(frame) is LuaFrame:
            error.value = position_of(frame.function.routine.prototype, frame.pc) + error.value
    elif isinstance(error, OperationError):
        error.value = _failed_operation(state, error, frame_at(frames, 0))
    if isinstance(error, (LibraryError, OperationError)):
        # Any message may hold a string of the script's, so none is paid for where it is made.
        state.memory.pay_for_string(len(error.value))
    error.is_complete = True
    return True


def _failed_operation(state: StateView, error: OperationError, frame: Frame | None) -> str:
    message: str = error.value
    after = error.after if isinstance(error, OperandError) else ""
    if type(frame) is not LuaFrame:
        return message + after
    prototype = frame.function.routine.prototype
    if isinstance(error, OperandError) and (name := name_at(state, frame, error.operand)):
        if isinstance(error, WrongOperand):
            message = state.dialect.bad_operand.format(
                action=error.action, type=error.type_name, kind=name[0], name=name[1]
            )
        else:
            message += f" ({name[0]} '{name[1]}')"
    return f"{prototype.short_source()}:{prototype.line_at(frame.pc)}: {message}{after}"


def _bad_argument(state: StateView, error: ArgumentError, levels: Iterator[Activation]) -> str:
    if (callee := next(levels, None)) is None:
        return f"bad argument #{error.position} ({error.value})"
    function = callee.frame.function
    kind, name = callee.name(state) or ("", None)
    if name is None:
        name = global_names(state, realm_below(state, levels), [function]).get(id(function), error.name)
    position = error.position - (kind == "method")
    if not position:
        return f"calling '{name}' on bad self ({error.value})"
    return f"bad argument #{position} to '{name}' ({error.value})"
