"""All that the native tier knows of how CPython lays out its objects, and the check that this process agrees.

The fields are for `value[FIELD]` in the low IR. The functions build low IR for the few rules that are not just a field.
"""

from __future__ import annotations

import ctypes
import sys
from array import array
from functools import cache

from moonlet.jit.native.low import ADDRESS, FLOAT, INTEGER, OBJECT, SLOT, Builder, Field, Value

WORD = 8
_HAS_IMMORTALS = _HAS_TAGGED_INTEGERS = sys.version_info >= (3, 12)
# Until 3.12, making any container may run the cycle collector at once.
ALLOCATION_COLLECTS = sys.version_info < (3, 12)

# Any object. The count of an immortal one is negative, and must stay as it is.
REFERENCES = Field(0, bits=32, is_signed=True) if _HAS_IMMORTALS else Field(0)
CLASS = Field(8, ADDRESS)
NEXT_TRACKED = Field(-16)  # Of a container: 0 unless the cycle collector knows of it.

FLOAT_VALUE = Field(16, FLOAT)

_INTEGER_HEADER = Field(16)
DIGIT_BITS = 30
MOST_DIGITS = 3  # In 64 bits.
DIGITS = [Field(24 + 4 * index, bits=32) for index in range(MOST_DIGITS)]

SIZE = Field(16)  # Of a list, a tuple, a dict or a string.
LIST_ITEMS = Field(24, SLOT)
LIST_CAPACITY = Field(32)
TUPLE_ITEMS = tuple.__basicsize__
POSITION = Field(16)  # Of a tuple's iterator.
CONTENT = Field(0, OBJECT)  # What is in a slot.

STRING_HASH = Field(24)  # -1 until it is first needed.
_STRING_STATE = Field(32, bits=8)
_COMPACT, _ASCII = 1 << 5, 1 << 6
_ASCII_TEXT, _LATIN_TEXT = (40, 56) if sys.version_info >= (3, 12) else (48, 72)
BYTE = Field(0, bits=8)

# A dict's keys are a header, a hash table of indexes, and the entries in the order of their insertion.
DICT_KEYS = Field(32, SLOT)
KEYS_LOG_SIZE = Field(8, bits=8)
KEYS_LOG_INDEX_BYTES = Field(9, bits=8)
KEYS_ARE_STRINGS = Field(10, bits=8)  # Then the entries leave out their hashes.
_KEYS_SHAPE = Field(8, bits=32)  # The last three, and a byte of padding.
_KEYS_INDEX_BYTES_AND_KIND = Field(9, bits=16)
KEYS_ENTRY_COUNT = Field(24)
_KEYS_INDEXES = 32
NO_ENTRY = -1  # As an index. Any other that is negative is of a deleted entry.
# An entry is known by the slot of its value. A deleted one has no key.
ENTRY_KEY = Field(-8, OBJECT)
ENTRY_HASH = Field(-16)
_PERTURBATION = 5
_HASH_MODULUS = 2**61 - 1

BUILTIN_SELF = Field(24, OBJECT)
_FAST_CALL = 0x80
BYTEARRAY_START = Field(32, ADDRESS)
ARRAY_ITEMS = Field(24, ADDRESS)


def changed_count(count: Value, change: int) -> Value:
    return (count < 0).choose(count, count + change) if _HAS_IMMORTALS else count + change


def has_one_digit(box: Value) -> Value:
    """Of an `int`. Zero counts as one that has."""
    header = box[_INTEGER_HEADER]
    return header.is_below(2 << 3) if _HAS_TAGGED_INTEGERS else header.is_within(-1, 1)


def sign_of_one_digit(box: Value) -> Value:
    header = box[_INTEGER_HEADER]
    return (header & 3) * -1 + 1 if _HAS_TAGGED_INTEGERS else header


def signed_digit_count(box: Value) -> Value:
    header = box[_INTEGER_HEADER]
    return (header >> 3) * sign_of_one_digit(box) if _HAS_TAGGED_INTEGERS else header


def set_digit_count(box: Value, count: Value, is_negative: Value) -> None:
    """Of an `int` that is not zero."""
    if _HAS_TAGGED_INTEGERS:
        box[_INTEGER_HEADER] = count << 3 | is_negative.choose(2, 0)
    else:
        box[_INTEGER_HEADER] = is_negative.choose(count * -1, count)


def integer_hash(integer: Value) -> Value:
    b = integer.builder
    hashed = b.variable(integer)
    with b.when(~integer.is_below(_HASH_MODULUS), expected=False):
        hashed.set(_never_minus_one(integer % _HASH_MODULUS))
    return hashed.get()


def identity_hash(subject: Value) -> Value:
    address = subject.to(INTEGER)
    return address >> 4 | address << 60


def _never_minus_one(hashed: Value) -> Value:
    return hashed.equals(-1).choose(-2, hashed)


def is_compact(string: Value) -> Value:
    return (string[_STRING_STATE] & _COMPACT).differs(0)


def text_of(string: Value) -> Value:
    """The first byte of a compact string that has no character beyond 255."""
    return string + (string[_STRING_STATE] & _ASCII).differs(0).choose(_ASCII_TEXT, _LATIN_TEXT)


def next_probe(position: Value, perturbation: Value) -> tuple[Value, Value]:
    """Both start as the hash. The position is yet to be masked."""
    perturbation >>= _PERTURBATION
    return position * 5 + perturbation + 1, perturbation


def entry_index(keys: Value, position: Value) -> Value:
    """Indexes take 1 to 8 bytes, and something always follows them, so a word is read and cut to size."""
    log_width = keys[KEYS_LOG_INDEX_BYTES] - keys[KEYS_LOG_SIZE]
    spare_bits = (keys.builder.constant(8) << log_width) * -1 + 64
    return ((keys + (position << log_width))[Field(_KEYS_INDEXES)] << spare_bits).signed_shift(spare_bits)


def entry_at(keys: Value, index: Value) -> Value:
    size = keys[KEYS_ARE_STRINGS].differs(0).choose(2 * WORD, 3 * WORD)
    return keys + ((keys.builder.constant(1) << keys[KEYS_LOG_INDEX_BYTES]) + (index + 1) * size + _KEYS_INDEXES - WORD)


def shape_of(keys: Value) -> Value:
    """Keys of one shape have their entries in the same places. An empty dict has none, and a shape of its own."""
    return keys[_KEYS_SHAPE] & 0xFFFFFF


def are_few_strings(keys: Value) -> Value:
    """Then each index is one byte, and the next two functions will do for the last two."""
    return (keys[_KEYS_INDEX_BYTES_AND_KIND] - (1 << 8)).is_below(8)


def few_strings_index(keys: Value, position: Value) -> Value:
    return (keys + position)[Field(_KEYS_INDEXES, bits=8, is_signed=True)]


def few_strings_entry(keys: Value, index: Value) -> Value:
    return keys + (
        (keys.builder.constant(1) << keys[KEYS_LOG_INDEX_BYTES]) + index * (2 * WORD) + (_KEYS_INDEXES + WORD)
    )


def read(address: int, field: Field) -> int:
    return int.from_bytes(ctypes.string_at(address + field.offset, field.bits // 8), "little", signed=field.is_signed)


def address_in(b: Builder, buffer: bytearray) -> Value:
    """As a constant. The buffer must never change its size."""
    b.refer_to(buffer)
    return b.constant(read(id(buffer), BYTEARRAY_START), ADDRESS)


def entry_offset(entries: dict[str, None], index: int) -> int:
    """`entry_at`, for a dict that is at hand."""
    keys = read(id(entries), DICT_KEYS)
    size = (2 if read(keys, KEYS_ARE_STRINGS) else 3) * WORD
    return (1 << read(keys, KEYS_LOG_INDEX_BYTES)) + (index + 1) * size + _KEYS_INDEXES - WORD


def slot_of(kind: type, name: str) -> Field:
    """The field for one of a class's `__slots__`. It is null until it has been assigned."""
    instance: object = object.__new__(kind)
    setattr(instance, name, marker := object())
    fields = [Field(offset, OBJECT) for offset in range(0, kind.__basicsize__, WORD)]
    return next(field for field in fields if read(id(instance), field) == id(marker))


def builtin_definition(name: bytes, address: int) -> ctypes.Array[ctypes.c_void_p]:
    """For `function(self, arguments, count)`. Both the result and `name` must outlive every builtin made from it."""
    return (ctypes.c_void_p * 4)(ctypes.cast(ctypes.c_char_p(name), ctypes.c_void_p), address, _FAST_CALL, None)


@cache
def first_mismatch() -> str | None:
    """The part of this file that is wrong for this process, if any."""
    return next((part for part, check in _CHECKS.items() if not check()), None)


def _check_header() -> bool:
    subject: list[object] = []
    before = read(id(subject), REFERENCES)
    subject.append(subject)
    is_counted = before == 1 and read(id(subject), REFERENCES) == 2
    subject.clear()
    is_plain = object.__basicsize__ == 2 * WORD and not hasattr(sys, "gettotalrefcount")
    is_immortal = read(id(None), REFERENCES) < 0
    return is_plain and is_counted and read(id(subject), CLASS) == id(list) and is_immortal == _HAS_IMMORTALS


def _check_numbers() -> bool:
    large, half, marker = -(7 << 2 * DIGIT_BITS | 6 << DIGIT_BITS | 5), 0.5, object()
    header = 3 << 3 | 2 if _HAS_TAGGED_INTEGERS else 2**64 - 3
    return (
        read(id(half), FLOAT_VALUE) == 0x3FE << 52
        and [read(id(large), field) for field in (_INTEGER_HEADER, *DIGITS)] == [header, 5, 6, 7]
        and read(id(0), _INTEGER_HEADER) & ~4 == _HAS_TAGGED_INTEGERS
        and (sys.hash_info.modulus, hash(marker)) == (_HASH_MODULUS, id(marker) >> 4)
    )


def _check_sequences() -> bool:
    items, listed, buffer = (list, tuple, dict), [list, tuple, dict], bytearray(b"abc")
    iterator = iter(items)
    next(iterator)
    start = ctypes.addressof(ctypes.c_char.from_buffer(buffer))
    return (
        read(id(items), SIZE) == read(id(listed), SIZE) == 3
        and read(id(items), Field(TUPLE_ITEMS + WORD)) == id(tuple)
        and read(id(listed), LIST_CAPACITY) * WORD + list.__basicsize__ == listed.__sizeof__()
        and read(read(id(listed), LIST_ITEMS), Field(WORD)) == id(tuple)
        and read(id(iterator), POSITION) == 1
        and read(id(buffer), BYTEARRAY_START) == start
        and read(id(words := array("q", [1])), ARRAY_ITEMS) == words.buffer_info()[0]
    )


def _check_strings() -> bool:
    return all(
        hash(text) % 2**64 == read(id(text), STRING_HASH)
        and read(id(text), SIZE) == 2
        and read(id(text), _STRING_STATE) & (_COMPACT | _ASCII) == state
        and read(id(text) + start + 1, BYTE) == ord(text[1])
        for text, state, start in (("ab", _COMPACT | _ASCII, _ASCII_TEXT), ("a\xe9", _COMPACT, _LATIN_TEXT))
    )


def _check_dicts() -> bool:
    names: dict[str, None] = {"a": None, "b": None}
    empty: dict[str, None] = {}
    numbers: dict[object, object] = {3: list, 11: tuple}
    if read(id(names), SIZE) != 2 or dict.__basicsize__ != DICT_KEYS.offset + 2 * WORD:
        return False
    keys, general = read(id(names), DICT_KEYS), read(id(numbers), DICT_KEYS)
    header = [read(keys, field) for field in (KEYS_LOG_SIZE, KEYS_LOG_INDEX_BYTES, KEYS_ARE_STRINGS, KEYS_ENTRY_COUNT)]
    second = general + entry_offset(numbers, 1)  # type: ignore[arg-type]
    return (
        header == [3, 3, 1, 2]
        and read(read(id(empty), DICT_KEYS), KEYS_LOG_SIZE) == 0
        and read(keys + entry_offset(names, 1), ENTRY_KEY) == id("b")
        and [read(second, field) for field in (ENTRY_HASH, CONTENT)] == [11, id(tuple)]
        # 11 collides with 3, and so is at its second probe.
        and [read(general + _KEYS_INDEXES + position, BYTE) for position in (3, 3 * 5 + 1 & 7, 1)] == [0, 1, 255]
    )


def _check_containers() -> bool:
    method = (numbers := [1, 2]).count
    atoms = tuple(numbers)
    ctypes.pythonapi.PyObject_GC_UnTrack(ctypes.py_object(atoms))
    return (
        read(id(numbers), NEXT_TRACKED) != 0
        and read(id(atoms), NEXT_TRACKED) == 0
        and read(id(method), BUILTIN_SELF) == id(numbers)
    )


_CHECKS = {
    "objects": _check_header,
    "numbers": _check_numbers,
    "lists and tuples": _check_sequences,
    "strings": _check_strings,
    "dicts": _check_dicts,
    "containers": _check_containers,
}
