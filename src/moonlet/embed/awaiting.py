"""Calls that can await.

Each runs in slices. One ends when a callback returns an awaitable, or the event loop is due a turn.
"""

from __future__ import annotations

import asyncio
from time import monotonic
from typing import TYPE_CHECKING, Any

from moonlet.embed.host import AWAITING, Host
from moonlet.embed.limits import Allowance
from moonlet.embed.slices import SlicedCall
from moonlet.embed.waiting import Expired, Waiter
from moonlet.interpreter.pauses import abandon
from moonlet.runtime.signals import (
    Abort,
    Await,
    Cancelled,
    Foreign,
    LimitReached,
    Overlap,
    Sleep,
    Unwind,
)
from moonlet.runtime.values import Value

if TYPE_CHECKING:
    from collections.abc import Awaitable, Callable, Sequence

    from moonlet.embed.slices import Resumption, Step
    from moonlet.stdlib.modules.concurrent import Group

# The calls in flight on a state share this much time between two turns of the event loop.
_SECONDS_BETWEEN_TURNS = 0.005
_SHORTEST_SLICE = 0.0005
_SECONDS_BETWEEN_TRIES_OF_THE_LOCK = 0.001
# A group's functions have stacks of their own, so a recursion through groups would never overflow.
_MOST_NESTED_GROUPS = 32


class AsyncCall(SlicedCall):
    waits_for = (Await, Overlap, Sleep)
    enclosing_groups = 0

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self._waiter = Waiter()

    async def run(self, find_function: Callable[[], Value], arguments: Sequence[Any]) -> Any:
        """`find_function` runs as part of the call, so that loading a chunk counts against the same limits."""
        host = self.host
        await self._take_lock()
        try:
            host.check_open()
            shared = host.shared_allowance()
            self.allowance = shared or Allowance(host.limits)
            if shared is None:
                self.allowance.stop_running()
            host.in_flight[self] = None
            self._begin_turn()
        finally:
            host.lock.release()
        try:
            return await self._run_thread(self._begin, (find_function, arguments))
        finally:
            del host.in_flight[self]
            if shared is None:
                host.latest = self.allowance
                self.allowance.release()

    def cancel(self) -> None:
        """From any thread."""
        self.allowance.cancel()
        if not self._waiter.loop.is_closed():
            self._waiter.loop.call_soon_threadsafe(self._waiter.expire)

    async def _run_thread(self, step: Step, subject: Any) -> Any:
        try:
            return await self._run_slices(step, subject)
        finally:
            self._drop_driver()
            subject = None

    async def _run_slices(self, step: Step, subject: Any) -> Any:
        host = self.host
        while True:
            try:
                if monotonic() > self._turn_due and type(subject) is not Foreign:
                    await asyncio.sleep(0)
                    self._begin_turn()
                await self._take_lock()
            except GeneratorExit:
                raise  # The call was dropped, and may await nothing more.
            except BaseException as interruption:
                # Tidying up needs the lock too, so wait on. To be cancelled once more changes nothing.
                if type(subject) is not Foreign or not isinstance(interruption, asyncio.CancelledError):
                    step, subject = self._abort, Foreign(interruption)
                continue
            try:
                outcome = host.perform_under(self.allowance, self._run_slice, step, subject)
            finally:
                host.lock.release()
            if self._pause is None:
                return outcome
            if type(self._pause) is Await:
                step, subject = await self._wait_for(self._pause.args[0])
            elif type(self._pause) is Sleep:
                step, subject = await self._wait_for(asyncio.sleep(self._pause.args[0]))
            elif type(self._pause) is Overlap:
                step, subject = await self._overlap(self._pause.args[0])
            else:
                step, subject = self._go_on, self._pause

    async def _take_lock(self) -> None:
        """Another thread may hold it for long, and the event loop must not wait with us."""
        while not self.host.lock.acquire(blocking=False):
            await asyncio.sleep(_SECONDS_BETWEEN_TRIES_OF_THE_LOCK)

    def _begin_turn(self) -> None:
        self._turn_due = monotonic() + max(_SECONDS_BETWEEN_TURNS / len(self.host.in_flight), _SHORTEST_SLICE)

    async def _wait_for(self, awaitable: Awaitable[Any]) -> tuple[Step, Any]:
        if self.allowance.cancelled:
            abandon(awaitable)
            return self._abort, Cancelled()
        outer_calls = AWAITING.get()
        AWAITING.set((*outer_calls, self))
        try:
            return self._deliver, await self._waiter.wait(awaitable, self._seconds_left())
        except Expired:
            return self._abort, Cancelled() if self.allowance.cancelled else LimitReached("seconds")
        except Exception as error:
            return self._fail, error
        except GeneratorExit:
            raise
        except BaseException as interruption:
            return self._abort, Foreign(interruption)
        finally:
            if self in AWAITING.get():  # A coroutine that is dropped gets here in any context.
                AWAITING.set(outer_calls)

    def _seconds_left(self) -> float:
        return self.allowance.deadline - monotonic()

    async def _overlap(self, group: Group) -> tuple[Step, Any]:
        """With no place free, or too deep in others, the group is left to run its functions itself."""
        from moonlet.embed.branches import Workers

        if self.allowance.free_places and self.enclosing_groups < _MOST_NESTED_GROUPS:
            step, subject = await self._wait_for(Workers(self, group).run())
            if step == self._fail:
                return self._abort, self.allowance.stop or Foreign(subject)
            if step == self._abort:
                return step, subject
        return self._rejoin, group

    def _begin(self, request: tuple[Callable[[], Value], Sequence[Any]]) -> Resumption:
        self._require_python_stack()
        return None, self._first_call(*request)

    def _go_on(self, pause: Unwind) -> Resumption:
        if self.allowance.cancelled:
            raise Cancelled
        return None, pause

    def _deliver(self, returned: Any) -> Resumption:
        self.host.check_allowance()
        try:
            return self.host.converter.results_to_lua(returned), None
        except Exception as error:
            return self._fail(error)

    def _rejoin(self, group: Group) -> Resumption:
        self.host.check_allowance()
        return (), group.error

    def _fail(self, error: Exception) -> Resumption:
        return None, self.host.reporter.script_error(error)

    def _abort(self, signal: Abort) -> Resumption:
        return None, signal
