"""Turns a table's recorded changes into steps, each with one sentence."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from moonlet.inspect.labels import Site, counted, label, site_label
from moonlet.inspect.tables import Node, TableView, slot_label, view_node
from moonlet.runtime.tables import node_table as events
from moonlet.runtime.values import Value

if TYPE_CHECKING:
    from moonlet.runtime.tables.node_layout import NodeLayout

# Kinds of step that a table does not report itself.
CREATED, WRITTEN, MEASURED = "creation", "library", "length"

_LISTED_PROBES = 12


@dataclass(frozen=True, slots=True)
class Change:
    """An event, with the slots and the nodes (index, key, value, link) that differ after it."""

    event: str
    details: tuple[Value, ...]
    site: Site | None
    array_size: int
    node_count: int
    last_free: int
    slots: list[tuple[int, Value]]
    nodes: list[tuple[int, Value, Value, int]]


@dataclass(frozen=True)
class Slot:
    key: int
    value: str | None


@dataclass(frozen=True)
class Step:
    """`slots` and `nodes` hold what changed. A "rehash" also frees every node and resizes the array part.

    `focus_slots` and `focus_nodes` are what the sentence is about, the chief one first.
    """

    kind: str
    sentence: str
    site: str | None
    array_size: int
    node_count: int
    last_free: int
    slots: list[Slot]
    nodes: list[Node]
    focus_slots: list[int]
    focus_nodes: list[int]


def narrate(layout: NodeLayout, changes: Sequence[Change], end: TableView | None) -> list[Step]:
    narrator = _Narrator(layout)
    steps = [narrator.step(change) for change in changes]
    return steps if end is None else [*steps, _measurement(end)]


def length_sentence(view: TableView) -> str:
    if not view.probes:
        return "#t is 0, since the table has no array part and no nodes."
    if view.array and view.array[-1] is None:
        method = "the array part ends in nil, so Lua bisects it"
    elif not view.nodes:
        method = "the array part ends in a value and there are no nodes"
    else:
        method = "Lua doubles past the array part until a key is absent, then bisects"
    reads = [f"t[{probe.key}]" + ("" if probe.present else " (nil)") for probe in view.probes]
    if len(reads) > _LISTED_PROBES:
        reads[_LISTED_PROBES // 2 : -_LISTED_PROBES // 2] = ["..."]
    return f"#t is {view.length}: {method}, reading {', '.join(reads)}."


def _measurement(view: TableView) -> Step:
    return Step(
        kind=MEASURED,
        sentence=length_sentence(view),
        site=None,
        array_size=len(view.array),
        node_count=len(view.nodes),
        last_free=view.last_free,
        slots=[Slot(key, value) for key, value in enumerate(view.array, 1)],
        nodes=view.nodes,
        focus_slots=[probe.key for probe in view.probes if probe.key <= len(view.array)],
        focus_nodes=[node.index for node in view.nodes if any(node.key == str(each.key) for each in view.probes)],
    )


class _Narrator:
    def __init__(self, layout: NodeLayout) -> None:
        self._layout = layout
        self._dialect = layout.dialect
        self._nodes: dict[int, Node] = {}
        self._homeless = 0  # Entries that a rehash has yet to put back.
        self._previous_event = CREATED

    def step(self, change: Change) -> Step:
        nodes = [view_node(self._layout, change.node_count, *node) for node in change.nodes]
        replaced = {node.index: self._nodes.get(node.index) for node in nodes}
        if change.event == events.RESIZED:
            self._nodes = {}
        self._nodes.update((node.index, node) for node in nodes)
        sentence, focus_nodes = self._describe(change, replaced)
        if self._homeless and change.event in (events.SLOT_SET, events.PLACED, events.CHAINED):
            self._homeless -= 1
            sentence = f"Putting back: {sentence[0].lower()}{sentence[1:]}"
        if change.event == events.RESIZED:
            self._homeless = change.details[0]
        self._previous_event = change.event
        written = [key for key, _ in change.slots] if change.event == WRITTEN else []
        return Step(
            kind=change.event,
            sentence=sentence,
            site=change.site and site_label(change.site),
            array_size=change.array_size,
            node_count=change.node_count,
            last_free=change.last_free,
            slots=[Slot(key, slot_label(value, self._dialect)) for key, value in change.slots],
            nodes=nodes,
            focus_slots=list(change.details) if change.event == events.SLOT_SET else written,
            focus_nodes=focus_nodes,
        )

    def _describe(self, change: Change, replaced: dict[int, Node | None]) -> tuple[str, list[int]]:
        """The sentence, and the nodes that it is about."""
        shape = f"{counted(change.array_size, 'array slot')} and {counted(change.node_count, 'node')}"
        report: tuple[Value, ...] = (change.event, *change.details)
        match report:
            case (events.SLOT_SET, key):
                is_filled = dict(change.slots).get(key) is not None
                return f"Key {key} {'goes in its slot of' if is_filled else 'is set to nil in'} the array part.", []
            case (events.VALUE_SET, index):
                node = self._nodes[index]
                if node.value is None:
                    return f"{node.key} is set to nil, but keeps node {index} and its place in the chain.", [index]
                return f"{node.key} still has node {index}, and gets a value again.", [index]
            case (events.PLACED, index):
                return self._placement(self._nodes[index], replaced.get(index)), [index]
            case (events.CHAINED, index, home):
                return (
                    f"{_newcomer(self._nodes[index])} collides at node {home} with {self._nodes[home].key}, which "
                    f"belongs there, so it takes the free node {index} and is linked after it."
                ), [index, home]
            case (events.EVICTED, newcomer, vacated, index, home):
                return (
                    f"{label(newcomer, self._dialect)} belongs in node {vacated}, so {self._nodes[index].key}, "
                    f"whose main position is {home}, is evicted to the free node {index}."
                ), [index, vacated, home]
            case (events.FULL, newcomer, total, in_array):
                return (
                    f"No node is free for {label(newcomer, self._dialect)}, so Lua counts the keys, this one "
                    f"included: {in_array or 'none'} for an array part that is over half full, and "
                    f"{total - in_array or 'none'} for nodes."
                ), []
            case (events.RESIZED, homeless):
                cause = "The table is rehashed" if self._previous_event == events.FULL else "The constructor grows it"
                rest = f", with {counted(homeless, 'entry', 'entries')} to put back" if homeless else ""
                return f"{cause} to {shape}{rest}.", []
            case (events.KEY_DIED, index):
                return f"The collector frees the key in node {index}, which stays in its chain.", [index]
        if change.event == WRITTEN:
            return f"A library function writes {counted(len(change.slots), 'slot')} of the array part directly.", []
        return f"The table is made with {shape}.", []

    def _placement(self, node: Node, old: Node | None) -> str:
        if self._previous_event == events.EVICTED:
            condition = "now that it is vacant"
        elif old is None or old.status == "free":
            condition = "which is free"
        else:
            condition = f"in place of the cleared key {old.key}" if old.key else "in place of a dead key"
        return f"{_newcomer(node)} takes its main position, node {node.index}, {condition}."


def _newcomer(node: Node) -> str:
    return f"{node.key}, though set to nil," if node.value is None else f"{node.key}"
