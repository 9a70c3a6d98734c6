"""`system.core`: clocks finer than a second, and sleep."""

from __future__ import annotations

import time

from moonlet.runtime.calls.natives import Library
from moonlet.runtime.calls.resumable import Resumable
from moonlet.runtime.signals import Turn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.state import State
    from moonlet.runtime.tables.table import Table

library = Library("system")

# A sleep wakes this often, to see whether it is out of time or cancelled, and to give an event loop its turn.
_SECONDS_BETWEEN_CHECKS = 0.005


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
    end = time.monotonic() + seconds
    while (left := end - time.monotonic()) > 0:
        time.sleep(min(left, _SECONDS_BETWEEN_CHECKS))
        state.meter.check_clock()
        if state.meter.wants_turn:
            yield Turn()
    return ()
