"""`system.core`: clocks finer than a second, and sleep."""

from __future__ import annotations

import time

from moonlet.runtime.calls.natives import Library
from moonlet.runtime.calls.resumable import Resumable
from moonlet.runtime.signals import Sleep

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.state import State
    from moonlet.runtime.tables.table import Table

library = Library("system")

# A sleep that blocks wakes this often, to see whether its call is out of time or cancelled.
_SECONDS_BETWEEN_CHECKS = 0.01


def open_library(state: State) -> Table:
    return state.new_record({**library.functions, "_VERSION": "LuaSystem 0.2.1"})


@library.function
def gettime() -> float:
    return time.time()


@library.function
def monotime() -> float:
    return time.monotonic()


@library.function
def sleep(state: State, seconds: float) -> Resumable:
    """An async call awaits it. Any other blocks."""
    end = time.monotonic() + seconds
    if seconds > 0:
        yield Sleep(seconds)
    while (left := end - time.monotonic()) > 0:
        time.sleep(min(left, _SECONDS_BETWEEN_CHECKS))
        state.meter.check_clock()
    return ()
