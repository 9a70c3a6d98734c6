"""Runs a script while noting, for each place that traverses a table, the order in which it got the keys.

The order check starts this as a process, so that the script has the same surroundings as in a plain run.
"""

from __future__ import annotations

import json
import sys
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from hashlib import blake2b
from pathlib import Path

from moonlet.dialects import Dialect, dialect_of
from moonlet.inspect.labels import Site, current_site, file_label, label
from moonlet.inspect.running import InspectionError, Script
from moonlet.interpreter import engine
from moonlet.runtime.state import State
from moonlet.runtime.tables.access import raw_next, raw_set_double
from moonlet.runtime.tables.node_layout import NodeLayout
from moonlet.runtime.tables.node_table import NodeTable
from moonlet.runtime.tables.table import new_table
from moonlet.runtime.values import TRUE, TYPE_NAMES, Value

_SAMPLES = 64
_KEYS_PER_SAMPLE = 64


@dataclass
class Traversals:
    """What one place saw.

    `digest` is a sum over its moves from one key to the next. So an inner loop does not count as changed
    merely because an outer one fed it the same tables in another order. `samples` has its first few orders.
    """

    file: str
    line: int
    digest: int = 0
    samples: list[list[str]] = field(default_factory=list)


class _TracingLayout(NodeLayout):
    state: State

    def __init__(self, seed: int | None, dialect: Dialect) -> None:
        """Without a seed, traversals go as in the default layout."""
        super().__init__(seed or 0, dialect)
        self._table_class = _MirroredTable if seed is None else _TracedTable
        self.sites: dict[Site, Traversals] = {}

    def make_table(self, array_size: int, hash_size: int) -> NodeTable:
        return self._table_class(self, array_size, hash_size)

    def note_move(self, previous: Value, key: Value, sample: list[str] | None) -> list[str] | None:
        """Returns the sample that this traversal adds to, if any."""
        site = current_site(self.state)
        if site is None:
            return None
        if site not in self.sites:
            self.sites[site] = Traversals(file_label(site[0]), site[1])
        seen = self.sites[site]
        move = repr([each if type(each) in (str, float) else label(each, self.dialect) for each in (previous, key)])
        seen.digest += int.from_bytes(blake2b(move.encode(), digest_size=8).digest())
        if sample is None and len(seen.samples) < _SAMPLES:
            seen.samples.append(sample := [])
        if sample is not None and len(sample) < _KEYS_PER_SAMPLE:
            sample.append(label(key, self.dialect))
        return sample


class _TracedTable(NodeTable):
    __slots__ = ("_layout", "_sample")

    def __init__(self, layout: _TracingLayout, array_size: int, hash_size: int) -> None:
        super().__init__(layout, array_size, hash_size)
        self._layout = layout
        self._sample: list[str] | None = None

    def next(self, key: Value) -> tuple[Value, Value] | None:
        entry = self._entry_after(key)
        if key is None:
            self._sample = None
        # The array part comes in the same order whatever the seed.
        if entry is not None and not self._is_in_array(entry[0]):
            self._sample = self._layout.note_move(key, entry[0], self._sample)
        return entry

    def _entry_after(self, key: Value) -> tuple[Value, Value] | None:
        return super().next(key)

    def _is_in_array(self, key: Value) -> bool:
        return type(key) is int and 0 < key < len(self.array)


class _MirroredTable(_TracedTable):
    """A default table cannot report its traversals. So this gives its nodes in the order of one with the same keys."""

    __slots__ = ("_mirror",)

    def __init__(self, layout: _TracingLayout, array_size: int, hash_size: int) -> None:
        super().__init__(layout, array_size, hash_size)
        self._mirror = new_table()

    def set(self, key: Value, value: Value) -> None:
        super().set(key, value)
        raw_set_double(self._mirror, key, None if value is None else TRUE)

    def _entry_after(self, key: Value) -> tuple[Value, Value] | None:
        if key is None or self._is_in_array(key):
            entry = super()._entry_after(key)
            if entry is None or self._is_in_array(entry[0]):
                return entry
            key = None
        while (entry := raw_next(self._mirror, key)) is not None:
            key = entry[0]
            if (value := self.hash.get(key)) is not None:
                return key, value
        return None


TYPE_NAMES[_TracedTable] = TYPE_NAMES[_MirroredTable] = "table"


def main() -> None:
    """The arguments are the file to write, the version, the seed as JSON, the script and the script's arguments."""
    report, version, seed, path, *arguments = sys.argv[1:]
    destination = Path(report).absolute()
    layout = _TracingLayout(json.loads(seed), dialect_of(version))
    layout.state = State(engine, layout=layout, dialect=layout.dialect)
    # An error may be the very thing that depends on the order.
    with suppress(InspectionError), Script(path, arguments, owns_process=True).run(layout.state):
        pass
    destination.write_text(json.dumps([asdict(seen) for seen in layout.sites.values()]))
