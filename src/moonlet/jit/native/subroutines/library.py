"""Shortcuts: the usual cases of library functions that the IR has only as calls of their bodies.

Each takes the arguments that the script gave, and returns the results. Or it returns null, having changed nothing, and
the body is called after all. None may take a case for which the body would charge a step.
"""

from __future__ import annotations

from array import array

from moonlet.jit.native import layouts
from moonlet.jit.native.layouts import BYTE, CONTENT, WORD
from moonlet.jit.native.low import ADDRESS, FLOAT, INTEGER, MOVES_SLOTS, OBJECT, Builder, Field, Value
from moonlet.jit.native.structures import REALM_LIBRARY_DATA, TABLE_ARRAY, TABLE_META, TABLE_NOTES
from moonlet.jit.native.subroutines import Address, Flag, Integer, Object, c_library, numbers, subroutine, tables
from moonlet.jit.native.subroutines.calls import pay
from moonlet.jit.native.subroutines.closures import tuple_of
from moonlet.jit.native.subroutines.dicts import find_name, value_in
from moonlet.jit.native.subroutines.numbers import box_float, box_integer, integer_in
from moonlet.jit.native.subroutines.references import adopt, is_a, is_nil, store_object
from moonlet.jit.native.subroutines.strings import character_of, piece_bounds, slice_of
from moonlet.runtime.limits.sizes import ARRAY_SLOT_SIZE, BYTES_PER_STEP, SLOT_SIZE, STRING_SIZE
from moonlet.runtime.tables.table import Table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# The library charges a step for more values than this.
MOST_FREE_SLOTS = BYTES_PER_STEP // ARRAY_SLOT_SIZE - 1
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
    _require(is_nil(table[TABLE_META]) & (length >= 0))
    return length


def _position(value: Value, default: Value) -> Value:
    position = value.builder.variable(default)
    with value.builder.when(~is_nil(value)):
        position.set(_integer(value))
    return position.get()


def _slot(table: Value, key: Value) -> Value:
    return tables.element(table[TABLE_ARRAY], key)


@subroutine()
def byte(b: Builder, segment: Address, string: Object, first: Object, last: Object) -> Object:
    _require(is_a(string, str))
    start, end = piece_bounds(string, _integer(first), _integer(last))
    _require((end - start).is_within(1, MOST_FREE_SLOTS) & layouts.is_compact(string))
    codes = b.reserve(MOST_FREE_SLOTS * WORD)
    for index in b.count_to(end - start):
        (codes + index * WORD)[CONTENT] = box_integer(segment, (layouts.text_of(string) + start + index)[BYTE])
    with b.when((end - start).equals(1)):
        b.give(codes[CONTENT])
    return tuple_of(segment, codes, end - start)


def _code(value: Value) -> Value:
    code = _integer(value)
    _require(code.is_below(256))
    return code


@subroutine()
def char(b: Builder, segment: Address, code: Object) -> Object:
    return character_of(_code(code))


@subroutine()
def chars(
    b: Builder, segment: Address, count: Integer, pays: Flag, c1: Object, c2: Object, c3: Object, c4: Object
) -> Object:
    """Of the first `count` codes. The others must be valid too."""
    text = b.reserve(WORD)
    for index, code in enumerate((c1, c2, c3, c4)):
        (text + index)[BYTE] = _code(code)
    with b.when(pays):
        _require(pay(segment, count + STRING_SIZE))
    return adopt(segment, c_library.latin_string(text, count, 0))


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
def insert(
    b: Builder, segment: Address, table: Object, place: Object, value: Object, most_moved: Integer, pays: Flag
) -> Object:
    end, position = _plain_length(table) + 1, _integer(place)
    _require((position > 0) & (end - position).is_below(most_moved + 1) & ~is_nil(value))
    with b.when(pays):
        _require(pay(segment, SLOT_SIZE))
    is_extended = tables.integer_slot(segment, table, end, 1).differs(0)
    with b.when(pays & ~is_extended):
        pay(segment, -SLOT_SIZE)
    _require(is_extended)
    for moved in b.count_to(end - position):
        store_object(segment, _slot(table, end - moved), _slot(table, end - moved - 1)[CONTENT])
    store_object(segment, _slot(table, position), value)
    return b.refer_to(())


@subroutine(MOVES_SLOTS)
def remove(b: Builder, segment: Address, table: Object, place: Object, most_moved: Integer) -> Object:
    length = _plain_length(table)
    position = _position(place, length)
    _require((position > 0) & (length - position).is_below(most_moved + 1))
    carried = b.variable(_slot(table, length)[CONTENT])
    _require(tables.clear_integer(segment, table, length))
    for moved in b.count_to(length - position):
        slot = _slot(table, length - moved - 1)
        displaced = slot[CONTENT]
        store_object(segment, slot, carried.get())
        carried.set(displaced)
    return carried.get()


@subroutine()
def unpack(b: Builder, segment: Address, table: Object, first: Object, last: Object) -> Object:
    length = _plain_length(table)
    low, high = _integer(first), _position(last, length)
    _require((low > 0) & (low <= high) & (high <= length) & (high - low < MOST_FREE_SLOTS))
    return tuple_of(segment, _slot(table, low).to(ADDRESS), high - low + 1)


@subroutine()
def next_entry(b: Builder, segment: Address, table: Object, key: Object) -> Object:
    """A table with notes may start with many cleared keys, which only Python skips in amortised constant time."""
    _require(is_a(table, Table))
    position = tables.position_of(table, key)
    _require((is_nil(table[TABLE_NOTES]) | ~is_nil(key)) & position.differs(tables.LOST))
    position = tables.next_position(table, position, key)
    _require(position.differs(tables.LOST))
    with b.when(position.equals(tables.FINISHED)):
        b.give(b.refer_to(None))
    slot, entry = tables.slot_at(table, position), b.reserve(2 * WORD)
    entry[CONTENT], (entry + WORD)[CONTENT] = tables.key_at(segment, position, slot), slot[CONTENT]
    _require(entry[CONTENT].differs(0))
    return tuple_of(segment, entry, 2)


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
