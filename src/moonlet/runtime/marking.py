"""One mark phase: what is reachable, how big it is, and which weak entries have died."""

from __future__ import annotations

from collections import deque
from itertools import compress, count, islice

from moonlet.bytecode import opcodes as op
from moonlet.bytecode.effects import CALLS
from moonlet.runtime import sizes
from moonlet.runtime.frames import Frame, LuaFrame, NativeFrame
from moonlet.runtime.routine import Routine
from moonlet.runtime.stack import Suspendable, chain_frames, live_frames, live_variables, locals_of
from moonlet.runtime.table import Table
from moonlet.runtime.values import Closure, Native, Thread, Upvalue, Userdata, Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from moonlet.bytecode.prototype import Prototype
    from moonlet.runtime.state import State

_WORK_BETWEEN_CLOCK_CHECKS = 4096
_CONTAINERS = (tuple, list, deque)


def is_collectable(value: Value) -> bool:
    """Whether a weak table can lose it."""
    return isinstance(value, (Table, Closure, Userdata, Thread)) or (type(value) is Native and not value.is_light())


def registers_in_use(frame: LuaFrame, above: Frame | None) -> int:
    """How many of a frame's registers hold variables or pending values. `above` is the next frame in."""
    prototype = frame.function.routine.prototype
    opcode, a, _, c = op.decode(prototype.code[frame.pc])
    if isinstance(above, (LuaFrame, NativeFrame)) and opcode in CALLS:
        return a + 3 if opcode == op.TFORCALL else a
    if opcode in (op.NEWTABLE, op.CLOSURE):
        return max(a, len(prototype.locals_at(frame.pc)))
    if opcode == op.CONCAT:
        return c + 1
    if opcode in (op.FORLOOP, op.TFORCALL):
        return a + 3
    if above is None and prototype.lines and _starts_loop(prototype, frame.pc):
        return len(prototype.locals_at(frame.pc))
    return len(frame.registers)


def _starts_loop(prototype: Prototype, pc: int) -> bool:
    """Whether a backward jump goes to `pc`. No temporary is alive there."""
    return any(
        instruction & 63 in (op.JMP, op.TFORLOOP) and source + 1 + op.sbx(instruction) == pc
        for source, instruction in enumerate(islice(prototype.code, pc, None), pc)
    )


class Marker:
    def __init__(self, state: State) -> None:
        self._state = state
        self.size = 0
        # Objects and table entries. Routines are left out, because the tiers make them at different times.
        self.work = 0
        self._clock_due = _WORK_BETWEEN_CLOCK_CHECKS
        # By id. Holding the objects keeps their ids from being reused meanwhile.
        self._marked: dict[int, object] = {}
        self._gray: list[object] = []
        self._weak_values: list[Table] = []
        self._with_dead_keys: list[Table] = []
        # By the id of an unmarked key, the values that weak-keyed tables hold under it.
        self._waiting: dict[int, list[Value]] = {}
        self._routines: list[Routine] = []
        self._open_upvalues: list[Upvalue] = []
        self._frames: list[tuple[LuaFrame, int]] = []
        # Suspended in compiled code, whose variables may hold what is dead to Lua.
        self.compiled_coroutines: list[Thread] = []

    def is_dead(self, value: Value) -> bool:
        return id(value) not in self._marked and is_collectable(value)

    def is_unmarked(self, held: object) -> bool:
        """Whether something that a cache holds is dead, and could be keeping much memory in use."""
        is_large = type(held) in (Routine, Upvalue) or (type(held) is str and len(held) > sizes.BYTES_PER_STEP)
        return id(held) not in self._marked and (is_large or is_collectable(held))

    def mark_state(self, more_roots: Iterable[object]) -> None:
        state = self._state
        self._shade_frames(live_frames(state))
        thread: Thread | None = state.thread
        while thread is not None:
            self._shade((thread,))
            thread = thread.resumer
        self.mark([state.registry, state.globals, state.main_thread, *state.type_metatables.values(), *more_roots])
        if state.strings is not None:
            # Scripts cannot observe this, and a memory limit needs it even while the collector is stopped.
            state.strings.sweep(value for value in self._marked.values() if type(value) is str)
            self.size += state.strings.size_in_bytes()

    def mark(self, values: Iterable[object]) -> None:
        self._shade(values)
        gray = self._gray
        while gray:
            item = gray.pop()
            if self._waiting and id(item) in self._waiting:
                self._shade(self._waiting.pop(id(item)))
            if isinstance(item, Table):
                self._visit_table(item)
            else:
                self._visit(item)
            self.work += type(item) is not Routine
            if self.work > self._clock_due:
                self._clock_due = self.work + _WORK_BETWEEN_CLOCK_CHECKS
                self._state.meter.check_clock()

    def keep_open_upvalues(self, coroutines: Iterable[Thread]) -> None:
        """As in lua5.3, what a dead coroutine's open upvalues hold outlives it by one collection."""
        for thread in coroutines:
            for frame in chain_frames(thread.top_frame):
                if type(frame) is LuaFrame and frame.open_upvalues:
                    self.mark(frame.open_upvalues.values())

    def mark_retained(self, values: Iterable[object]) -> None:
        """Go on to `values`, and to the garbage that Python cannot free until a collection lets go of it."""
        self.mark([*values, *live_variables(self._state)])
        while self._with_dead_keys or self._frames or self._routines or self._open_upvalues:
            held: list[object] = []
            for routine in self._routines:
                held += [routine.last_closure, *filter(None, routine.targets)]
                held += routine.compilation.constants() if routine.compilation else ()
            while self.compiled_coroutines:
                top: Any = self.compiled_coroutines.pop().top_frame
                held += [value for frame in top.python_frames() for value in locals_of(frame).values()]
            for table in self._with_dead_keys:
                held += [part for parts in (table.array, *table.hash.items()) for part in parts if self.is_dead(part)]
            for frame, in_use in self._frames:
                held += frame.registers[in_use:]
            held += [upvalue.registers for upvalue in self._open_upvalues]
            self._with_dead_keys, self._frames, self._routines, self._open_upvalues = [], [], [], []
            self.mark(held)

    def clear_weak_values(self) -> None:
        while self._weak_values:
            table = self._weak_values.pop()
            for key in [key for key, value in table.raw_items() if self.is_dead(value)]:
                table.raw_set(key, None)

    def clear_dead_keys(self) -> None:
        for table in self._with_dead_keys:
            dead = [key for key, value in table.hash.items() if self._is_dead_key(key, value)]
            if dead:
                table.forget_keys(dead)

    def release_caches(self) -> None:
        """Drop the references that Lua does not count, so that Python can free what they hold."""
        for routine in self._routines:
            if self.is_dead(routine.last_closure):
                routine.last_closure = None
            for pc in compress(count(), routine.targets):
                if self.is_unmarked(routine.targets[pc]):
                    routine.targets[pc] = None
        for frame, in_use in self._frames:
            frame.registers[in_use:] = [None] * (len(frame.registers) - in_use)
        live_registers = {id(frame.registers) for frame, _ in self._frames}
        for upvalue in self._open_upvalues:
            if id(upvalue.registers) not in live_registers:
                upvalue.registers = None

    def _is_dead_key(self, key: Value, value: Value) -> bool:
        # A traversal holds the very object that is the key, so it cannot be at an unmarked string.
        return self.is_dead(key) or (value is None and type(key) is str and id(key) not in self._marked)

    def _shade(self, values: Iterable[object]) -> None:
        marked, gray = self._marked, self._gray
        size = 0
        for value in values:
            if value is None:
                continue
            kind = type(value)
            if kind is int or kind is float:
                size += sizes.NUMBER_SIZE
            elif id(value) not in marked:
                marked[id(value)] = value
                if type(value) is str:
                    size += sizes.STRING_SIZE + len(value)
                elif kind is not Native or not value.is_light():  # type: ignore[attr-defined]
                    gray.append(value)
        self.size += size

    def _visit_table(self, table: Table) -> None:
        entries = table.hash
        self.size += sizes.TABLE_SIZE + sizes.ARRAY_SLOT_SIZE * len(table.array) + sizes.HASH_SLOT_SIZE * len(entries)
        self.work += len(table.array)
        if table.meta is not None:
            self._shade((table.meta,))
            mode = table.meta.hash.get("__mode")
            if type(mode) is str and ("k" in mode or "v" in mode):
                self._visit_weak_table(table, "k" in mode, "v" in mode)
                return
        if len(table.array) > 1:
            self._shade(table.array)
        if entries:
            # A cleared key is not alive, but a string still takes up room until it is swept out.
            contents = [part for entry in entries.items() if entry[1] is not None for part in entry]
            self._shade(contents)
            self.work += len(contents)
            if len(contents) < 2 * len(entries):
                self._with_dead_keys.append(table)
                self.size += sum(len(key) for key, value in entries.items() if value is None and type(key) is str)

    def _visit_weak_table(self, table: Table, weak_keys: bool, weak_values: bool) -> None:
        self._with_dead_keys.append(table)
        if weak_values:
            self._weak_values.append(table)
        strong = []
        for key, value in table.raw_items():
            self.work += 2
            is_key_doubtful = weak_keys and self.is_dead(key)
            if not is_key_doubtful:
                strong.append(key)
            if weak_values and is_collectable(value):
                continue
            if is_key_doubtful:
                self._waiting.setdefault(id(key), []).append(value)
            else:
                strong.append(value)
        self._shade(strong)

    def _visit(self, item: object) -> None:
        if type(item) is Closure:
            self.size += sizes.FUNCTION_SIZE + 8 * len(item.upvalues)
            self._shade((item.routine, *item.upvalues))
        elif type(item) is Upvalue:
            self.size += sizes.UPVALUE_SIZE
            self._shade((item.value,))
            if item.registers is not None:
                self._open_upvalues.append(item)
        elif type(item) is Routine:
            self._routines.append(item)
            self._shade((item.parent, *item.children))
            self._count_prototype(item.prototype)
        elif type(item) is Native:
            self.size += sizes.FUNCTION_SIZE
            self._shade(item.upvalues or ())
            if type(item.payload) is list:
                self._shade((item.payload,))
        elif type(item) is Userdata:
            self.size += sizes.USERDATA_SIZE
            self._shade((item.metatable, item.user_value))
        elif type(item) is Thread:
            self.size += sizes.THREAD_SIZE
            self._shade((item.hook and item.hook.function,))
            self._shade_frames(chain_frames(item.top_frame))
            if isinstance(item.top_frame, Suspendable):
                self.compiled_coroutines.append(item)
        elif isinstance(item, _CONTAINERS):
            self.size += sizes.ARRAY_SLOT_SIZE * len(item)
            self._shade(item)

    def _count_prototype(self, root: Prototype) -> None:
        pending = [root]
        while pending:
            prototype = pending.pop()
            if id(prototype) not in self._marked:
                self._marked[id(prototype)] = prototype
                self.size += sizes.PROTOTYPE_SIZE + sizes.INSTRUCTION_SIZE * len(prototype.code)
                self.work += 1 + len(prototype.constants)
                self._shade((prototype.source, *prototype.constants))
                pending += prototype.children

    def _shade_frames(self, frames: Iterable[Frame]) -> None:
        above: Frame | None = None
        for number, frame in enumerate(frames, 1):
            if type(frame) is LuaFrame:
                in_use = registers_in_use(frame, above)
                self._frames.append((frame, in_use))
                self.size += sizes.FRAME_SIZE + sizes.ARRAY_SLOT_SIZE * len(frame.registers)
                self._shade((frame.function, frame.varargs, *frame.registers[:in_use]))
            else:
                self._shade(frame.roots())
            above = frame
            if not number % _WORK_BETWEEN_CLOCK_CHECKS:
                self._state.meter.check_clock()
