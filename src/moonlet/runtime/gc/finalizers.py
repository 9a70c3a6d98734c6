"""The values that have a `__gc`, from `setmetatable` until it has run."""

from __future__ import annotations

from collections import deque

from moonlet.runtime.signals import FinalError, ScriptError
from moonlet.runtime.values import Value, is_function

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from moonlet.runtime.gc.roots import Heap


class Finalizers:
    def __init__(self, heap: Heap) -> None:
        self._heap = heap
        self.registered: dict[Value, None] = {}  # In the order of their marking for finalization.
        self.doomed: deque[Value] = deque()
        self.are_running = False
        self.is_closed = False

    def doom(self, is_dead: Callable[[Value], bool]) -> list[Value]:
        """Queue the finalizers of the dead, newest first. Returns those values, which live until then."""
        dead = [value for value in reversed(self.registered) if is_dead(value)]
        for value in dead:
            del self.registered[value]
        self.doomed += dead
        return dead

    def run(self) -> None:
        """An error leaves the rest queued."""
        try:
            while self.doomed:
                value = self.doomed.popleft()
                finalizer = self._heap.metafield(value, "__gc")
                if is_function(finalizer):
                    self._heap.call_finalizer(finalizer, value)
        except ScriptError as error:
            cause = error.value if type(error.value) is str else "no message"
            self._heap.memory.pay_for_string(len(cause))
            raise FinalError(f"error in __gc metamethod ({cause})") from None
