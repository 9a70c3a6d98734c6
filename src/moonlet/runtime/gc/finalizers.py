"""The values that have a `__gc`, from `setmetatable` until it has run."""

from __future__ import annotations

from collections import deque

from moonlet.runtime.signals import FinalError, ScriptError
from moonlet.runtime.values import Closure, Userdata, Value, is_function

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from moonlet.runtime.gc.marking import Marker
    from moonlet.runtime.gc.roots import Heap
    from moonlet.runtime.tables.table import Table


class Finalizers:
    def __init__(self, heap: Heap) -> None:
        self._heap = heap
        self.registered: dict[Value, None] = {}  # In the order of their marking for finalization.
        self.doomed: deque[Value] = deque()
        self.are_running = False
        self.is_closed = False
        # Given the pieces of a message, where errors become warnings.
        self.warn: Callable[..., None] | None = None

    def wants(self, value: Value, metatable: Table) -> bool:
        """Whether to register a value that has just been given this metatable."""
        return metatable.hash.get("__gc") is not None and not self.is_closed

    def has_work(self) -> bool:
        return bool(self.registered or self.doomed)

    def held(self) -> list[Value]:
        """What Python cannot free until a collection has found it dead."""
        return [*self.registered]

    def rescue_dead(self, marker: Marker) -> None:
        """Once all that is live is marked: doom and mark the dead that are registered, and clear weak values."""
        marker.weak.clear_dead_values()
        dead = marker.marks.dead_among(self.registered)
        self.doom(dead)
        marker.mark(dead)
        marker.weak.clear_dead_values()

    def doom(self, dead: list[Value]) -> None:
        """Queue the finalizers of these registered values, newest first. The values live until then."""
        registered = self.registered
        for value in dead:
            del registered[value]
        self.doomed += reversed(dead)

    def run(self) -> None:
        """An error that is raised leaves the rest queued."""
        heap, doomed = self._heap, self.doomed
        errors = heap.dialect.finalizer_errors
        while doomed:
            value = doomed.popleft()
            finalizer = heap.metafield(value, "__gc")
            # Only 5.3, which wraps errors, passes over a finalizer that is not a function.
            if finalizer is None or (errors == "wrapped" and not is_function(finalizer)):
                continue
            try:
                heap.call_finalizer(finalizer, value)
            except ScriptError as error:
                if errors == "warning":
                    self._warn_of(error.value, finalizer)
                elif self._may_fail_running_code(finalizer):
                    if errors == "raised":
                        raise
                    cause = error.value if type(error.value) is str else "no message"
                    heap.memory.pay_for_string(len(cause))
                    raise FinalError(f"error in __gc metamethod ({cause})") from None

    def _may_fail_running_code(self, finalizer: Value) -> bool:
        """One party's finalizer must not fail another's call. A library function could be any party's."""
        heap = self._heap
        if not heap.has_other_realms:
            return True
        return type(finalizer) is Closure and finalizer.routine.realm is heap.running_realm()

    def _warn_of(self, problem: Value, finalizer: Value) -> None:
        if self.warn is not None:
            cause = problem if type(problem) is str else "error object is not a string"
            was_called = is_function(finalizer) or self._heap.metafield(finalizer, "__call") is not None
            self.warn("error in __gc (", cause, ")" if was_called else " (metamethod '__gc'))")


class UserdataFinalizers(Finalizers):
    """Lua 5.1's, for userdata only. A proxy's `__gc` is looked up when it dies, and runs at most once."""

    def __init__(self, heap: Heap) -> None:
        super().__init__(heap)
        self.finalized: dict[int, Value] = {}  # By id, until they are found dead again.

    def wants(self, value: Value, metatable: Table) -> bool:
        if type(value) is not Userdata:
            return False
        if value.payload is None:
            return id(value) not in self.finalized and not self.is_closed
        # An object of the host's is not held without need, and counts as new each time that it is passed in.
        self.finalized.pop(id(value), None)
        return super().wants(value, metatable)

    def has_work(self) -> bool:
        return bool(self.finalized) or super().has_work()

    def held(self) -> list[Value]:
        return [*self.registered, *self.finalized.values()]

    def rescue_dead(self, marker: Marker) -> None:
        """A weak table loses a finalized userdata even while it lives, but keeps what only that userdata holds."""
        marks, dead = marker.marks, []
        for value in marks.dead_among(self.registered):
            if self._heap.metafield(value, "__gc") is None:
                del self.registered[value]
            else:
                dead.append(value)
        self.doom(dead)
        marker.mark(dead)
        self.finalized = {id(value): value for value in (*self.finalized.values(), *dead) if not marks.is_dead(value)}
        marker.weak.clear_dead_values(self.finalized)
