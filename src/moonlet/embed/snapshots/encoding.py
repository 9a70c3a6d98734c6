"""A graph as bytes, and back. docs/snapshots.md specifies them."""

from __future__ import annotations

import sys
from array import array
from collections import deque
from itertools import accumulate, chain, count, pairwise, repeat, starmap
from operator import call
from struct import Struct
from typing import TYPE_CHECKING, Any, NamedTuple
from zlib import crc32

from moonlet.embed.errors import LuaError
from moonlet.embed.snapshots.graph import Section
from moonlet.runtime.values import FALSE, TRUE, Boolean

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence

MAGIC = b"\x1bMoonlet snapshot\r\n"
FORMAT = 1

_HEADER = Struct("<H3sq")  # The format, the version of Lua, and the hash seed or -1.
_COLUMN_HEADER = Struct("<cQ")  # The type of its items, and their number.
_CHECKSUM = Struct("<I")
_UNSIGNED, _SIGNED = "BHIQ", "bhiq"

# What a field is. All but nil take the next item of their own column.
NIL, BOOLEAN, INTEGER, FLOAT, STRING, OBJECT = range(6)
_TAGS = {type(None): NIL, bool: BOOLEAN, Boolean: BOOLEAN, int: INTEGER, float: FLOAT, str: STRING}
SCALARS = frozenset(_TAGS)
_BITS = {False: 0, FALSE: 0, True: 1, TRUE: 1}


class Columns(NamedTuple):
    """All that follows the header. Strings and objects are numbered from 0, in the order in which they are stored."""

    string_lengths: array[int]
    characters: array[int]
    kind_names: array[int]  # Numbers of strings.
    object_counts: array[int]  # For each kind.
    field_counts: array[int]  # For each object.
    tags: array[int]  # For each field.
    booleans: array[int]
    integers: array[int]
    floats: array[float]
    strings: array[int]
    objects: array[int]


_TYPES = (_UNSIGNED, "B", _UNSIGNED, _UNSIGNED, _UNSIGNED, "B", "B", _SIGNED, "d", _UNSIGNED, _UNSIGNED)


class Stored(NamedTuple):
    version: str
    hash_seed: int | None
    columns: Columns


def damaged(problem: str) -> LuaError:
    return LuaError(f"the snapshot is damaged: {problem}")


def encode(version: str, hash_seed: int | None, sections: Sequence[Section]) -> bytes:
    """Every pass over the fields is one that C makes."""
    tags = bytearray()
    by_tag: list[list[Any]] = [[] for _ in range(OBJECT + 1)]
    appends = [each.append for each in by_tag]
    for section in sections:
        its_tags = bytes(map(_TAGS.get, map(type, section.fields), repeat(OBJECT)))
        deque(map(call, map(appends.__getitem__, its_tags), section.fields), maxlen=0)
        tags += its_tags
    names, strings = [section.kind for section in sections], by_tag[STRING]
    distinct, string_numbers = _pooled(names + strings)
    numbers = dict(zip(map(id, chain.from_iterable(section.objects for section in sections)), count()))
    columns = Columns(
        _narrowest(_UNSIGNED, [*map(len, distinct)]),
        array("B", "".join(distinct).encode("latin-1")),
        _narrowest(_UNSIGNED, string_numbers[: len(names)]),
        _narrowest(_UNSIGNED, [len(section.objects) for section in sections]),
        _narrowest(_UNSIGNED, [*chain.from_iterable(section.field_counts for section in sections)]),
        array("B", tags),
        array("B", bytes(map(_BITS.__getitem__, by_tag[BOOLEAN]))),
        _narrowest(_SIGNED, by_tag[INTEGER]),
        array("d", by_tag[FLOAT]),
        _narrowest(_UNSIGNED, string_numbers[len(names) :]),
        _narrowest(_UNSIGNED, [*map(numbers.__getitem__, map(id, by_tag[OBJECT]))]),
    )
    return assemble(Stored(version, hash_seed, columns))


def _pooled(strings: list[str]) -> tuple[list[str], list[int]]:
    """Each once, and the position of each in that list. By identity, so that they take the same memory again."""
    positions: dict[int, int] = {}
    # Each is first given the size that the dict has just then.
    numbers = [*map(positions.setdefault, map(id, strings), map(len, repeat(positions)))]
    return [*dict(zip(numbers, strings, strict=True)).values()], numbers


def _narrowest(types: str, numbers: list[int]) -> array[int]:
    for code in types[:-1]:
        try:
            return array(code, numbers)
        except OverflowError:
            pass
    return array(types[-1], numbers)


def assemble(stored: Stored) -> bytes:
    seed = -1 if stored.hash_seed is None else stored.hash_seed
    pieces = [MAGIC, _HEADER.pack(FORMAT, stored.version.encode(), seed)]
    for column in stored.columns:
        pieces += _COLUMN_HEADER.pack(column.typecode.encode(), len(column)), _little_endian(column).tobytes()
    body = b"".join(pieces)
    return body + _CHECKSUM.pack(crc32(body))


def _little_endian(column: array[Any]) -> array[Any]:
    if sys.byteorder == "big":
        column = column[:]
        column.byteswap()
    return column


def parse(data: bytes) -> Stored:
    """This takes no more memory than `data` does."""
    if not data.startswith(MAGIC):
        raise damaged("it is truncated") if MAGIC.startswith(data) else LuaError("this is not a snapshot of Moonlet's")
    body, position = memoryview(data)[: -_CHECKSUM.size], len(MAGIC) + _HEADER.size
    if len(body) < position:
        raise damaged("it is truncated")
    number, version, seed = _HEADER.unpack_from(body, len(MAGIC))
    if number != FORMAT:
        raise LuaError(f"the snapshot has format {number}, and this release of Moonlet reads only format {FORMAT}")
    columns: list[array[Any]] = []
    for types in _TYPES:
        start = position + _COLUMN_HEADER.size
        if start > len(body):
            raise damaged("it is truncated")
        code, count = _COLUMN_HEADER.unpack_from(body, position)
        if code not in types.encode():
            raise damaged("a column has the wrong type")
        column = array(code.decode())
        position = start + count * column.itemsize
        if position > len(body):
            raise damaged("it is truncated")
        column.frombytes(body[start:position])
        columns.append(_little_endian(column))
    if position != len(body):
        raise damaged("something follows its end")
    if _CHECKSUM.pack(crc32(body)) != data[position:]:
        raise damaged("its checksum does not match")
    return Stored(version.decode("latin-1"), None if seed == -1 else seed, Columns(*columns))


def pieces_of(whole: Any, lengths: Iterable[int]) -> Iterator[Any]:
    return map(whole.__getitem__, starmap(slice, pairwise(accumulate(lengths, initial=0))))


def decode(columns: Columns, objects: Sequence[object]) -> tuple[list[Section], Iterator[Any]]:
    """The sections, without objects or fields, and then all the fields. Those look into `objects` as they are taken."""
    tags = columns.tags.tobytes()
    wanted = [tags.count(tag) for tag in range(OBJECT + 1)]
    if (
        sum(columns.string_lengths) != len(columns.characters)
        or len(columns.kind_names) != len(columns.object_counts)
        or sum(columns.object_counts) != len(columns.field_counts)
        or not sum(columns.field_counts) == len(tags) == sum(wanted)
        or wanted[BOOLEAN:] != [*map(len, columns[-OBJECT:])]
        or columns.booleans.tobytes().strip(b"\0\1")
        or max(chain(columns.kind_names, columns.strings), default=-1) >= len(columns.string_lengths)
        or max(columns.objects, default=-1) >= len(columns.field_counts)
    ):
        raise damaged("its columns do not agree")
    strings = [*pieces_of(str(columns.characters, "latin-1"), columns.string_lengths)]
    sections = [Section(strings[number]) for number in columns.kind_names]
    for section, counts in zip(sections, pieces_of(columns.field_counts, columns.object_counts), strict=True):
        section.field_counts = counts.tolist()
    sources: list[Iterator[Any]] = [
        repeat(None),
        map((FALSE, TRUE).__getitem__, columns.booleans),
        iter(columns.integers),
        iter(columns.floats),
        map(strings.__getitem__, columns.strings),
        map(objects.__getitem__, columns.objects),
    ]
    return sections, map(next, map(sources.__getitem__, tags))
