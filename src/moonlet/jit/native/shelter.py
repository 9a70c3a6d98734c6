"""Keeps signal handlers and forks out of llvmlite.

If a handler raises inside it, that can free memory twice, keep its lock for ever, or lose the exception in one of its
finalizers. A child that is forked meanwhile gets its lock without the thread that holds it.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import ctypes
import os
import sys
from _thread import RLock
from contextlib import ExitStack

from moonlet.jit.ir import Refusal
from moonlet.runtime.signals import pass_on_interruption

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import TypeVar

    Result = TypeVar("Result")
    Handler = Callable[[int, FrameType | None], object]

_ACTION_SIZE = 256  # Ample for a `struct sigaction`.
_sigaction = ctypes.PyDLL(None).sigaction
_in_use = RLock()
_is_orphaned = False


def sheltered(job: Callable[[], Result]) -> Result:
    """Run it alone, and then the handlers of the signals that have come meanwhile. Raises `Refusal`."""
    if _is_orphaned:
        raise Refusal("the process was forked during a compilation")
    handlers = {number: each for number in range(1, _signal.NSIG) if callable(each := _signal.getsignal(number))}
    arrived: dict[int, None] = {}
    busy_process = None

    def postpone(number: int, frame: FrameType | None) -> None:
        """It stays installed in a child, or if another signal interrupts its removal, and then only forwards."""
        if busy_process == os.getpid():
            arrived[number] = None
        else:
            handlers[number](number, frame)

    with _in_use:
        try:
            busy_process = os.getpid()
            for number in handlers:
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
    action = ctypes.create_string_buffer(_ACTION_SIZE)
    _sigaction(number, None, action)
    try:
        _signal.signal(number, handler)
    except ValueError as error:  # This is not the main thread, so no handler runs in it.
        pass_on_interruption(error)
    finally:
        _sigaction(number, action, None)


def _check_after_fork() -> None:
    global _is_orphaned
    if _in_use.acquire(blocking=False):
        _in_use.release()
    else:
        _is_orphaned = True


os.register_at_fork(after_in_child=_check_after_fork)
