"""A Lua state: one heap, with everything that scripts in it share."""

from __future__ import annotations

from moonlet.runtime.collector import Collector
from moonlet.runtime.meter import Meter
from moonlet.runtime.sizes import SLOT_SIZE, TABLE_SIZE
from moonlet.runtime.table import Table
from moonlet.runtime.values import RUNNING, Closure, LightUserdata, Native, Results, Thread, Userdata, Value, type_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import Any, Protocol

    from moonlet.bytecode.prototype import Prototype
    from moonlet.runtime.frames import Frame, LuaFrame
    from moonlet.runtime.string_table import StringTable

    class Engine(Protocol):
        """What the runtime needs from the interpreter above it."""

        def instantiate(self, state: State, prototype: Prototype) -> Closure: ...

        def settle(self, state: State, thread: Thread) -> None: ...

        def enter(self, state: State, function: Value, arguments: Sequence[Value], reason: str = ...) -> Results: ...

    class Jit(Protocol):
        """What the interpreter and the runtime need from the JIT above them."""

        threshold: int

        def function_is_hot(self, function: Closure) -> None: ...

        def loop_is_hot(self, frame: LuaFrame, level: Level) -> LuaFrame | None: ...

        def notice_yield(self, top: Frame | None) -> None: ...

        def discard_all(self) -> None: ...

        def release_dead(self, is_dead: Callable[[object], bool]) -> None: ...

        def report(self) -> str: ...


# Python frames that one call from the host may stack up before it unwinds them into records. With the
# library's and the JIT's own frames this fits in what a host that is 800 frames deep has left.
DEFAULT_ROOM = 100

_LARGE = 1 << 16
_FRAMES_PER_NATIVE_CALL = 4


class Level:
    """A position on the Python stack, passed down through every call.

    A compiled function takes `level.deeper`. The last level lacks that attribute, so the step down is
    its own overflow check. Other code tests `room` and passes on `inner`, which allows for its helpers.
    """

    __slots__ = ("deeper", "inner", "room", "state")
    deeper: Level
    inner: Level
    room: int
    state: State


def _make_levels(state: State, room: int) -> list[Level]:
    levels = [Level() for _ in range(room + 1)]
    for index, level in enumerate(levels):
        level.state = state
        level.room = index
        level.inner = levels[index - _FRAMES_PER_NATIVE_CALL if index > _FRAMES_PER_NATIVE_CALL else 0]
        if index:
            level.deeper = levels[index - 1]
    return levels


class State:
    def __init__(
        self, engine: Engine, room: int = DEFAULT_ROOM, make_table: Callable[[int, int], Table] = Table.presized
    ) -> None:
        self.engine = engine
        self.jit: Jit | None = None
        self.levels = _make_levels(self, room)
        # Where a call from Python starts. Whoever calls out to the host lowers it for that time.
        self.level = self.levels[-1]
        self.make_table = make_table
        self.strings: StringTable | None = None  # Only a state with a hash seed has one.
        self.meter = Meter()
        # Bytes that may be allocated before the collector next looks. It is here for the sake of fast paths.
        self.credit = 0
        self.collector = Collector(self)
        # What compiled code must do. Steps are off only where nothing reads them.
        self.counts_steps = False
        self.counts_allocation = False
        self.upvalues_are_stable = True
        self.barrier_depth = 0
        self.main_thread = self.thread = Thread(None, RUNNING)
        self.type_metatables: dict[str, Table | None] = {}
        self.globals = self.new_table()
        self.registry = self.new_list([self.main_thread, self.globals])
        self.loaded = self.new_table()
        self.registry.raw_set("_LOADED", self.loaded)
        # Python objects that a library keeps per state, under the library's name.
        self.library_data: dict[str, Any] = {}

    def new_table(self, array_size: int = 0, hash_size: int = 0) -> Table:
        self.allocate(TABLE_SIZE + SLOT_SIZE * (array_size + hash_size))
        return self.make_table(array_size, hash_size)

    def new_list(self, values: Sequence[Value], hash_size: int = 0) -> Table:
        table = self.new_table(len(values), hash_size)
        if values:
            table.array[1:] = values
        return table

    def new_record(self, fields: Mapping[str, Value]) -> Table:
        table = self.new_table(0, len(fields))
        if type(table) is Table:
            table.hash.update(fields)
        else:
            for name, value in fields.items():
                table.raw_set(name, value)
        return table

    def allocate(self, size: int) -> None:
        """Pay for `size` bytes before taking them. This may end the call, but never runs Lua code."""
        self.credit -= size
        if self.credit < 0:
            self.collector.enforce_limit(size)
        if size > _LARGE:
            self.meter.expect_strings_of(size)

    def charge(self, steps: int, size: int = 0) -> None:
        """Pay for library work before doing it: `steps`, and `size` bytes of new data."""
        if steps:
            self.meter.charge(steps)
        self.credit -= size
        if self.credit < 0 or size > _LARGE:
            self.credit += size
            self.allocate(size)

    def start_counting_allocation(self) -> bool:
        """Returns True if running code does not count yet, in which case the caller raises `Settle`."""
        if self.counts_allocation:
            return False
        self.counts_allocation = True
        return self.discard_compiled_code()

    def discard_compiled_code(self) -> bool:
        """For when something that it takes for granted has changed. True if the caller must raise `Settle`."""
        if self.jit is not None:
            self.jit.discard_all()
        return self.jit is not None

    def metatable_of(self, value: Value) -> Table | None:
        if isinstance(value, Table):
            return value.meta
        if type(value) is Userdata:
            return value.metatable
        return self.type_metatables.get(_metatable_slot(value))

    def set_metatable(self, value: Value, metatable: Table | None) -> bool:
        """Returns True if the caller must raise `Settle`; see `start_counting_allocation`."""
        if isinstance(value, Table):
            value.meta = metatable
        elif type(value) is Userdata:
            value.metatable = metatable
        else:
            self.type_metatables[_metatable_slot(value)] = metatable
            return type(value) in (str, int, float) and self.discard_compiled_code()
        return metatable is not None and self.collector.notice_metatable(value, metatable)

    def metafield(self, value: Value, name: str) -> Value:
        metatable = value.meta if type(value) is Table else self.metatable_of(value)
        return None if metatable is None else metatable.hash.get(name)


def _metatable_slot(value: Value) -> str:
    return "light userdata" if type(value) is LightUserdata else type_name(value)


def is_function(value: Value) -> bool:
    return type(value) is Closure or type(value) is Native
