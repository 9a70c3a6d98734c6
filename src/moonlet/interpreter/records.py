"""The records of the thread that a driver is running, and lua5.3's limits on their depth."""

from __future__ import annotations

from itertools import takewhile

from moonlet.bytecode.effects import CALLS
from moonlet.bytecode.opcodes import TAILCALL, TFORCALL
from moonlet.runtime.calls.closing import Closing, ClosingCoroutine, values_to_close
from moonlet.runtime.operators import FirstResult
from moonlet.runtime.signals import FinalError, OperationError
from moonlet.runtime.stack.frames import (
    MAX_HEIGHT,
    MAX_NATIVE_DEPTH,
    Barrier,
    Continuation,
    CoroutineBase,
    HandlingError,
    LuaFrame,
    Protected,
)
from moonlet.runtime.stack.suspendable import Suspendable, chain_frames

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from moonlet.runtime.state import State
    from moonlet.runtime.values import Frame, Thread

# What a message handler may use beyond the limits, so that it can report that they were reached.
_HANDLER_HEIGHT, _HANDLER_NATIVE_DEPTH = 5000, 25


class Records:
    """While a driver has a thread, its top record is here and not in `thread.top_frame`."""

    __slots__ = ("_state", "thread", "top")

    def __init__(self, state: State, thread: Thread, barrier: Barrier | None = None) -> None:
        """They start from `barrier`, or else are those that `thread` has put away."""
        self._state = state
        self.thread = thread
        self.top: Frame | None = barrier
        if barrier is None:
            self.take_up(thread)
        else:
            self._count(barrier, 1)

    def take_up(self, thread: Thread) -> None:
        self.thread = thread
        self.top, thread.top_frame = thread.top_frame, None

    def put_away(self) -> None:
        self.thread.top_frame = self.top

    def push(self, frame: Frame) -> None:
        caller = self.top
        assert caller is not None
        if type(caller) is not LuaFrame:
            frame.height = caller.height + 1
        else:
            instruction = caller.function.routine.prototype.code[caller.pc]
            frame.height = caller.height + (instruction >> 6 & 255) + 1
            if type(frame) is LuaFrame and instruction & 63 == TAILCALL:
                caller.close_upvalues()
                frame.tail_calls += 1 + caller.tail_calls
                frame.height = caller.height - len(caller.varargs)
                caller = caller.caller
            elif type(frame) is LuaFrame and instruction & 63 not in CALLS:
                # An inlined metamethod, which must count towards the native limit like any other.
                self.push(FirstResult())
                return self.push(frame)
        if type(frame) is LuaFrame:
            frame.height += len(frame.varargs)
            self._state.memory.credit -= frame.size()
        elif isinstance(frame, Continuation):
            self._count(frame, 1)
        frame.caller = caller
        self.top = frame

    def push_chains(self, chains: Iterable[Frame]) -> None:
        """Each is the top of a chain that a reader has made. The outermost comes first."""
        for top in chains:
            if top.caller is None:
                self.push(top)
            else:
                for frame in reversed(list(chain_frames(top))):
                    self.push(frame)

    def pop(self) -> None:
        frame = self.top
        assert frame is not None
        self.top = frame.caller
        if type(frame) is LuaFrame:
            frame.close_upvalues()
        elif isinstance(frame, Continuation):
            self._count(frame, -1)

    def catch_up(self, top: Frame) -> None:
        """The interpreter has got to `top`, and has stacked up records on the way without paying."""
        assert self.top is not None
        height, memory = self.top.height, self._state.memory
        frame: Frame | None = top
        self.top = top
        while memory.is_counting and type(frame) is LuaFrame and frame.height > height:
            memory.credit -= frame.size()
            frame = frame.caller

    def dissolve_generator(self) -> None:
        """Replace the top record, if it is a generator, by plain ones."""
        if isinstance(self.top, Suspendable):
            chains = self.top.chains()
            self.top = self.top.caller
            self.push_chains(chains)

    def bottom(self) -> Frame:
        frame = self.top
        assert frame is not None
        while frame.caller is not None:
            frame = frame.caller
        return frame

    def catcher(self) -> Frame:
        """The record at which an error stops: one that catches it, or else the bottom one."""
        frame = self.top
        assert frame is not None
        while frame.caller is not None and not (isinstance(frame, Continuation) and frame.catches_errors):
            frame = frame.caller
        return frame

    def drop_down_to(self, catcher: Frame) -> Closing | None:
        """Pop what lies above `catcher`. If variables are left to close, returns the record for that, off the stack."""
        values = []
        if self._state.stack.has_closables:
            values = values_to_close(takewhile(lambda frame: frame is not catcher, chain_frames(self.top)))
        while self.top is not catcher:
            self.pop()
        if isinstance(catcher, Closing):
            self.pop()
            closing = catcher
        elif not values:
            return None
        elif type(catcher) is CoroutineBase:
            closing = ClosingCoroutine()
        else:
            closing = Closing(catcher.handler if type(catcher) is Protected else None)
        closing.values += values
        return closing

    def allow_yield(self) -> bool:
        thread = self.thread
        if thread.unyieldable or self._state.dialect.yields_across_natives:
            return not thread.unyieldable
        if thread.native_depth:
            return False
        # The call of a generic `for` leaves no continuation. Each record is passed only once, however often it yields.
        frame, passed = self.top, []
        # The pc of a loop that is running as a generator is not up to date.
        own_record = frame.caller if isinstance(frame, Suspendable) and frame.is_loop else None
        while frame is not None:
            if type(frame) is LuaFrame:
                if frame.function.routine.prototype.code[frame.pc] & 63 == TFORCALL and frame is not own_record:
                    return False
                if hasattr(frame, "may_yield"):
                    break
                passed.append(frame)
            frame = frame.caller
        for frame in passed:
            frame.may_yield = True
        return True

    def check_depth(self) -> None:
        assert self.top is not None
        thread = self.thread
        height = thread.height = self._state.stack.checked_height = self.top.height
        if thread.handlers:
            if height > MAX_HEIGHT + _HANDLER_HEIGHT or thread.native_depth > MAX_NATIVE_DEPTH + _HANDLER_NATIVE_DEPTH:
                raise FinalError("error in error handling")
        elif height > MAX_HEIGHT:
            if type(self.top) is LuaFrame and not self.top.pc:
                self.pop()  # It has not begun, so the error is its caller's.
            raise OperationError("stack overflow")
        elif thread.native_depth > MAX_NATIVE_DEPTH:
            raise OperationError("C stack overflow")
        if self._state.memory.credit < 0:
            self._state.collector.enforce_limit(0)

    def _count(self, continuation: Continuation, change: int) -> None:
        thread = self.thread
        thread.native_depth += change
        if not continuation.allows_yield:
            thread.unyieldable += change
            if type(continuation) is HandlingError:
                thread.handlers += change


def deoptimise_coroutine(state: State, thread: Thread) -> None:
    """Turn a suspended coroutine's generator, if it has one, into records."""
    if isinstance(thread.top_frame, Suspendable):
        records = Records(state, thread)
        records.dissolve_generator()
        records.put_away()
