"""Lets code that has no state at hand tell the meter of long work, which one step would otherwise hide.

Passing the state to every table function and conversion would slow them all for the sake of rare cases. So those
cases find the meter on Python's stack.
"""

from __future__ import annotations

import sys

from moonlet.runtime.limits.sizes import BYTES_PER_STEP

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType

    from moonlet.runtime.limits.meter import Meter

# A whole batch of passes over fewer table entries than this is over in a few hundredths of a second.
LONG_PASS = 2048
LONG_TEXT = 4 * BYTES_PER_STEP

# By the id of its code, each function that runs Lua code, and how to get the meter from one of its frames.
METER_FINDERS: dict[int, Callable[[FrameType], Meter]] = {}


def _running_meter() -> Meter | None:
    """That of the innermost Lua code on this Python thread."""
    python_frame: FrameType | None = sys._getframe(1)
    while python_frame is not None:
        if (find_meter := METER_FINDERS.get(id(python_frame.f_code))) is not None:
            return find_meter(python_frame)
        python_frame = python_frame.f_back
    return None


def note_pass(entries: int) -> None:
    """Have the next step look at the clock. This never raises and takes no steps, so it is safe anywhere."""
    if entries > LONG_PASS and (meter := _running_meter()) is not None:
        meter.end_batch()


def check_clock_after(entries: int) -> None:
    """For work that can be given up halfway. This may end the call."""
    if entries > LONG_PASS and (meter := _running_meter()) is not None:
        meter.check_clock()


def charge_for_text(text: str) -> None:
    if (meter := _running_meter()) is not None:
        meter.charge(len(text) // BYTES_PER_STEP)
