"""Lua values as the lists, dicts and scalars that pydantic takes, within the limits.

Pydantic cannot be interrupted, so its work is paid for here. It goes through a table once for each reference, and once
for each option of each union around it. So a table is copied for each reference, and both kinds of repeat are bounded.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from moonlet.embed import handles
from moonlet.embed.copying import check_size_of_copy, count_and_length, entries_of, is_list, is_null
from moonlet.embed.validation.shapes import ANY, Array, Choice, Either, Record, Shape
from moonlet.embed.wrappers import exact
from moonlet.runtime.limits.sizes import BYTES_PER_STEP, HASH_SLOT_SIZE, TABLE_SIZE
from moonlet.runtime.tables.access import raw_items
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import Boolean, Native, Thread, Userdata, Value

if TYPE_CHECKING:
    from moonlet.embed.conversion import Conversion
    from moonlet.embed.host import Host

DEEPEST = 100
# Both are for one call, and grow with the entries that have been read.
_REREADINGS, _RETRIES = 500_000, 100_000
_REPEATS_PER_ENTRY = 32
# Any entry may become an error of pydantic's, which holds a copy of each key on the way to it.
_ERROR_SIZE, _STEP_OF_PATH_SIZE = 192, 24
# Errors are soon gone, and most entries never become one. So this much of them is free.
FREE_SIZE_OF_ERRORS = 1 << 23
_FEW_ENTRIES = 256

_ANY_LIST, _ANY_DICT = Array([], ANY), Record({}, ANY, ANY)


class Unreadable(Exception):
    """The value at `path`, which has Lua's keys, is refused. With no `problem`, it is `value` and is no `shape`."""

    def __init__(self, path: Sequence[Any], problem: str = "", shape: Shape = ANY, value: Any = None) -> None:
        self.path, self.problem, self.shape, self.value = path, problem, shape, value


class _Place(NamedTuple):
    """A table to be read into `container[slot]`. Pydantic will go through it `visits` times."""

    table: Table
    shape: Shape
    container: Any
    slot: Any
    outer: _Place | None = None
    depth: int = 1
    visits: int = 1
    path_size: int = 0

    def outwards(self) -> list[_Place]:
        places = [self]
        while (outer := places[-1].outer) is not None:
            places.append(outer)
        return places

    def path(self) -> list[Any]:
        return [_lua_key(place.container, place.slot) for place in reversed(self.outwards()[:-1])]


def _lua_key(container: Any, slot: Any) -> Any:
    return slot + 1 if type(container) is list else slot


class Reader:
    """For the values of one call. `size` is what their copies take. Only the host's own reader `makes_exposed`."""

    def __init__(self, host: Host, conversion: Conversion, makes_exposed: bool = False) -> None:
        self._makes_exposed = makes_exposed
        self._host = host
        self._conversion = conversion
        self._state = host.state
        self._seen: set[int] = set()
        self._texts: dict[tuple[str, bool], str | bytes] = {}
        self._shared: dict[Userdata, Table] = {}
        self._rereadings_left, self._retries_left = _REREADINGS, _RETRIES
        self.size = self._size_in_pydantic = 0

    def read(self, value: Value, shape: Shape) -> Any:
        if (table := self._table_for(value, shape)) is None:
            return self._single_value(value, shape)
        root = [None]
        pending = [_Place(table, shape, root, 0)]
        while pending:
            self._read_table(pending.pop(), pending)
        return root[0]

    def _read_table(self, place: _Place, pending: list[_Place]) -> None:
        table = place.table
        # A list of the entries is quicker to go through twice, but those of a large table are not yet paid for.
        few = list(raw_items(table)) if len(table.array) + len(table.hash) < _FEW_ENTRIES else None
        count, length = count_and_length(few or entries_of(self._state, table))
        candidates = place.shape.tables
        layouts = best_layouts(candidates, table.hash, count, length)
        layouts = layouts or [_ANY_LIST if is_list(table, count, length) else _ANY_DICT]
        if self._conversion.guests.classes and any(map(self._is_forged, layouts)):
            raise Unreadable(place.path(), shape=place.shape, value={})
        layout = layouts[0]
        copy: Any
        if isinstance(layout, Array):
            size = max(length or 0, _count_with_trailing_nils(layout))
            self._pay(place, size)
            copy = [None] * size
        else:
            self._pay(place, max(count, len(layout.required)))
            copy = {}
        place.container[place.slot] = copy
        is_array, is_alone, is_ambiguous = type(copy) is list, len(layouts) == 1, place.shape.is_ambiguous
        entries = few or entries_of(self._state, table)
        if isinstance(layout, Record) and layout.other_keys:
            entries = _under_names_of_fields(entries, layout.other_keys)
        for key, value in entries:
            slot = key - 1 if is_array else self._key(key, layout, copy, place)
            shape = (layout.member(slot) or ANY) if is_alone else member_of(layouts, slot)
            if type(value) is int:
                copy[slot] = value
            elif type(value) is str:
                copy[slot] = self._text(value, shape)
            elif (inner := self._table_for(value, shape)) is not None:
                copy[slot] = None
                visits = place.visits * _count_taking(candidates, layout, slot) if is_ambiguous else place.visits
                path_size = place.path_size + _STEP_OF_PATH_SIZE + (len(key) if type(key) is str else 0)
                pending.append(_Place(inner, shape, copy, slot, place, place.depth + 1, visits, path_size))
            else:
                try:
                    copy[slot] = self._single_value(value, shape)
                except Unreadable as refusal:
                    refusal.path = [*place.path(), _lua_key(copy, slot)]
                    raise
        if isinstance(layout, Record):
            for name, shape in layout.required.items():
                if name not in copy and shape.takes_nil:
                    copy[name] = None

    def _is_forged(self, layout: Array | Record) -> bool:
        """A script may hold the objects of an exposed class, but not make one up."""
        kind = layout.kind if isinstance(layout, Record) else None
        return kind is not None and not self._makes_exposed and self._conversion.guests.is_exposed(kind)

    def _table_for(self, value: Value, shape: Shape) -> Table | None:
        """The table to read, if any. A script can fill a shared container, so that needs the same care."""
        if isinstance(value, Table):
            return None if shape.takes_handle_to(handles.Table) else value
        if type(value) is not Userdata or not shape.tables:
            return None
        container = self._conversion.to_python(value)
        if not self._conversion.is_container(container):
            return None
        if value not in self._shared:
            self._shared[value] = self._conversion.to_lua(exact(container))
        return self._shared[value]

    def _pay(self, place: _Place, count: int) -> None:
        count += 1
        if id(place.table) not in self._seen:
            self._seen.add(id(place.table))
            self._rereadings_left += _REPEATS_PER_ENTRY * count
            self._retries_left += _REPEATS_PER_ENTRY * count
        elif any(outer.table is place.table for outer in place.outwards()[1:]):
            raise Unreadable(place.path(), "the table contains itself")
        else:
            self._rereadings_left -= count + place.depth
        self._retries_left -= count * (place.visits - 1)
        if place.depth > DEEPEST:
            raise Unreadable((), f"tables are nested more than {DEEPEST} deep")
        if self._rereadings_left < 0:
            raise Unreadable((), "the same tables are referred to too many times")
        if self._retries_left < 0:
            raise Unreadable((), "tables that could be of several types are nested too deeply")
        self._state.charge(count * place.visits)
        if place.shape is not ANY:
            self._size_in_pydantic += count * place.visits * (_ERROR_SIZE + place.path_size)
        self._grow(TABLE_SIZE + HASH_SLOT_SIZE * count)

    def _grow(self, size: int) -> None:
        self.size += size
        whole = (
            self.size + max(self._size_in_pydantic - FREE_SIZE_OF_ERRORS, 0) + self._conversion.size_of_typed_arguments
        )
        check_size_of_copy(whole, self._state.collector.limit)

    def _key(self, key: Value, layout: Array | Record, copy: Mapping[Any, Any], place: _Place) -> Any:
        assert isinstance(layout, Record)
        if key in layout.fields and key.isascii():
            return key
        converted = self._text(key, layout.keys) if type(key) is str else self._conversion.to_python(key)
        if converted in copy:
            raise Unreadable(place.path(), f"two keys are both {converted!r} to Python")
        return converted

    def _single_value(self, value: Value, shape: Shape) -> Any:
        if type(value) is str:
            return self._text(value, shape)
        if is_null(value):
            return None
        if type(value) is Native and shape.takes_handle_to(handles.Function):
            return handles.Function(self._host, value)  # Also for one of the host's, which would come out as itself.
        converted = self._conversion.to_python(value)
        is_mistaken_for_list = type(value) is Thread and shape.tables  # Pydantic takes any iterator for one.
        if is_mistaken_for_list or (type(value) is Boolean and shape.mistakes_boolean_for_number):
            raise Unreadable((), shape=shape, value=converted)
        return converted

    def _text(self, text: str, shape: Shape) -> str | bytes:
        """The type decides between `str` and `bytes`. Each is made once, however often the string is referred to."""
        if len(text) >= BYTES_PER_STEP:
            self._state.charge(len(text) // BYTES_PER_STEP)
            self._size_in_pydantic += 0 if shape is ANY else len(text)
            self._grow(0)
        is_bytes = shape.takes_only_bytes or (shape is ANY and not self._conversion.plain_text)
        if not is_bytes and text.isascii():
            return text
        if (text, is_bytes) not in self._texts:
            self._grow(len(text))
            data = text.encode("latin-1")
            converted = data if is_bytes else data.decode(self._conversion.encoding, "surrogateescape")
            self._texts[text, is_bytes] = converted
        return self._texts[text, is_bytes]


def _under_names_of_fields(
    entries: Iterable[tuple[Value, Value]], other_keys: Mapping[str, str | None]
) -> Iterator[tuple[Value, Value]]:
    for key, value in entries:
        if (name := other_keys.get(key, key)) is not None:
            yield name, value


def best_layouts(
    candidates: Sequence[Array | Record], fields: Mapping[Any, Any], count: int, length: int | None
) -> Sequence[Array | Record]:
    """Those that a table is most like, all arrays or all records. `length` is None unless it can be a list."""
    possible = [each for each in candidates if length is not None or isinstance(each, Record)]
    if len(possible) < 2:
        return possible
    distances = [_distance(each, fields, count, length or 0) for each in possible]
    nearest = [each for each, distance in zip(possible, distances, strict=True) if distance == min(distances)]
    return [each for each in nearest if type(each) is type(nearest[0])]


def _distance(layout: Array | Record, fields: Mapping[Any, Any], count: int, length: int) -> tuple[int, int]:
    """How many of its tags a table contradicts, and how many keys are missing or unknown."""
    if isinstance(layout, Array):
        return 0, 0 if layout.rest else abs(length - len(layout.leading))
    wrong_tags = sum(
        isinstance(field.shape, Choice)
        and type(tag := fields.get(name)) in (str, int)
        and tag not in field.shape.values
        for name, field in layout.fields.items()
    )
    missing = sum(fields.get(name) is None and not shape.takes_nil for name, shape in layout.required.items())
    known = sum(fields.get(name) is not None for name in (*layout.fields, *layout.other_keys))
    unknown = length if layout.rest else count - known
    return wrong_tags, missing + unknown


def member_of(layouts: Sequence[Array | Record], slot: Any) -> Shape:
    members = list({member: None for layout in layouts if (member := layout.member(slot)) is not None})
    return Either(members, is_tagged=True) if len(members) > 1 else members[0] if members else ANY


def _count_taking(candidates: Sequence[Array | Record], layout: Array | Record, slot: Any) -> int:
    return sum(type(each) is type(layout) and each.member(slot) is not None for each in candidates) or 1


def _count_with_trailing_nils(layout: Array) -> int:
    """Lua cannot tell `{1, nil}` from `{1}`."""
    return max((count for count, shape in enumerate(layout.leading, 1) if shape.takes_nil), default=0)
