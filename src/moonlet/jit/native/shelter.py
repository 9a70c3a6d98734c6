"""Lets one job at a time use llvmlite, and keeps signal handlers out of it.

If a handler raises inside llvmlite, that can free memory twice, keep its lock for ever, or lose the exception in one of
its finalizers. No job waits for another. That would overrun a time limit, and the other may never end: a finalizer in
it may want a lock that the waiter holds, and its thread does not exist in a forked child.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import atexit
import ctypes
import os
import sys
from _thread import allocate_lock
from contextlib import ExitStack

from moonlet.jit.ir import Postponement
from moonlet.jit.native import stack_limits
from moonlet.runtime.signals import pass_on_interruption

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import TypeVar

    Result = TypeVar("Result")
    Handler = Callable[[int, FrameType | None], object]

_ACTION_SIZE = 256  # Ample for a `struct sigaction`.
_SECONDS_FOR_LAST_JOB = 10
_IN_USE = "LLVM was in use"
_sigaction = ctypes.PyDLL(None).sigaction
_in_use = allocate_lock()


def obstacle() -> str | None:
    """Why this thread cannot start a job now, if it cannot."""
    if not stack_limits.has_room_to_compile():
        return "this thread's stack is too small for LLVM"
    return _IN_USE if _in_use.locked() else None


def require_no_obstacle() -> None:
    if (reason := obstacle()) is not None:
        raise Postponement(reason)


def sheltered(job: Callable[[], Result]) -> Result:
    """Run it alone, and then the handlers of the signals that have come meanwhile. Raises `Postponement`."""

    def alone() -> Result:
        if not _in_use.acquire(blocking=False):
            raise Postponement(_IN_USE)
        try:
            return job()
        finally:
            _in_use.release()

    require_no_obstacle()
    return _uninterrupted(alone)


def _uninterrupted(job: Callable[[], Result]) -> Result:
    handlers: dict[int, Handler] = {}
    arrived: dict[int, None] = {}
    busy_process: int | None = os.getpid()  # Not just a flag, since a forked child never sees the job end.

    def postpone(number: int, frame: FrameType | None) -> None:
        """It stays installed in a child, or if another signal interrupts its removal, and then only forwards."""
        if busy_process == os.getpid():
            arrived[number] = None
        else:
            handlers[number](number, frame)

    try:
        for number in range(1, _signal.NSIG):
            if callable(handler := _signal.getsignal(number)):
                handlers[number] = handler
                _install(number, postpone)
        return job()
    finally:
        try:
            for number, handler in handlers.items():
                if _signal.getsignal(number) is postpone:
                    _install(number, handler)
        finally:
            busy_process = None
            with ExitStack() as afterwards:  # Each handler runs, even if another raises.
                for number in reversed(arrived):
                    afterwards.callback(handlers[number], number, sys._getframe())


def _install(number: int, handler: Handler) -> None:
    """Only in Python's own table. The system's action may have flags, or belong to a C library."""
    action, is_main_thread = ctypes.create_string_buffer(_ACTION_SIZE), True
    _sigaction(number, None, action)
    try:
        _signal.signal(number, handler)
    except ValueError as error:
        pass_on_interruption(error)
        is_main_thread = False  # So no handler runs in it, and the main thread may have changed the action since.
    finally:
        if is_main_thread:
            _sigaction(number, action, None)


@atexit.register
def _shut() -> None:
    """LLVM's destructors must not run beside the job of a daemon thread, so LLVM stays in use from here on."""
    _in_use.acquire(timeout=_SECONDS_FOR_LAST_JOB)


def _after_fork() -> None:
    if _in_use.locked():
        atexit.unregister(_shut)


os.register_at_fork(after_in_child=_after_fork)
