"""Awaiting what a callback returned, and knowing afterwards whether the task was cancelled meanwhile.

What the awaitable raises does not tell: it may swallow a cancellation, fail while it cleans up, or be cancelled by a
timeout of its own. The task's count of requests does, since whoever cancels for its own purposes takes that back.
"""

from __future__ import annotations

import asyncio
from math import inf
from typing import TYPE_CHECKING, Any

from moonlet.embed.task_groups import with_true_count

if TYPE_CHECKING:
    from collections.abc import Awaitable


class Expired(BaseException):
    """The wait was ended by its own deadline or by `expire`."""


class Waiter:
    """Awaits for one call, in the task that made the call.

    It does without `asyncio.timeout`, which before CPython 3.11.3 fails in a task that is already being cancelled.
    """

    def __init__(self) -> None:
        task = asyncio.current_task()
        if task is None:
            raise RuntimeError("an async call must be made in an asyncio task")
        self._task = task
        self.loop = task.get_loop()
        # Not 0 if the call is part of the cleanup after a cancellation.
        self._earlier_requests = task.cancelling()
        self._is_waiting = self._has_expired = False

    def expire(self) -> None:
        """From the event loop: end the wait under way, if there is one."""
        if self._is_waiting and not self._has_expired:
            self._has_expired = self._task.cancel()

    async def wait(self, awaitable: Awaitable[Any], seconds: float) -> Any:
        """The awaitable's result or exception, unless that is overruled by `CancelledError` or `Expired`."""
        timer = None if seconds == inf else self.loop.call_later(seconds, self.expire)
        self._is_waiting, self._has_expired = True, False
        try:
            try:
                result = await with_true_count(awaitable, self._task)
            finally:
                self._is_waiting = False
                if timer is not None:
                    timer.cancel()
                if self._has_expired:
                    self._task.uncancel()
        except asyncio.CancelledError:
            if self._has_expired and not self._was_cancelled():
                raise Expired from None
            raise
        except Exception:
            self._overrule()
            raise
        self._overrule()
        return result

    def _was_cancelled(self) -> bool:
        return self._task.cancelling() > self._earlier_requests

    def _overrule(self) -> None:
        if self._was_cancelled():
            raise asyncio.CancelledError
        if self._has_expired:
            raise Expired
