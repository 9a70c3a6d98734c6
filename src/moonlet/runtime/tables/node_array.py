"""Lua's hash part: an array of nodes, with the collision chains running through it.

A node is an index into three lists. Every key with a value is on the chain that starts at its main position.
A cleared key keeps its node and its link, so a traversal can go on from it and the chain stays whole.
"""

from __future__ import annotations

from moonlet.numeric.arithmetic import exact_integer
from moonlet.runtime.limits.long_work import LONG_PASS, note_pass
from moonlet.runtime.values import LightUserdata, Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Protocol

    from moonlet.dialects import Dialect
    from moonlet.runtime.tables.key_rules import KeyRules
    from moonlet.runtime.tables.string_table import StringTable

    class Placement(Protocol):
        """The part of a `NodeLayout` that its tables use."""

        dialect: Dialect
        rules: KeyRules
        strings: StringTable

        def main_position(self, key: Value, node_count: int) -> int: ...


# As a link, the end of a chain. As a search's result, failure.
NO_NODE = -1
# Replaces a key that the collector found dead. It equals nothing, but its node no longer counts as free.
DEAD_KEY: Value = object()

_LONG_CHAIN = 64
_COMPARED_BY_VALUE = (str, int, float, LightUserdata)


class NodeArray:
    __slots__ = ("disowned", "keys", "last_free", "layout", "links", "values")

    def __init__(self, layout: Placement, capacity: int) -> None:
        self.layout = layout
        self.reset(capacity)

    def reset(self, capacity: int) -> None:
        """Start afresh, in new lists, with the smallest size that holds `capacity` keys."""
        size = capacity and 1 << (capacity - 1).bit_length()
        self.keys: list[Value] = [None] * size
        self.values: list[Value] = [None] * size
        self.links = [NO_NODE] * size
        # Nodes whose cleared key is still in use elsewhere, but has been killed. Only a traversal finds it there.
        self.disowned: set[int] | None = None
        # No node from here on is free.
        self.last_free = size

    def __len__(self) -> int:
        return len(self.keys)

    def __contains__(self, key: Value) -> bool:
        return self.find(key) != NO_NODE

    def get(self, key: Value) -> Value:
        if type(key) is float and (integer := exact_integer(key)) is not None:
            key = integer
        node = NO_NODE if key is None else self.find(key)
        return None if node == NO_NODE else self.values[node]

    def items(self) -> Iterator[tuple[Value, Value]]:
        """In the order of the nodes, cleared keys included."""
        for entry in zip(self.keys, self.values, strict=True):
            if entry[0] is not None and entry[0] is not DEAD_KEY:
                yield entry

    def main_position(self, key: Value) -> int:
        return self.layout.main_position(key, len(self.keys))

    def find(self, key: Value) -> int:
        if not self.keys:
            return NO_NODE
        node = self._search(key, self.layout.main_position(key, len(self.keys)))
        while self.disowned and node in self.disowned:
            node = self._search(key, self.links[node])
        return node

    def find_traversed(self, key: Value) -> int:
        return self._search(key, self.main_position(key)) if self.keys else NO_NODE

    def _search(self, key: Value, node: int) -> int:
        keys = self.keys
        if type(key) in _COMPARED_BY_VALUE:
            hops = 0
            while node != NO_NODE and keys[node] != key:
                node = self.links[node]
                hops += 1
            if hops > _LONG_CHAIN:
                note_pass(LONG_PASS + hops)  # A script can choose keys that all collide.
        else:
            while node != NO_NODE and keys[node] is not key:
                node = self.links[node]
        return node

    def take_free_node(self) -> int:
        while self.last_free:
            self.last_free -= 1
            if self.keys[self.last_free] is None:
                return self.last_free
        return NO_NODE

    def fill(self, node: int, key: Value, value: Value) -> None:
        """The node keeps its link, since another chain may pass through it."""
        self.keys[node] = key
        self.values[node] = value
        if self.disowned:
            self.disowned.discard(node)

    def link_after(self, node: int, free: int) -> None:
        self.links[free] = self.links[node]
        self.links[node] = free

    def move(self, node: int, free: int, chain_start: int) -> None:
        """Move an entry to a free node, keeping its place in the chain from `chain_start`."""
        links = self.links
        previous = chain_start
        while links[previous] != node:
            previous = links[previous]
        links[previous], links[free], links[node] = free, links[node], NO_NODE
        self.fill(free, self.keys[node], self.values[node])
        self.fill(node, None, None)
