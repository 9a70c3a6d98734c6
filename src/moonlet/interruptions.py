"""Telling an expected exception from one that the host's signal handler raised in the middle of the same work.

The class does not tell: `TimeoutError` is an `OSError`, and a handler may raise anything. So every `except` clause that
running Lua code can reach asks `is_interruption`, mostly through `signals.pass_on_interruption`. A test checks that.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType


def is_interruption(error: Exception) -> bool:
    return bool(interrupted_frames(error))


def interrupted_frames(error: Exception) -> list[FrameType]:
    """Those from where `error` was caught to where its signal handler struck. Empty if it came from no handler."""
    frames: list[FrameType] = []
    entry = error.__traceback__
    while entry is not None:
        if frames and _is_signal_handler(entry.tb_frame, frames[-1]):
            return frames
        frames.append(entry.tb_frame)
        entry = entry.tb_next
    return []


def _is_signal_handler(frame: FrameType, caller: FrameType) -> bool:
    """Python gives a handler the frame that it interrupts. One that has dropped that is known by being installed."""
    import signal

    for value in frame.f_locals.values():
        if value is caller or (type(value) is tuple and any(item is caller for item in value)):
            return True
    return any(getattr(signal.getsignal(number), "__code__", None) is frame.f_code for number in signal.valid_signals())
