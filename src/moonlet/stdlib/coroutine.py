"""The coroutine library."""

from __future__ import annotations

from moonlet.interpreter import coroutines
from moonlet.runtime.calls.arguments import Function
from moonlet.runtime.calls.coercions import to_string
from moonlet.runtime.calls.natives import Library
from moonlet.runtime.limits.sizes import FUNCTION_SIZE, THREAD_SIZE
from moonlet.runtime.signals import LibraryError, ScriptError, Yield
from moonlet.runtime.stack.frames import Continuation, CoroutineBase, NativeFrame, Protected
from moonlet.runtime.stack.readers import recorded_as
from moonlet.runtime.stack.walking import thread_frames
from moonlet.runtime.values import FALSE, TRUE, Frame, Intrinsic, Native, Results, Thread, Value, boolean

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.dialects import Dialect
    from moonlet.runtime.stack.depth import Depth as AnyDepth
    from moonlet.runtime.state import Depth, State
    from moonlet.runtime.tables.table import Table

library = Library("coroutine")


def open_library(state: State) -> Table:
    return state.new_record(library.functions)


@library.function
def create(state: State, body: Function) -> Value:
    state.allocate(THREAD_SIZE * 4)
    thread = Thread(CoroutineBase(body))
    thread.globals = state.thread.globals
    state.collector.notice_coroutine(thread)
    return thread


@library.function
@recorded_as(lambda: Protected())
def resume(depth: Depth, thread: Thread, *arguments: Value) -> Results:
    try:
        results = coroutines.resume(depth, thread, arguments[0] if len(arguments) == 1 else arguments)
    except ScriptError as error:
        return FALSE, error.value
    return (TRUE, *results) if type(results) is tuple else (TRUE, results)


@library.intrinsic(Intrinsic.YIELD)
def yield_(*values: Value) -> Results:
    raise Yield(values[0] if len(values) == 1 else values)


class Propagating(Continuation):
    """Under a wrapped coroutine: its error goes on to the caller."""

    __slots__ = ()
    catches_errors = True

    def recover(self, depth: AnyDepth, error: ScriptError) -> Results:
        raise _with_position(error, depth.state.dialect)


def _with_position(error: ScriptError, dialect: Dialect) -> ScriptError:
    message = to_string(error.value, dialect) if dialect.numbers_are_messages else error.value
    if type(message) is not str:
        return error
    positioned = LibraryError(message)
    positioned.origins, positioned.__cause__ = error.origins, error.__cause__
    return positioned


def _wrapper_records(native: Native, failure: ScriptError | None) -> Frame:
    record = NativeFrame(native, ())
    if failure is not None:
        return record
    propagating = Propagating()
    propagating.caller = record
    return propagating


@recorded_as(_wrapper_records)
def wrapped(native: Native, depth: Depth, *arguments: Value) -> Results:
    try:
        return coroutines.resume(depth, native.payload, arguments[0] if len(arguments) == 1 else arguments)
    except ScriptError as error:
        failure = _with_position(error, depth.state.dialect)
    raise failure


# It takes any arguments as they come, so it needs no generated entry in front of it.
WRAPPED = library.builtin(wrapped)
WRAPPED.entries[:] = [wrapped] * len(WRAPPED.entries)


@library.function
def wrap(state: State, body: Function) -> Value:
    state.allocate(FUNCTION_SIZE)
    thread = create(state, body)
    return Native(WRAPPED, [thread], thread)


@library.function
def status(thread: Thread) -> str:
    return thread.phase


@library.function
def running(state: State) -> Results:
    return state.thread, boolean(state.thread.resumer is None)


@library.function
def isyieldable(state: State) -> bool:
    return state.thread.resumer is not None and allows_yield(state, state.thread)


def allows_yield(state: State, thread: Thread) -> bool:
    return all(frame.allows_yield for frame in thread_frames(state, thread) if isinstance(frame, Continuation))
