"""The entries that do not keep their key or value alive: those of weak tables, and cleared keys."""

from __future__ import annotations

from moonlet.runtime.gc.marks import Marks, is_collectable
from moonlet.runtime.tables.access import forget_keys, raw_items, raw_set
from moonlet.runtime.tables.table import Table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container

    from moonlet.runtime.values import Value


class WeakEntries:
    """Those that one mark phase has met."""

    def __init__(self, marks: Marks, has_ephemerons: bool) -> None:
        self._marks = marks
        self._has_ephemerons = has_ephemerons
        self._with_weak_values: list[Table] = []
        self.with_doubtful_keys: list[Table] = []
        # By the id of an unmarked part of an entry in a weak-keyed table, the other part.
        self.waiting: dict[int, list[Value]] = {}

    def strong_parts(self, table: Table, weak_keys: bool, weak_values: bool) -> tuple[list[Value], int]:
        """Note a weak table, and return the keys and values that it keeps alive, and its number of entries."""
        self.with_doubtful_keys.append(table)
        if weak_values:
            self._with_weak_values.append(table)
        strong: list[Value] = []
        marked, waiting = self._marks.by_id, self.waiting
        entry_count = 0
        for key, value in raw_items(table):
            entry_count += 1
            is_value_weak = weak_values and (type(value) is Table or is_collectable(value))
            if is_value_weak and weak_keys and type(key) is str and id(value) not in marked:
                waiting.setdefault(id(value), []).append(key)  # The string goes with the entry.
            elif not (weak_keys and id(key) not in marked and (type(key) is Table or is_collectable(key))):
                strong += (key,) if is_value_weak else (key, value)
            elif not is_value_weak:
                (waiting.setdefault(id(key), []) if self._has_ephemerons else strong).append(value)
        return strong, entry_count

    def take_dead_parts(self) -> list[Value]:
        """The dead keys and values that are still in the tables met since this was last called."""
        tables, self.with_doubtful_keys = self.with_doubtful_keys, []
        parts = (part for table in tables for group in (table.array, *table.hash.items()) for part in group)
        return self._marks.dead_among(parts)

    def clear_dead_values(self, finalized: Container[int] = ()) -> None:
        """Those whose ids are among `finalized` go too."""
        is_dead = self._marks.is_dead
        while self._with_weak_values:
            table = self._with_weak_values.pop()
            for key in [key for key, value in raw_items(table) if is_dead(value) or id(value) in finalized]:
                raw_set(table, key, None)

    def clear_dead_keys(self) -> None:
        marked = self._marks.by_id
        strings: set[str] | None = None
        for table in self.with_doubtful_keys:
            dead = [
                key
                for key, value in table.hash.items()
                if id(key) not in marked
                and (value is None if type(key) is str else type(key) is Table or is_collectable(key))
            ]
            if type(table) is Table and str in map(type, dead):
                # A traversal may be at a cleared string by way of another that equals it.
                strings = strings or {each for each in marked.values() if type(each) is str}
                dead = [key for key in dead if type(key) is not str or key not in strings]
            if dead or type(table) is not Table:
                forget_keys(table, dead)
