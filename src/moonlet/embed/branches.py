"""The functions of `concurrent.all`, each a call of its own within the call that waits for them.

Workers, which are asyncio tasks, take them in order. The first worker stands in for the caller. When it first awaits
it adds the others, each of which takes a place from the `concurrency` limit. So nested groups keep to one bound, and
never wait for a place.
"""

from __future__ import annotations

import asyncio
from math import inf
from typing import TYPE_CHECKING, Any

from moonlet.embed.awaiting import AsyncCall
from moonlet.embed.slices import START
from moonlet.interpreter.errors import passed_on
from moonlet.runtime.limits.sizes import THREAD_SIZE
from moonlet.runtime.signals import Call, Foreign, ScriptError
from moonlet.runtime.values import Results, Value, first

if TYPE_CHECKING:
    from collections.abc import Awaitable, Iterator

    from moonlet.embed.slices import Resumption, Step
    from moonlet.stdlib.modules.concurrent import Group


class Workers:
    def __init__(self, caller: AsyncCall, group: Group) -> None:
        self.caller = caller
        self.group = group
        # Held from one await to the next, so that a script's functions give way to each other only there.
        self.baton: asyncio.Lock = caller.workers.baton if isinstance(caller, _Branch) else asyncio.Lock()
        self._tasks: list[asyncio.Task[None]] = []
        self.is_stopping = self._has_added_others = False
        # The first that is no Lua error, such as a limit. It is raised in the caller's task.
        self._exception: BaseException | None = None

    async def run(self) -> None:
        """Ends only when every worker has."""
        self._add_worker()
        cancellation = None
        while self._tasks:
            try:
                await asyncio.wait(self._tasks)
            except asyncio.CancelledError as error:
                cancellation = error
                self._cancel_others()
        try:
            if (exception := cancellation or self._exception) is not None:
                raise exception
        finally:
            exception = cancellation = self._exception = None

    def add_others(self) -> None:
        """Not before something awaits, since no limit but `seconds` counts the time that idle tasks take."""
        if not (self._has_added_others or self.is_stopping):
            self._has_added_others = True
            allowance = self.caller.allowance
            for _ in range(min(self.group.limit - 1, len(self.group.waiting), allowance.free_places)):
                allowance.free_places -= 1
                self._add_worker()

    def _add_worker(self) -> None:
        task = asyncio.create_task(self._work())
        task.add_done_callback(self._give_place_back)
        self._tasks.append(task)

    def stop(self) -> None:
        if not self.is_stopping:
            self._cancel_others()

    def _cancel_others(self) -> None:
        self.is_stopping = True
        for task in self._tasks:
            if task is not asyncio.current_task():
                task.cancel()

    async def _work(self) -> None:
        try:
            await _Branch(self).run_functions()
        except BaseException as exception:
            # An awaitable's own CancelledError ends the call here too, as it would outside a group.
            if not (self.is_stopping and isinstance(exception, asyncio.CancelledError)):
                self._exception = self._exception or exception
            self.stop()

    def _give_place_back(self, task: asyncio.Task[None]) -> None:
        self._tasks.remove(task)
        if self._tasks:
            self.caller.allowance.free_places += 1


class _Branch(AsyncCall):
    """One worker. The outermost call watches the deadline and `Lua.cancel`, and then cancels the workers."""

    def __init__(self, workers: Workers) -> None:
        super().__init__(workers.caller.host)
        self.workers = workers
        self.allowance = workers.caller.allowance
        self.enclosing_groups = workers.caller.enclosing_groups + 1
        self._key: Value = None
        self._has_baton = False

    async def run_functions(self) -> None:
        workers = self.workers
        self.host.in_flight[self] = None
        try:
            self._has_baton = await workers.baton.acquire()
            self._begin_turn()
            while workers.group.waiting and not workers.is_stopping:
                await self._run_thread(self._begin_next, workers.group)
        finally:
            del self.host.in_flight[self]
            self._pass_baton()

    def roots(self) -> Iterator[object]:
        yield self._key
        yield from super().roots()

    def cancel(self) -> None:
        pass

    def _seconds_left(self) -> float:
        return inf

    def _pass_baton(self) -> None:
        if self._has_baton:
            self._has_baton = False
            self.workers.baton.release()

    async def _wait_for(self, awaitable: Awaitable[Any]) -> tuple[Step, Any]:
        self.workers.add_others()
        self._pass_baton()
        step, subject = await super()._wait_for(awaitable)
        if step != self._abort:
            try:
                self._has_baton = await self.workers.baton.acquire()
            except asyncio.CancelledError as cancellation:
                return self._abort, Foreign(cancellation)
        return step, subject

    def _begin_next(self, group: Group) -> Resumption:
        self.host.check_allowance()
        self.host.state.allocate(THREAD_SIZE)
        self._key, function = group.waiting.pop()
        return None, Call(START, (function,))

    def _run_slice(self, step: Step, subject: Any) -> None:
        try:
            super()._run_slice(step, subject)
        except ScriptError as error:
            self.workers.group.keep_error(passed_on(error, None))
            self.workers.stop()

    def _finish(self, results: Results) -> None:
        self.workers.group.keep_result(self._key, first(results))
