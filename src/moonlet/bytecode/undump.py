"""A binary chunk as a prototype. Nothing in the chunk is trusted."""

from __future__ import annotations

import struct

from moonlet.bytecode import layout
from moonlet.bytecode.errors import ChunkError, Inconsistency, binary_chunk_error
from moonlet.bytecode.formats import FORMATS, describe_foreign_chunk
from moonlet.bytecode.metering import BYTES_PER_STEP, metered
from moonlet.bytecode.names import shared_string
from moonlet.bytecode.prototype import Constant, LocalVariable, Prototype, UpvalueOrigin
from moonlet.bytecode.verifier import verify
from moonlet.dialects import LUA_53, Dialect

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from moonlet.bytecode.metering import Charge

MAX_FUNCTION_DEPTH = 255  # Source reaches 200, and luac adds a level each time it combines files.

_STEPS_PER_ITEM = 4
_WORDS_PER_STEP = 4
_BYTES_PER_ITEM = 48
_BYTES_PER_FUNCTION = 512


def undump(
    data: bytes,
    chunk_name: str,
    charge: Charge | None = None,
    opcodes_by_number: Sequence[int] | None = None,
    dialect: Dialect = LUA_53,
) -> Prototype:
    """The chunk's main function, verified, or ChunkError. `opcodes_by_number` undoes a renumbering."""
    try:
        main = _Reader(data, chunk_name, charge, opcodes_by_number, dialect).read_chunk()
        verify(main, charge)
    except Inconsistency as inconsistency:
        raise binary_chunk_error(chunk_name, FORMATS[dialect.version].inconsistent.format(inconsistency)) from None
    return main


class _Reader:
    def __init__(
        self,
        data: bytes,
        chunk_name: str,
        charge: Charge | None,
        opcodes_by_number: Sequence[int] | None,
        dialect: Dialect,
    ) -> None:
        self._data = data
        self._position = 0
        self._chunk_name = chunk_name
        self._charge = charge
        self._opcodes_by_number = opcodes_by_number
        self._dialect = dialect
        self._format = FORMATS[dialect.version]

    def read_chunk(self) -> Prototype:
        self._header()
        upvalue_count = self._byte()
        main = self._head(None)
        unfinished = [(main, self._count())]  # Each with the number of children that it is to have.
        while unfinished:
            function, child_count = unfinished[-1]
            if len(function.children) == child_count:
                self._debug_information(function)
                unfinished.pop()
            elif len(unfinished) == MAX_FUNCTION_DEPTH:
                raise Inconsistency("functions are nested too deeply")
            else:
                child = self._head(function.source)
                function.children.append(child)
                unfinished.append((child, self._count()))
        if upvalue_count != len(main.upvalues):
            raise Inconsistency("the header and the main function disagree on the number of upvalues")
        return main

    def _header(self) -> None:
        if explanation := describe_foreign_chunk(self._data, self._dialect):
            raise ChunkError(f"{self._error(self._format.foreign)}: {explanation}")
        for field, complaint in self._format.fields:
            if self._take(len(field)) != field:
                raise self._error(complaint)

    def _head(self, enclosing_source: str | None) -> Prototype:
        if self._charge:
            self._charge(_STEPS_PER_ITEM, _BYTES_PER_FUNCTION)
        source = self._optional_string()
        function = Prototype(enclosing_source if source is None else source, self._int(), self._dialect)
        function.last_line = self._int()
        function.parameter_count = self._byte()
        function.is_vararg = bool(self._byte())
        function.register_count = self._byte()
        function.code = self._words("I")
        if opcodes := self._opcodes_by_number:
            function.code = [instruction & ~63 | opcodes[instruction & 63] for instruction in function.code]
        function.constants = [self._constant() for _ in self._items()]
        function.upvalues = [UpvalueOrigin(None, bool(self._byte()), self._byte()) for _ in self._items()]
        return function

    def _debug_information(self, function: Prototype) -> None:
        function.lines = self._words("i")
        function.locals = [LocalVariable(self._string(), self._int(), self._int()) for _ in self._items()]
        name_count = self._count()
        if name_count > len(function.upvalues):
            raise Inconsistency("more upvalue names than upvalues")
        for upvalue in function.upvalues[:name_count]:
            upvalue.name = self._optional_string()

    def _constant(self) -> Constant:
        tag = self._byte()
        if tag in (layout.SHORT_STRING_TAG, layout.LONG_STRING_TAG):
            return shared_string(self._string())
        if tag == layout.INTEGER_TAG:
            return int.from_bytes(self._take(layout.INTEGER.size), "little", signed=True)
        if tag == layout.FLOAT_TAG:
            return float(layout.FLOAT.unpack(self._take(layout.FLOAT.size))[0])
        if tag == layout.BOOLEAN_TAG:
            return bool(self._byte())
        if tag == layout.NIL_TAG:
            return None
        raise Inconsistency(f"a constant has the unknown type {tag}")

    def _string(self) -> str:
        text = self._optional_string()
        if text is None:
            raise Inconsistency("a string is missing")
        return text

    def _optional_string(self) -> str | None:
        size = self._byte()
        if size == layout.WIDE_LENGTH:
            size = int.from_bytes(self._take(layout.SIZE.size), "little")
        if not size:
            return None
        content = self._take(size - 1)
        if self._charge:
            self._charge(size // BYTES_PER_STEP, size)
        return content.decode("latin-1")

    def _words(self, type_code: str) -> list[int]:
        count = self._count()
        return list(struct.unpack(f"<{count}{type_code}", self._take(4 * count)))

    def _items(self) -> Iterator[int]:
        return metered(range(self._count()), self._charge, _STEPS_PER_ITEM)

    def _count(self) -> int:
        """The length of a list, with its memory paid for. An item takes at least a byte, which exposes a lie."""
        count = self._int()
        if count < 0:
            raise Inconsistency("a count is negative")
        if count > len(self._data) - self._position:
            raise self._error(self._format.truncated)
        if self._charge:
            self._charge(count // _WORDS_PER_STEP, count * _BYTES_PER_ITEM)
        return count

    def _int(self) -> int:
        return int.from_bytes(self._take(layout.INT.size), "little", signed=True)

    def _byte(self) -> int:
        return self._take(1)[0]

    def _take(self, size: int) -> bytes:
        start = self._position
        self._position += size
        if self._position > len(self._data):
            raise self._error(self._format.truncated)
        return self._data[start : self._position]

    def _error(self, complaint: str) -> ChunkError:
        return binary_chunk_error(self._chunk_name, self._format.frame.format(complaint))
