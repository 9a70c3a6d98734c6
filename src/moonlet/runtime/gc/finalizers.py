"""The values that have a `__gc`, from `setmetatable` until it has run."""

from __future__ import annotations

from collections import deque

from moonlet.runtime.signals import FinalError, ScriptError
from moonlet.runtime.values import Closure, Native, Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.gc.roots import Heap


class Finalizers:
    def __init__(self, heap: Heap) -> None:
        self._heap = heap
        self.registered: dict[Value, None] = {}  # In the order of their marking for finalization.
        self.doomed: deque[Value] = deque()
        self.are_running = False
        self.is_closed = False

    def doom(self, dead: list[Value]) -> None:
        """Queue the finalizers of these registered values, newest first. The values live until then."""
        registered = self.registered
        for value in dead:
            del registered[value]
        self.doomed += reversed(dead)

    def run(self) -> None:
        """An error leaves the rest queued."""
        heap, doomed = self._heap, self.doomed
        try:
            while doomed:
                value = doomed.popleft()
                finalizer = heap.metafield(value, "__gc")
                if type(finalizer) is Closure or type(finalizer) is Native:
                    heap.call_finalizer(finalizer, value)
        except ScriptError as error:
            cause = error.value if type(error.value) is str else "no message"
            self._heap.memory.pay_for_string(len(cause))
            raise FinalError(f"error in __gc metamethod ({cause})") from None
