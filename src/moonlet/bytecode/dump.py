"""A prototype as a binary chunk, in the format of its dialect."""

from __future__ import annotations

import struct

from moonlet.bytecode import layout
from moonlet.bytecode.formats import FORMATS
from moonlet.bytecode.layout import INT
from moonlet.bytecode.prototype import MAX_SHORT_STRING, Constant, Prototype

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


def dump(prototype: Prototype, strip: bool = False, opcode_numbers: Sequence[int] | None = None) -> bytes:
    """`strip` leaves out names and line numbers. `opcode_numbers` gives what to write for each opcode."""
    pieces = [FORMATS[prototype.dialect.version].header, bytes([len(prototype.upvalues)])]
    # A function's children lie between its head and its debug information, so that waits here with them.
    waiting: list[tuple[Prototype, str | None] | bytes] = [(prototype, None)]
    while waiting:
        entry = waiting.pop()
        if isinstance(entry, bytes):
            pieces.append(entry)
            continue
        function, enclosing_source = entry
        pieces.append(_string(None if strip or function.source == enclosing_source else function.source))
        pieces.append(_head(function, opcode_numbers))
        waiting.append(INT.pack(0) * 3 if strip else _debug_information(function))
        waiting.extend((child, function.source) for child in reversed(function.children))
    return b"".join(pieces)


def _head(function: Prototype, opcode_numbers: Sequence[int] | None) -> bytes:
    code = function.code
    if opcode_numbers:
        code = [instruction & ~63 | opcode_numbers[instruction & 63] for instruction in code]
    return b"".join(
        (
            INT.pack(function.first_line),
            INT.pack(function.last_line),
            bytes((function.parameter_count, function.is_vararg, function.register_count)),
            struct.pack(f"<i{len(code)}I", len(code), *code),
            _counted([_constant(value) for value in function.constants]),
            _counted([bytes((upvalue.in_register, upvalue.index)) for upvalue in function.upvalues]),
            INT.pack(len(function.children)),
        )
    )


def _debug_information(function: Prototype) -> bytes:
    return (
        struct.pack(f"<i{len(function.lines)}i", len(function.lines), *function.lines)
        + _counted([_string(each.name) + INT.pack(each.start_pc) + INT.pack(each.end_pc) for each in function.locals])
        + _counted([_string(upvalue.name) for upvalue in function.upvalues])
    )


def _counted(items: list[bytes]) -> bytes:
    return INT.pack(len(items)) + b"".join(items)


def _constant(value: Constant) -> bytes:
    if isinstance(value, str):
        tag = layout.SHORT_STRING_TAG if len(value) <= MAX_SHORT_STRING else layout.LONG_STRING_TAG
        return bytes([tag]) + _string(value)
    if isinstance(value, bool):
        return bytes([layout.BOOLEAN_TAG, value])
    if isinstance(value, int):
        return bytes([layout.INTEGER_TAG]) + layout.INTEGER.pack(value)
    if isinstance(value, float):
        return bytes([layout.FLOAT_TAG]) + layout.FLOAT.pack(value)
    return bytes([layout.NIL_TAG])


def _string(text: str | None) -> bytes:
    if text is None:
        return b"\0"
    size = len(text) + 1
    prefix = bytes([size]) if size < layout.WIDE_LENGTH else bytes([layout.WIDE_LENGTH]) + layout.SIZE.pack(size)
    return prefix + text.encode("latin-1")
