"""Numbers: in and out of their boxes, and the operators that take more than an instruction or two."""

from __future__ import annotations

from moonlet.jit.native import layouts
from moonlet.jit.native.layouts import CONTENT, DIGIT_BITS, DIGITS, FLOAT_VALUE, REFERENCES, TUPLE_ITEMS, WORD
from moonlet.jit.native.low import FLAG, FLOAT, INTEGER, REUSES_BOXES, Builder, Value
from moonlet.jit.native.subroutines import Address, Flag, Float, Integer, Object, Slot, c_library, subroutine
from moonlet.jit.native.subroutines.references import adopt, is_a, store_object

_LEAST_SHARED, _GREATEST_SHARED = -128, 16383
_GREATEST_OF_CPYTHON = 256  # Up to here, CPython expects its own box to be the only one.
# These need no new box.
_SHARED_INTEGERS = tuple(range(_LEAST_SHARED, _GREATEST_SHARED + 1))
_GREATEST_DIGIT = (1 << DIGIT_BITS) - 1
PAST_INTEGERS = 2.0**63


def absolute(number: Value) -> Value:
    if number.kind is FLOAT:
        return number.builder.emit("absolute", FLOAT, number)
    return (number < 0).choose(number * -1, number)


def floor(number: Value) -> Value:
    return number.builder.emit("floor", FLOAT, number)


def is_whole(number: Value) -> Value:
    """Whether a float has the value of some integer."""
    b = number.builder
    is_in_range = (number >= b.constant(-PAST_INTEGERS, FLOAT)) & (number < b.constant(PAST_INTEGERS, FLOAT))
    return is_in_range & floor(number).equals(number)


def _is_shared(integer: Value) -> Value:
    return integer.is_within(_LEAST_SHARED, _GREATEST_SHARED)


def _shared(integer: Value) -> Value:
    return (integer.builder.refer_to(_SHARED_INTEGERS) + (integer * WORD + (TUPLE_ITEMS - _LEAST_SHARED * WORD)))[
        CONTENT
    ]


@subroutine(inline=True)
def integer_in(b: Builder, box: Object) -> Integer:
    with b.when(layouts.has_one_digit(box), expected=True):
        b.give(layouts.sign_of_one_digit(box) * box[DIGITS[0]])
    return _long_integer_in(box)


@subroutine(quick=True)
def _long_integer_in(b: Builder, box: Object) -> Integer:
    count = layouts.signed_digit_count(box)
    magnitude = b.variable(box[DIGITS[0]] | box[DIGITS[1]] << DIGIT_BITS)
    with b.when(absolute(count) > 2):
        magnitude.set(magnitude.get() | box[DIGITS[2]] << 2 * DIGIT_BITS)
    return (count < 0).choose(magnitude.get() * -1, magnitude.get())


@subroutine(inline=True)
def integer_if_any(b: Builder, box: Object) -> Integer:
    with b.when(is_a(box, int)):
        b.give(integer_in(box))
    return b.constant(0)


@subroutine(inline=True)
def float_in(b: Builder, box: Object, integer: Integer) -> Float:
    """Of either kind of number, given `integer_if_any`."""
    with b.when(is_a(box, float)):
        b.give(box[FLOAT_VALUE])
    return integer.to(FLOAT)


@subroutine(inline=True)
def box_integer(b: Builder, segment: Address, integer: Integer) -> Object:
    """Null if there is no memory, as for the others."""
    with b.when(_is_shared(integer)):
        b.give(_shared(integer))
    return adopt(segment, c_library.new_integer(integer))


@subroutine(quick=True)
def box_float(b: Builder, segment: Address, number: Float) -> Object:
    return adopt(segment, c_library.new_float(number))


@subroutine()
def box_number(b: Builder, segment: Address, is_integer: Flag, integer: Integer, number: Float) -> Object:
    with b.when(is_integer):
        b.give(box_integer(segment, integer))
    return box_float(segment, number)


def is_reusable(box: Value, kind: type, holders: int = 1) -> Value:
    """Whether nothing could tell if it changed: the one reference is that of the slot that is being assigned."""
    return box[REFERENCES].equals(holders) & is_a(box, kind)


def overwrite_integer(box: Value, integer: Value) -> None:
    """Returns true from the subroutine that is being built, if the commonest kind of integer is to go in."""
    b = box.builder
    with b.when(integer.is_within(_GREATEST_OF_CPYTHON + 1, _GREATEST_DIGIT), expected=True):
        layouts.set_digit_count(box, b.constant(1), b.constant(0, FLAG))
        box[DIGITS[0]] = integer
        b.give(b.constant(1, FLAG))


@subroutine(REUSES_BOXES, quick=True)
def store_integer(b: Builder, segment: Address, slot: Slot, integer: Integer) -> Flag:
    """False, with nothing changed, if there is no memory. So for the others."""
    old = slot[CONTENT]
    with b.when(is_reusable(old, int)):
        overwrite_integer(old, integer)
    with b.when(_is_shared(integer)):
        store_object(segment, slot, _shared(integer))
        b.give(b.constant(1, FLAG))
    return _store_long_integer(segment, slot, integer)


# For the counts of the meter and of memory. Compiled Lua never borrows those boxes, so to it nothing is reused.
store_count = store_integer.without_effects()


@subroutine(REUSES_BOXES)
def _store_long_integer(b: Builder, segment: Address, slot: Slot, integer: Integer) -> Flag:
    old, magnitude = slot[CONTENT], absolute(integer)
    count = (magnitude >> DIGIT_BITS).differs(0).to(INTEGER) + (magnitude >> 2 * DIGIT_BITS).differs(0).to(INTEGER) + 1
    with b.when(is_reusable(old, int)), b.when(count <= absolute(layouts.signed_digit_count(old))):
        layouts.set_digit_count(old, count, integer < 0)
        for index, digit in enumerate(DIGITS):
            with b.when(count > index):
                old[digit] = magnitude >> index * DIGIT_BITS & _GREATEST_DIGIT
        b.give(b.constant(1, FLAG))
    return _store_new_box(segment, slot, c_library.new_integer(integer))


@subroutine(REUSES_BOXES, inline=True)
def store_float(b: Builder, segment: Address, slot: Slot, number: Float) -> Flag:
    old = slot[CONTENT]
    with b.when(is_reusable(old, float), expected=True):
        old[FLOAT_VALUE] = number
        b.give(b.constant(1, FLAG))
    return _store_new_float(segment, slot, number)


@subroutine()
def _store_new_float(b: Builder, segment: Address, slot: Slot, number: Float) -> Flag:
    return _store_new_box(segment, slot, c_library.new_float(number))


@subroutine()
def _store_new_box(b: Builder, segment: Address, slot: Slot, box: Object) -> Flag:
    with b.when(box.equals(0), expected=False):
        b.call(c_library.clear_exception)
        b.give(b.constant(0, FLAG))
    store_object(segment, slot, box)
    box[REFERENCES] = box[REFERENCES] - 1
    return b.constant(1, FLAG)


@subroutine(REUSES_BOXES)
def store_number(b: Builder, segment: Address, slot: Slot, is_integer: Flag, integer: Integer, number: Float) -> Flag:
    with b.when(is_integer):
        b.give(store_integer(segment, slot, integer))
    return store_float(segment, slot, number)


@subroutine(inline=True)
def floor_divide(b: Builder, dividend: Integer, divisor: Integer) -> Integer:
    """The divisor is not zero, here and in `modulo`."""
    with b.when(divisor.equals(-1), expected=False):
        b.give(dividend * -1)
    is_rounded_up = (dividend % divisor).differs(0) & ((dividend ^ divisor) < 0)
    return dividend / divisor - is_rounded_up.to(INTEGER)


@subroutine(inline=True)
def modulo(b: Builder, dividend: Integer, divisor: Integer) -> Integer:
    with b.when(divisor.equals(-1), expected=False):
        b.give(b.constant(0))
    rest = dividend % divisor
    return (rest.differs(0) & ((rest ^ divisor) < 0)).choose(rest + divisor, rest)


@subroutine()
def float_modulo(b: Builder, dividend: Float, divisor: Float) -> Float:
    rest = c_library.remainder(dividend, divisor)
    return (rest * divisor < 0).choose(rest + divisor, rest)


@subroutine()
def float_modulo_by_signs(b: Builder, dividend: Float, divisor: Float) -> Float:
    """5.4's, which differs where that product underflows."""
    rest = c_library.remainder(dividend, divisor)
    return ((rest > 0) & (divisor < 0) | (rest < 0) & (divisor > 0)).choose(rest + divisor, rest)


@subroutine()
def divide(b: Builder, dividend: Float, divisor: Float) -> Float:
    """Out of LLVM's sight, which would give 0/0 another sign than the processor does."""
    return dividend / divisor


@subroutine(inline=True)
def shift_left(b: Builder, integer: Integer, count: Integer) -> Integer:
    """By any count, as Lua defines it."""
    shifted = (count < 0).choose(integer >> (count * -1 & 63), integer << (count & 63))
    return count.is_within(-63, 63).choose(shifted, 0)


@subroutine()
def order_of_mixed(b: Builder, integer: Integer, number: Float) -> Integer:
    """-1, 0 or 1 as the integer is less than, equal to or greater than a float that it rounds to."""
    with b.when(number >= b.constant(PAST_INTEGERS, FLOAT)):
        b.give(b.constant(-1))
    whole = number.to(INTEGER)
    return (integer > whole).to(INTEGER) - (integer < whole).to(INTEGER)


@subroutine(inline=True)
def order_if_tied(
    b: Builder, is_integer: Flag, integer: Integer, is_other_integer: Flag, other: Integer, tie: Float
) -> Integer:
    """The order of two numbers of either kind that are both `tie` as floats."""
    with b.when(is_integer & is_other_integer):
        b.give((integer > other).to(INTEGER) - (integer < other).to(INTEGER))
    with b.when(is_integer):
        b.give(order_of_mixed(integer, tie))
    with b.when(is_other_integer):
        b.give(order_of_mixed(other, tie) * -1)
    return b.constant(0)


@subroutine(inline=True)
def equals_integer(b: Builder, value: Object, integer: Integer) -> Flag:
    with b.when(is_a(value, int), expected=True):
        b.give(integer_in(value).equals(integer))
    with b.when(is_a(value, float), expected=False):
        b.give(float_equals_integer(value[FLOAT_VALUE], integer))
    return b.constant(0, FLAG)


@subroutine()
def float_equals_integer(b: Builder, number: Float, integer: Integer) -> Flag:
    with b.when(number.equals(integer.to(FLOAT))):
        b.give(order_of_mixed(integer, number).equals(0))
    return b.constant(0, FLAG)


@subroutine()
def equals_float(b: Builder, value: Object, number: Float) -> Flag:
    with b.when(is_a(value, float)):
        b.give(value[FLOAT_VALUE].equals(number))
    with b.when(is_a(value, int)):
        b.give(float_equals_integer(number, integer_in(value)))
    return b.constant(0, FLAG)
