"""When the JIT may hold up a task. Compiling takes milliseconds, which is longer than a short slice is meant to."""

from __future__ import annotations

from math import inf

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.limits.meter import Budget

# In seconds. Of the slices that are shorter, only one in so many compiles, and goes on for about as long as this.
SHORT_SLICE = 0.01
_SLICES_BETWEEN_BURSTS = 200


class Pacing:
    __slots__ = ("_slices_to_wait", "seconds_left")

    def __init__(self) -> None:
        self.seconds_left = inf
        self._slices_to_wait = 0

    def begin_slice(self, seconds: float) -> None:
        if seconds < SHORT_SLICE:
            self._slices_to_wait -= 1
            self.seconds_left = SHORT_SLICE if self._slices_to_wait <= 0 else 0.0

    def end_slice(self) -> None:
        self.seconds_left = inf

    def note_compiling(self, seconds: float, budget: Budget) -> None:
        """A slice that compiles is late anyway. It is lengthened, so that it gets to the other hot code too."""
        if self.seconds_left != inf:
            self.seconds_left -= seconds
            self._slices_to_wait = _SLICES_BETWEEN_BURSTS
            if self.seconds_left > 0:
                budget.turn_due += seconds
