"""The coroutine library."""

from __future__ import annotations

from moonlet.interpreter import coroutines
from moonlet.runtime.frames import Continuation, CoroutineBase, Frame, NativeFrame, Protected
from moonlet.runtime.natives import Function, Library
from moonlet.runtime.signals import LibraryError, ScriptError, Yield
from moonlet.runtime.sizes import FUNCTION_SIZE, THREAD_SIZE
from moonlet.runtime.stack import recorded_as, thread_frames
from moonlet.runtime.values import FALSE, TRUE, Native, Results, Thread, Value, boolean

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from moonlet.runtime.state import Level, State
    from moonlet.runtime.table import Table

library = Library("coroutine")


def open_library(state: State) -> Table:
    return state.new_record(library.functions)


@library.function
def create(state: State, body: Function) -> Value:
    state.allocate(THREAD_SIZE * 4)
    thread = Thread(CoroutineBase(body))
    state.collector.notice_coroutine(thread)
    return thread


@library.function
@recorded_as(lambda _: Protected())
def resume(level: Level, thread: Thread, *arguments: Value) -> Results:
    try:
        results = coroutines.resume(level, thread, arguments[0] if len(arguments) == 1 else arguments)
    except ScriptError as error:
        return FALSE, error.value
    return (TRUE, *results) if type(results) is tuple else (TRUE, results)


@library.function
def yield_(*values: Value) -> Results:
    raise Yield(values[0] if len(values) == 1 else values)


class _Propagating(Continuation):
    """Under a wrapped coroutine: its error goes on to the caller."""

    __slots__ = ()
    catches_errors = True

    def recover(self, level: Level, error: ScriptError) -> Results:
        raise _with_position(error)


def _with_position(error: ScriptError) -> ScriptError:
    if type(error.value) is not str:
        return error
    positioned = LibraryError(error.value)
    positioned.origins, positioned.__cause__ = error.origins, error.__cause__
    return positioned


def _wrapper_records(variables: dict[str, Any]) -> Frame:
    native = NativeFrame(variables["native"], ())
    if "failure" in variables:
        return native
    propagating = _Propagating()
    propagating.caller = native
    return propagating


@recorded_as(_wrapper_records)
def wrapped(native: Native, level: Level, *arguments: Value) -> Results:
    try:
        return coroutines.resume(level, native.payload, arguments[0] if len(arguments) == 1 else arguments)
    except ScriptError as error:
        failure = _with_position(error)
    raise failure


# It takes any arguments as they come, so it needs no generated entry in front of it.
_WRAPPED = library.builtin(wrapped)
_WRAPPED.entries[:-1] = [wrapped] * (len(_WRAPPED.entries) - 1)


@library.function
def wrap(state: State, body: Function) -> Value:
    state.allocate(FUNCTION_SIZE)
    thread = create(state, body)
    return Native(_WRAPPED, [thread], thread)


@library.function
def status(thread: Thread) -> str:
    return thread.phase


@library.function
def running(state: State) -> Results:
    return state.thread, boolean(state.thread.resumer is None)


@library.function
def isyieldable(state: State) -> bool:
    frames = thread_frames(state, state.thread)
    return state.thread.resumer is not None and all(f.allows_yield for f in frames if isinstance(f, Continuation))
