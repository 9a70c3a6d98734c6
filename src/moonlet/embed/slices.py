"""What async calls and tasks have in common: a Lua thread of their own, which runs in slices.

Between two slices the thread's frames are records, and the state is free for other calls.
"""

from __future__ import annotations

from math import inf
from typing import TYPE_CHECKING, Any, ClassVar

from moonlet.interpreter.driver import Driver
from moonlet.interpreter.headroom import python_stack_is_full
from moonlet.interpreter.pauses import Pause
from moonlet.runtime.calls.calling import call
from moonlet.runtime.calls.natives import hidden_native
from moonlet.runtime.gc.roots import with_resumers
from moonlet.runtime.signals import Abort, Call, ScriptError, Unwind
from moonlet.runtime.stack.frames import HOST, Barrier
from moonlet.runtime.values import RUNNING, Results, Thread, Value

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence

    from moonlet.embed.host import Host
    from moonlet.embed.limits import Allowance
    from moonlet.interpreter.driver import Signal
    from moonlet.runtime.state import Depth

    # The results or the signal with which a driver goes on, and a method that makes those from its subject.
    Resumption = tuple[Results, Signal | None]
    Step = Callable[[Any], Resumption]


def _start(depth: Depth, function: Value, *arguments: Value) -> Results:
    return call(depth, function, *arguments)


START = hidden_native(_start)


class SlicedCall:
    """A slice ends when its turn is over, or at one of the signals that the call `waits_for`."""

    waits_for: ClassVar[tuple[type[Unwind], ...]]
    allowance: Allowance

    def __init__(self, host: Host) -> None:
        self.host = host
        self._driver: Driver | None = None
        # Why the last slice ended, until the call goes on or has finished.
        self._pause: Unwind | None = None
        # During a slice, the thread that was running before it.
        self._displaced: Thread | None = None
        self._turn_due = inf

    def roots(self) -> Iterator[object]:
        if type(self._pause) is Call:
            yield self._pause.args
        yield from with_resumers(self._displaced)
        if self._driver is not None:
            yield from with_resumers(self._driver.records.thread)

    def _new_driver(self) -> Driver:
        state = self.host.state
        thread = Thread(None, RUNNING)
        thread.globals = state.main_thread.globals
        driver = Driver(state.stack.entry, thread, Barrier(HOST), self.waits_for)
        driver.records.put_away()
        return driver

    def _drop_driver(self) -> None:
        """End the threads of a call that will not go on. No Lua code runs."""
        if self._driver is not None:
            self._driver.abandon()
        self._driver = self._pause = None

    def _run_slice(self, step: Step, subject: Any) -> Any:
        """For a job. What it returns counts only if it leaves no `_pause`."""
        state, allowance = self.host.state, self.allowance
        depth, outer_turn_due = state.stack.entry, allowance.turn_due
        driver = self._driver = self._driver or self._new_driver()
        self._displaced = state.thread
        try:
            driver.unpause(depth)
            state.stack.entry = state.stack.no_room
            state.stack.barriers += 1
            allowance.turn_due, allowance.is_alert = self._turn_due, True
            try:
                results, signal = self._prepare(driver, step, subject)
                self._pause = None
                results = driver.run(results, signal)
            finally:
                state.stack.barriers -= 1
                allowance.turn_due = outer_turn_due
                signal = subject = None
        finally:
            state.thread, state.stack.entry, self._displaced = self._displaced, depth, None
        if type(results) is Pause:
            self._pause = results.signal
            return None
        return self._finish(results)

    def _finish(self, results: Results) -> Any:
        return self.host.converter.results_to_python(results)

    def _prepare(self, driver: Driver, step: Step, subject: Any) -> Resumption:
        """What to give the driver. Whatever goes wrong on the way is given to it too, so that it tidies up."""
        # Conversion may mark, which must find the records.
        driver.records.put_away()
        try:
            return step(subject)
        except (ScriptError, Abort) as signal:
            return None, signal.with_traceback(None)
        finally:
            driver.records.thread.top_frame = None

    def _require_python_stack(self) -> None:
        if python_stack_is_full(self.host.state.stack.depths[-1].room):
            raise ScriptError("C stack overflow")

    def _first_call(self, find_function: Callable[[], Value], arguments: Sequence[Any]) -> Call:
        host = self.host
        host.check_allowance()
        host.attend_to_memory()
        return Call(START, (find_function(), *host.converter.arguments_to_lua(arguments)))
