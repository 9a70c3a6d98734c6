"""The ways in from Python. This module is the `Engine` that a state is given."""

from __future__ import annotations

from moonlet.interpreter.driver import Driver, require_python_frames
from moonlet.interpreter.driver import settle as settle
from moonlet.interpreter.instructions import initial_patience
from moonlet.interpreter.loop import interpret
from moonlet.runtime.calls import call
from moonlet.runtime.frames import HOST, Barrier
from moonlet.runtime.routine import Routine
from moonlet.runtime.signals import Foreign, ScriptError
from moonlet.runtime.stack import recorded_as, runs_thread
from moonlet.runtime.values import Closure, Results, Value, closed_upvalue

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from moonlet.bytecode.prototype import Prototype
    from moonlet.runtime.state import State

# Python frames that the library, the JIT and a host's callback may need beyond the room of a level.
_HEADROOM = 70
_MAX_BARRIER_DEPTH = 190


def instantiate(state: State, prototype: Prototype) -> Closure:
    """A loaded chunk's main function. Its first upvalue, if it has one, is the globals."""
    upvalues = tuple(closed_upvalue(None if index else state.globals) for index in range(len(prototype.upvalues)))
    return Routine(prototype, interpret, initial_patience(state)).instantiate(upvalues)


def python_stack_is_full(room: int = 0) -> bool:
    """Whether too little of Python's stack is left to run Lua code with `room`."""
    try:
        require_python_frames(_HEADROOM + room)
    except RecursionError:
        return True
    return False


@runs_thread(lambda variables: (variables["state"], variables.get("thread", variables["state"].thread)))
@recorded_as(lambda variables: Barrier(variables["reason"]))
def enter(
    state: State, function: Value, arguments: Sequence[Value], reason: str = HOST, keeps_foreign: bool = False
) -> Results:
    """Call `function` and run it to its end. Nothing unwinds past this call but an error or an abort.

    The host gets the exception inside a `Foreign`, unless it `keeps_foreign` for the sake of the origins.
    """
    thread, level = state.thread, state.level
    if state.barrier_depth and not level.room and (state.barrier_depth > _MAX_BARRIER_DEPTH or python_stack_is_full()):
        raise ScriptError("C stack overflow")
    hooks_were_paused = thread.hooks_paused
    if reason != HOST:
        thread.hooks_paused = True
    # Whatever enters again, without saying how deep it is, gets no room.
    state.level = state.levels[0]
    state.barrier_depth += 1
    try:
        try:
            return call(state.level if thread.hook and not thread.hooks_paused else level, function, *arguments)
        except BaseException as caught:
            driver = Driver(level, thread, Barrier(reason))
            signal, results = driver.take_in(caught)
        try:
            return driver.run(results, signal)
        except Foreign as foreign:
            if keeps_foreign or reason != HOST:
                raise
            signal = foreign.error
        raise signal
    finally:
        state.barrier_depth -= 1
        state.level = level
        thread.hooks_paused = hooks_were_paused
        signal = None
