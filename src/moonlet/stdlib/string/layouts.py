"""The formats of `string.pack`, and packing them field by field. Native sizes are those of a 64-bit Unix."""

from __future__ import annotations

import math
import struct
import sys

from moonlet.numeric.arithmetic import UNSIGNED_MASK, wrap
from moonlet.runtime.calls.arguments import check_float, check_integer, check_string
from moonlet.runtime.limits.sizes import SLOT_SIZE
from moonlet.runtime.signals import ArgumentError, LibraryError, OperationError, ScriptError, pass_on_interruption
from moonlet.runtime.stack.frames import MAX_HEIGHT
from moonlet.runtime.values import Results, Value
from moonlet.stdlib.buffer import Buffer, charge_string
from moonlet.stdlib.string.cache import LONGEST_CACHED
from moonlet.stdlib.string.directives import show_character

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Literal, TypeAlias

    from moonlet.runtime.state import State
    from moonlet.stdlib.string.cache import PayForItem

    ByteOrder: TypeAlias = Literal["little", "big"]
    # Its kind, size, alignment and byte order.
    Field: TypeAlias = tuple[int, int, int, ByteOrder]
    # Numbers that follow one another, and which of the values they are. The last may be the length of a string,
    # which then follows, and is not counted among those values.
    Run: TypeAlias = tuple[struct.Struct, int, int, bool]

SIGNED, UNSIGNED, FLOAT, FIXED_STRING, COUNTED_STRING, TERMINATED_STRING, PADDING = range(7)

_PLAIN_OPTIONS = {
    "b": (SIGNED, 1),
    "B": (UNSIGNED, 1),
    "h": (SIGNED, 2),
    "H": (UNSIGNED, 2),
    "l": (SIGNED, 8),
    "L": (UNSIGNED, 8),
    "j": (SIGNED, 8),
    "J": (UNSIGNED, 8),
    "T": (UNSIGNED, 8),
    "f": (FLOAT, 4),
    "d": (FLOAT, 8),
    "n": (FLOAT, 8),
    "z": (TERMINATED_STRING, 0),
    "x": (PADDING, 1),
    "X": (PADDING, 0),
    " ": (PADDING, 0),
}
# Options that a size may follow, with the size that they have otherwise.
_SIZED_OPTIONS = {"i": (SIGNED, 4), "I": (UNSIGNED, 4), "s": (COUNTED_STRING, 8)}
_BYTE_ORDERS: dict[str, ByteOrder] = {"<": "little", ">": "big", "=": sys.byteorder}
_FLOAT_FORMATS = {(4, "little"): "<f", (4, "big"): ">f", (8, "little"): "<d", (8, "big"): ">d"}
# Lua reads eight unsigned bytes as a signed integer.
_STRUCT_CODES = {
    **{(SIGNED, size): code for size, code in zip((1, 2, 4, 8), "bhiq", strict=True)},
    **{
        (kind, size): code
        for kind in (UNSIGNED, COUNTED_STRING)
        for size, code in zip((1, 2, 4, 8), "BHIq", strict=True)
    },
    (FLOAT, 4): "f",
    (FLOAT, 8): "d",
    (PADDING, 1): "x",
}
_FIELDS_PER_STEP = 4
_INTEGER_SIZE = 8
_MAX_INTEGER_SIZE = 16
_NATIVE_ALIGNMENT = 8
_MAX_SIZE = 2**31 - 1


def _as_runs(fields: list[Field]) -> list[Run]:
    """The same layout for `struct`, if it holds only unaligned fields that Python reads as Lua does."""
    real = [field for field in fields if field[:3] != (PADDING, 0, 1)]
    orders = {order for _, _, _, order in real}
    if len(orders) != 1 or any(field[:2] not in _STRUCT_CODES or field[2] != 1 for field in real):
        return []
    order = "<" if "little" in orders else ">"
    runs = []
    codes, first, last = "", 0, 0
    for kind, size, _, _ in real:
        codes += _STRUCT_CODES[kind, size]
        if kind == COUNTED_STRING:
            runs.append((struct.Struct(order + codes), first, last, True))
            codes, first = "", last + 1
        last += kind != PADDING
    return [*runs, (struct.Struct(order + codes), first, last, False)] if codes else runs


class Layout:
    """A format string's fields. If it is malformed, these are the ones before the fault."""

    # What `struct` raises for a value that Lua would convert, wrap or report.
    REFUSALS = (struct.error, OverflowError)

    def __init__(self, text: str, pay_for_item: PayForItem) -> None:
        self.fields: list[Field] = []
        self._fault: tuple[bool, str] | None = None
        self._text = text.partition("\0")[0]
        self._position = 0
        self._order = sys.byteorder
        self._max_alignment = 1
        self._pay_for_item = pay_for_item
        try:
            while self._position < len(self._text):
                self.fields.append(self._read_field())
        except LibraryError as error:
            self._fault = type(error) is ArgumentError, error.value
        self.runs = [] if self._fault or len(text) > LONGEST_CACHED else _as_runs(self.fields)
        self.steps = len(self.fields) // _FIELDS_PER_STEP  # For going through the runs.

    def packed_size(self, state: State) -> int:
        total = 0
        for kind, size, alignment, _ in self._paid_fields(state):
            total += -total % alignment + size
            if kind in (COUNTED_STRING, TERMINATED_STRING) or total > _MAX_SIZE:
                raise ArgumentError(1, self._why_no_size(kind, total))
        return total

    def pack(self, state: State, values: tuple[Value, ...]) -> str:
        buffer = Buffer(state)
        add = buffer.adder()
        remaining = iter(values)
        total, position = 0, 1
        for kind, size, alignment, order in self._paid_fields(state):
            if kind == PADDING:
                piece = "\0" * size
            else:
                position += 1
                piece = _pack_value(state, kind, size, order, next(remaining, None), position)
            if total % alignment:
                piece = "\0" * (-total % alignment) + piece
            add(piece)
            total += len(piece)
        return buffer.finish()

    def unpack(self, state: State, data: str, offset: int) -> Results:
        values: list[Value] = []
        for kind, size, alignment, order in self._paid_fields(state):
            start = offset + -offset % alignment
            offset = start + size
            if offset > len(data):
                raise ArgumentError(2, "data string too short")
            if len(values) >= MAX_HEIGHT:
                raise self._too_many_results()
            if kind == PADDING:
                continue
            if state.memory.is_counting:
                state.allocate(SLOT_SIZE)
            if kind in (SIGNED, UNSIGNED):
                values.append(_unpack_integer(data[start:offset], order, kind == SIGNED))
            elif kind == FLOAT:
                values += struct.unpack(_FLOAT_FORMATS[size, order], data[start:offset].encode("latin-1"))
            else:
                end = offset
                if kind == COUNTED_STRING:
                    start = offset
                    offset = end = start + (_unpack_integer(data[start - size : start], order, False) & UNSIGNED_MASK)
                    if end > len(data):
                        raise ArgumentError(2, "data string too short")
                elif kind == TERMINATED_STRING:
                    end = data.find("\0", start)
                    if end < 0:
                        end = self._end_of_unterminated(data)
                    offset = end + 1
                charge_string(state, end - start)
                values.append(data[start:end])
        return *values, offset + 1

    def _why_no_size(self, kind: int, total: int) -> str:
        return "format result too large" if total > _MAX_SIZE else "variable-length format"

    def _too_many_results(self) -> ScriptError:
        return OperationError("stack overflow")

    def _end_of_unterminated(self, data: str) -> int:
        """lua5.3 takes the end of the data for a terminator."""
        return len(data)

    def _shown(self, letter: str) -> str:
        return show_character(letter)

    def _paid_fields(self, state: State) -> Iterator[Field]:
        for field in self.fields:
            if state.meter.is_counting:
                state.charge(1)
            yield field
        if self._fault is not None:
            blames_argument, message = self._fault
            raise ArgumentError(1, message) if blames_argument else LibraryError(message)

    def _read_field(self) -> Field:
        aligns_only = self._text[self._position] == "X"
        kind, size = self._read_option()
        alignment = 1 if kind == FIXED_STRING else size
        if aligns_only:
            model, alignment = self._read_option() if self._position < len(self._text) else (PADDING, 0)
            if model == FIXED_STRING or not alignment:
                raise ArgumentError(1, "invalid next option for option 'X'")
        alignment = min(alignment or 1, self._max_alignment)
        if alignment & alignment - 1:
            raise ArgumentError(1, "format asks for alignment not power of 2")
        return kind, size, alignment, self._order

    def _read_option(self) -> tuple[int, int]:
        self._pay_for_item()
        letter = self._text[self._position]
        self._position += 1
        if letter in _PLAIN_OPTIONS:
            return _PLAIN_OPTIONS[letter]
        if letter in _SIZED_OPTIONS:
            kind, size = _SIZED_OPTIONS[letter]
            return kind, self._read_integer_size(size)
        if letter == "c":
            length = self._read_number()
            if length is None:
                raise LibraryError("missing size for format option 'c'")
            return FIXED_STRING, length
        if letter == "!":
            self._max_alignment = self._read_integer_size(_NATIVE_ALIGNMENT)
        elif letter in _BYTE_ORDERS:
            self._order = _BYTE_ORDERS[letter]
        else:
            raise LibraryError(f"invalid format option '{self._shown(letter)}'")
        return PADDING, 0

    def _read_number(self) -> int | None:
        """It ends before a digit that might overflow it."""
        number = None
        while "0" <= (digit := self._text[self._position : self._position + 1]) <= "9":
            if (number or 0) * 10 + 9 > _MAX_SIZE:
                break
            self._pay_for_item()
            number = (number or 0) * 10 + int(digit)
            self._position += 1
        return number

    def _read_integer_size(self, default: int) -> int:
        size = self._read_number()
        if size is not None and not 1 <= size <= _MAX_INTEGER_SIZE:
            raise LibraryError(f"integral size ({size}) out of limits [1,{_MAX_INTEGER_SIZE}]")
        return size or default


def _pack_value(state: State, kind: int, size: int, order: ByteOrder, value: Value, position: int) -> str:
    if kind in (SIGNED, UNSIGNED):
        number = value if type(value) is int else check_integer(value, position, state.dialect)
        try:
            data = (number if kind == SIGNED else number & UNSIGNED_MASK).to_bytes(size, order, signed=kind == SIGNED)
        except OverflowError as error:
            pass_on_interruption(error)
            raise ArgumentError(position, "integer overflow" if kind == SIGNED else "unsigned overflow") from None
        return data.decode("latin-1")
    if kind == FLOAT:
        return _pack_float(_FLOAT_FORMATS[size, order], check_float(value, position, state.dialect)).decode("latin-1")
    string = check_string(value, position, state.dialect)
    if kind == FIXED_STRING:
        if len(string) > size:
            raise ArgumentError(position, "string longer than given size")
        charge_string(state, size)
        return string.ljust(size, "\0")
    if kind == COUNTED_STRING:
        if len(string) >> 8 * size:
            raise ArgumentError(position, "string length does not fit in given size")
        return len(string).to_bytes(size, order).decode("latin-1") + string
    if "\0" in string:
        raise ArgumentError(position, "string contains zeros")
    return string + "\0"


def _pack_float(code: str, number: float) -> bytes:
    try:
        return struct.pack(code, number)
    except OverflowError as error:
        pass_on_interruption(error)
        return struct.pack(code, math.copysign(math.inf, number))


def _unpack_integer(piece: str, order: ByteOrder, is_signed: bool) -> int:
    number = int.from_bytes(piece.encode("latin-1"), order, signed=is_signed)
    if len(piece) < _INTEGER_SIZE:
        return number
    if number != (wrap(number) if is_signed else number & UNSIGNED_MASK):
        raise LibraryError(f"{len(piece)}-byte integer does not fit into Lua Integer")
    return wrap(number)
