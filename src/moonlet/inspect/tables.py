"""A table as it lies in memory."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from moonlet.inspect.labels import label
from moonlet.inspect.running import InspectionError, require_node_layout
from moonlet.runtime.tables.access import raw_get
from moonlet.runtime.tables.node_array import DEAD_KEY, NO_NODE, NodeArray
from moonlet.runtime.tables.node_table import NodeTable
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import Value, type_name

if TYPE_CHECKING:
    from moonlet.dialects import Dialect
    from moonlet.runtime.tables.node_array import Placement


@dataclass(frozen=True)
class Node:
    """`status` is "free", "used", "cleared" (its value is nil) or "dead" (its key was collected too)."""

    index: int
    status: str
    key: str | None
    value: str | None
    main_position: int | None
    next: int | None


@dataclass(frozen=True)
class Probe:
    key: int
    present: bool


@dataclass(frozen=True)
class TableView:
    """`hash_seed` is None in Lua 5.1, which has none."""

    hash_seed: int | None
    array: list[str | None]
    nodes: list[Node]
    chains: list[list[int]]
    last_free: int
    length: int
    probes: list[Probe]


def returned_table(results: Sequence[Value]) -> Table:
    if not results or not isinstance(results[0], Table):
        found = type_name(results[0]) if results else "nothing"
        raise InspectionError(f"the script must return a table (got {found})")
    return results[0]


def view_table(table: Table, dialect: Dialect) -> TableView:
    require_node_layout(dialect, "showing a table")
    if not isinstance(table, NodeTable):
        raise InspectionError("only a state with a hash_seed has nodes to show")
    nodes = table.hash
    length, probes = measure(table)
    return TableView(
        hash_seed=seed_of(nodes.layout),
        array=[slot_label(value, dialect) for value in table.array[1:]],
        nodes=[
            view_node(nodes.layout, len(nodes), index, *node)
            for index, node in enumerate(zip(nodes.keys, nodes.values, nodes.links, strict=True))
        ],
        chains=_chains(nodes),
        last_free=nodes.last_free,
        length=length,
        probes=probes,
    )


def seed_of(layout: Placement) -> int | None:
    return layout.strings.seed if layout.rules.is_seeded else None


def slot_label(value: Value, dialect: Dialect) -> str | None:
    return None if value is None else label(value, dialect)


def view_node(layout: Placement, node_count: int, index: int, key: Value, value: Value, link: int) -> Node:
    following = None if link == NO_NODE else link
    if key is None or key is DEAD_KEY:
        return Node(index, "free" if key is None else "dead", None, None, None, following)
    status = "cleared" if value is None else "used"
    key_text, value_text = label(key, layout.dialect), slot_label(value, layout.dialect)
    return Node(index, status, key_text, value_text, layout.main_position(key, node_count), following)


def measure(table: NodeTable) -> tuple[int, list[Probe]]:
    """`#table`, and the keys that were read to find it."""
    probes = []

    def probe(key: int) -> Value:
        value = raw_get(table, key)
        probes.append(Probe(key, value is not None))
        return value

    return table.find_border(probe), probes


def _chains(nodes: NodeArray) -> list[list[int]]:
    """Those of more than one node."""
    linked_to = set(nodes.links)
    chains = [[node] for node, link in enumerate(nodes.links) if link != NO_NODE and node not in linked_to]
    for chain in chains:
        while nodes.links[chain[-1]] != NO_NODE:
            chain.append(nodes.links[chain[-1]])
    return chains
