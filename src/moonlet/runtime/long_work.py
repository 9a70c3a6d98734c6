"""Lets code that has no state at hand tell the meter of long work, which one step would otherwise hide.

Passing the state to every table method and conversion would slow them all for the sake of rare cases. So those
cases find it on Python's stack.
"""

from __future__ import annotations

from moonlet.runtime.sizes import BYTES_PER_STEP
from moonlet.runtime.stack import running_state

# A whole batch of passes over fewer table entries than this is over in a few hundredths of a second.
LONG_PASS = 2048
LONG_TEXT = 4 * BYTES_PER_STEP


def note_pass(entries: int) -> None:
    """Have the next step look at the clock. This never raises and takes no steps, so it is safe anywhere."""
    if entries > LONG_PASS and (state := running_state()) is not None:
        state.meter.end_batch()


def charge_for_text(text: str) -> None:
    if (state := running_state()) is not None:
        state.charge(len(text) // BYTES_PER_STEP)
