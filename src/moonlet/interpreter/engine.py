"""The ways in from Python. This module is the `Engine` that a state is given."""

from __future__ import annotations

from moonlet.interpreter.driver import Driver
from moonlet.interpreter.headroom import python_stack_is_full
from moonlet.interpreter.loading import instantiate as instantiate
from moonlet.interpreter.records import deoptimise_coroutine as deoptimise_coroutine
from moonlet.runtime.calls.calling import call
from moonlet.runtime.signals import Foreign, ScriptError
from moonlet.runtime.stack.frames import HOST, Barrier
from moonlet.runtime.stack.readers import recorded_as, runs_thread
from moonlet.runtime.values import Results, Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from moonlet.runtime.state import State

_MAX_BARRIER_DEPTH = 190


@runs_thread(lambda state, thread: (state, thread or state.thread))
@recorded_as(lambda reason: Barrier(reason))
def enter(
    state: State, function: Value, arguments: Sequence[Value], reason: str = HOST, keeps_foreign: bool = False
) -> Results:
    """Call `function` and run it to its end. Nothing unwinds past this call but an error or an abort.

    The host gets the exception inside a `Foreign`, unless it `keeps_foreign` for the sake of the origins.
    """
    thread, depth = state.thread, state.stack.entry
    if (
        state.stack.barriers
        and not depth.room
        and (state.stack.barriers > _MAX_BARRIER_DEPTH or python_stack_is_full())
    ):
        raise ScriptError("C stack overflow")
    hooks_were_paused = thread.hooks_paused
    if reason != HOST:
        thread.hooks_paused = True
    # Whatever enters again, without saying how deep it is, gets no room.
    state.stack.entry = state.stack.no_room
    state.stack.barriers += 1
    try:
        try:
            return call(state.stack.entry if thread.hook and not thread.hooks_paused else depth, function, *arguments)
        except BaseException as caught:
            driver = Driver(depth, thread, Barrier(reason))
            signal, results = driver.take_in(caught)
        try:
            return driver.run(results, signal)
        except Foreign as foreign:
            if keeps_foreign or reason != HOST:
                raise
            error = foreign.error
        raise error
    finally:
        state.stack.barriers -= 1
        state.stack.entry = depth
        thread.hooks_paused = hooks_were_paused
        signal = error = None  # type: ignore[assignment]  # Their tracebacks hold this frame.
