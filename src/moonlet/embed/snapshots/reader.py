"""From a graph to a state."""

from __future__ import annotations

from collections import defaultdict
from contextlib import contextmanager
from itertools import chain, islice, repeat
from typing import TYPE_CHECKING, Any

from moonlet.embed.errors import LuaError
from moonlet.embed.snapshots.encoding import damaged, decode, pieces_of
from moonlet.embed.snapshots.fields import arguments_for
from moonlet.embed.snapshots.graph import Section
from moonlet.embed.snapshots.transfer import Transfer
from moonlet.runtime.gc.collector import MOST_RETAINED
from moonlet.runtime.limits.long_work import METER_FINDERS
from moonlet.runtime.limits.memory import LARGE_ALLOCATION
from moonlet.runtime.limits.sizes import ARRAY_SLOT_SIZE, NUMBER_SIZE, STRING_SIZE
from moonlet.runtime.signals import LimitReached, ScriptError, pass_on_interruption

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence

    from moonlet.embed.limits import Limits
    from moonlet.embed.lua import Lua
    from moonlet.embed.snapshots.encoding import Columns
    from moonlet.embed.snapshots.graph import Kind, Schema
    from moonlet.embed.snapshots.names import Names
    from moonlet.runtime.values import Frame, Thread

_OBJECTS_PER_BATCH = 2048
_LONGEST_PROBLEM = 200


class Reader(Transfer):
    """For a job: replaces all that the new state of `lua` holds."""

    def __init__(self, schema: Schema, lua: Lua, names: Names | None, limits: Limits) -> None:
        super().__init__(schema, lua, names)
        self.limits = limits
        self._size = 0
        # The objects of each kind.
        self.built: defaultdict[str, list[Any]] = defaultdict(list)
        # The running and normal threads that no task has claimed yet, each with its bottom record.
        self.unclaimed: dict[Thread, Frame | None] = {}
        # These are called when the heap is whole.
        self.afterwards: list[Callable[[], None]] = []

    def pay(self, size: int) -> None:
        """A heap cannot be measured until it is whole. Meanwhile this bounds it by all that a state may hold."""
        self._size += size
        if self.limits.memory is not None and self._size > (1 + MOST_RETAINED) * self.limits.memory:
            raise LimitReached("memory")
        self.state.meter.check_clock()

    def require_trust(self, power: str) -> None:
        if not self.lua._trusted:
            raise LuaError(f"the snapshot has {power}, which a sandbox withholds: restore it with trusted=True")

    def read(self, columns: Columns) -> None:
        self.pay(
            NUMBER_SIZE * (len(columns.integers) + len(columns.floats))
            + STRING_SIZE * len(columns.string_lengths)
            + len(columns.characters)
            + ARRAY_SLOT_SIZE * len(columns.tags)
        )
        dialect = self.state.dialect
        if any(type(dialect.numbers.fit(bound(columns.integers, default=0))) is not int for bound in (min, max)):
            raise damaged("an integer is out of range")
        if len(columns.kind_names) > len(self._schema.kinds):
            raise damaged("it has too many kinds")
        if (longest := max(columns.string_lengths, default=0)) > LARGE_ALLOCATION:
            self.state.meter.expect_strings_of(longest)
        objects: list[object] = []
        sections, fields = decode(columns, objects)
        starts = []
        for section in sections:
            if section.kind not in self._schema.kinds or section.kind in self.built:
                raise damaged(f"the kind {section.kind[:40]!r} is unknown, or comes twice")
            starts.append(len(objects))
            objects += self._make_blanks(section)
        for section, start in zip(sections, starts, strict=True):
            section.fields = [*islice(fields, sum(section.field_counts))]
            if (kind := self._schema.kinds[section.kind]).blank is None:
                with blaming(kind.name):
                    for number, (_, row) in enumerate(self.rows(section), start):
                        objects[number] = kind.build(*arguments_for(kind.build, self, row))
        self._fill(sections)

    def copy(self, originals: Sequence[Section]) -> dict[int, Any]:
        """Returns the copies, by the ids of their originals."""
        copies: dict[int, Any] = {}
        sections = [Section(original.kind) for original in originals]
        for original, section in zip(originals, sections, strict=True):
            section.field_counts = original.field_counts
            copies.update(zip(map(id, original.objects), self._make_blanks(section), strict=True))
        for original, section in zip(originals, sections, strict=True):
            section.fields = [*map(copies.get, map(id, original.fields), original.fields)]
        self._fill(sections)
        return copies

    def rows(self, section: Section) -> Iterator[tuple[Any, list[Any]]]:
        """Each object with its fields. The clock is read on the way."""
        fields = pieces_of(section.fields, section.field_counts)
        return chain.from_iterable(zip(batch, fields, strict=False) for batch in self.batches(section.objects))

    def batches(self, objects: list[Any]) -> Iterator[list[Any]]:
        for start in range(0, len(objects), _OBJECTS_PER_BATCH):
            self.state.meter.check_clock()
            yield objects[start : start + _OBJECTS_PER_BATCH]

    def _make_blanks(self, section: Section) -> list[Any]:
        kind = self._schema.kinds[section.kind]
        blank, count = kind.blank, len(section.field_counts)
        self.pay(kind.size * count)
        if blank is None:
            section.objects = [None] * count
        elif isinstance(blank, type):
            section.objects = [*map(blank.__new__, repeat(blank, count))]  # type: ignore[arg-type]
        else:
            section.objects = [blank(self) for batch in self.batches(section.field_counts) for _ in batch]
        self.state.meter.check_clock()
        self.built[section.kind] = section.objects
        return section.objects

    def _fill(self, sections: list[Section]) -> None:
        if len(self.built["state"]) != 1:
            raise damaged("it does not hold one state")
        by_kind = {section.kind: section for section in sections}
        for kind in self._schema.kinds.values():
            if kind.blank is not None and kind.name in by_kind:
                with blaming(kind.name):
                    self._fill_section(kind, by_kind[kind.name])
        with blaming("state"):
            for finish in self.afterwards:
                finish()

    def _fill_section(self, kind: Kind, section: Section) -> None:
        if kind.is_bulk:
            kind.build(self, section)
        else:
            for blank, fields in self.rows(section):
                kind.build(blank, *arguments_for(kind.build, self, fields, skipped=1))


# So the analysis of a function's code reads the clock, as it does under a driver.
METER_FINDERS[id(Reader._fill.__code__)] = lambda python_frame: python_frame.f_locals["self"].state.meter


@contextmanager
def blaming(kind: str) -> Iterator[None]:
    """A wrong field may fail a check, or just fail to unpack or to be found."""
    try:
        yield
    except ScriptError:
        raise damaged(f"bad {kind}") from None
    except (ValueError, LookupError) as error:
        pass_on_interruption(error)
        raise damaged(f"bad {kind} ({str(error)[:_LONGEST_PROBLEM]})") from None
