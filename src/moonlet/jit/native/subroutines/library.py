"""Shortcuts: the usual cases of library functions that the IR has only as calls of their bodies.

Each takes the arguments that the script gave, and returns the results. Or it returns null, having changed nothing, and
the body is called after all. None may take a case for which the body would charge a step.
"""

from __future__ import annotations

from array import array

from moonlet.jit.native import layouts
from moonlet.jit.native.layouts import CONTENT, WORD
from moonlet.jit.native.low import ADDRESS, FLOAT, INTEGER, MOVES_SLOTS, OBJECT, Builder, Field, Value
from moonlet.jit.native.structures import REALM_LIBRARY_DATA, TABLE_ARRAY, TABLE_META
from moonlet.jit.native.subroutines import Address, Flag, Integer, Object, c_library, numbers, subroutine, tables
from moonlet.jit.native.subroutines.calls import pay
from moonlet.jit.native.subroutines.closures import tuple_of
from moonlet.jit.native.subroutines.dicts import find_name, value_in
from moonlet.jit.native.subroutines.numbers import box_float, box_integer, integer_in
from moonlet.jit.native.subroutines.references import is_a, is_nil
from moonlet.jit.native.subroutines.strings import character_of, piece_bounds, slice_of
from moonlet.runtime.limits.sizes import ARRAY_SLOT_SIZE, BYTES_PER_STEP, STRING_SIZE
from moonlet.runtime.tables.table import Table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_RAND_MAX = 2**31 - 1
_RING = 32


def _require(flag: Value) -> None:
    b = flag.builder
    with b.when(~flag, expected=False):
        b.give(b.constant(0, OBJECT))


def _integer(value: Value) -> Value:
    _require(is_a(value, int))
    return integer_in(value)


def _float(value: Value) -> Value:
    _require(is_a(value, int) | is_a(value, float))
    return numbers.float_in(value, numbers.integer_if_any(value))


def _box_unless_nan(segment: Value, number: Value) -> Value:
    _require(number.equals(number))
    return box_float(segment, number)


def _plain_length(table: Value) -> Value:
    _require(is_a(table, Table))
    length = tables.border(table)
    _require(is_nil(table[TABLE_META]) & (length > 0))
    return length


@subroutine()
def char(b: Builder, segment: Address, code: Object) -> Object:
    byte = _integer(code)
    _require(byte.is_below(256))
    return character_of(byte)


@subroutine()
def sub(b: Builder, segment: Address, string: Object, first: Object, last: Object, pays: Flag) -> Object:
    _require(is_a(string, str))
    bounds = _integer(first), _integer(last)
    start, end = piece_bounds(string, *bounds)
    _require(end < start + BYTES_PER_STEP)
    with b.when(pays & (end > start + 1)):
        _require(pay(segment, end - start + STRING_SIZE))
    return slice_of(segment, string, *bounds)


@subroutine(MOVES_SLOTS)
def remove(b: Builder, segment: Address, table: Object) -> Object:
    length = _plain_length(table)
    last = tables.element(table[TABLE_ARRAY], length)[CONTENT]
    _require(tables.clear_integer(segment, table, length))
    return last


@subroutine()
def unpack(b: Builder, segment: Address, table: Object) -> Object:
    length = _plain_length(table)
    _require(length < BYTES_PER_STEP // ARRAY_SLOT_SIZE)
    return tuple_of(segment, tables.element(table[TABLE_ARRAY], b.constant(1)).to(ADDRESS), length)


@subroutine()
def fmod(b: Builder, segment: Address, x: Object, y: Object) -> Object:
    with b.when(is_a(x, int) & is_a(y, int)):
        dividend, divisor = integer_in(x), integer_in(y)
        _require((dividend >= 0) & (divisor > 0))
        b.give(box_integer(segment, dividend % divisor))
    return _box_unless_nan(segment, c_library.remainder(_float(x), _float(y)))


@subroutine()
def power(b: Builder, segment: Address, x: Object, y: Object) -> Object:
    return _box_unless_nan(segment, c_library.power(_float(x), _float(y)))


def _generator(realm: Value) -> Value:
    """The address of its words, as stdlib/math.py lays them out."""
    words = value_in(find_name(realm[REALM_LIBRARY_DATA], tables.name(realm.builder, "math")))
    _require(is_a(words, array))
    return words[layouts.ARRAY_ITEMS]


def _word(index: int) -> Field:
    return Field(index * WORD)


def _draw_additive(words: Value) -> Value:
    """31 bits."""
    place = words[_word(_RING)] = words[_word(_RING)] + 1 & _RING - 1
    first, second = ((words + (place - back & _RING - 1) * WORD)[_word(0)] for back in (31, 3))
    word = (words + place * WORD)[_word(0)] = first + second & 2**32 - 1
    return word >> 1


def _rotated(word: Value, count: int) -> Value:
    return word << count | word >> 64 - count


@subroutine()
def _draw_xoshiro(b: Builder, words: Address) -> Integer:
    first, second, third, fourth = (words[_word(index)] for index in range(4))
    third, fourth = third ^ first, fourth ^ second
    for index, word in enumerate((first ^ fourth, second ^ third, third ^ second << 17, _rotated(fourth, 45))):
        words[_word(index)] = word
    return _rotated(second * 5, 7) * 9


def _random(
    segment: Value, low: Value, high: Value, fraction: Callable[[], Value], offset: Callable[[Value], Value]
) -> Value:
    """With no interval, `low` is null."""
    b = segment.builder
    with b.when(low.equals(0)):
        b.give(box_float(segment, fraction()))
    least, greatest = _integer(low), _integer(high)
    _require(least.is_within(-_RAND_MAX // 2, _RAND_MAX // 2) & (greatest - least).is_below(_RAND_MAX // 2))
    return box_integer(segment, least + offset(greatest - least))


def _scaled(fraction: Callable[[], Value]) -> Callable[[Value], Value]:
    return lambda span: (fraction() * (span + 1).to(FLOAT)).to(INTEGER)


@subroutine()
def random_51(b: Builder, segment: Address, realm: Object, low: Object, high: Object) -> Object:
    words = _generator(realm)

    def fraction() -> Value:
        return (_draw_additive(words) % _RAND_MAX).to(FLOAT) / _RAND_MAX

    return _random(segment, low, high, fraction, _scaled(fraction))


@subroutine()
def random_53(b: Builder, segment: Address, realm: Object, low: Object, high: Object) -> Object:
    words = _generator(realm)

    def fraction() -> Value:
        return _draw_additive(words).to(FLOAT) / 2**31

    return _random(segment, low, high, fraction, _scaled(fraction))


@subroutine()
def random_54(b: Builder, segment: Address, realm: Object, low: Object, high: Object) -> Object:
    words = _generator(realm)

    def offset(span: Value) -> Value:
        mask = span
        for count in (1, 2, 4, 8, 16):
            mask |= mask >> count
        drawn = b.variable(span)
        with b.repeat() as done:
            drawn.set(_draw_xoshiro(words) & mask)
            with b.when(drawn.get() <= span):
                b.jump(done)
        return drawn.get()

    return _random(segment, low, high, lambda: (_draw_xoshiro(words) >> 11).to(FLOAT) / 2**53, offset)
