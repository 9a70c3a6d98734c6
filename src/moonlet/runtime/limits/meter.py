"""Counts steps, and ends a call that is out of steps or time, or was cancelled.

A step is taken by `if next(meter.ticks): meter.step()`. `ticks` runs along a tuple of falses that ends in
true, so that nearly every step costs one call into C, and the clock is read once per batch.

Library work is paid from `library_steps`, a second part of the batch, because a subtraction is quicker than moving
the iterator. The batch ends when either part has run out.

Code that runs far without a step passes *safepoints*: `if next(meter.safepoints): meter.poll()`. They come in batches
too, but are not counted, so each tier puts them where it needs them.
"""

from __future__ import annotations

from time import monotonic

from moonlet.runtime.signals import Cancelled, LimitReached, Retry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Protocol

    class Countdown(Protocol):
        """The iterator of a tuple."""

        def __next__(self) -> bool: ...

        def __length_hint__(self) -> int: ...

        def __setstate__(self, position: int, /) -> None: ...

    class Alarm(Protocol):
        """A profiler's."""

        def heed(self) -> None:
            """A call has begun, or a batch or a callback has ended."""

        def heed_quick_call(self) -> None: ...


# A prime, so that the ends of batches do not keep falling on the same step of a loop. The JIT takes them as samples.
MAX_BATCH, _HURRIED_BATCH = 251, 61
# An iterator that has run out cannot be rewound, and a signal handler's exception can prevent the rewinding.
_TRUES = 64
_TICKS = (False,) * MAX_BATCH + (True,) * _TRUES
_FURTHER_NATIVE_STEPS = 32 * MAX_BATCH
_NEVER = float("inf")
# A turn that cannot be given is tried again after about ten times what the try has cost.
_SECONDS_POSTPONED, _STEPS_POSTPONED = 0.001, 2000

# A comparison or a lookup can read a whole string. About this many may come between two steps or safepoints.
SCANS_BETWEEN_SAFEPOINTS = 16
# Batches shrink so that their length, times that of the longest string so far, is no more than this.
_BYTES_PER_BATCH = 1 << 24


def _countdown() -> Countdown:
    return iter(_TICKS)  # type: ignore[return-value]


class Budget:
    """What one call from the host may still use. A call that awaits takes its budget along.

    While it `is_alert`, each of the host's callbacks is followed by a check.
    """

    __slots__ = ("cancelled", "deadline", "is_alert", "is_hurried", "max_steps", "steps", "steps_at_turn", "turn_due")

    def __init__(self, max_steps: float = _NEVER, deadline: float = _NEVER) -> None:
        self.max_steps = max_steps
        self.deadline = deadline  # By `time.monotonic`, as is `turn_due`.
        self.turn_due = _NEVER  # When the host or its event loop should next have a turn.
        self.steps_at_turn = _NEVER  # The same, as a count of steps.
        self.is_hurried = False  # Its turn is so short that a whole batch would overrun it.
        self.steps = 0
        self.cancelled = False
        self.is_alert: int = False


class Meter:
    __slots__ = (
        "_batch",
        "_granted",
        "alarm",
        "budget",
        "is_counting",
        "library_steps",
        "safepoints",
        "ticks",
        "wants_turn",
    )

    def __init__(self) -> None:
        self.ticks, self.safepoints = _countdown(), _countdown()
        self.budget = Budget()
        # Whether compiled code and the library take steps. They do not where nothing reads the count.
        self.is_counting = False
        self.wants_turn = False
        self.alarm: Alarm | None = None
        self._batch = self._granted = MAX_BATCH
        self.library_steps = 0  # Those left. `_granted` is what both parts started with.

    def switch_to(self, budget: Budget) -> Budget:
        """Charge `budget` from now on. Returns the previous one, with its count of steps up to date."""
        previous = self.budget
        previous.steps += self._granted + _TRUES - self.ticks.__length_hint__() - self.library_steps
        self.budget = budget
        self.wants_turn = False
        self._grant(self._batch)
        if self.alarm is not None:
            self.alarm.heed()
        return previous

    def restart(self) -> None:
        """Use the current budget for another call, and take the step of that call."""
        budget = self.budget
        budget.steps = 1
        if budget.max_steps > 2 * MAX_BATCH:
            self.library_steps = batch = self._batch
            self._granted = 2 * batch
            self.ticks.__setstate__(MAX_BATCH - batch)
        else:
            self._grant(self._batch)
        if self.alarm is not None:
            self.alarm.heed_quick_call()

    def step(self, is_reported: bool = False) -> None:
        """Finish a batch for an instruction, which runs again after any turn of the event loop.

        One that `is_reported` to a hook must not run again, so the turn waits for the next instruction.
        """
        if self.finish_batch() and not is_reported:
            self.refund(1)
            raise Retry

    def finish_batch(self) -> bool:
        """Count the batch and the step that ended it. True if the stack should unwind for an event loop."""
        self._count(self._batch)
        return self.wants_turn

    def charge(self, steps: int) -> None:
        """Pay for library work, before doing it."""
        self.library_steps -= steps
        if self.library_steps < 0:
            self.check_clock()

    def try_to_charge(self, steps: int) -> bool:
        """For work that has been skipped. False, with nothing charged, if the limit could fall within this batch."""
        budget = self.budget
        if budget.steps + self._granted + steps > budget.max_steps:
            return False
        budget.steps += steps
        return True

    def refund(self, steps: int) -> None:
        """Give back the steps of instructions that will run again."""
        self.budget.steps -= steps

    def check_clock(self) -> None:
        """For long work that is already paid for, or that no step stands for.

        The steps do not start afresh. Compiled code would otherwise never end a batch, and let the collector run.
        """
        self._count(max(self.ticks.__length_hint__() - _TRUES, 0))

    def poll(self) -> bool:
        """Finish a batch of safepoints. True if the stack should unwind for an event loop."""
        self.safepoints.__setstate__(MAX_BATCH - self._batch)
        self._read_clock()
        return self.wants_turn

    def postpone_turn(self) -> None:
        """The stack has unwound for a turn, but only to a call from Python, which cannot pause."""
        budget = self.budget
        self.wants_turn = False
        budget.turn_due = max(budget.turn_due, monotonic() + _SECONDS_POSTPONED)
        budget.steps_at_turn = max(budget.steps_at_turn, budget.steps + _STEPS_POSTPONED)
        self._end_steps()
        self._grant(self._batch)  # So the step that is tried again gets through, however slow the machine.

    def end_batch(self) -> None:
        """Make the next step, and the next safepoint, the last of its batch."""
        self.safepoints.__setstate__(MAX_BATCH)
        self._end_steps()

    def has_long_strings(self) -> bool:
        """Whether they have made batches shrink, in a state where that matters."""
        return self.is_counting and self._batch < MAX_BATCH

    def lengthen_batch(self) -> None:
        """For native code, whose steps are so quick that reading the clock in every batch would take most of its time.

        The further steps are granted as library work, from which native code moves them to `ticks`.
        """
        budget = self.budget
        left = min(budget.max_steps, budget.steps_at_turn) - budget.steps - self._granted
        if left > 0 and not self.has_long_strings():
            further = int(min(left, _FURTHER_NATIVE_STEPS // 4 if budget.is_hurried else _FURTHER_NATIVE_STEPS))
            self._granted += further
            self.library_steps += further

    def shorten_batch(self, steps: int) -> None:
        if steps < self.ticks.__length_hint__() - _TRUES:
            self._end_steps()
            self._grant(steps)

    def _end_steps(self) -> None:
        self.budget.steps += self._granted + _TRUES - self.ticks.__length_hint__() - self.library_steps
        self._granted = self.library_steps = 0
        self.ticks.__setstate__(MAX_BATCH)

    def expect_strings_of(self, size: int) -> None:
        if _BYTES_PER_BATCH // size < self._batch:
            self._batch = _BYTES_PER_BATCH // size
            self.safepoints.__setstate__(MAX_BATCH)
        self.check_clock()

    def expect_strings_as(self, model: Meter) -> None:
        """For a state that has been given the strings of another."""
        self._batch = model._batch

    def _count(self, ticks: int) -> None:
        budget = self.budget
        budget.steps += self._granted + _TRUES - self.ticks.__length_hint__() - self.library_steps
        self._grant(ticks)
        if budget.steps > budget.max_steps:
            raise LimitReached("steps")
        self._read_clock()

    def _read_clock(self) -> None:
        budget = self.budget
        if budget.cancelled:
            raise Cancelled
        now = monotonic()
        if now > budget.deadline:
            raise LimitReached("seconds")
        if self.alarm is not None:
            self.alarm.heed()
        self.wants_turn = now > budget.turn_due or budget.steps > budget.steps_at_turn
        if self.wants_turn:
            # Library work cannot always unwind, and could keep a step from ever ending a batch.
            self._end_steps()

    def _grant(self, ticks: int) -> None:
        budget = self.budget
        left, batch = budget.max_steps - budget.steps, self._batch
        if budget.is_hurried and batch > _HURRIED_BATCH:
            batch = _HURRIED_BATCH
        if budget.steps_at_turn - budget.steps < batch:
            batch = max(int(budget.steps_at_turn - budget.steps), 0)
        if ticks > batch:
            ticks = batch
        if left < ticks + batch:
            ticks, batch = max(min(int(left), ticks), 0), 0
        self._granted, self.library_steps = ticks + batch, batch
        self.ticks.__setstate__(MAX_BATCH - ticks)
