"""Decides when to look at the stack, on a thread of its own.

That thread needs the GIL. Python takes it from a busy script one switch interval after it is asked for, so the sampler
asks that much ahead of time. But a script that does I/O, or gives an event loop a turn, lets go of the GIL sooner, and
would only ever be seen at those places. When that happens the sampler sets the meter's alarm, and the script takes the
sample itself. If it is still waiting when the time comes, the sampler sees it there.
"""

from __future__ import annotations

import sys
from math import inf
from random import Random
from threading import Event, Thread, get_ident
from time import monotonic, thread_time
from typing import TYPE_CHECKING

from moonlet.profiler.names import Names
from moonlet.profiler.stacks import read_stack
from moonlet.profiler.tally import Tally
from moonlet.runtime.stack.readers import ONLOOKERS

if TYPE_CHECKING:
    from collections.abc import Callable

    from moonlet.profiler.stacks import Call
    from moonlet.runtime.state import State

_SHORTEST_PERIOD = 0.002
# The period is at least this many times what the last sample cost, which grows with the depth of the stack.
_PERIOD_PER_COST = 20
# Periods vary by this share, so as not to keep step with a loop.
_JITTER = 0.4
# Probes need the hot code to be compiled again. That is a small part of a profile only if there is little of it.
_MOST_NODES_TO_RECOMPILE = 2000


class Sampler:
    """`decode` makes text of a Lua string. Each run, from `start` to `stop`, adds to `tally`."""

    def __init__(self, state: State, decode: Callable[[str], str]) -> None:
        self.tally = Tally()
        self._state = state
        self._names = Names(decode)
        self._random = Random()
        self._stopping = Event()
        self._thread: Thread | None = None
        # The stack that the script has read at the alarm, and what that cost.
        self._at_alarm: tuple[list[Call], float] | None = None

    def start(self, is_idle: bool) -> None:
        """Unless the state `is_idle`, and stays so meanwhile, its compiled code is left as it is."""
        meter, jit = self._state.meter, self._state.jit
        if meter.on_alarm is not None:
            raise RuntimeError("this state is already being profiled")
        self._stopping.clear()
        self._thread = Thread(target=self._run, name="moonlet profiler", daemon=True)
        self._thread.start()
        meter.on_alarm = self._read_own_stack
        if jit is not None and is_idle and jit.nodes_compiled <= _MOST_NODES_TO_RECOMPILE:
            jit.has_probes = True
            jit.discard()

    def stop(self, is_idle: bool) -> None:
        assert self._thread is not None
        self._stopping.set()
        self._thread.join()
        meter, jit = self._state.meter, self._state.jit
        meter.on_alarm = self._at_alarm = None
        self._names.forget()
        if jit is not None and jit.has_probes:
            jit.has_probes = False
            if is_idle:
                jit.discard()

    def _run(self) -> None:
        ONLOOKERS.add(get_ident())
        try:
            last, cost = monotonic(), 0.0
            while self._wait_for_sample(last, cost):
                now = monotonic()
                last, cost = now, self.sample(now - last)
        finally:
            ONLOOKERS.remove(get_ident())

    def _wait_for_sample(self, last: float, cost: float) -> bool:
        """False if it is time to stop."""
        meter, delay = self._state.meter, sys.getswitchinterval()
        due = last + max(_SHORTEST_PERIOD, delay, cost * _PERIOD_PER_COST) * (1 + _JITTER * self._random.random())
        self._stopping.wait(due - delay - monotonic())
        if monotonic() < due:
            meter.alarm = due
            self._stopping.wait(due - monotonic())
            meter.alarm = inf
        return not self._stopping.is_set()

    def _read_own_stack(self) -> None:
        started = thread_time()
        self._at_alarm = read_stack(self._state, sys._getframe(1), self._random.random()), thread_time() - started

    def sample(self, seconds: float) -> float:
        """Blame `seconds` on whatever the state is running, in any thread. Returns the time that this took."""
        started, at_alarm, self._at_alarm = thread_time(), self._at_alarm, None
        calls, cost = at_alarm or (self._find_stack(), 0.0)
        if stack := list(filter(None, map(self._names.position_of, calls))):
            self.tally.add(stack, seconds)
        return cost + thread_time() - started

    def _find_stack(self) -> list[Call]:
        python_frames = sys._current_frames()
        del python_frames[get_ident()]
        for python_frame in python_frames.values():
            if calls := read_stack(self._state, python_frame, self._random.random()):
                return calls
        return []
