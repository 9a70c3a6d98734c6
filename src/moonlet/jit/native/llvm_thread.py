"""Runs all that uses llvmlite in threads of its own, one at a time, each of which ends with its job.

Python runs signal handlers in the main thread. If one raises inside llvmlite, that can free memory twice, keep
llvmlite's lock for ever, or lose the exception in one of its finalizers.
"""

from __future__ import annotations

import atexit
import os
from _thread import RLock, allocate_lock, start_new_thread

from moonlet.jit.ir import Refusal
from moonlet.jit.native import stack_limits
from moonlet.runtime.signals import pass_on_interruption

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    Result = TypeVar("Result")

_in_use = RLock()
_is_shut = False


def start(job: Callable[[], None]) -> str | None:
    """Does not wait, so a finalizer may call it. Returns why the job cannot run, if it cannot."""
    if _is_shut:
        return "Python is shutting down"
    try:
        start_new_thread(_run, (job,))
    except RuntimeError as error:
        pass_on_interruption(error)
        return f"LLVM needs a thread: {error}"
    return None


def _run(job: Callable[[], None]) -> None:
    with _in_use:
        job()


def result_of(job: Callable[[], Result]) -> Result:
    """Raises `Refusal`, or what the job raises. If the wait is interrupted, the job goes on and its result is lost."""
    results: list[Result] = []
    errors: list[BaseException] = []
    finished = allocate_lock()
    finished.acquire()

    def attempt() -> None:
        try:
            if not stack_limits.has_room_to_compile():
                raise Refusal("new threads have too small a stack for LLVM")
            results.append(job())
        except BaseException as error:
            errors.append(error)
        finished.release()

    if _in_use._is_owned():  # type: ignore[attr-defined]  # A finalizer is running Lua in the middle of a job.
        raise Refusal("LLVM is in use")
    if (obstacle := start(attempt)) is not None:
        raise Refusal(obstacle)
    finished.acquire()
    if errors:
        raise errors.pop()
    return results.pop()


@atexit.register
def _shut() -> None:
    """LLVM's own destructors must not run beside a job."""
    global _is_shut
    with _in_use:
        _is_shut = True


# A child would otherwise get llvmlite's lock without the thread that holds it.
os.register_at_fork(before=_in_use.acquire, after_in_parent=_in_use.release, after_in_child=_in_use.release)
