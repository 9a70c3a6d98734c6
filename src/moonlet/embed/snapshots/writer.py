"""The walk from a state to its graph."""

from __future__ import annotations

from collections import defaultdict
from functools import cached_property
from typing import TYPE_CHECKING, Any

from moonlet.embed.snapshots.encoding import SCALARS
from moonlet.embed.snapshots.graph import Remark, Section, Unsavable, Weak
from moonlet.embed.snapshots.transfer import Transfer

if TYPE_CHECKING:
    from collections.abc import Callable

    from moonlet.embed.lua import Lua
    from moonlet.embed.snapshots.graph import Kind, Schema
    from moonlet.embed.snapshots.names import Names
    from moonlet.runtime.values import Thread


def _has_blank(kind: Kind) -> bool:
    """The objects without one come first, since nothing can refer to them until they have been made."""
    return kind.blank is not None


class Writer(Transfer):
    """A fork shares with the state whatever belongs to no state."""

    def __init__(self, schema: Schema, lua: Lua, names: Names | None) -> None:
        super().__init__(schema, lua, names)
        # Every object that has been reached, by id and in that order.
        self.reached: dict[int, object] = {id(self.host): self.host}
        self._waiting: list[object] = [self.host]
        self._sections = {kind.name: Section(kind.name) for kind in sorted(schema.kinds.values(), key=_has_blank)}
        self._has_weak_fields = False
        self.current: object = self.host
        # Each of these is called when nothing is left to describe, and may make remarks.
        self.afterwards: list[Callable[[], None]] = []

    @cached_property
    def watched_coroutines(self) -> set[Thread]:
        return {*self.state.collector.coroutines}

    @property
    def sections(self) -> list[Section]:
        return [section for section in self._sections.values() if section.objects]

    def remark(self, kind: str, *fields: object) -> None:
        self._waiting.append(Remark(kind, fields))

    def walk(self) -> list[Section]:
        """Raises `Unsavable` for the object that is `current`."""
        self._describe_waiting()
        for go_on in self.afterwards:
            go_on()
            self._describe_waiting()
        reached = self.reached
        for section in self.sections if self._has_weak_fields else ():
            section.fields = [
                field if type(field) is not Weak else field.target if id(field.target) in reached else None
                for field in section.fields
            ]
        return self.sections

    def _describe_waiting(self) -> None:
        """In waves, each of the objects that the one before has reached."""
        reached, bulk_describers = self.reached, self._schema.bulk_describers
        while wave := self._waiting:
            self._waiting = waiting = []
            fields: list[object] = []
            by_class: defaultdict[type, list[Any]] = defaultdict(list)
            for item in wave:
                by_class[type(item)].append(item)
            for cls, items in by_class.items():
                if cls in bulk_describers:
                    kind, describe = bulk_describers[cls]
                    counts, their_fields = describe(self, items)
                    self._sections[kind].extend(items, counts, their_fields)
                    fields += their_fields
                else:
                    self._describe_each(items, fields)
            for field in fields:
                if type(field) not in SCALARS and id(field) not in reached:
                    if type(field) is Weak:
                        self._has_weak_fields = True
                    else:
                        reached[id(field)] = field
                        waiting.append(field)

    def _describe_each(self, items: list[object], all_fields: list[object]) -> None:
        """They are of one class."""
        self.current = items[0]
        if (describe := self._schema.describers.get(type(self.current))) is None:
            raise Unsavable("something that only this process can hold")
        for item in items:
            self.current = item
            if (description := describe(self, item)) is not None:
                kind, fields = description
                section = self._sections[kind]
                section.objects.append(item)
                section.field_counts.append(len(fields))
                section.fields += fields
                all_fields += fields
