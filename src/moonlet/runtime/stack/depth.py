"""How much of Python's stack a call may still use."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from types import GeneratorType
    from typing import Protocol

    from moonlet.dialects import Dialect
    from moonlet.runtime.limits.memory import Memory
    from moonlet.runtime.limits.meter import Meter
    from moonlet.runtime.tables.table import Table
    from moonlet.runtime.values import Realm, Value

    class StateView(Protocol):
        """What the rest of the runtime needs of a state."""

        dialect: Dialect
        meter: Meter
        memory: Memory
        allocate: Callable[[int], None]
        realm: Realm
        has_other_realms: bool
        raw_set: Callable[[Table, Value, Value], None]

        @property
        def stack(self) -> PythonStack: ...

        def running_realm(self) -> Realm: ...

        def metafield(self, value: Value, name: str) -> Value: ...

        def notice_weak_mode(self) -> bool: ...


# Python frames that one call from the host may stack up before it unwinds them into records. With the
# library's and the JIT's own frames this fits in what a host that is 800 frames deep has left.
DEFAULT_ROOM = 100
_FRAMES_PER_NATIVE_CALL = 4


class Depth:
    """A position on the Python stack, passed down through every call. `room` is how many frames may follow.

    A compiled function takes `depth.deeper`. The deepest lacks that attribute, so the step down is its own
    overflow check. Other code tests `room` and passes on `inner`, which allows for its helpers.
    """

    __slots__ = ("deeper", "inner", "room", "state")
    deeper: Depth
    inner: Depth
    room: int
    state: StateView


class PythonStack:
    """One state's share of it. `depths` is indexed by room."""

    __slots__ = (
        "barriers",
        "checked_height",
        "depths",
        "entry",
        "has_closables",
        "most_waiting",
        "no_room",
        "trampolines",
        "widest_frame",
    )

    def __init__(self, state: StateView, room: int) -> None:
        depths = [Depth() for _ in range(room + 1)]
        inner_depths = [depths[0]] * _FRAMES_PER_NATIVE_CALL + depths
        previous = depths[0]
        for index, depth in enumerate(depths):
            depth.state = state
            depth.room = index
            depth.inner = inner_depths[index]
            depth.deeper = previous
            previous = depth
        del depths[0].deeper
        self.depths: Sequence[Depth] = depths
        self.no_room = depths[0]
        # Where a call from Python starts. Whoever calls out to the host sets it for that time.
        self.entry = depths[-1]
        # Calls from Python that are under way, one inside another.
        self.barriers = 0
        # Whether a variable has ever needed closing. Until then no error has to look for one.
        self.has_closables = False
        # For deep recursion: the callers that wait off the stack, how many may, and the most slots that one stands for.
        self.trampolines: tuple[Sequence[GeneratorType[Value, Value, Value]], ...] = ()
        self.most_waiting = 0
        self.widest_frame = 1
        # For native code: the slots in use on Lua's stack when its limit was last checked.
        self.checked_height = 0
