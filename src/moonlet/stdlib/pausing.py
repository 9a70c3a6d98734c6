"""Pausing long library work, without costing short calls a generator.

A resumable native gives the event loop a turn with `if meter.wants_turn: yield Turn()`. A plain function
returns a `Paused` in place of its result, and the native that gets it returns `paused.finish()`.
What is charged must be the same with and without a pause.
"""

from __future__ import annotations

from moonlet.runtime.calls.resumable import Resumable
from moonlet.runtime.signals import Turn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Generator
    from typing import Any

    from moonlet.runtime.state import State


def with_turns(state: State, stages: Generator[None, None, Any]) -> Resumable:
    """Run a job that knows nothing of the event loop, but yields wherever it could pause."""
    try:
        while True:
            next(stages)
            if state.meter.wants_turn:
                yield Turn()
    except StopIteration as finished:
        return finished.value


class Paused:
    """The rest of a job: `function(*arguments)` gives its result, or another `Paused`."""

    __slots__ = ("_arguments", "_function")

    def __init__(self, function: Callable[..., Any], *arguments: Any) -> None:
        self._function = function
        self._arguments = arguments

    def resume(self) -> Any:
        return self._function(*self._arguments)

    def then(self, function: Callable[..., Any], *arguments: Any) -> Paused:
        """This job, followed by `function(*arguments, result)`."""
        return Paused(self._resume_then, function, arguments)

    def finish(self) -> Resumable:
        outcome: Any = self
        while type(outcome) is Paused:
            yield Turn()
            outcome = outcome.resume()
        return outcome

    def _resume_then(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        outcome = self.resume()
        return outcome.then(function, *arguments) if type(outcome) is Paused else function(*arguments, outcome)
