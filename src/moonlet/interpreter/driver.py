"""The driver runs a thread from its records, and acts on whatever unwinds to it.

Calls normally nest on the Python stack. When one cannot go on there (it yields, awaits, fails, or the
stack is full) it raises a signal. The driver turns the frames that the signal left into records, does what
was asked, and carries on from the top record. It also switches threads, so it never needs to recurse.
"""

from __future__ import annotations

from moonlet.interpreter import hooks
from moonlet.interpreter.errors import as_signal, chains_left_by, passed_on
from moonlet.interpreter.instructions import finish_instruction, new_frame
from moonlet.interpreter.loop import SLOTS_BETWEEN_CHECKS, execute
from moonlet.interpreter.pauses import Pause, abandon
from moonlet.interpreter.records import Records, deoptimise_coroutine
from moonlet.interpreter.switching import activate, deactivate
from moonlet.runtime.calls.calling import call
from moonlet.runtime.gc.roots import with_resumers
from moonlet.runtime.signals import (
    Abort,
    Ask,
    Await,
    Call,
    DeoptimiseAll,
    FinalError,
    Launch,
    OperationError,
    Overlap,
    Retry,
    ScriptError,
    Sleep,
    Switch,
    Turn,
    Unwind,
    Yield,
)
from moonlet.runtime.stack.frames import (
    MAX_NATIVE_DEPTH,
    Barrier,
    Continuation,
    CoroutineBase,
    HandlingError,
    LuaFrame,
    NativeFrame,
    Protected,
)
from moonlet.runtime.stack.messages import complete
from moonlet.runtime.stack.readers import recorded_as, runs_thread
from moonlet.runtime.stack.suspendable import Suspendable, below_running_generator, chain_frames
from moonlet.runtime.stack.walking import thread_frames
from moonlet.runtime.values import DEAD, MANY, SUSPENDED, Closure, Frame, Results, Thread, Value, spread

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import TypeAlias

    from moonlet.runtime.state import Depth

    Signal: TypeAlias = Unwind | ScriptError | Abort

# In place of results: the top record is not waiting for any.
_GO_ON = object()
# In place of results: the driver is done, and `outcome` says how.
_LEAVE = object()

_FOR_THE_OUTERMOST = (DeoptimiseAll, Ask, Await, Overlap, Sleep)
_AT_A_TURN = (Call, Retry, Turn)
_ROOM_PER_NATIVE_DEPTH = 4
_FEW_FRAMES = 16


class Driver:
    """Runs `base`, and the coroutines that it resumes, until it reaches its barrier, or yields or ends.

    One that `waits_for` some signals pauses at those, and whenever the meter wants a turn.
    """

    __slots__ = (
        "base",
        "depth",
        "is_executing",
        "outcome",
        "owns_coroutine",
        "records",
        "state",
        "unwound",
        "waits_for",
    )

    def __init__(
        self, depth: Depth, base: Thread, barrier: Barrier | None, waits_for: tuple[type[Unwind], ...] = ()
    ) -> None:
        self.depth = depth
        self.state = depth.state
        self.base = base
        self.records = Records(depth.state, base, barrier)
        self.owns_coroutine = barrier is None
        self.waits_for = waits_for
        # While the interpreter runs the top record, it is the one that knows the real top.
        self.is_executing = False
        self.unwound = 0  # The Python frames that the latest signal left.
        self.outcome: Results | Pause | Signal = None

    def _own_records(self) -> Frame | None:
        return None if self.is_executing else below_running_generator(self.records.top)

    @runs_thread(lambda self: (self.state, self.records.thread))
    @recorded_as(lambda self: self._own_records())
    def run(self, results: Results = (), signal: Signal | None = None) -> Results | Pause:
        """Give the top record `results`, or act on `signal`, whose frames have been taken in."""
        is_aborting = False
        while results is not _LEAVE:
            try:
                if signal is not None:
                    pending, signal, is_aborting = signal, None, isinstance(signal, Abort)
                    results = self._handle(pending)
                    del pending
                while results is not _LEAVE:
                    results = self._advance(results)
            except BaseException as caught:
                if is_aborting and not isinstance(caught, Abort):
                    raise  # To try again could go on for ever, with no limit in force.
                signal, results = self.take_in(caught)
        outcome, self.outcome, self.records.top = self.outcome, None, None
        if isinstance(outcome, BaseException):
            try:
                raise outcome
            finally:
                del outcome
        return outcome

    def take_in(self, caught: BaseException) -> tuple[Signal | None, Results]:
        """Make records of the frames that `caught` has left. Returns the arguments for `run`."""
        records, top = self.records, self.records.top
        was_executing, self.is_executing = self.is_executing, False
        if isinstance(top, Suspendable) and top.generator.gi_frame is None:
            if type(caught) is StopIteration:
                records.top, results = top.finish(caught.value)
                return None, _GO_ON if results is Retry else results
            records.top = top.caller
        chains = chains_left_by(caught)
        if was_executing and chains:
            records.catch_up(chains.pop(0))
        records.push_chains(chains)
        self.unwound = len(chains)
        return as_signal(caught), None

    def unpause(self, depth: Depth) -> None:
        """Take the records back after `run` has returned a `Pause`."""
        self.depth, self.unwound = depth, 0
        self.state.thread = self.records.thread
        self.records.take_up(self.state.thread)

    def abandon(self) -> None:
        """End the threads of a driver that is paused or done, and drop their records."""
        for thread in [*with_resumers(self.records.thread)]:
            self.records.take_up(thread)
            while self.records.top is not None:
                self.records.pop()
            thread.phase, thread.resumer = DEAD, None

    @runs_thread(lambda self: (self.state, self.records.thread))
    @recorded_as(lambda self: self._own_records())
    def finish_library_work(self) -> tuple[Results, Signal | None]:
        """After a pause at a `Turn`: do the rest of that work, and no more. Returns the arguments for `run`."""
        state, records, displaced = self.state, self.records, self.state.thread
        self.unpause(self.depth)
        try:
            work = records.top
            assert isinstance(work, Continuation)
            records.pop()
            return work.resume(state.stack.no_room, ()), None  # With no room, it can call no Lua code.
        except BaseException as caught:
            signal = self.take_in(caught)[0]
            if isinstance(signal, ScriptError):
                complete(state, signal, chain_frames(records.top), is_whole=True)
            return None, signal
        finally:
            records.put_away()
            state.thread = displaced

    def _inner_depth(self) -> Depth:
        """The room for calls from here. It shrinks near the native limit, so that the limit is noticed."""
        thread, stack = self.records.thread, self.state.stack
        if hooks.is_traced(thread):
            return stack.no_room
        allowed = (MAX_NATIVE_DEPTH - thread.native_depth) * _ROOM_PER_NATIVE_DEPTH
        return self.depth if self.depth.room <= allowed else stack.depths[max(allowed, 0)]

    def _advance(self, results: Results) -> Results:
        """Run the top record."""
        records = self.records
        top, thread = records.top, records.thread
        if type(top) is LuaFrame:
            if results is not _GO_ON:
                finish_instruction(top, results)
                if top.height > SLOTS_BETWEEN_CHECKS:
                    # Returns take no steps, and there may be a great many to come.
                    self.state.meter.check_clock()
                    if self.state.meter.wants_turn:
                        raise Retry
            depth, hook_depth = self._inner_depth(), self.depth.inner if hooks.is_traced(thread) else None
            self.is_executing = True
            results, records.top = execute(top, depth, hook_depth)
            self.is_executing = False
        elif type(top) is NativeFrame:
            if hooks.is_traced(thread) and top.function.routine.name:
                hooks.notify_return(self.state, self.depth.inner, top, len(top.arguments), spread(results))
            records.top = top.caller
        elif isinstance(top, Continuation):
            records.pop()
            results = self._leave(results) if type(top) is Barrier else top.resume(self._inner_depth(), results)
        elif type(top) is CoroutineBase:
            if top.body is None:
                records.top = None
                return self._leave_coroutine(DEAD, results)
            results = self._start(top, spread(results))
        else:
            assert isinstance(top, Suspendable)
            results = self._resume_generator(top, results)
        return results

    def _start(self, base: CoroutineBase, arguments: tuple[Value, ...]) -> Results:
        depth, body = self._inner_depth(), base.body
        base.body = None
        if body.routine.generator_entry is None or not depth.room:
            return call(depth, body, *arguments)
        self.state.charge(1)
        self.records.push(Suspendable(body.routine.generator_entry, body, depth, *arguments))
        return None

    def _resume_generator(self, top: Suspendable, results: Results) -> Results:
        thread = self.records.thread
        if top.generator.gi_suspended and (top.room > self.depth.room or thread.hook is not None):
            self.records.dissolve_generator()
            return results
        results = top.generator.send(results)
        if thread.resumer is None or not self.records.allow_yield():
            self.records.dissolve_generator()
            return self._yield(results)
        return self._leave_coroutine(SUSPENDED, results)

    def _leave(self, outcome: Results | Pause | Signal) -> object:
        self.outcome = outcome
        return _LEAVE

    def _follow_state(self) -> None:
        """Put the records away, and take up those of the thread that is now running."""
        self.records.put_away()
        self.records.take_up(self.state.thread)

    def _leave_coroutine(self, phase: str, outcome: Results | ScriptError) -> Results:
        """Give the resumer results, or an error."""
        deactivate(self.state, self.records.thread, phase)
        if self.records.thread is self.base:
            self.records.put_away()
            return self._leave(outcome)
        self._follow_state()
        if isinstance(outcome, BaseException):
            raise outcome
        return outcome

    def _handle(self, signal: Signal) -> Results:
        thread = self.records.thread
        if self.state.thread is not thread:
            if isinstance(signal, Abort) and thread not in with_resumers(self.state.thread):
                # A signal handler struck while the coroutine was being left, so its records may be lost.
                thread.phase = DEAD
                if thread is self.base:
                    return self._leave(signal)
            # Or else the signal came from a coroutine that had a driver of its own.
            self._follow_state()
        if type(signal) is Yield:
            return self._yield(signal.args[0])
        if isinstance(signal, ScriptError):
            return self._throw(signal)
        if isinstance(signal, Abort):
            return self._abort(signal)
        meter = self.state.meter
        if type(signal) in _FOR_THE_OUTERMOST or (meter.wants_turn and type(signal) in _AT_A_TURN):
            # These are for the outermost driver, since the resumers' frames must unwind too.
            if self.owns_coroutine or (self.waits_for and type(signal) in (*self.waits_for, *_AT_A_TURN)):
                self.records.put_away()
                return self._leave(signal if self.owns_coroutine else Pause(signal))
            if type(signal) is DeoptimiseAll:
                for coroutine in signal.args:
                    deoptimise_coroutine(self.state, coroutine)
                return ()
            if type(signal) in (Overlap, Sleep):
                return ()
            if type(signal) is Await:
                abandon(signal.args[0])
                place = "a task" if self.waits_for else "a synchronous call, a finalizer or a hook"
                raise OperationError(f"attempt to await an async function in {place}")
            if type(signal) is Ask:
                raise OperationError(
                    "attempt to wait outside a task, or across a call from Python, a finalizer or a hook"
                )
            meter.postpone_turn()
            self.unwound = 0
        if type(signal) is Turn:
            return ()
        if type(signal) is Switch:
            activate(self.state, signal.args[0])
            self._follow_state()
            return signal.args[1]
        if type(signal) is Launch:
            self.records.push(signal.args[0])
            return None
        self.records.check_depth()
        if self.unwound > _FEW_FRAMES and self.state.jit is not None:
            self.state.jit.notice_overflow(self.records.top, self.unwound)
        return self._call(*signal.args) if type(signal) is Call else _GO_ON

    def _call(self, function: Value, arguments: Sequence[Value]) -> Results:
        records = self.records
        if type(function) is Closure:
            records.push(new_frame(function, arguments))
            return _GO_ON
        is_traced = hooks.is_traced(records.thread) and function.routine.name
        if is_traced:
            records.push(frame := NativeFrame(function, arguments))
            hooks.notify_call(self.state, self.depth.inner, frame, frame.arguments)
            arguments = frame.arguments
            records.pop()
        results = function.entries[min(len(arguments), MANY)](function, self._inner_depth(), *arguments)
        if is_traced:
            records.push(NativeFrame(function, arguments))
        return results

    def _yield(self, results: Results) -> Results:
        if self.records.thread.resumer is None:
            raise OperationError(self.state.dialect.yield_without_coroutine)
        if not self.records.allow_yield():
            raise OperationError(self.state.dialect.yield_across_native)
        if self.state.jit is not None:
            self.state.jit.notice_yield(self.records.top)
        return self._leave_coroutine(SUSPENDED, results)

    def _throw(self, error: ScriptError) -> Results:
        records = self.records
        complete(self.state, error, thread_frames(self.state, records.thread, in_outline=True), is_whole=True)
        error.needs_driver = False
        origin, catcher = records.top, records.catcher()
        if isinstance(catcher, Protected) and catcher.handler is not None and not isinstance(error, FinalError):
            records.push(HandlingError())
            raise Call(catcher.handler, (error.value,))
        if type(catcher) is CoroutineBase and not catcher.closes_on_error:
            # Its records stay, for `debug.traceback` and `coroutine.close`.
            for frame in chain_frames(origin):
                if type(frame) is LuaFrame:
                    frame.close_upvalues()
            records.thread.error = error.value
            return self._leave_coroutine(DEAD, passed_on(error, origin))
        if closing := records.drop_down_to(catcher):
            error.origins = (*error.origins, origin)
            return closing.recover(self._inner_depth(), error)
        records.pop()
        if type(catcher) is CoroutineBase:
            return self._leave_coroutine(DEAD, passed_on(error, origin))
        if type(catcher) is Barrier:
            error.origins = (*error.origins, origin)
            return self._leave(error)
        assert isinstance(catcher, Continuation)
        return catcher.recover(self._inner_depth(), error)

    def _abort(self, signal: Abort) -> Results:
        """End every coroutine under this driver, and pass `signal` on."""
        records = self.records
        signal.origins = (*signal.origins, records.top)
        while records.top is not None:
            records.pop()
        if self.owns_coroutine or records.thread is not self.base:
            deactivate(self.state, records.thread, DEAD)
            if records.thread is not self.base:
                self._follow_state()
                raise signal
        return self._leave(signal)
