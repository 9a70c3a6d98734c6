"""Decides when to look at the stack, and which thread does.

The sampler's own thread can see a script anywhere, but needs the GIL. Python takes that from a busy script one switch
interval after it is asked for, so the thread asks that much ahead of time.

A script that does I/O, or gives an event loop a turn, lets go of the GIL sooner. The thread would then see it only at
those places, or never, since each of them starts the interval again. So if the thread has come too early, or is late,
an alarm has the script take the sample itself.
"""

from __future__ import annotations

import sys
from random import Random
from threading import Event, Lock, Thread, get_ident
from time import monotonic, thread_time
from typing import TYPE_CHECKING

from moonlet.profiler.alarm import Alarm
from moonlet.profiler.names import Names
from moonlet.profiler.stacks import read_stack
from moonlet.profiler.tally import Tally
from moonlet.runtime.stack.readers import ONLOOKERS

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from types import FrameType

    from moonlet.runtime.state import State

# In seconds.
_SHORTEST_PERIOD, _LATE = 0.002, 0.001
# The period is at least this many times what the last sample cost, which grows with the depth of the stack.
_PERIOD_PER_COST = 15
# Probes need the hot code to be compiled again. That is a small part of a profile only if there is little of it.
_MOST_NODES_TO_RECOMPILE = 2000


class Sampler:
    """`decode` makes text of a Lua string. Each run, from `start` to `stop`, adds to `tally`."""

    def __init__(self, state: State, decode: Callable[[str], str]) -> None:
        self.tally = Tally()
        self._state = state
        self._names = Names(decode)
        self._alarm = Alarm(state.meter, self._sample_own_thread)
        self._random = Random()
        self._stopping = Event()
        self._sampling = Lock()
        self._thread: Thread | None = None
        self._last = self._due = 0.0

    def start(self, is_idle: bool) -> None:
        """Unless the state `is_idle`, and stays so meanwhile, its compiled code is left as it is."""
        meter, jit = self._state.meter, self._state.jit
        if meter.alarm is not None:
            raise RuntimeError("this state is already being profiled")
        self._stopping.clear()
        self._schedule(monotonic(), cost=0.0)
        self._thread = Thread(target=self._run, name="moonlet profiler", daemon=True)
        self._thread.start()
        meter.alarm = self._alarm
        if jit is not None and is_idle and jit.nodes_compiled <= _MOST_NODES_TO_RECOMPILE:
            jit.has_probes = True
            jit.discard()

    def stop(self, is_idle: bool) -> None:
        assert self._thread is not None
        meter, jit = self._state.meter, self._state.jit
        meter.alarm = None
        self._alarm.relax()
        self._stopping.set()
        self._thread.join()
        self._names.forget()
        if jit is not None and jit.has_probes:
            jit.has_probes = False
            if is_idle:
                jit.discard()

    def _run(self) -> None:
        ONLOOKERS.add(get_ident())
        try:
            while self._wait_until_due():
                self._sample_other_threads()
        finally:
            ONLOOKERS.remove(get_ident())

    def _wait_until_due(self) -> bool:
        """False if it is time to stop."""
        self._stopping.wait(self._due - sys.getswitchinterval() - monotonic())
        if monotonic() < self._due:
            self._alarm.time = self._due
            self._stopping.wait(self._due - monotonic())
        return not self._stopping.is_set()

    def _sample_own_thread(self) -> None:
        self._sample([sys._getframe(1)])

    def _sample_other_threads(self) -> None:
        python_frames = sys._current_frames()
        del python_frames[get_ident()]
        self._sample(python_frames.values())

    def _sample(self, python_frames: Iterable[FrameType]) -> None:
        """Blame the time since the last sample, unless the other thread has seen to this one."""
        now, started = monotonic(), thread_time()
        if now < self._due or not self._sampling.acquire(blocking=False):
            return
        try:
            luck = self._random.random()
            calls = next(filter(None, (read_stack(self._state, each, luck) for each in python_frames)), ())
            if stack := list(filter(None, map(self._names.position_of, calls))):
                self.tally.add(stack, now - self._last)
            self._schedule(now, thread_time() - started)
        finally:
            self._sampling.release()

    def _schedule(self, now: float, cost: float) -> None:
        """Periods vary, so as not to keep step with a loop."""
        period = max(_SHORTEST_PERIOD, sys.getswitchinterval(), cost * _PERIOD_PER_COST)
        self._last, self._due = now, now + period * self._random.uniform(1, 2)
        self._alarm.time = self._due + _LATE
