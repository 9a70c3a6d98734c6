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


def check_amount(name: str, amount: float | None, least: int = 0) -> None:
    if amount is None:
        return
    if isinstance(amount, bool) or not isinstance(amount, (int, float)):
        raise TypeError(f"the {name} must be a number or None, not {type(amount).__name__}")
    if not (0 < amount < inf and amount >= least):
        raise ValueError(f"the {name} must be positive and finite, not {amount}")


@dataclass(frozen=True, kw_only=True, slots=True)
class Limits:
    """`memory` bounds the state's live data, in bytes, and the others each call from the host.

    `cpu_seconds` leaves out the time in which a call awaits, or waits for its turn.
    `concurrency` is how many functions `concurrent.all` may run at once.
    """

    steps: int | None = None
    seconds: float | None = None
    cpu_seconds: float | None = None
    memory: int | None = None
    concurrency: int = 100

    def __post_init__(self) -> None:
        for name, least in (("steps", 1), ("seconds", 0), ("cpu_seconds", 0), ("memory", 1)):
            check_amount(f"{name} limit", getattr(self, name), least)
        if type(self.concurrency) is not int:
            raise TypeError(f"the concurrency limit must be an int, not {type(self.concurrency).__name__}")
        if self.concurrency < 1:
            raise ValueError(f"the concurrency limit must be at least 1, not {self.concurrency}")


class Allowance(Budget):
    """The budget of a call from the host, which the calls that its callbacks make share.

    `stop` is the abort that ended one of those. It ends the script too, whatever the callback does about it.
    `failures` are the callbacks' latest exceptions. The `deadline` is the nearer of those for the two limits on time.
    `bytes_given` is what scripts have added to the host's shared containers.
    """

    __slots__ = ("_cpu_deadline", "_cpu_left", "_wall_deadline", "bytes_given", "failures", "free_places", "stop")
    failures: list[Failure] | None
    stop: Abort | None

    def __init__(self, limits: Limits) -> None:
        self.steps = 0
        self.turn_due = self.steps_at_turn = inf
        self.is_hurried = False
        self.free_places = limits.concurrency - 1  # For the functions of `concurrent.all`.
        self._cpu_left = self._cpu_deadline = inf
        self.renew(limits)

    def renew(self, limits: Limits) -> None:
        # In the opposite order to `cancel`, so that a race cannot leave it cancelled but not alert.
        self.is_alert = limits.seconds is not None or limits.cpu_seconds is not None
        self.cancelled = False
        self.bytes_given = 0
        self.stop = self.failures = None
        self.apply(limits)

    def apply(self, limits: Limits, seconds_used: float = 0.0) -> None:
        """Start the clocks."""
        self.max_steps = limits.steps or inf
        self.deadline = self._wall_deadline = monotonic() + limits.seconds - seconds_used if limits.seconds else inf
        self._cpu_left = inf
        if limits.cpu_seconds:
            self._cpu_left = limits.cpu_seconds - seconds_used
            self.start_running()

    def start_running(self) -> None:
        """From now until `stop_running`, time counts towards `cpu_seconds`."""
        if self._cpu_left != inf:
            self._cpu_left, self._cpu_deadline = inf, monotonic() + self._cpu_left
            self.deadline = min(self._cpu_deadline, self._wall_deadline)

    def stop_running(self) -> None:
        if self._cpu_deadline != inf:
            self._cpu_left, self._cpu_deadline = self._cpu_deadline - monotonic(), inf
            self.deadline = self._wall_deadline

    def time_limit_reached(self) -> str:
        is_of_cpu = self._cpu_deadline < self._wall_deadline and monotonic() > self._cpu_deadline
        return "cpu_seconds" if is_of_cpu else "seconds"

    def cancel(self) -> None:
        self.cancelled = True
        self.is_alert = True

    def release(self) -> None:
        """Let go of the frames that exceptions hold, when the call is over."""
        self.stop = self.failures = None


NO_LIMITS = Limits()
