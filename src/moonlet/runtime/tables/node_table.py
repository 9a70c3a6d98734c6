"""Tables as PUC-Rio Lua lays them out, so that `pairs` and `#` give its very answers.

The array part has a fixed size between rehashes, and may hold nils anywhere. Nothing here may be made
faster by a change that moves a key to another node: where each key lands is what scripts observe.
"""

from __future__ import annotations

from functools import partial
from types import NoneType

from moonlet.runtime.limits.long_work import note_pass
from moonlet.runtime.signals import OperationError
from moonlet.runtime.tables.access import raw_get, raw_items
from moonlet.runtime.tables.node_array import DEAD_KEY, NO_NODE, NodeArray
from moonlet.runtime.tables.table import OtherLayout, best_array_size, first_filled, normal_key
from moonlet.runtime.values import TYPE_NAMES, Boolean, LightUserdata, Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from moonlet.runtime.tables.node_array import Placement


# What a table has just done, as it tells its observer, and the details that follow each.
SLOT_SET = "slot"  # key
VALUE_SET = "assignment"  # node
PLACED = "insertion"  # node
CHAINED = "collision"  # node, main position
EVICTED = "eviction"  # newcomer, node vacated, node moved to, the moved key's main position
FULL = "full"  # newcomer, number of keys, how many of them the array part will hold
RESIZED = "rehash"  # number of entries to put back
KEY_DIED = "dead key"  # node

_NEVER_COLLECTED = (NoneType, Boolean, int, float, LightUserdata)


class NodeTable(OtherLayout):
    __slots__ = ("observer", "serial_number")
    hash: NodeArray  # type: ignore[assignment]

    def __init__(self, layout: Placement, array_size: int, hash_size: int) -> None:
        self.array = [None] * (array_size + 1)
        self.hash = NodeArray(layout, hash_size)
        self.meta = self.side_notes = None
        self.observer: Callable[..., None] | None = None
        self.serial_number = 0  # Given when the table is first used as a key.

    def set(self, key: Value, value: Value) -> None:
        if type(key) is float or key is None:
            key = self.hash.layout.rules.stored_key(key)
        if type(key) is int and 0 < key < len(self.array):
            self.array[key] = value
            self._report(SLOT_SET, key)
        elif (node := self.hash.find(key)) != NO_NODE:
            self.hash.values[node] = value
            self._report(VALUE_SET, node)
        elif not self._insert(key, value):  # Even a nil takes a node.
            self._rehash(key)
            self.set(key, value)

    def set_list(self, start: int, values: Sequence[Value]) -> None:
        # No compiler leaves a gap before `start`, and a forged chunk must not get a huge array by one.
        if start <= len(self.array) < start + len(values):
            self._resize(start + len(values) - 1, len(self.hash))
        for key, value in enumerate(values, start):
            self.set(key, value)

    def length(self) -> int:
        return self.find_border(partial(raw_get, self))

    def find_border(self, probe: Callable[[int], Value]) -> int:
        """`#`, reading the table only through `probe`."""
        size = len(self.array) - 1
        if size and probe(size) is None:
            return _bisect(probe, 0, size)
        if not self.hash:
            return size
        present, beyond = size, size + 1
        while probe(beyond) is not None:
            if beyond > self.hash.layout.rules.greatest_doubled_index:
                return _count_from_one(probe)
            present, beyond = beyond, beyond * 2
        return _bisect(probe, present, beyond)

    def next(self, key: Value) -> tuple[Value, Value] | None:
        array, nodes = self.array, self.hash
        if type(key) is float and key == key:
            key = normal_key(key)
        if key is None or (type(key) is int and 0 < key < len(array)):
            if (index := first_filled(array, (key or 0) + 1)) < len(array):
                return index, array[index]
            start = 0
        elif (node := nodes.find_traversed(key)) != NO_NODE:
            start = node + 1
        else:
            raise OperationError("invalid key to 'next'")
        node = first_filled(nodes.values, start)
        return (nodes.keys[node], nodes.values[node]) if node < len(nodes.values) else None

    def forget_keys(self, keys: Sequence[Value]) -> None:
        nodes = self.hash
        # An interned string lives as long as any equal Python string does.
        dead = {id(key) for key in keys if type(key) is not str or key not in nodes.layout.strings}
        for node, key in enumerate(nodes.keys):
            if id(key) in dead:
                nodes.fill(node, DEAD_KEY, None)
                self._report(KEY_DIED, node)
        if nodes.layout.rules.kills_keys_in_use:
            cleared = [node for node, value in enumerate(nodes.values) if value is None]
            nodes.disowned = {node for node in cleared if type(nodes.keys[node]) not in _NEVER_COLLECTED}

    def _report(self, event: str, *details: Value) -> None:
        if self.observer is not None:
            self.observer(event, *details)

    def _insert(self, key: Value, value: Value) -> bool:
        """Give a new key a node. False if none is free."""
        nodes = self.hash
        if not nodes:
            return False
        home = nodes.main_position(key)
        if nodes.values[home] is not None:
            free = nodes.take_free_node()
            if free == NO_NODE:
                return False
            occupants_home = nodes.main_position(nodes.keys[home])
            if occupants_home == home:
                nodes.link_after(home, free)
                nodes.fill(free, key, value)
                self._report(CHAINED, free, home)
                return True
            nodes.move(home, free, occupants_home)
            self._report(EVICTED, key, home, free, occupants_home)
        nodes.fill(home, key, value)
        self._report(PLACED, home)
        return True

    def _rehash(self, newcomer: Value) -> None:
        note_pass(len(self.array) + len(self.hash))
        keys = [newcomer, *(key for key, _ in raw_items(self))]
        array_size, in_array = best_array_size([key for key in keys if type(key) is int and key > 0])
        self._report(FULL, newcomer, len(keys), in_array)
        self._resize(array_size, len(keys) - in_array)

    def _resize(self, array_size: int, hash_size: int) -> None:
        array = self.array
        entries = [*enumerate(array[array_size + 1 :], array_size + 1), *reversed(list(self.hash.items()))]
        homeless = [entry for entry in entries if entry[1] is not None]
        del array[array_size + 1 :]
        array += [None] * (array_size + 1 - len(array))
        self.hash.reset(hash_size)
        self._report(RESIZED, len(homeless))
        for key, value in homeless:
            self.set(key, value)


TYPE_NAMES[NodeTable] = "table"


def _bisect(probe: Callable[[int], Value], present: int, absent: int) -> int:
    while absent - present > 1:
        middle = (present + absent) // 2
        if probe(middle) is None:
            absent = middle
        else:
            present = middle
    return present


def _count_from_one(probe: Callable[[int], Value]) -> int:
    """For a table built to make the doubling overflow."""
    count = 0
    while probe(count + 1) is not None:
        count += 1
    return count
