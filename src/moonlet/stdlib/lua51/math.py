"""Lua 5.1's `math` library, which is C's: every argument and result is a double."""

from __future__ import annotations

import math

from moonlet.numeric.arithmetic import float_remainder, power
from moonlet.numeric.doubles import GREATEST_INTEGER, narrow
from moonlet.runtime.calls.arguments import (
    ABSENT,
    Number,
    check_float,
    check_number,
    check_small_integer,
    small_integer,
)
from moonlet.runtime.signals import ArgumentError, LibraryError, pass_on_interruption
from moonlet.runtime.values import Intrinsic, Realm, Results, Value
from moonlet.stdlib import math as common

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.dialects import Dialect
    from moonlet.runtime.state import State
    from moonlet.runtime.tables.table import Table

library = common.library.variant(without="tointeger type ult")
saved_generator, restore_generator = common.saved_generator, common.restore_generator

_CONSTANTS = {"pi": math.pi, "huge": math.inf}
_NUMBERS = frozenset((int, float))
_RAND_MAX = 2**31 - 1


def open_library(state: State) -> Table:
    return state.new_record(library.functions | _CONSTANTS | {"mod": library.functions["fmod"]})


@library.intrinsic(Intrinsic.FLOOR)
def floor(x: Number) -> Number:
    if x and -GREATEST_INTEGER <= x <= GREATEST_INTEGER:
        return math.floor(x)
    return narrow(x // 1.0) if math.isfinite(x) else x


@library.intrinsic(Intrinsic.CEILING)
def ceil(x: Number) -> Number:
    if x and -GREATEST_INTEGER <= x <= GREATEST_INTEGER:
        return math.ceil(x) or -0.0
    return narrow(-(-float(x) // 1.0)) if math.isfinite(x) else x


@library.intrinsic(Intrinsic.REMAINDER)
def fmod(dialect: Dialect, x: Value = ABSENT, y: Value = ABSENT) -> Number:
    if type(x) is int and type(y) is int and y:
        return x % abs(y) if x >= 0 else -(-x % abs(y)) or -0.0
    divisor = check_float(y, 2, dialect)  # As in every function of two, lua5.1 reports a bad second argument first.
    return float_remainder(check_float(x, 1, dialect), divisor)


@library.function
def modf(x: float) -> Results:
    fraction, whole = math.modf(x)
    return narrow(whole), fraction


@library.intrinsic(Intrinsic.POWER)
def pow_(dialect: Dialect, x: Value = ABSENT, y: Value = ABSENT) -> float:
    exponent = y if type(y) in _NUMBERS else check_float(y, 2, dialect)
    return power(x if type(x) in _NUMBERS else check_float(x, 1, dialect), exponent)


@library.function
def frexp(x: float) -> Results:
    return math.frexp(x)


@library.function
def ldexp(dialect: Dialect, m: Value = ABSENT, e: Value = ABSENT) -> float:
    exponent = check_small_integer(e, 2, dialect)
    mantissa = check_float(m, 1, dialect)
    try:
        return math.ldexp(mantissa, exponent)
    except OverflowError as error:
        pass_on_interruption(error)
        return math.copysign(math.inf, mantissa)


@library.intrinsic(Intrinsic.FLOAT_FUNCTION, math.log)
def log(x: float) -> float:
    return common.log(x)


@library.intrinsic(Intrinsic.FLOAT_FUNCTION, math.log10)
def log10(x: float) -> float:
    return common.log(x, 10.0)


@library.intrinsic(Intrinsic.FLOAT_FUNCTION, math.atan)
def atan(x: float) -> float:
    return math.atan(x)


@library.function
def atan2(dialect: Dialect, y: Value = ABSENT, x: Value = ABSENT) -> float:
    across = check_float(x, 2, dialect)
    return common.atan(check_float(y, 1, dialect), across)


@library.intrinsic(Intrinsic.FLOAT_FUNCTION, math.sinh)
def sinh(x: float) -> float:
    try:
        return math.sinh(x)
    except OverflowError as error:
        pass_on_interruption(error)
        return math.copysign(math.inf, x)


@library.intrinsic(Intrinsic.FLOAT_FUNCTION, math.cosh)
def cosh(x: float) -> float:
    try:
        return math.cosh(x)
    except OverflowError as error:
        pass_on_interruption(error)
        return math.inf


@library.intrinsic(Intrinsic.FLOAT_FUNCTION, math.tanh)
def tanh(x: float) -> float:
    return math.tanh(x)


@library.function
def deg(x: float) -> float:
    """The quotient can differ in its last bit from the product that later versions give."""
    return x / (math.pi / 180.0)


@library.intrinsic(Intrinsic.MAXIMUM)
def max_(state: State, x: Number, y: Value = ABSENT, *rest: Value) -> Number:
    if type(y) in _NUMBERS and not rest:
        greater: Number = y if x < y else x
        return greater
    return x if y is ABSENT else max(_numbers(state, (x, y, *rest)))


@library.intrinsic(Intrinsic.MINIMUM)
def min_(state: State, x: Number, y: Value = ABSENT, *rest: Value) -> Number:
    if type(y) in _NUMBERS and not rest:
        lesser: Number = y if y < x else x
        return lesser
    return x if y is ABSENT else min(_numbers(state, (x, y, *rest)))


def _numbers(state: State, values: tuple[Value, ...]) -> tuple[Number, ...]:
    state.charge(len(values) // 4)
    if _NUMBERS.issuperset(map(type, values)):
        return values
    return tuple(check_number(value, position, state.dialect) for position, value in enumerate(values, 1))


@library.intrinsic(Intrinsic.RANDOM)
def random(dialect: Dialect, realm: Realm, m: Value = ABSENT, n: Value = ABSENT, surplus: Value = ABSENT) -> Number:
    words = realm.library_data.get("math") or common.seed_generator(realm, 1)
    at = words[32] = words[32] + 1 & 31
    word: int = (words[at - 31 & 31] + words[at - 3 & 31]) & common.WORD_MASK
    words[at] = word
    fraction = (word >> 1) % _RAND_MAX / _RAND_MAX
    if m is ABSENT:
        return fraction
    if n is ABSENT and type(m) is int and 0 < m <= _RAND_MAX:
        return math.floor(fraction * m) + 1
    if surplus is not ABSENT:
        raise LibraryError("wrong number of arguments")
    if type(m) is int and type(n) is int and 0 <= m <= n < _RAND_MAX:
        return math.floor(fraction * (n - m + 1)) + m
    low, high = 1, check_small_integer(m, 1, dialect)
    if n is not ABSENT:
        low, high = high, check_small_integer(n, 2, dialect)
    if high < low:
        raise ArgumentError(1 if n is ABSENT else 2, "interval is empty")
    # The width overflows as it does in C, and the result is then outside the interval.
    return math.floor(fraction * small_integer(high - low + 1)) + low


@library.function
def randomseed(state: State, realm: Realm, x: int) -> None:
    state.charge(common.SEEDING_STEPS)
    common.seed_generator(realm, x)
