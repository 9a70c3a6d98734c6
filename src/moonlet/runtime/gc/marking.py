"""One mark phase: what is reachable, and how big it is. Marking changes nothing."""

from __future__ import annotations

from itertools import takewhile

from moonlet.runtime.calls.closing import Closing
from moonlet.runtime.gc import scratch
from moonlet.runtime.gc.leftovers import Leftovers
from moonlet.runtime.gc.marks import Marks
from moonlet.runtime.gc.roots import roots_of
from moonlet.runtime.gc.weak import WeakEntries
from moonlet.runtime.limits import sizes
from moonlet.runtime.limits.sizes import ARRAY_SLOT_SIZE, HASH_SLOT_SIZE, TABLE_SIZE
from moonlet.runtime.stack.frames import LuaFrame, NativeFrame
from moonlet.runtime.stack.registers import registers_in_use
from moonlet.runtime.stack.suspendable import Suspendable, chain_frames
from moonlet.runtime.stack.walking import live_frames, live_variables
from moonlet.runtime.tables.metatables import MODE, weakness
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import Closure, Frame, Native, Realm, Routine, Thread, Upvalue, Userdata, Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from moonlet.bytecode.prototype import Prototype
    from moonlet.runtime.calls.host_functions import HostFunction
    from moonlet.runtime.gc.roots import Heap

_WORK_BETWEEN_CLOCK_CHECKS = 4096
# A library function may hold the array of a table. One as long as this is marked, so that it is not counted twice.
_LONG_ARRAY = 256
# Small tables are many, so the contents of this much of them are shaded together.
_WORK_IN_A_GROUP = 1024


class Marker:
    def __init__(self, heap: Heap) -> None:
        self._heap = heap
        self.size = 0
        # Lua's objects and table entries. The rest is left out, because it depends on the tier that has run.
        self.work = 0
        self.marks = Marks()
        self.weak = WeakEntries(self.marks, heap.dialect.has_ephemerons)
        self.leftovers = Leftovers()
        self._clock_due = _WORK_BETWEEN_CLOCK_CHECKS
        self._gray: list[object] = []
        self._scratch: list[object] = []
        self._arrays: set[int] = set()
        self._number_size = sizes.NUMBER_SIZE
        self._running_callbacks: list[NativeFrame] = []
        self._ended_stacks: list[object] = []  # The origins of the errors that wait for `__close` handlers.
        # By the id of a `__mode`, which may be long and shared by many tables.
        self._weaknesses: dict[int, tuple[bool, bool]] = {}

    def mark_heap(self, more_roots: Iterable[object]) -> None:
        heap = self._heap
        self._running_callbacks = self._shade_frames(live_frames(heap))
        self.mark([*roots_of(heap), *more_roots])
        if heap.strings is not None:
            # Scripts cannot observe this, and a memory limit needs it even while the collector is stopped.
            heap.strings.sweep(value for value in self.marks.by_id.values() if type(value) is str)
            self.size += heap.strings.size_in_bytes()

    def mark(self, values: Iterable[object]) -> None:
        self._shade(values)
        gray, waiting = self._gray, self.weak.waiting
        visits = 0
        while gray or self._scratch:
            if not gray:
                self._visit_scratch(self._scratch.pop())
            elif isinstance(gray[-1], Table):
                self._visit_tables()
            else:
                item = gray.pop()
                if waiting and id(item) in waiting:
                    self._shade(waiting.pop(id(item)))
                self._visit(item)
            visits += 1
            if self.work + visits > self._clock_due:
                self._clock_due = self.work + _WORK_BETWEEN_CLOCK_CHECKS
                visits = 0
                self._heap.meter.check_clock()

    def mark_running_natives(self) -> None:
        """What they hold besides Lua's values. Only the memory limit needs this."""
        # One callback holds little more than the script does, but they can nest.
        for frame in self._running_callbacks[1:]:
            callback: HostFunction = frame.function.payload
            self.size += callback.size_of_copies(frame.arguments)
        self._number_size = 0  # Those of the library are nearly all copies from tables, which share them.
        self.mark(scratch.innermost_variables())
        self._number_size = sizes.NUMBER_SIZE

    def mark_ended_frames(self) -> None:
        """An error keeps the frames that it has ended, for its traceback. They are dead to Lua, but take up memory."""
        if not self._ended_stacks:
            return
        # A chain of ended frames goes on into those that still run.
        seen: set[Frame] = {frame for frame, _ in self.leftovers.frames}
        while self._ended_stacks:
            top = self._ended_stacks.pop()
            ended = [*takewhile(lambda frame: frame not in seen, chain_frames(top))] if isinstance(top, Frame) else []
            seen.update(ended)
            for frame in ended:
                if type(frame) is LuaFrame:
                    self.size += frame.size()
                    self.mark((frame.function, *frame.varargs, *frame.registers))
                else:
                    self.mark(frame.roots())
            self._heap.meter.check_clock()

    def keep_open_upvalues(self, coroutines: Iterable[Thread]) -> None:
        """As in lua5.3, what a dead coroutine's open upvalues hold outlives it by one collection."""
        for thread in coroutines:
            for frame in chain_frames(thread.top_frame):
                if type(frame) is LuaFrame and frame.open_upvalues:
                    self.mark(frame.open_upvalues.values())

    def mark_retained(self, values: Iterable[object]) -> None:
        """Go on to `values`, and to the garbage that Python cannot free until a collection lets go of it."""
        self.mark([*values, *live_variables(self._heap)])
        while held := [*self.leftovers.held(), *self.weak.take_dead_parts()]:
            self.leftovers = Leftovers()
            self.mark(held)

    def _shade(self, values: Iterable[object]) -> None:
        marked, gray, number_size = self.marks.by_id, self._gray, self._number_size
        size = 0
        for value in values:
            if value is None:
                continue
            kind = type(value)
            if kind is int or kind is float:
                size += number_size
            elif id(value) not in marked:
                marked[id(value)] = value
                if type(value) is str:
                    size += sizes.STRING_SIZE + len(value)
                elif kind is not Native or not value.is_light():  # type: ignore[attr-defined]
                    gray.append(value)
        self.size += size

    def _visit_tables(self) -> None:
        """A group of those that are on top of the gray stack."""
        gray, waiting = self._gray, self.weak.waiting
        contents: list[object] = []
        strong_metatable = None  # The last one that was found to have no weak mode.
        tables = slots = keys = work = 0
        while gray and tables + slots + keys < _WORK_IN_A_GROUP and isinstance(table := gray[-1], Table):
            del gray[-1]
            array, entries = table.array, table.hash
            tables += 1
            slots += len(array)
            keys += len(entries)
            if waiting and id(table) in waiting:
                contents += waiting.pop(id(table))
            if (notes := table.side_notes) is not None:
                self.size += HASH_SLOT_SIZE * len(notes.swept or ()) + ARRAY_SLOT_SIZE * len(notes.nils or ())
            if len(array) > _LONG_ARRAY:
                self._arrays.add(id(array))
            if table.meta is not None and table.meta is not strong_metatable:
                contents.append(table.meta)
                mode = table.meta.hash.get(MODE)
                if mode is not None and any(weak := self._weakness(mode)):
                    strong, entry_count = self.weak.strong_parts(table, *weak)
                    work += 2 * entry_count
                    contents += strong
                    continue
                strong_metatable = table.meta
            if len(array) > _LONG_ARRAY:
                self._shade(array)
            elif len(array) > 1:
                contents += array
            if entries:
                has_cleared = False
                for entry in entries.items():
                    if entry[1] is not None:
                        contents += entry
                        work += 2
                    else:
                        # A cleared key is not alive, but a string still takes up room until it is swept out.
                        has_cleared = True
                        if type(entry[0]) is str:
                            self.size += len(entry[0])
                if has_cleared:
                    self.weak.with_doubtful_keys.append(table)
        self.size += TABLE_SIZE * tables + ARRAY_SLOT_SIZE * slots + HASH_SLOT_SIZE * keys
        self.work += tables + slots + work
        self._shade(contents)

    def _weakness(self, mode: Value) -> tuple[bool, bool]:
        if id(mode) not in self._weaknesses:
            self._weaknesses[id(mode)] = weakness(mode)
        return self._weaknesses[id(mode)]

    def _visit_scratch(self, item: object) -> None:
        if id(item) not in self._arrays:
            size, parts = scratch.contents(item)
            self.size += size
            self._shade(parts)

    def _visit(self, item: object) -> None:
        self.work += type(item) in (Closure, Upvalue, Native, Userdata, Thread)
        if type(item) is Closure:
            self.size += sizes.FUNCTION_SIZE + 8 * len(item.upvalues)
            self._shade((item.routine, *item.upvalues))
        elif type(item) is Upvalue:
            self.size += sizes.UPVALUE_SIZE
            self._shade((item.value,))
            if item.registers is not None:
                self.leftovers.open_upvalues.append(item)
        elif type(item) is Routine:
            self.leftovers.routines.append(item)
            self._shade((item.realm, item.parent, *item.children.values()))
            if item.parent is None:
                self._count_chunk(item.prototype)
        elif type(item) is Native:
            self.size += sizes.FUNCTION_SIZE
            self._shade(item.upvalues or ())
            if type(item.payload) in (list, Realm, Thread):
                self._shade((item.payload,))
        elif type(item) is Realm:
            self._shade((*item.tables(), item.library_data.get("package")))
        elif type(item) is Userdata:
            self.size += sizes.USERDATA_SIZE
            self._shade((item.metatable, item.user_value))
        elif type(item) is Thread:
            self.size += sizes.THREAD_SIZE
            self._shade((item.hook and item.hook.function, item.globals, item.error))
            self._shade_frames(chain_frames(item.top_frame))
            if isinstance(item.top_frame, Suspendable):
                self.size += item.top_frame.size()
                self.leftovers.compiled_coroutines.append(item)
        else:
            self._scratch.append(item)

    def _count_chunk(self, main: Prototype) -> None:
        """Once for each load, so that the size does not depend on whether the loads share it."""
        source = None
        for prototype in sizes.functions_in(main):
            self.size += sizes.size_of_prototype(prototype)
            if prototype.source is not source:
                source = prototype.source
                self.size += len(source or "")
            self.work += 1 + len(prototype.constants)
            self._shade(prototype.constants)

    def _shade_frames(self, frames: Iterable[Frame]) -> list[NativeFrame]:
        """Returns those that are the host's callbacks."""
        callbacks = []
        above: Frame | None = None
        for number, frame in enumerate(frames, 1):
            if type(frame) is LuaFrame:
                in_use = registers_in_use(frame, above)
                self.leftovers.frames.append((frame, in_use))
                self.size += frame.size()
                self._shade((frame.function, *frame.varargs, *frame.registers[:in_use]))
            else:
                self._shade(frame.roots())
                if type(frame) is NativeFrame and frame.function.routine.calls_host:
                    callbacks.append(frame)
                elif isinstance(frame, Closing) and frame.error is not None:
                    self._ended_stacks += frame.error.origins
            above = frame
            if not number % _WORK_BETWEEN_CLOCK_CHECKS:
                self._heap.meter.check_clock()
        return callbacks
