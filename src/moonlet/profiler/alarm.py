"""Has a script stop by itself, as near to a given time as it can.

It can stop at the end of a batch of steps, so batches shrink as the time nears. It can also stop as a callback of the
host returns, but only while its budget is alert, which slows small callbacks.
"""

from __future__ import annotations

from itertools import cycle
from math import inf
from time import monotonic
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Callable

    from moonlet.runtime.limits.meter import Meter

# In seconds: how long before the time the batches shrink, and about what a step takes.
_NEAR, _STEP = 1e-4, 2e-7
# After the alarm has rung, the budget is alert for so many looks at the clock.
_ALERT_LOOKS = 500
# For `Budget.is_alert`. Whoever has another reason overwrites it with True, which is then left alone.
_ALERT_FOR_ALARM = 2


class Alarm:
    """`ring` is called in the script's thread, until it has moved `time` on."""

    def __init__(self, meter: Meter, ring: Callable[[], None]) -> None:
        self.time = inf
        self._meter = meter
        self._ring = ring
        self._alert_looks_left = 0
        self._every_eighth = cycle([True] + [False] * 7)

    def heed(self) -> None:
        left = self.time - monotonic()
        if left <= 0:
            self._ring()
            self._alert_looks_left = _ALERT_LOOKS
        elif left < _NEAR:
            self._meter.shorten_batch(int(left / _STEP))
        if self._alert_looks_left:
            self._alert_looks_left -= 1
            budget = self._meter.budget
            if not self._alert_looks_left:
                self.relax()
            elif not budget.is_alert:
                budget.is_alert = _ALERT_FOR_ALARM

    def heed_quick_call(self) -> None:
        """Reading the clock would add a quarter to a small one, so that is rare unless the alarm has rung lately."""
        if self._alert_looks_left or next(self._every_eighth):
            self.heed()

    def relax(self) -> None:
        budget = self._meter.budget
        if budget.is_alert == _ALERT_FOR_ALARM:
            budget.is_alert = False
