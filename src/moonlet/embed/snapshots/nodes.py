"""Tables of the node layout in a snapshot. Each key keeps its node, so that `pairs` keeps its order."""

from __future__ import annotations

from typing import TYPE_CHECKING

from moonlet.embed.snapshots.fields import require
from moonlet.embed.snapshots.graph import Remark, Schema
from moonlet.embed.snapshots.tables import check_key, weak_if_cleared
from moonlet.runtime.tables.node_array import DEAD_KEY, NO_NODE, NodeArray
from moonlet.runtime.tables.node_layout import address_of
from moonlet.runtime.tables.node_table import NodeTable
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import Closure, LightUserdata, Native, Thread, Userdata, Value
from moonlet.stdlib.restarting import Count

if TYPE_CHECKING:
    from moonlet.embed.snapshots.graph import Description
    from moonlet.embed.snapshots.reader import Reader
    from moonlet.embed.snapshots.writer import Writer

schema = Schema()

_HASHED_BY_ADDRESS = (Closure, LightUserdata, Native, Thread, Userdata)
# What a node is. One that is taken but has no key has a dead key.
_FREE, _TAKEN, _DISOWNED = range(3)
_NODES_PER_BATCH = 64


@schema.describes(NodeTable)
def _describe(writer: Writer, table: NodeTable) -> Description:
    nodes, layout, noted = table.hash, writer.state.layout, writer.memos["addresses"]
    assert layout is not None
    keys = [
        None if key is DEAD_KEY else weak_if_cleared(key, value)
        for key, value in zip(nodes.keys, nodes.values, strict=True)
    ]
    uses = [_FREE if key is None else _TAKEN for key in nodes.keys]
    for node in nodes.disowned or ():
        uses[node] = _DISOWNED
    for key, field in zip(nodes.keys, keys, strict=True):
        if type(key) in _HASHED_BY_ADDRESS and id(field) not in noted:
            noted[id(field)] = field
            writer.remark("hash", field, layout.hash_identity(key))
    parts = table.array[1:], keys, nodes.values[:], nodes.links[:], uses
    return "node table", (table.meta, table.serial_number, nodes.last_free, *parts)


@schema.fills("hash", Remark)
def _fill_hash(_: Remark, reader: Reader, key: Value, its_hash: Count) -> None:
    """A key that was hashed by its address goes on being hashed by that."""
    if reader.state.layout is not None and type(key) in _HASHED_BY_ADDRESS:
        reader.state.layout.former_addresses[address_of(key)] = its_hash


@schema.fills("node table", NodeTable)
def _fill(
    table: NodeTable,
    reader: Reader,
    meta: Table | None,
    serial_number: Count,
    last_free: Count,
    array: list[Value],
    keys: list[Value],
    values: list[Value],
    links: list[int],
    uses: list[Count],
) -> None:
    layout = reader.state.layout
    require(layout is not None, "the state has no hash seed")
    assert layout is not None
    require(last_free <= len(keys) == len(values) == len(links) == len(uses), "its nodes do not add up")
    NodeTable.__init__(table, layout, 0, 0)
    table.meta, table.serial_number, nodes = meta, serial_number, table.hash
    table.array += array
    nodes.keys = [DEAD_KEY if use and key is None else key for key, use in zip(keys, uses, strict=True)]
    nodes.values, nodes.links, nodes.last_free = values, links, last_free
    nodes.disowned = {node for node, use in enumerate(uses) if use == _DISOWNED}


def check_chains(reader: Reader, table: NodeTable) -> None:
    """Lookups and moves follow the links blindly. This needs the serial number of every table that is a key."""
    nodes: NodeArray = table.hash
    linked = [link for link in nodes.links if link != NO_NODE]
    require(len({*linked}) == len(linked) and all(0 <= link < len(nodes) for link in linked), "chains run together")
    # For each node, the head of its chain and how far down it is.
    places: dict[int, tuple[int, int]] = {}
    for head in {*range(len(nodes))}.difference(linked):
        node = head
        while node != NO_NODE:
            places[node], node = (head, len(places)), nodes.links[node]
    require(len(places) == len(nodes), "a chain is a cycle")
    for node, (key, value) in enumerate(zip(nodes.keys, nodes.values, strict=True)):
        if not node % _NODES_PER_BATCH:
            reader.state.meter.check_clock()  # Strings can be chosen to collide in the string table.
        if key is None:
            require(value is None and places[node][0] == node and nodes.links[node] == NO_NODE, "a free node is in use")
        elif value is not None:
            require(key is not DEAD_KEY and node not in (nodes.disowned or ()), "a dead key has a value")
            check_key(reader.state, key)
            require(type(key) is not int or not 0 < key < len(table.array), "a key is in both parts")
            home = places[nodes.main_position(key)]
            require(home[0] == places[node][0] and home[1] <= places[node][1], "a key is not on its chain")
    reader.state.meter.check_clock()
