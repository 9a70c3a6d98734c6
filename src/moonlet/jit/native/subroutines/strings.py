"""Strings, and the equality of any two values."""

from __future__ import annotations

from moonlet.jit.native import layouts
from moonlet.jit.native import structures as s
from moonlet.jit.native.layouts import BYTE, CLASS, CONTENT, FLOAT_VALUE, SIZE, TUPLE_ITEMS, WORD
from moonlet.jit.native.low import ADDRESS, FLAG, FREES, INTEGER, Builder, Field, Value
from moonlet.jit.native.subroutines import Address, Flag, Integer, Object, c_library, subroutine
from moonlet.jit.native.subroutines.calls import call_out, note_slow_work
from moonlet.jit.native.subroutines.numbers import absolute, equals_float, equals_integer, integer_in
from moonlet.jit.native.subroutines.references import adopt, is_a, site_of

# What is longer is made by a stub, whose safe point keeps such strings from piling up in the pool.
LONGEST_MADE = 1024
_LONGEST_INTEGER = 20
_CHARACTERS = tuple(map(chr, range(256)))


def character_of(byte: Value) -> Value:
    return (byte.builder.refer_to(_CHARACTERS) + (byte * WORD + TUPLE_ITEMS))[CONTENT]


def piece_bounds(string: Value, first: Value, last: Value) -> tuple[Value, Value]:
    """From the positions of `string.sub`, the start and the end of a Python slice. Both are from 0 to the size."""
    size = string[SIZE]
    first, last = ((position < 0).choose(position + size + 1, position) for position in (first, last))
    start, end = (first < 1).choose(0, first - 1), (last < 0).choose(0, last)
    return (start > size).choose(size, start), (end > size).choose(size, end)


@subroutine()
def order_of_strings(b: Builder, left: Object, right: Object) -> Integer:
    """Negative, zero or positive."""
    with b.when(left[SIZE] > LONGEST_MADE, expected=False):
        note_slow_work(b)
    return (c_library.compare_strings(left, right) << 32).signed_shift(32)


@subroutine(quick=True)
def have_same_text(b: Builder, left: Object, right: Object) -> Flag:
    size = left[SIZE]
    with b.when(size.differs(right[SIZE]) | size.equals(0)):
        b.give(size.equals(right[SIZE]))
    with b.when(layouts.is_compact(left) & layouts.is_compact(right), expected=True):
        is_unlike = layouts.text_of(left)[BYTE].differs(layouts.text_of(right)[BYTE])
        with b.when(is_unlike | size.equals(1)):
            b.give(~is_unlike)
    return order_of_strings(left, right).equals(0)


@subroutine(inline=True)
def equals_string(b: Builder, value: Object, string: Object) -> Flag:
    with b.when(value.equals(string)):
        b.give(b.constant(1, FLAG))
    with b.when(is_a(value, str)):
        b.give(have_same_text(value, string))
    return b.constant(0, FLAG)


@subroutine(quick=True)
def equal_primitives(b: Builder, left: Object, right: Object) -> Flag:
    """Anything but a number or a string is equal only to itself."""
    with b.when(is_a(left, int)):
        b.give(equals_integer(right, integer_in(left)))
    with b.when(is_a(left, str)):
        b.give(equals_string(right, left))
    with b.when(is_a(left, float)):
        b.give(equals_float(right, left[FLOAT_VALUE]))
    return left.equals(right)


@subroutine(quick=True)
def slice_of(b: Builder, segment: Address, string: Object, first: Integer, last: Integer) -> Object:
    """`string.sub`. Null if the piece is too long, or there is no memory."""
    start, end = piece_bounds(string, first, last)
    with b.when(start >= end):
        b.give(b.refer_to(""))
    with b.when((end - start).equals(1) & layouts.is_compact(string)):
        b.give(character_of((layouts.text_of(string) + start)[BYTE]))
    with b.when(end - start > LONGEST_MADE):
        b.give(b.constant(0, string.kind))
    return adopt(segment, c_library.substring(string, start, end))


@subroutine()
def _write_integer(b: Builder, place: Address, integer: Integer) -> Address:
    """In decimal. Returns the place after it."""
    place[BYTE] = ord("-")
    start = place + (integer < 0).to(INTEGER)
    end, rest = b.variable(start), b.variable(integer)
    with b.repeat() as done:
        end.set(end.get() + 1)
        rest.set(rest.get() / 10)
        with b.when(rest.get().equals(0)):
            b.jump(done)
    digit = b.variable(end.get())
    rest.set(integer)
    with b.repeat() as done:
        digit.set(digit.get() + -1)
        digit.get()[BYTE] = absolute(rest.get() % 10) + ord("0")
        rest.set(rest.get() / 10)
        with b.when(digit.get().equals(start)):
            b.jump(done)
    return end.get()


@subroutine(FREES)
def join(b: Builder, segment: Address, frame: Address) -> Object:
    """Of the site's arguments, which are strings and integers. Its stub joins those that are too long."""
    text = b.reserve(LONGEST_MADE + _LONGEST_INTEGER)
    end = b.variable(text)
    for index in b.count_to(site_of(frame)[s.SITE_ARGUMENT_COUNT]):
        piece = (frame + index * WORD)[Field(s.FRAME_ARGUMENTS, CONTENT.kind)]
        room = (text + LONGEST_MADE).to(INTEGER) - end.get().to(INTEGER)
        is_integer = piece[CLASS].equals(b.refer_to(int, ADDRESS))
        with b.when(is_integer & (room >= 0)):
            end.set(_write_integer(end.get(), integer_in(piece)))
        with b.when(~is_integer | (room < 0)):
            with b.when(is_integer):
                b.give(call_out(segment, frame))
            with b.when((piece[SIZE] > room) | ~layouts.is_compact(piece), expected=False):
                b.give(call_out(segment, frame))
            c_library.copy_bytes(end.get(), layouts.text_of(piece), piece[SIZE])
            end.set(end.get() + piece[SIZE])
    joined = adopt(segment, c_library.latin_string(text, end.get().to(INTEGER) - text.to(INTEGER), 0))
    with b.when(joined.equals(0), expected=False):
        b.give(call_out(segment, frame))
    return joined
