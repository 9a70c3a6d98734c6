"""Protected calls, while they are on the Python stack. Once unwound, a `Protected` record takes over."""

from __future__ import annotations

from itertools import chain

from moonlet.runtime.calls.calling import call
from moonlet.runtime.calls.closing import registers_to_close
from moonlet.runtime.calls.natives import declare, hidden_native
from moonlet.runtime.signals import Call, FinalError, LibraryError, OperationError, ScriptError
from moonlet.runtime.stack.frames import HandlingError, NativeFrame, Protected
from moonlet.runtime.stack.messages import complete
from moonlet.runtime.stack.readers import recorded_as
from moonlet.runtime.stack.suspendable import chain_frames
from moonlet.runtime.stack.walking import unwound_chains, unwound_frames
from moonlet.runtime.values import FALSE, TRUE, Closure, Frame, Native, Results, Value, first

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.stack.depth import Depth, StateView


@recorded_as(lambda handler: Protected(handler))
def protected_call(depth: Depth, handler: Value, function: Value, arguments: tuple[Value, ...]) -> Results:
    """`xpcall`, or `pcall` if `handler` is None."""
    try:
        if type(function) is Closure and depth.room and len(arguments) < 3:
            meter = depth.state.meter
            if next(meter.ticks):
                meter.finish_batch()
            if not arguments:
                results = function.entries[0](function, depth.inner)
            elif len(arguments) == 1:
                results = function.entries[1](function, depth.inner, arguments[0])
            else:
                results = function.entries[2](function, depth.inner, arguments[0], arguments[1])
        else:
            results = call(depth, function, *arguments)
    except ScriptError as error:
        if not try_to_catch(depth.state, error):
            raise
        if handler is None or isinstance(error, FinalError):
            return FALSE, error.value
        return FALSE, _run_handler(depth.inner, handler, error, [])
    return (TRUE, *results) if type(results) is tuple else (TRUE, results)


def _records_under_handler(error: ScriptError, made: list[Frame]) -> Frame:
    """The frames that the error has left, which a handler must still see. They are read once, if at all."""
    if not made:
        below = None
        for top in (*unwound_chains(error.__traceback__), HandlingError()):
            *_, bottom = chain_frames(top)
            bottom.caller, below = below, top
        made.append(top)
    return made[0]


@recorded_as(_records_under_handler)
def _run_handler(depth: Depth, handler: Value, error: ScriptError, made: list[Frame]) -> Value:
    if not depth.room:
        raise Call(handler, (error.value,))
    try:
        return first(handler.entries[1](handler, depth.inner, error.value))
    except ScriptError as nested:
        nested.needs_driver = True
        raise


def try_to_catch(state: StateView, error: ScriptError) -> bool:
    """For a `pcall` that has just caught `error`. If this returns False, it must raise it again for the driver."""
    if state.stack.has_closables and not error.needs_driver:
        error.needs_driver = any(map(registers_to_close, unwound_frames(error.__traceback__)))
    if not error.needs_driver and isinstance(error, (LibraryError, OperationError)):
        error.needs_driver = not complete(
            state, error, chain(unwound_frames(error.__traceback__), _CATCHER), is_whole=False
        )
    return not error.needs_driver


def _pcall(depth: Depth, function: Value, *arguments: Value) -> Results:
    return protected_call(depth, None, function, arguments)


# For resumable natives: `ok, *results = yield PCALL, function, ...`.
PCALL = hidden_native(_pcall)
_CATCHER = (NativeFrame(Native(declare("pcall", _pcall)), ()),)
