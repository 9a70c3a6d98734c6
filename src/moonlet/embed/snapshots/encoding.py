"""A graph as bytes, and back. docs/snapshots.md specifies them."""

from __future__ import annotations

import sys
from array import array
from itertools import accumulate, chain, pairwise, starmap
from struct import Struct
from typing import TYPE_CHECKING, Any, NamedTuple
from zlib import crc32

from moonlet.embed.errors import LuaError
from moonlet.embed.snapshots.graph import Section
from moonlet.runtime.values import FALSE, TRUE

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence

MAGIC = b"\x1bMoonlet snapshot\r\n"
FORMAT = 1

_HEADER = Struct("<H3sq")  # The format, the version of Lua, and the hash seed or -1.
_COLUMN_HEADER = Struct("<cQ")  # The type of its items, and their number.
_CHECKSUM = Struct("<I")
_UNSIGNED, _SIGNED = "BHIQ", "bhiq"
CONSTANTS = (None, FALSE, TRUE)


class Columns(NamedTuple):
    """All that follows the header. A reference counts through the constants, the three pools and the objects."""

    integers: array[int]
    floats: array[float]
    string_lengths: array[int]
    characters: array[int]
    kind_names: array[int]  # References.
    object_counts: array[int]  # For each kind.
    field_counts: array[int]  # For each object.
    fields: array[int]  # References.


_TYPES = (_SIGNED, "d", _UNSIGNED, "B", _UNSIGNED, _UNSIGNED, _UNSIGNED, _UNSIGNED)


class Stored(NamedTuple):
    version: str
    hash_seed: int | None
    columns: Columns


def damaged(problem: str) -> LuaError:
    return LuaError(f"the snapshot is damaged: {problem}")


def encode(version: str, hash_seed: int | None, sections: Sequence[Section]) -> bytes:
    names = [section.kind for section in sections]
    fields = [*chain.from_iterable(section.fields for section in sections)]
    # By identity, which is quick and keeps shared strings shared.
    identities = [*map(id, fields)]
    distinct = dict(zip(identities, fields, strict=True)) | {id(name): name for name in names}
    integers = [each for each in distinct.values() if type(each) is int]
    floats = [each for each in distinct.values() if type(each) is float]
    strings = [each for each in distinct.values() if type(each) is str]
    everything = chain(CONSTANTS, integers, floats, strings, *(section.objects for section in sections))
    reference = {id(each): number for number, each in enumerate(everything)}
    reference[id(False)], reference[id(True)] = reference[id(FALSE)], reference[id(TRUE)]
    columns = Columns(
        _narrowest(_SIGNED, integers),
        array("d", floats),
        _narrowest(_UNSIGNED, [*map(len, strings)]),
        array("B", "".join(strings).encode("latin-1")),
        _narrowest(_UNSIGNED, [reference[id(name)] for name in names]),
        _narrowest(_UNSIGNED, [len(section.objects) for section in sections]),
        _narrowest(_UNSIGNED, [*chain.from_iterable(section.field_counts for section in sections)]),
        _narrowest(_UNSIGNED, [*map(reference.__getitem__, identities)]),
    )
    return assemble(Stored(version, hash_seed, columns))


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


def strings_of(columns: Columns) -> list[str]:
    if sum(columns.string_lengths) != len(columns.characters):
        raise damaged("its strings do not add up")
    return [*pieces_of(str(columns.characters, "latin-1"), columns.string_lengths)]


def sections_of(columns: Columns, scalars: Sequence[object]) -> Iterator[Section]:
    """Their fields are references, and they have no objects yet."""
    if (
        len(columns.kind_names) != len(columns.object_counts)
        or sum(columns.object_counts) != len(columns.field_counts)
        or sum(columns.field_counts) != len(columns.fields)
    ):
        raise damaged("its objects do not add up")
    start = 0
    for name, counts in zip(columns.kind_names, pieces_of(columns.field_counts, columns.object_counts), strict=True):
        if name >= len(scalars) or type(kind := scalars[name]) is not str:
            raise damaged("a kind of object has no name")
        section = Section(kind)
        section.field_counts, section.fields = counts.tolist(), columns.fields[start : start + sum(counts)].tolist()
        start += len(section.fields)
        yield section
