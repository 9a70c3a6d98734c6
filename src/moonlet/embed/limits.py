"""The limits that a host sets, and what one call has left of them."""

from __future__ import annotations

from dataclasses import dataclass
from math import inf
from time import monotonic
from typing import TYPE_CHECKING

from moonlet.runtime.limits.meter import Budget

if TYPE_CHECKING:
    from moonlet.embed.failures import Failure
    from moonlet.runtime.signals import Abort


@dataclass(frozen=True, kw_only=True, slots=True)
class Limits:
    """`steps` and `seconds` bound each call from the host, and `memory` the state's live data, in bytes."""

    steps: int | None = None
    seconds: float | None = None
    memory: int | None = None

    def __post_init__(self) -> None:
        for name, least in (("steps", 1), ("seconds", 0), ("memory", 1)):
            limit = getattr(self, name)
            if limit is None:
                continue
            if isinstance(limit, bool) or not isinstance(limit, (int, float)):
                raise TypeError(f"the {name} limit must be a number or None, not {type(limit).__name__}")
            if not (0 < limit < inf and limit >= least):
                raise ValueError(f"the {name} limit must be positive and finite, not {limit}")


class Allowance(Budget):
    """The budget of a call from the host, which the calls that its callbacks make share.

    `stop` is the abort that ended one of those. It ends the script too, whatever the callback does about it.
    `failures` are the callbacks' latest exceptions.
    """

    __slots__ = ("failures", "stop")
    failures: list[Failure] | None
    stop: Abort | None

    def __init__(self, limits: Limits) -> None:
        self.steps = 0
        self.turn_due = inf
        self.renew(limits)

    def renew(self, limits: Limits) -> None:
        # In the opposite order to `cancel`, so that a race cannot leave it cancelled but not alert.
        self.is_alert = limits.seconds is not None
        self.cancelled = False
        self.max_steps = limits.steps or inf
        self.deadline = monotonic() + limits.seconds if limits.seconds else inf
        self.stop = self.failures = None

    def cancel(self) -> None:
        self.cancelled = True
        self.is_alert = True

    def release(self) -> None:
        """Let go of the frames that exceptions hold, when the call is over."""
        self.stop = self.failures = None
