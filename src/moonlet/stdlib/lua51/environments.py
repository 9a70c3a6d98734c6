"""`getfenv` and `setfenv`. A native function is shared by all states, so it has no environment that could be set."""

from __future__ import annotations

from moonlet.runtime.calls.arguments import ABSENT, check_small_integer, check_table
from moonlet.runtime.calls.coercions import to_number
from moonlet.runtime.calls.natives import Library
from moonlet.runtime.signals import ArgumentError, LibraryError
from moonlet.runtime.stack.activations import frame_at
from moonlet.runtime.stack.frames import LuaFrame, NativeFrame, TailCalls
from moonlet.runtime.stack.walking import thread_frames
from moonlet.runtime.values import Closure, Realm, Results, Value, is_function
from moonlet.stdlib import base

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.state import State
    from moonlet.runtime.values import Frame

library = Library(base.library.name)


def is_within_reach(function: Value, realm: Realm) -> bool:
    """Whether `realm` may read and set the environment of a function."""
    return type(function) is Closure and (realm.is_main or function.routine.realm is realm)


def frame_at_level(state: State, level: int) -> Frame | None:
    """Level 0 is the native function that asks."""
    return frame_at(thread_frames(state, state.thread, in_outline=True), level)


def _function_at(state: State, level: int) -> Value:
    if level < 0:
        raise ArgumentError(1, "level must be non-negative")
    frame = frame_at_level(state, level)
    if frame is None:
        raise ArgumentError(1, "invalid level")
    if isinstance(frame, TailCalls):
        raise LibraryError(f"no function environment for tail call at level {level}")
    assert isinstance(frame, (LuaFrame, NativeFrame))
    return frame.function


@library.function
def getfenv(state: State, realm: Realm, target: Value = None) -> Value:
    if not is_function(target):
        level = 1 if target is None else check_small_integer(target, 1, state.dialect)
        target = _function_at(state, level) if level else None
    return target.upvalues[0].value if is_within_reach(target, realm) else realm.globals_of(state.thread)


@library.function
def setfenv(state: State, realm: Realm, target: Value = None, environment: Value = ABSENT) -> Results:
    check_table(environment, 2, state.dialect)
    if not is_function(target):
        level = check_small_integer(target, 1, state.dialect)
        if to_number(target, state.dialect) == 0:
            # A thread runs the functions of every party, so it can have only the main realm's globals.
            (state.thread if realm.is_main else realm).globals = environment
            return ()
        target = _function_at(state, level)
    if not is_within_reach(target, realm):
        raise LibraryError("'setfenv' cannot change environment of given object")
    target.upvalues[0].value = environment
    return target
