"""The history of a table, as its own code reports it.

Which table the script will return is not known until the end, so every table gets a recorder. At each event
the recorder notes how the table's real lists differ from its copy of them; it knows no rule of the layout.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress, count
from operator import is_not, ne

from moonlet.dialects import Dialect
from moonlet.inspect.labels import current_site
from moonlet.inspect.narration import CREATED, WRITTEN, Change, Step, narrate
from moonlet.inspect.running import Script, require_node_layout
from moonlet.inspect.tables import TableView, returned_table, view_table
from moonlet.interpreter import engine
from moonlet.runtime.state import State
from moonlet.runtime.tables.node_array import NO_NODE
from moonlet.runtime.tables.node_layout import NodeLayout
from moonlet.runtime.tables.node_table import RESIZED, SLOT_SET, VALUE_SET, NodeTable
from moonlet.runtime.values import Value

MAX_STEPS = 5000


@dataclass(frozen=True)
class Recording:
    """If the table had more than `MAX_STEPS` steps, these are the first ones and `is_complete` is False."""

    script: str
    hash_seed: int | None
    steps: list[Step]
    is_complete: bool


def record(script: Script, hash_seed: int, dialect: Dialect) -> tuple[Recording, TableView]:
    """The history of the table that the script returns, and how that table ends up."""
    require_node_layout(dialect, "recording a table")
    layout = _RecordingLayout(hash_seed, dialect)
    layout.state = State(engine, layout=layout, dialect=dialect)
    with script.run(layout.state) as results:
        table = returned_table(results)
        assert isinstance(table, NodeTable) and isinstance(table.observer, _Recorder)
        changes, view = table.observer.finish(), view_table(table, dialect)
        is_complete = len(changes) <= MAX_STEPS
        steps = narrate(layout, changes[:MAX_STEPS], view if is_complete else None)
        return Recording(script.name, view.hash_seed, steps, is_complete), view


class _RecordingLayout(NodeLayout):
    state: State | None = None

    def make_table(self, array_size: int, hash_size: int) -> NodeTable:
        table = super().make_table(array_size, hash_size)
        table.observer = _Recorder(self, table)
        return table


class _Recorder:
    __slots__ = ("_array", "_changes", "_keys", "_layout", "_links", "_overwritten", "_table", "_values")

    def __init__(self, layout: _RecordingLayout, table: NodeTable) -> None:
        self._layout = layout
        self._table = table
        self._changes: list[Change] = []
        self._array: list[Value] = []
        self._overwritten: set[int] = set()
        self._start_afresh()
        self._note(CREATED, (), [], [])

    def __call__(self, event: str, *details: Value) -> None:
        if len(self._changes) > MAX_STEPS or self._is_overwrite(event, details[0]):
            return
        if event == RESIZED:
            self._start_afresh()
        slots = _differences(self._array, self._table.array)
        expected = self._overwritten | {details[0]} if event == SLOT_SET else self._overwritten
        self._note_library_writes([slot for slot in slots if slot not in expected])
        self._note(event, details, [slot for slot in slots if slot in expected], self._changed_nodes())
        self._overwritten.clear()

    def finish(self) -> list[Change]:
        slots = _differences(self._array, self._table.array)
        self._note_library_writes([slot for slot in slots if slot not in self._overwritten])
        return self._changes

    def _is_overwrite(self, event: str, place: Value) -> bool:
        """Replacing one value by another moves nothing, so it is no step. The next step shows the new value."""
        if event == SLOT_SET and self._array[place] is not None and self._table.array[place] is not None:
            self._overwritten.add(place)
            return True
        return event == VALUE_SET and self._values[place] is not None and self._table.hash.values[place] is not None

    def _start_afresh(self) -> None:
        array_size, node_count = len(self._table.array), len(self._table.hash)
        self._array = (self._array + [None] * array_size)[:array_size]
        self._keys: list[Value] = [None] * node_count
        self._values: list[Value] = [None] * node_count
        self._links = [NO_NODE] * node_count

    def _changed_nodes(self) -> list[int]:
        nodes = self._table.hash
        relinked = compress(count(), map(ne, self._links, nodes.links))
        return sorted({*_differences(self._keys, nodes.keys), *_differences(self._values, nodes.values), *relinked})

    def _note_library_writes(self, slots: list[int]) -> None:
        """Functions such as `table.sort` write to the array part unannounced."""
        if slots:
            self._note(WRITTEN, (), slots, [])

    def _note(self, event: str, details: tuple[Value, ...], slots: list[int], changed_nodes: list[int]) -> None:
        array, nodes, state = self._table.array, self._table.hash, self._layout.state
        for slot in slots:
            self._array[slot] = array[slot]
        for node in changed_nodes:
            self._keys[node] = nodes.keys[node]
            self._values[node] = nodes.values[node]
            self._links[node] = nodes.links[node]
        is_late = event == WRITTEN
        self._changes.append(
            Change(
                event=event,
                details=details,
                site=None if state is None or is_late else current_site(state),
                array_size=len(array) - 1,
                node_count=len(nodes),
                last_free=self._changes[-1].last_free if is_late else nodes.last_free,
                slots=[(slot, array[slot]) for slot in slots],
                nodes=[(node, nodes.keys[node], nodes.values[node], nodes.links[node]) for node in changed_nodes],
            )
        )


def _differences(old: Sequence[Value], new: Sequence[Value]) -> list[int]:
    return list(compress(count(), map(is_not, old, new)))
