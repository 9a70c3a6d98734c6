"""Telling a failure of input or output from an exception that the host's signal handler raised in the middle of it.

The class does not tell: `TimeoutError` is an `OSError`. So every `except` clause round input or output gives what it
caught to `pass_on_interruption`, by itself or through `system.reason` or `system.failure`. A test checks that.
"""

from __future__ import annotations

from moonlet.runtime.signals import Foreign

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType


def pass_on_interruption(error: Exception) -> None:
    """If `error` came out of a signal handler, send it on to the host, past every `pcall`."""
    entry = error.__traceback__
    while entry is not None and entry.tb_next is not None:
        if _is_signal_handler(entry.tb_next.tb_frame, entry.tb_frame):
            raise Foreign(error) from None
        entry = entry.tb_next


def _is_signal_handler(frame: FrameType, caller: FrameType) -> bool:
    """Python gives a handler the frame that it interrupts. One that has dropped that is known by being installed."""
    import signal

    for value in frame.f_locals.values():
        if value is caller or (type(value) is tuple and any(item is caller for item in value)):
            return True
    return any(getattr(signal.getsignal(number), "__code__", None) is frame.f_code for number in signal.valid_signals())
