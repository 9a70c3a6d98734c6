"""How often Python's cycle collector runs under the command. A library must leave that alone."""

from __future__ import annotations

import gc

# Python looks for cycles after every 700 new objects, which slows a script that builds data several times over.
LONGEST_PERIOD = 400_000
# But garbage costs a third as much to collect while it is still in the processor's cache.
SHORTEST_PERIOD, _MUCH_GARBAGE = 10_000, 1 / 8
_OLDER_THRESHOLDS = 5, 20


class CycleCollector:
    """Takes over the collector's settings."""

    def __init__(self) -> None:
        gc.freeze()
        self._set_period(LONGEST_PERIOD)
        self._older_counts = gc.get_count()[1:]
        self._collections, self._collected = _totals()

    def _set_period(self, period: int) -> None:
        self._period = period
        gc.set_threshold(period, *_OLDER_THRESHOLDS)

    def adapt(self) -> None:
        """To be called often. It is not in `gc.callbacks`, because an exception from Ctrl-C would be lost there."""
        if (counts := gc.get_count()[1:]) == self._older_counts:
            return
        collections, collected = _totals()
        made = self._period * (collections - self._collections)
        has_much_garbage = collected - self._collected > _MUCH_GARBAGE * made
        self._set_period(SHORTEST_PERIOD if has_much_garbage else min(2 * self._period, LONGEST_PERIOD))
        self._older_counts, self._collections, self._collected = counts, collections, collected


def _totals() -> tuple[int, int]:
    generations = gc.get_stats()
    return sum(each["collections"] for each in generations), sum(each["collected"] for each in generations)
