"""A Lua state: one heap, with everything that scripts in it share."""

from __future__ import annotations

from _weakref import ref

from moonlet.dialects import LUA_53, Dialect
from moonlet.runtime.gc.collector import Collector
from moonlet.runtime.gc.roots import with_resumers
from moonlet.runtime.limits.memory import Memory
from moonlet.runtime.limits.meter import Meter
from moonlet.runtime.limits.sizes import SLOT_SIZE, TABLE_SIZE
from moonlet.runtime.stack import depth
from moonlet.runtime.stack.frames import FINALIZER, LuaFrame
from moonlet.runtime.stack.walking import thread_frames
from moonlet.runtime.tables.access import raw_set, raw_set_double
from moonlet.runtime.tables.table import Table, new_table
from moonlet.runtime.values import (
    RUNNING,
    Closure,
    Frame,
    LightUserdata,
    Realm,
    Results,
    Thread,
    Userdata,
    Value,
    type_name,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
    from typing import Any, Protocol

    from moonlet.bytecode.prototype import Prototype
    from moonlet.compiler.loader import FailedChunk
    from moonlet.runtime.code_cache import KindOfState
    from moonlet.runtime.tables.node_layout import NodeLayout
    from moonlet.runtime.values import Routine

    # To the packages that use the runtime, the state of a depth is a whole one.
    class Depth(depth.Depth):
        deeper: Depth
        inner: Depth
        state: State

    class PythonStack(depth.PythonStack):
        depths: Sequence[Depth]
        entry: Depth
        no_room: Depth

    class Engine(Protocol):
        """What the runtime needs from the interpreter."""

        def instantiate(self, state: State, prototype: Prototype) -> Closure: ...

        def deoptimise_coroutine(self, state: State, thread: Thread) -> None: ...

        def enter(self, state: State, function: Value, arguments: Sequence[Value], reason: str = ...) -> Results: ...

    class Jit(Protocol):
        """What the interpreter, the library and the runtime need from the JIT."""

        threshold: int
        nodes_compiled: int
        has_probes: bool
        forced_failures: Iterator[bool] | None
        after_native_batch: Callable[[], None] | None

        def function_is_hot(self, function: Closure) -> None: ...

        def replace_on_stack(self, frame: LuaFrame, depth: Depth) -> LuaFrame | None: ...

        def begin_slice(self, seconds: float) -> None: ...

        def end_slice(self) -> None: ...

        def share_compiled_code(self, routines: Iterable[Routine]) -> None: ...

        def notice_yield(self, top: Frame | None) -> None: ...

        def notice_overflow(self, top: Frame | None, unwound: int) -> None: ...

        def distrust_upvalues(self) -> bool: ...

        def distrust_metatables(self) -> bool: ...

        def discard(self, is_dead: Callable[[object], bool] | None = None) -> None: ...

        def report(self) -> str: ...

else:
    PythonStack = depth.PythonStack


class State:
    """With a `layout`, its tables are PUC-Rio's."""

    def __init__(
        self,
        engine: Engine,
        room: int = depth.DEFAULT_ROOM,
        layout: NodeLayout | None = None,
        dialect: Dialect = LUA_53,
    ) -> None:
        self.dialect = dialect
        self.engine = engine
        self.jit: Jit | None = None
        self.shares_code = True
        self.bytes_cached = 0  # What its scripts have added to the code cache.
        self.kind: KindOfState | None = None  # Known from its first shared routine on, so never without `shares_code`.
        # The last that did not compile. The error may take any way to whoever reports it, as through `require` or
        # `assert`, and the source does not go with it.
        self.failed_chunk: FailedChunk | None = None
        self.stack = PythonStack(self, room)
        self.meter = Meter()
        self.memory = Memory(self.meter)
        self.allocate: Callable[[int], None] = self.memory.allocate
        self.charge = self.memory.charge
        self.make_table: Callable[[int, int], Table] = new_table if layout is None else layout.make_table
        # For a key that may be a float.
        self.raw_set: Callable[[Table, Value, Value], None] = raw_set if dialect.has_integers else raw_set_double
        self.layout = layout
        self.strings = None if layout is None else layout.strings
        self.main_thread = self.thread = Thread(None, RUNNING)
        # Those of strings belong to the realms.
        self.type_metatables: dict[str, Table | None] = {}
        # Python objects that a library keeps per state, under the library's name.
        self.library_data: dict[str, Any] = {}
        self.collector = Collector(self)
        self.has_other_realms = False
        self.has_joined_upvalues = False  # A state that is restored from this one must tell its JIT.
        # Those whose string metatable a script has had, and so may change. The state does not keep them alive.
        self.realms_with_shown_strings: set[ref[Realm]] = set()
        self.realm = self.new_realm(is_main=True)
        if layout is not None:
            self.collector.watch()  # Only a collection takes dead strings out of the string table.

    @property
    def globals(self) -> Table:
        """Those of the main realm, as are `loaded` and `registry`."""
        table: Table = self.realm.globals
        return table

    @property
    def loaded(self) -> Table:
        table: Table = self.realm.loaded
        return table

    @property
    def registry(self) -> Table:
        table: Table = self.realm.registry
        return table

    def globals_of(self, thread: Thread) -> Table:
        table: Table = self.realm.globals_of(thread)
        return table

    def new_realm(self, is_main: bool = False) -> Realm:
        """One with no libraries."""
        self.has_other_realms |= not is_main
        realm = Realm(is_main)
        realm.globals = self.new_table()
        realm.registry = self.new_list([self.main_thread, realm.globals])
        realm.loaded = self.new_table()
        raw_set(realm.registry, "_LOADED", realm.loaded)
        return realm

    def show_string_metatable(self, realm: Realm) -> Value:
        if not realm.is_main:
            self.realms_with_shown_strings.add(ref(realm, self.realms_with_shown_strings.discard))
        return realm.string_metatable

    def running_realm(self) -> Realm:
        """That of the innermost Lua function. This reads the stack, so fast paths ask their routine instead."""
        for thread in with_resumers(self.thread) if self.has_other_realms else ():
            for frame in thread_frames(self, thread, in_outline=True):
                if type(frame) is LuaFrame:
                    return frame.function.routine.realm
        return self.realm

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
                raw_set(table, name, value)
        return table

    def metatable_of(self, value: Value) -> Table | None:
        if isinstance(value, Table):
            return value.meta
        metatable: Table | None
        if type(value) is Userdata:
            metatable = value.metatable
        elif type(value) is str:
            metatable = self.running_realm().string_metatable
        else:
            metatable = self.type_metatables.get(_metatable_slot(value))
        return metatable

    def set_metatable(self, value: Value, metatable: Table | None) -> bool:
        """Returns True if the caller must raise `DeoptimiseAll`."""
        if isinstance(value, Table):
            value.meta = metatable
        elif type(value) is Userdata:
            value.metatable = metatable
        else:
            if type(value) is str:
                self.running_realm().string_metatable = metatable
            else:
                self.type_metatables[_metatable_slot(value)] = metatable
            return type(value) in (str, int, float) and self.jit is not None and self.jit.distrust_metatables()
        return metatable is not None and self.collector.notice_metatable(value, metatable)

    def metafield(self, value: Value, name: str) -> Value:
        metatable = value.meta if type(value) is Table else self.metatable_of(value)
        return None if metatable is None else metatable.hash.get(name)

    def notice_weak_mode(self) -> bool:
        """A `__mode` has been stored. Returns True if the caller must raise `DeoptimiseAll`."""
        return self.collector.watch()

    def discard_compiled_code(self, is_dead: Callable[[object], bool] | None = None) -> bool:
        """All of it, or what holds on to something that `is_dead`. Returns whether any may still be running."""
        if self.jit is not None:
            self.jit.discard(is_dead)
        return self.jit is not None

    def deoptimise_coroutine(self, thread: Thread) -> None:
        self.engine.deoptimise_coroutine(self, thread)

    def call_finalizer(self, finalizer: Value, value: Value) -> None:
        self.engine.enter(self, finalizer, (value,), FINALIZER)


def _metatable_slot(value: Value) -> str:
    return "light userdata" if type(value) is LightUserdata else type_name(value)
