"""Lua's operators on numbers: 64-bit integers that wrap, and IEEE floats that never raise.

Integer `floor_divide` and `modulo` raise ZeroDivisionError, the one case in which Lua has no result.
"""

from __future__ import annotations

import math

from moonlet.interruptions import is_interruption

MAX_INTEGER = 2**63 - 1
MIN_INTEGER = -(2**63)
UNSIGNED_MASK = 2**64 - 1

# x86 sets the sign bit of the NaN that an invalid operation makes, and Lua prints that as "-nan".
INVALID = math.inf - math.inf


def wrap(integer: int) -> int:
    """Reduce any integer to 64 bits, two's complement."""
    return ((integer - MIN_INTEGER) & UNSIGNED_MASK) + MIN_INTEGER


def exact_integer(number: float) -> int | None:
    """The Lua integer with the same mathematical value, if there is one."""
    if type(number) is int:
        return number
    return int(number) if number.is_integer() and MIN_INTEGER <= number <= MAX_INTEGER else None


def add(a: float, b: float) -> float:
    result = a + b
    return wrap(result) if type(result) is int else result


def subtract(a: float, b: float) -> float:
    result = a - b
    return wrap(result) if type(result) is int else result


def multiply(a: float, b: float) -> float:
    result = a * b
    return wrap(result) if type(result) is int else result


def negate(a: float) -> float:
    return wrap(-a) if type(a) is int else -a


def divide(a: float, b: float) -> float:
    if b:
        # Python would divide two integers exactly; Lua rounds each to a float first.
        return float(a) / b
    if a != a:
        return a
    return math.copysign(math.inf, a) * math.copysign(1.0, b) if a else INVALID


def floor_divide(a: float, b: float) -> float:
    if type(a) is int and type(b) is int:
        return wrap(a // b)
    quotient = divide(a, b)
    return float(math.floor(quotient)) if quotient and math.isfinite(quotient) else quotient


def float_remainder(a: float, b: float) -> float:
    """C's fmod: the sign follows the dividend."""
    try:
        return math.fmod(a, b)
    except ValueError as error:
        if is_interruption(error):
            raise
        return INVALID


def modulo(a: float, b: float) -> float:
    if type(a) is int and type(b) is int:
        return a % b
    remainder = float_remainder(a, b)
    return remainder + b if remainder * b < 0 else remainder


def power(a: float, b: float) -> float:
    try:
        return math.pow(a, b)
    except (OverflowError, ValueError) as error:
        if is_interruption(error):
            raise
        if a < 0 and not float(b).is_integer():
            return INVALID
        return math.copysign(math.inf, a) if float(b) % 2 == 1 else math.inf


def shift_left(a: int, count: int) -> int:
    if not -64 < count < 64:
        return 0
    return wrap(a << count if count >= 0 else (a & UNSIGNED_MASK) >> -count)


def shift_right(a: int, count: int) -> int:
    return shift_left(a, -count)
