"""Resuming a coroutine. The resumer stays on the Python stack, and the coroutine runs above it."""

from __future__ import annotations

from moonlet.interpreter.driver import Driver
from moonlet.interpreter.switching import activate, deactivate
from moonlet.runtime.signals import ScriptError, Switch
from moonlet.runtime.stack.frames import MAX_NATIVE_DEPTH, CoroutineBase, NativeFrame
from moonlet.runtime.stack.readers import recorded_as, runs_thread
from moonlet.runtime.stack.suspendable import Suspendable, below_running_generator
from moonlet.runtime.stack.walking import thread_frames
from moonlet.runtime.values import DEAD, NORMAL, RUNNING, SUSPENDED, Frame, Results, Thread, spread

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.state import Depth, State

# With less room than this, a coroutine is better off with the resumer's driver.
_USEFUL_ROOM = 30


def _own_records(driver: Driver | None, top: Frame | None) -> Frame | None:
    """Those of the coroutine, while `resume` itself runs its generator."""
    below = below_running_generator(top)
    return below if driver is None and below is not top else None


def _looks_dead(state: State, thread: Thread, arguments: Results) -> bool:
    """lua5.3 says "dead" whenever the top frame holds no values, as that of a waiting `wrap` function does not."""
    if thread.phase is DEAD or not state.dialect.mistakes_wrapper_for_dead:
        return thread.phase is DEAD
    top = next((frame for frame in thread_frames(state, thread) if type(frame) is NativeFrame), None)
    is_in_wrapper = top is not None and type(top.function.payload) is Thread
    return is_in_wrapper and (thread.phase is NORMAL or not spread(arguments))


def _start_generator(depth: Depth, base: CoroutineBase, arguments: Results) -> Suspendable:
    """What a driver would do first, for a body that is compiled as a generator."""
    depth.state.charge(1)
    body, base.body = base.body, None
    top = Suspendable(body.routine.generator_entry, body, depth, *spread(arguments))
    top.caller, top.height = base, 1
    return top


@runs_thread(lambda depth, thread: (depth.state, thread))
@recorded_as(_own_records)
def resume(depth: Depth, thread: Thread, arguments: Results) -> Results:
    """Run `thread` until it yields or returns. If it fails, its error is raised here."""
    state = depth.state
    resumer = state.thread
    if thread.phase is not SUSPENDED:
        if _looks_dead(state, thread, arguments):
            raise ScriptError("cannot resume dead coroutine")
        raise ScriptError(state.dialect.active_coroutine.format(phase=thread.phase))
    if resumer.resume_depth >= MAX_NATIVE_DEPTH:
        raise ScriptError("C stack overflow")
    top = thread.top_frame
    signal = None
    if (
        type(top) is CoroutineBase
        and top.body.routine.generator_entry
        and depth.room >= _USEFUL_ROOM
        and not thread.hook
    ):
        top, arguments = _start_generator(depth.inner, top, arguments), None
    if isinstance(top, Suspendable) and top.room < depth.room and thread.hook is None:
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
            if type(caught) is StopIteration and type(top) is Suspendable and type(top.caller) is CoroutineBase:
                deactivate(state, thread, DEAD)
                return caught.value
            thread.top_frame = top
            driver = Driver(depth.inner, thread, None)
            signal, arguments = driver.take_in(caught)
        else:
            thread.top_frame = top
            thread.resumer = None
            thread.phase = SUSPENDED
            resumer.phase = RUNNING
            state.thread = resumer
            return results
    elif depth.room < _USEFUL_ROOM:
        raise Switch(thread, arguments)
    else:
        activate(state, thread)
        driver = Driver(depth.inner, thread, None)
    return driver.run(arguments, signal)
