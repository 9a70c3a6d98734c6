"""Protected calls, while they are on the Python stack. Once unwound, `frames.Protected` takes over."""

from __future__ import annotations

from itertools import chain

from moonlet.runtime.calls import call
from moonlet.runtime.frames import Frame, HandlingError, NativeFrame, Protected
from moonlet.runtime.messages import complete
from moonlet.runtime.natives import Builtin
from moonlet.runtime.signals import Call, FinalError, LibraryError, OperationError, ScriptError
from moonlet.runtime.stack import chain_frames, recorded_as, unwound_chains, unwound_frames
from moonlet.runtime.values import FALSE, TRUE, Closure, Native, Results, Value, first

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from moonlet.runtime.state import Level, State


@recorded_as(lambda variables: Protected(variables["handler"]))
def protected_call(level: Level, handler: Value, function: Value, arguments: tuple[Value, ...]) -> Results:
    """`xpcall`, or `pcall` if `handler` is None."""
    try:
        if type(function) is Closure and level.room and len(arguments) < 3:
            meter = level.state.meter
            if next(meter.ticks):
                meter.finish_batch()
            if not arguments:
                results = function.entries[0](function, level.inner)
            elif len(arguments) == 1:
                results = function.entries[1](function, level.inner, arguments[0])
            else:
                results = function.entries[2](function, level.inner, arguments[0], arguments[1])
        else:
            results = call(level, function, *arguments)
    except ScriptError as error:
        if not try_to_catch(level.state, error):
            raise
        if handler is None or isinstance(error, FinalError):
            return FALSE, error.value
        return FALSE, _run_handler(level.inner, handler, error, [])
    return (TRUE, *results) if type(results) is tuple else (TRUE, results)


def _records_under_handler(variables: dict[str, Any]) -> Frame:
    """The frames that the error has left, which a handler must still see. They are read once, if at all."""
    made: list[Frame] = variables["made"]
    if not made:
        below = None
        for top in (*unwound_chains(variables["error"].__traceback__), HandlingError()):
            *_, bottom = chain_frames(top)
            bottom.caller, below = below, top
        made.append(top)
    return made[0]


@recorded_as(_records_under_handler)
def _run_handler(level: Level, handler: Value, error: ScriptError, made: list[Frame]) -> Value:
    if not level.room:
        raise Call(handler, (error.value,))
    try:
        return first(handler.entries[1](handler, level.inner, error.value))
    except ScriptError as nested:
        nested.needs_driver = True
        raise


def try_to_catch(state: State, error: ScriptError) -> bool:
    """For a `pcall` that has just caught `error`. If this returns False, it must raise it again for the driver."""
    if not error.needs_driver and isinstance(error, (LibraryError, OperationError)):
        error.needs_driver = not complete(state, error, chain(unwound_frames(error.__traceback__), _CATCHER))
    return not error.needs_driver


def _pcall(level: Level, function: Value, *arguments: Value) -> Results:
    return protected_call(level, None, function, arguments)


# For resumable natives: `ok, *results = yield PCALL, function, ...`.
PCALL = Native(Builtin("", _pcall))
_CATCHER = (NativeFrame(Native(Builtin("pcall", _pcall)), ()),)
