"""Protected calls, while they are on the Python stack. Once unwound, `frames.Protected` takes over."""

from __future__ import annotations

from itertools import chain

from moonlet.runtime.calls import call
from moonlet.runtime.frames import NativeFrame, Protected
from moonlet.runtime.messages import complete
from moonlet.runtime.natives import Builtin
from moonlet.runtime.signals import LibraryError, OperationError, ScriptError
from moonlet.runtime.stack import recorded_as, unwound_frames
from moonlet.runtime.values import FALSE, TRUE, Closure, Native, Results, Value

TYPE_CHECKING = False
if TYPE_CHECKING:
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
        if handler is not None or not _can_catch(level.state, error):
            error.needs_driver = True
            raise
        return FALSE, error.value
    return (TRUE, *results) if type(results) is tuple else (TRUE, results)


def _can_catch(state: State, error: ScriptError) -> bool:
    if error.needs_driver:
        return False
    if not isinstance(error, (LibraryError, OperationError)):
        return True
    return complete(state, error, chain(unwound_frames(error.__traceback__), _CATCHER))


def _pcall(level: Level, function: Value, *arguments: Value) -> Results:
    return protected_call(level, None, function, arguments)


# For resumable natives: `ok, *results = yield PCALL, function, ...`.
PCALL = Native(Builtin("", _pcall))
_CATCHER = (NativeFrame(Native(Builtin("pcall", _pcall)), ()),)
