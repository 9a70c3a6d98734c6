"""Telling an expected exception from one that the host's signal handler raised in the middle of the same work.

The class does not tell: `TimeoutError` is an `OSError`, and a handler may raise anything. So every `except` clause that
running Lua code can reach asks `is_interruption`, mostly through `signals.pass_on_interruption`. A test checks that.
"""

from __future__ import annotations

# `signal` wraps each answer in an enumeration, which would make every failing callback many times slower.
import _signal  # type: ignore[import-not-found]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType


def is_interruption(error: Exception) -> bool:
    return bool(interrupted_frames(error))


def interrupted_frames(error: Exception) -> list[FrameType]:
    """Those from where `error` was caught to where its signal handler struck. Empty if it came from no handler."""
    frames: list[FrameType] = []
    entry = error.__traceback__
    installed = _installed_handlers() if entry is not None and entry.tb_next is not None else []
    while entry is not None:
        if frames and (entry.tb_frame.f_code in installed or _is_given(entry.tb_frame, frames[-1])):
            return frames
        frames.append(entry.tb_frame)
        entry = entry.tb_next
    return []


def _is_given(frame: FrameType, caller: FrameType) -> bool:
    """Python gives a handler the frame that it interrupts."""
    for value in frame.f_locals.values():
        if value is caller or (type(value) is tuple and any(item is caller for item in value)):
            return True
    return False


def _installed_handlers() -> list[object]:
    """Their code, for a handler that has dropped its argument."""
    handlers = filter(callable, map(_signal.getsignal, range(1, _signal.NSIG)))
    return [getattr(handler, "__code__", None) for handler in handlers]
