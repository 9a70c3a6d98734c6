"""What is alive, and why.

The collector's marker only needs to know whether an object is reachable. This walk follows the same
references, breadth first, and remembers by which one it came.
"""

from __future__ import annotations

import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from heapq import nlargest
from typing import TYPE_CHECKING

from moonlet.inspect.labels import label, printable, site_label, site_of
from moonlet.runtime.gc.marks import is_collectable
from moonlet.runtime.gc.roots import with_resumers
from moonlet.runtime.limits import sizes
from moonlet.runtime.stack.frames import LuaFrame
from moonlet.runtime.stack.registers import registers_in_use
from moonlet.runtime.stack.walking import thread_frames
from moonlet.runtime.tables.access import raw_items
from moonlet.runtime.tables.metatables import MODE, weakness
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import Closure, Frame, Native, Thread, Userdata, Value, type_name

if TYPE_CHECKING:
    from moonlet.dialects import Dialect
    from moonlet.runtime.state import State

# A reference is named by its text, or by a 1-tuple of the key that it is under, which is cheaper to make.
_Edge = str | tuple[Value]
_Reference = tuple[_Edge, Value]

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,39}")
_KEPT_EDGES = 10
_ENVIRONMENT = "<environment>"


@dataclass(frozen=True)
class TypeTotal:
    type: str
    count: int
    bytes: int


@dataclass(frozen=True)
class LargeTable:
    """`held_bytes` adds everything whose own path leads through this table."""

    path: str
    entries: int
    bytes: int
    held_bytes: int


@dataclass(frozen=True)
class HeapView:
    bytes: int
    types: list[TypeTotal]
    largest_tables: list[LargeTable]


@dataclass(slots=True)
class _Found:
    value: Value
    holder: _Found | None
    edge: _Edge
    size: int
    held_size: int


def view_heap(state: State, top: int, host_name: str = "(host)") -> HeapView:
    walk = _Walk(state)
    # One root at a time, so that a path from the globals wins over a shorter one from the host.
    for edge, root in _roots(state, host_name):
        walk.start_at(edge, root)
    counts: Counter[str] = Counter()
    totals: Counter[str] = Counter()
    for found in reversed(walk.found.values()):
        counts[type_name(found.value)] += 1
        totals[type_name(found.value)] += found.size
        if found.holder is not None:
            found.holder.held_size += found.held_size
    tables = (found for found in walk.found.values() if isinstance(found.value, Table))
    return HeapView(
        bytes=totals.total(),
        types=[TypeTotal(kind, counts[kind], size) for kind, size in totals.most_common()],
        largest_tables=[
            LargeTable(_path(found, state.dialect), sum(1 for _ in raw_items(found.value)), found.size, found.held_size)
            for found in nlargest(top, tables, key=lambda found: (found.size, found.held_size))
        ],
    )


def _roots(state: State, host_name: str) -> Iterator[_Reference]:
    yield "_G", state.globals
    yield "(registry)", state.registry
    yield "(metatable of string)", state.realm.string_metatable
    for kind, metatable in state.type_metatables.items():
        yield f"(metatable of {kind})", metatable
    for thread in with_resumers(state.thread):
        yield "(running coroutine)", thread
    for source in state.collector.host_roots:
        yield from ((host_name, value) for value in list(source()))


class _Walk:
    def __init__(self, state: State) -> None:
        self._state = state
        # By id, holders before what they hold.
        self.found: dict[int, _Found] = {}
        self._queue: deque[_Found] = deque()
        # By the id of a key not yet found, the entries that weak-keyed tables have under it.
        self._waiting: dict[int, list[tuple[_Found, Value]]] = {}

    def start_at(self, edge: _Edge, root: Value) -> None:
        self._reach(None, edge, root)
        while self._queue:
            found = self._queue.popleft()
            for table, value in self._waiting.pop(id(found.value), ()):
                self._reach(table, (found.value,), value)
            for edge, value in self._references(found):
                self._reach(found, edge, value)

    def _reach(self, holder: _Found | None, edge: _Edge, value: Value) -> None:
        if isinstance(value, Frame):  # Of a call from the host that is awaiting.
            for variable, content in _variables([value]):
                self._reach(holder, f"{edge}{variable}", content)
        elif isinstance(value, (tuple, list, deque)):
            for item in value:
                self._reach(holder, edge, item)
        elif (type(value) is str or is_collectable(value)) and id(value) not in self.found:
            size = _size(value)
            found = self.found[id(value)] = _Found(value, holder, edge, size, size)
            if type(value) is not str:
                self._queue.append(found)

    def _references(self, found: _Found) -> Iterator[_Reference]:
        value, has_environments = found.value, self._state.dialect.has_function_environments
        if isinstance(value, Table):
            yield "<metatable>", value.meta
            yield from self._entries(found)
        elif type(value) is Closure:
            edges = [f"<upvalue {printable(origin.name or '?')}>" for origin in value.routine.prototype.upvalues]
            if has_environments and edges:
                edges[0] = _ENVIRONMENT
            yield from zip(edges, (upvalue.value for upvalue in value.upvalues), strict=True)
            if not value.routine.realm.is_main:
                yield "<libraries>", value.routine.realm.tables()
        elif type(value) is Native:
            yield "<upvalue>", value.upvalues
        elif type(value) is Userdata:
            yield "<metatable>", value.metatable
            yield _ENVIRONMENT if has_environments else "<user value>", value.user_value
        else:
            yield _ENVIRONMENT, value.globals
            yield "<hook>", value.hook and value.hook.function
            yield from _variables(thread_frames(self._state, value))

    def _entries(self, found: _Found) -> Iterator[_Reference]:
        weak_keys, weak_values = weakness(self._state.metafield(found.value, MODE))
        for key, value in raw_items(found.value):
            is_key_weak = weak_keys and is_collectable(key)
            if not is_key_weak:
                yield "<key>", key
            if weak_values and is_collectable(value):
                continue
            if is_key_weak and id(key) not in self.found and self._state.dialect.has_ephemerons:
                self._waiting.setdefault(id(key), []).append((found, value))
            else:
                yield (key,), value


def _variables(frames: Iterable[Frame]) -> Iterator[_Reference]:
    above = None
    for frame in frames:
        if type(frame) is LuaFrame:
            names = frame.function.routine.prototype.locals_at(frame.pc)
            place = site_label(site_of(frame))
            for register, value in enumerate(frame.registers[: registers_in_use(frame, above)]):
                variable = f"local {printable(names[register])}" if register < len(names) else "temporary"
                yield f"<{variable} at {place}>", value
            yield f"<... at {place}>", frame.varargs
            yield f"<function at {place}>", frame.function
        else:
            yield "<stack>", list(frame.roots())
        above = frame


def _size(value: Value) -> int:
    """As the collector counts it, with the numbers in a table as part of that table."""
    if type(value) is str:
        return sizes.STRING_SIZE + len(value)
    if isinstance(value, Table):
        numbers = sum(type(item) in (int, float) for item in value.array)
        numbers += sum(type(item) in (int, float) for entry in value.hash.items() for item in entry)
        slots = sizes.ARRAY_SLOT_SIZE * len(value.array) + sizes.HASH_SLOT_SIZE * len(value.hash)
        return sizes.TABLE_SIZE + slots + sizes.NUMBER_SIZE * numbers
    return {Userdata: sizes.USERDATA_SIZE, Thread: sizes.THREAD_SIZE}.get(type(value), sizes.FUNCTION_SIZE)


def _path(found: _Found | None, dialect: Dialect) -> str:
    edges: list[_Edge] = []
    while found is not None:
        edges.append(found.edge)
        found = found.holder
    edges.reverse()
    if len(edges) > 3 * _KEPT_EDGES:
        edges[_KEPT_EDGES:-_KEPT_EDGES] = [f"<{len(edges) - 2 * _KEPT_EDGES} more>"]
    return "".join(edge if isinstance(edge, str) else _subscript(edge[0], dialect) for edge in edges)


def _subscript(key: Value, dialect: Dialect) -> str:
    return f".{key}" if type(key) is str and _NAME.fullmatch(key) else f"[{label(key, dialect)}]"
