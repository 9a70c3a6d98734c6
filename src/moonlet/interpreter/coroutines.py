"""Resuming a coroutine. The resumer stays on the Python stack, and the coroutine runs above it."""

from __future__ import annotations

from moonlet.interpreter.driver import Driver, activate
from moonlet.runtime.frames import MAX_NATIVE_DEPTH, Frame
from moonlet.runtime.signals import ScriptError, Switch
from moonlet.runtime.stack import Suspendable, recorded_as, runs_thread
from moonlet.runtime.values import DEAD, NORMAL, RUNNING, SUSPENDED, Results, Thread

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from moonlet.runtime.state import Level

# With less room than this, a coroutine is better off with the resumer's driver.
_USEFUL_ROOM = 30


def _below_generator(top: Frame | None) -> Frame | None:
    """The coroutine's own records, while its generator runs."""
    return top.caller if isinstance(top, Suspendable) and top.generator.gi_running else None


@runs_thread(lambda variables: (variables["level"].state, variables["thread"]))
@recorded_as(lambda variables: None if "driver" in variables else _below_generator(variables.get("top")))
def resume(level: Level, thread: Thread, arguments: Results) -> Results:
    """Run `thread` until it yields or returns. If it fails, its error is raised here."""
    state = level.state
    resumer = state.thread
    if thread.phase is not SUSPENDED:
        raise ScriptError(f"cannot resume {'dead' if thread.phase is DEAD else 'non-suspended'} coroutine")
    if resumer.resume_depth >= MAX_NATIVE_DEPTH:
        raise ScriptError("C stack overflow")
    top: Any = thread.top_frame
    signal = None
    if isinstance(top, Suspendable) and top.room < level.room and thread.hook is None:
        # `activate` and `deactivate`, inline: this path is the whole cost of a hot coroutine.
        thread.resumer = resumer
        thread.resume_depth = resumer.resume_depth + 1
        resumer.phase = NORMAL
        thread.phase = RUNNING
        thread.top_frame = None
        state.thread = thread
        try:
            results = top.generator.send(arguments)
        except BaseException as caught:
            thread.top_frame = top
            driver = Driver(level.inner, thread, None)
            signal, arguments = driver.take_in(caught)
        else:
            thread.top_frame = top
            thread.resumer = None
            thread.phase = SUSPENDED
            resumer.phase = RUNNING
            state.thread = resumer
            return results
    elif level.room < _USEFUL_ROOM:
        raise Switch(thread, arguments)
    else:
        activate(state, thread)
        driver = Driver(level.inner, thread, None)
    return driver.run(arguments, signal)
