"""Lua 5.4's coroutine library."""

from __future__ import annotations

from moonlet.interpreter.records import Records
from moonlet.runtime.calls.arguments import ABSENT, Function, check_thread
from moonlet.runtime.signals import LibraryError, ScriptError
from moonlet.runtime.stack.frames import CoroutineBase
from moonlet.runtime.values import DEAD, FALSE, SUSPENDED, TRUE, Results, Thread, Value
from moonlet.stdlib import coroutine as common

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.state import Depth, State
    from moonlet.runtime.tables.table import Table

library = common.library.variant()


def open_library(state: State) -> Table:
    return state.new_record(library.functions)


@library.function
def wrap(state: State, body: Function) -> Value:
    wrapper = common.wrap(state, body)
    wrapper.payload.top_frame.closes_on_error = True
    return wrapper


@library.function
def isyieldable(state: State, thread: Value = ABSENT) -> bool:
    thread = state.thread if thread is ABSENT else check_thread(thread, 1, state.dialect)
    return thread is not state.main_thread and (thread.phase is DEAD or common.allows_yield(state, thread))


@library.function
def close(depth: Depth, thread: Thread) -> Results:
    """The handlers run in the coroutine itself, which is resumed one last time for that."""
    if thread.phase is not SUSPENDED and thread.phase is not DEAD:
        raise LibraryError(f"cannot close a {thread.phase} coroutine")
    if thread.top_frame is None:
        return TRUE
    failure = ScriptError(thread.error) if thread.phase is DEAD else None
    records = Records(depth.state, thread)
    base = records.bottom()
    assert type(base) is CoroutineBase
    closing = records.drop_down_to(base)
    thread.error, thread.phase = None, DEAD
    if closing is None:
        return TRUE if failure is None else (FALSE, failure.value)
    base.closes_on_error, closing.error = True, failure
    records.push(closing)
    records.put_away()
    thread.phase = SUSPENDED
    return common.resume(depth, thread)
