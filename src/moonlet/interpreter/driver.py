"""The driver runs a thread from its records, and acts on whatever unwinds to it.

Calls normally nest on the Python stack. When one cannot go on there (it yields, awaits, fails, or the
stack is full) it raises a signal. The driver turns the frames that the signal left into records, does what
was asked, and carries on from the top record. It also switches threads, so it never needs to recurse.
"""

from __future__ import annotations

from types import CoroutineType

from moonlet.bytecode.effects import CALLS
from moonlet.bytecode.opcodes import TAILCALL
from moonlet.interpreter import hooks
from moonlet.interpreter.instructions import finish_instruction, new_frame
from moonlet.interpreter.loop import SLOTS_BETWEEN_CHECKS, execute
from moonlet.runtime.calls.calling import call
from moonlet.runtime.limits.sizes import ARRAY_SLOT_SIZE, FRAME_SIZE
from moonlet.runtime.operators import FirstResult
from moonlet.runtime.signals import (
    Abort,
    Await,
    Call,
    DeoptimiseAll,
    FinalError,
    Foreign,
    Launch,
    OperationError,
    Retry,
    ScriptError,
    Switch,
    Turn,
    Unwind,
    Yield,
)
from moonlet.runtime.stack.frames import (
    MAX_HEIGHT,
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
from moonlet.runtime.stack.suspendable import Suspendable, chain_frames
from moonlet.runtime.stack.walking import thread_frames, unwound_chains
from moonlet.runtime.values import (
    DEAD,
    MANY,
    NORMAL,
    RUNNING,
    SUSPENDED,
    Closure,
    Frame,
    Results,
    Thread,
    Value,
    spread,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from moonlet.runtime.state import Depth, State

# In place of results: the top record is not waiting for any.
_GO_ON = object()
# In place of results: the driver is done, and `outcome` says how.
_LEAVE = object()
# What `run` returns when it has stopped for the event loop.
PAUSED = object()

# What a message handler may use beyond the limits, so that it can report that they were reached.
_HANDLER_HEIGHT, _HANDLER_NATIVE_DEPTH = 5000, 25
_ROOM_PER_NATIVE_DEPTH = 4
_TURN_POSTPONEMENT = 0.01
_FRAMES_TO_REPORT_AN_ERROR = 20


def activate(state: State, thread: Thread) -> None:
    resumer = thread.resumer = state.thread
    thread.resume_depth = resumer.resume_depth + 1
    resumer.phase = NORMAL
    thread.phase = RUNNING
    state.thread = thread


def deactivate(state: State, thread: Thread, phase: str) -> None:
    resumer = thread.resumer
    assert resumer is not None
    thread.resumer = None
    thread.phase = phase
    resumer.phase = RUNNING
    state.thread = resumer


def require_python_frames(count: int) -> None:
    """Raise RecursionError unless so many are left. Counting frames would miss the calls made through C."""
    if count:
        require_python_frames(count - 1)


def abandon(awaitable: object) -> None:
    """Python warns of a coroutine that is dropped without being awaited or closed."""
    if isinstance(awaitable, CoroutineType):
        awaitable.close()


class Driver:
    """Runs `base`, and the coroutines that it resumes, until it reaches its barrier, or yields or ends."""

    __slots__ = ("base", "can_await", "depth", "is_executing", "outcome", "owns_coroutine", "state", "thread", "top")

    def __init__(self, depth: Depth, base: Thread, barrier: Barrier | None, can_await: bool = False) -> None:
        self.depth = depth
        self.state = depth.state
        self.base = self.thread = base
        self.owns_coroutine = barrier is None
        self.can_await = can_await
        # While the interpreter runs the top record, it is the one that knows the real top.
        self.is_executing = False
        self.outcome: Any = None
        self.top: Any = None
        if barrier is None:
            self.top, base.top_frame = base.top_frame, None
        else:
            self.top = barrier
            self._count(barrier, 1)

    def _records(self) -> Frame | None:
        top: Frame | None = self.top
        if self.is_executing:
            return None
        # A running generator's frames are on the Python stack.
        return top.caller if isinstance(top, Suspendable) and top.generator.gi_running else top

    @runs_thread(lambda self: (self.state, self.thread))
    @recorded_as(lambda self: self._records())
    def run(self, results: Results = (), signal: BaseException | None = None) -> Results:
        """Give the top record `results`, or act on `signal`, whose frames have been taken in."""
        while results is not _LEAVE:
            try:
                if signal is not None:
                    pending, signal = signal, None
                    results = self._handle(pending)
                    del pending
                while results is not _LEAVE:
                    results = self._advance(results)
            except BaseException as caught:
                signal, results = self.take_in(caught)
        outcome, self.outcome, self.top = self.outcome, None, None
        if isinstance(outcome, BaseException):
            try:
                raise outcome
            finally:
                del outcome
        return outcome

    def take_in(self, signal: BaseException) -> tuple[BaseException | None, Results]:
        """Make records of the frames that `signal` has left. Returns the arguments for `run`."""
        top = self.top
        was_executing, self.is_executing = self.is_executing, False
        if isinstance(top, Suspendable) and top.generator.gi_frame is None:
            if type(signal) is StopIteration:
                self.top, results = top.finish(signal.value)
                return None, _GO_ON if results is Retry else results
            self.top = top.caller
        chains = unwound_chains(signal.__traceback__)
        if was_executing and chains:
            self.top = chains.pop(0)
            if self.state.memory.is_counting:
                self._charge_for_frames(top.height)
        for top in chains:
            self._push_chain(top)
        if isinstance(signal, (Unwind, ScriptError, Abort)):
            return signal.with_traceback(None), None
        if isinstance(signal, MemoryError):
            return FinalError("not enough memory"), None
        if isinstance(signal, RecursionError):
            # If even reporting it would overflow, leave it to a driver further out.
            require_python_frames(_FRAMES_TO_REPORT_AN_ERROR)
            return OperationError("C stack overflow"), None
        return Foreign(signal), None

    def _charge_for_frames(self, height: int) -> None:
        """The interpreter has stacked up the frames above `height` without paying."""
        frame = self.top
        while type(frame) is LuaFrame and frame.height > height:
            self.state.memory.credit -= FRAME_SIZE + ARRAY_SLOT_SIZE * len(frame.registers)
            frame = frame.caller

    def _push_chain(self, top: Frame) -> None:
        if top.caller is None:
            self._push(top)
        else:
            for frame in reversed(list(chain_frames(top))):
                self._push(frame)

    def _push(self, frame: Frame) -> None:
        caller = self.top
        if type(caller) is not LuaFrame:
            frame.height = caller.height + 1
        else:
            instruction = caller.function.routine.prototype.code[caller.pc]
            frame.height = caller.height + (instruction >> 6 & 255) + 1
            if type(frame) is LuaFrame and instruction & 63 == TAILCALL:
                caller.close_upvalues()
                frame.is_tail_call = True
                frame.height = caller.height - len(caller.varargs)
                caller = caller.caller
            elif type(frame) is LuaFrame and instruction & 63 not in CALLS:
                # An inlined metamethod, which must count towards the native limit like any other.
                self._push(FirstResult())
                return self._push(frame)
        if type(frame) is LuaFrame:
            frame.height += len(frame.varargs)
            self.state.memory.credit -= FRAME_SIZE + ARRAY_SLOT_SIZE * len(frame.registers)
        elif isinstance(frame, Continuation):
            self._count(frame, 1)
        frame.caller = caller
        self.top = frame

    def _count(self, continuation: Continuation, change: int) -> None:
        thread = self.thread
        thread.native_depth += change
        if not continuation.allows_yield:
            thread.unyieldable += change
            if type(continuation) is HandlingError:
                thread.handlers += change

    def _pop(self) -> None:
        frame = self.top
        self.top = frame.caller
        if type(frame) is LuaFrame:
            frame.close_upvalues()
        elif isinstance(frame, Continuation):
            self._count(frame, -1)

    def _inner_depth(self) -> Depth:
        """The room for calls from here. It shrinks near the native limit, so that the limit is noticed."""
        thread = self.thread
        if thread.hook is not None and not thread.hooks_paused:
            return self.state.stack.no_room
        allowed = (MAX_NATIVE_DEPTH - thread.native_depth) * _ROOM_PER_NATIVE_DEPTH
        return self.depth if self.depth.room <= allowed else self.state.stack.depths[max(allowed, 0)]

    def _advance(self, results: Results) -> Results:
        """Run the top record."""
        top = self.top
        if type(top) is LuaFrame:
            if results is not _GO_ON:
                finish_instruction(top, results)
                if top.height > SLOTS_BETWEEN_CHECKS:
                    # Returns take no steps, and there may be a great many to come.
                    self.state.meter.check_clock()
                    if self.state.meter.wants_turn:
                        raise Retry
            depth, is_traced = self._inner_depth(), hooks.is_traced(self.thread)
            self.is_executing = True
            results, self.top = execute(top, depth, is_traced)
            self.is_executing = False
        elif type(top) is NativeFrame:
            if hooks.is_traced(self.thread) and top.function.routine.name:
                hooks.notify(self.state, "return")
            self.top = top.caller
        elif isinstance(top, Continuation):
            self._pop()
            if type(top) is Barrier:
                return self._leave(results)
            results = top.resume(self._inner_depth(), results)
        elif type(top) is CoroutineBase:
            if top.body is None:
                self.top = None
                return self._leave_coroutine(DEAD, results)
            body, top.body = top.body, None
            results = self._start(body, spread(results))
        elif top.generator.gi_suspended and (top.room > self.depth.room or self.thread.hook is not None):
            self.dissolve_generator()
        else:
            results = top.generator.send(results)
            if self.thread.resumer is None or self.thread.unyieldable:
                self.dissolve_generator()
                return self._yield(results)
            results = self._leave_coroutine(SUSPENDED, results)
        return results

    def _start(self, body: Value, arguments: tuple[Value, ...]) -> Results:
        depth = self._inner_depth()
        if body.routine.generator_entry is None or not depth.room:
            return call(depth, body, *arguments)
        self.state.charge(1)
        self._push(Suspendable(body.routine.generator_entry, body, depth, *arguments))
        return None

    def dissolve_generator(self) -> None:
        suspendable = self.top
        chains = suspendable.chains()
        self.top = suspendable.caller
        for top in chains:
            self._push_chain(top)

    def _leave(self, outcome: Any) -> object:
        self.outcome = outcome
        return _LEAVE

    def _follow_state(self) -> None:
        """Put the records away, and take up those of the thread that is now running."""
        self.thread.top_frame = self.top
        thread = self.thread = self.state.thread
        self.top, thread.top_frame = thread.top_frame, None

    def _leave_coroutine(self, phase: str, outcome: Any) -> Results:
        """Give the resumer results, or an error."""
        thread = self.thread
        deactivate(self.state, thread, phase)
        if thread is self.base:
            thread.top_frame = self.top
            return self._leave(outcome)
        self._follow_state()
        if isinstance(outcome, BaseException):
            raise outcome
        return outcome

    def _handle(self, signal: BaseException) -> Results:
        if self.state.thread is not self.thread:
            # The signal came from a coroutine that had a driver of its own.
            self._follow_state()
        if type(signal) is Yield:
            return self._yield(signal.args[0])
        if isinstance(signal, ScriptError):
            return self._throw(signal)
        if isinstance(signal, Abort):
            return self._abort(signal)
        assert isinstance(signal, Unwind)
        wants_turn = self.state.meter.wants_turn and type(signal) in (Call, Retry, Turn)
        if wants_turn or type(signal) in (DeoptimiseAll, Await):
            if self.owns_coroutine:
                self.thread.top_frame = self.top
                return self._leave(signal)
            if type(signal) is DeoptimiseAll:
                for thread in signal.args:
                    deoptimise_coroutine(self.state, thread)
                return ()
            if self.can_await:
                return self._pause(signal)
            if type(signal) is Await:
                abandon(signal.args[0])
                raise OperationError("attempt to await an async function in a synchronous call, a finalizer or a hook")
            self.state.meter.wants_turn = False
            self.state.meter.budget.turn_due += _TURN_POSTPONEMENT
        if type(signal) is Turn:
            return ()
        if type(signal) is Switch:
            activate(self.state, signal.args[0])
            self._follow_state()
            return signal.args[1]
        if type(signal) is Launch:
            self._push(signal.args[0])
            return None
        self._check_depth()
        return self._call(*signal.args) if type(signal) is Call else _GO_ON

    def _pause(self, signal: Unwind) -> Results:
        self.thread.top_frame = self.top
        return self._leave((PAUSED, signal))

    def unpause(self) -> None:
        """Take the records back after `run` has returned `(PAUSED, signal)`."""
        self.state.thread = self.thread
        self.top, self.thread.top_frame = self.thread.top_frame, None

    def _check_depth(self) -> None:
        thread, height = self.thread, self.top.height
        if thread.handlers:
            if height > MAX_HEIGHT + _HANDLER_HEIGHT or thread.native_depth > MAX_NATIVE_DEPTH + _HANDLER_NATIVE_DEPTH:
                raise FinalError("error in error handling")
        elif height > MAX_HEIGHT:
            raise OperationError("stack overflow")
        elif thread.native_depth > MAX_NATIVE_DEPTH:
            raise OperationError("C stack overflow")
        if self.state.memory.credit < 0:
            self.state.collector.enforce_limit(0)

    def _call(self, function: Value, arguments: Sequence[Value]) -> Results:
        if type(function) is Closure:
            self._push(new_frame(function, arguments))
            return _GO_ON
        is_traced = hooks.is_traced(self.thread) and function.routine.name
        if is_traced:
            self._push(NativeFrame(function, arguments))
            hooks.notify(self.state, "call")
            arguments = self.top.arguments
            self._pop()
        results = function.entries[min(len(arguments), MANY)](function, self._inner_depth(), *arguments)
        if is_traced:
            self._push(NativeFrame(function, arguments))
        return results

    def _yield(self, results: Results) -> Results:
        if self.thread.resumer is None:
            raise OperationError("attempt to yield from outside a coroutine")
        if self.thread.unyieldable:
            raise OperationError("attempt to yield across a C-call boundary")
        if self.state.jit is not None:
            self.state.jit.notice_yield(self.top)
        return self._leave_coroutine(SUSPENDED, results)

    def _throw(self, error: ScriptError) -> Results:
        complete(self.state, error, thread_frames(self.state, self.thread))
        error.is_complete = True
        error.needs_driver = False
        catcher = self.top
        while catcher.caller is not None and not (isinstance(catcher, Continuation) and catcher.catches_errors):
            catcher = catcher.caller
        if type(catcher) is Protected and catcher.handler is not None and not isinstance(error, FinalError):
            self._push(HandlingError())
            raise Call(catcher.handler, (error.value,))
        if type(catcher) is CoroutineBase:
            # Its records stay, for `debug.traceback`.
            for frame in chain_frames(self.top):
                if type(frame) is LuaFrame:
                    frame.close_upvalues()
            return self._leave_coroutine(DEAD, _passed_on(error, self.top))
        origin = self.top
        while self.top is not catcher:
            self._pop()
        self._pop()
        if type(catcher) is Barrier:
            error.origins = (*error.origins, origin)
            return self._leave(error)
        return catcher.recover(self._inner_depth(), error)

    def _abort(self, signal: Abort) -> Results:
        """End every coroutine under this driver, and pass `signal` on."""
        signal.origins = (*signal.origins, self.top)
        while self.top is not None:
            self._pop()
        if self.owns_coroutine or self.thread is not self.base:
            deactivate(self.state, self.thread, DEAD)
            if self.thread is not self.base:
                self._follow_state()
                raise signal
        return self._leave(signal)


def deoptimise_coroutine(state: State, thread: Thread) -> None:
    """Turn a suspended coroutine's generator, if it has one, into records."""
    if isinstance(thread.top_frame, Suspendable):
        driver = Driver(state.stack.entry, thread, None)
        driver.dissolve_generator()
        thread.top_frame = driver.top


def _passed_on(error: ScriptError, origin: Frame) -> ScriptError:
    """The error that a coroutine died of, as its resumer gets it."""
    passed = ScriptError(error.value)
    passed.is_complete = True
    passed.origins = (*error.origins, origin)
    passed.__cause__ = error.__cause__
    return passed
