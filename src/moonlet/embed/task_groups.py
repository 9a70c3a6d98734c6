"""Makes up for a fault of `asyncio.TaskGroup` before CPython 3.13.

When a child fails, the group cancels its parent task. If the parent has reached the end of the `async with` by then,
the group never takes that request back, and `Task.cancelling` says for ever that someone wants the task to end.
"""

from __future__ import annotations

import sys
from asyncio import Task, TaskGroup
from collections.abc import Awaitable, Generator
from typing import Any


def with_true_count(awaitable: Awaitable[Any], task: Task[Any]) -> Awaitable[Any]:
    """`awaitable`, in a form that leaves no group's request in the count of the `task` that awaits it."""
    return awaitable if sys.version_info >= (3, 13) else _Watched(awaitable, task)


async def _as_coroutine(awaitable: Awaitable[Any]) -> Any:
    return await awaitable


class _Watched(Generator[Any, Any, Any]):
    """Passes everything on, and looks at where each exception that is thrown in was caught."""

    def __init__(self, awaitable: Awaitable[Any], task: Task[Any]) -> None:
        self._coroutine = _as_coroutine(awaitable)
        self._task = task

    def __await__(self) -> Generator[Any, Any, Any]:
        return self

    def send(self, value: Any) -> Any:
        return self._coroutine.send(value)

    def __next__(self) -> Any:
        return self._coroutine.send(None)

    def close(self) -> None:
        self._coroutine.close()

    def throw(self, error: Any, *rest: Any) -> Any:
        try:
            return self._coroutine.throw(error, *rest)
        finally:
            traceback = getattr(error, "__traceback__", None)
            if traceback is not None and traceback.tb_frame.f_globals.get("__name__") == TaskGroup.__module__:
                self._take_back_request(traceback.tb_frame.f_locals)

    def _take_back_request(self, exit_variables: dict[str, Any]) -> None:
        # These names are private, but the releases that need this get only security fixes.
        group = exit_variables["self"]
        if exit_variables["et"] is None and group._parent_cancel_requested:
            group._parent_cancel_requested = False
            self._task.uncancel()
