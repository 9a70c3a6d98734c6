"""The optional thread with which many of the library's functions start."""

from __future__ import annotations

from moonlet.runtime.calls.arguments import (
    ABSENT,
    check_small_integer,
)
from moonlet.runtime.signals import ArgumentError
from moonlet.runtime.stack.activations import Activation, activations
from moonlet.runtime.stack.walking import thread_frames
from moonlet.runtime.values import (
    Thread,
    Value,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.state import State


class Arguments:
    """The arguments of a function whose first one may be a thread. Positions count from after it."""

    def __init__(self, state: State, values: tuple[Value, ...]) -> None:
        self._skipped = int(bool(values) and type(values[0]) is Thread)
        self._values = values
        self.thread: Thread = values[0] if self._skipped else state.thread

    def at(self, position: int) -> tuple[Value, int]:
        """An argument and its real position, as the checks take them."""
        position += self._skipped
        return self._values[position - 1] if position <= len(self._values) else ABSENT, position

    def optional(self, position: int, default: Value) -> tuple[Value, int]:
        value, position = self.at(position)
        return default if value is None or value is ABSENT else value, position

    def level(self, state: State) -> Activation:
        """The level that the first argument names, which must exist."""
        level = check_small_integer(*self.at(1), state.dialect)
        activation = next(activations(thread_frames(state, self.thread), level), None)
        if activation is None:
            raise ArgumentError(self.at(1)[1], "level out of range")
        return activation
