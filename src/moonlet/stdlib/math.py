"""The `math` library. Where Python raises, these give C's infinity or NaN, with the sign that glibc gives it."""

from __future__ import annotations

import math

from moonlet.numeric.arithmetic import INVALID, MAX_INTEGER, MIN_INTEGER, UNSIGNED_MASK, divide, float_remainder
from moonlet.runtime.calls.arguments import ABSENT, Number, check_float, check_integer, small_integer
from moonlet.runtime.calls.coercions import to_integer
from moonlet.runtime.calls.natives import Library
from moonlet.runtime.calls.resumable import Resumable
from moonlet.runtime.signals import ArgumentError, LibraryError, pass_on_interruption
from moonlet.runtime.values import Intrinsic, Realm, Results, Value, first, is_true
from moonlet.stdlib.requests import LESS
from moonlet.stdlib.restarting import Count, restartable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array

    from moonlet.dialects import Dialect
    from moonlet.runtime.state import State
    from moonlet.runtime.tables.table import Table

library = Library("math")

CONSTANTS = {"pi": math.pi, "huge": math.inf, "maxinteger": MAX_INTEGER, "mininteger": MIN_INTEGER}
_NUMBERS = frozenset((int, float))
WORD_MASK = 2**32 - 1
SEEDING_STEPS = 100


def open_library(state: State) -> Table:
    return state.new_record(library.functions | CONSTANTS)


@library.intrinsic(Intrinsic.ABSOLUTE)
def abs_(x: Number) -> Number:
    return x if x == MIN_INTEGER and type(x) is int else abs(x)


@library.intrinsic(Intrinsic.FLOOR)
def floor(x: Number) -> Number:
    return math.floor(x) if -(2.0**63) <= x < 2.0**63 else x


@library.intrinsic(Intrinsic.CEILING)
def ceil(x: Number) -> Number:
    return math.ceil(x) if -(2.0**63) <= x < 2.0**63 else x


@library.intrinsic(Intrinsic.REMAINDER)
def fmod(dialect: Dialect, x: Value = ABSENT, y: Value = ABSENT) -> Number:
    if type(x) is int and type(y) is int:
        if not y:
            raise ArgumentError(2, "zero")
        return x % abs(y) if x >= 0 else -(-x % abs(y))
    divisor = check_float(y, 2, dialect)  # lua5.3 reports a bad divisor first.
    return float_remainder(check_float(x, 1, dialect), divisor)


@library.function
def modf(x: Number) -> Results:
    whole = int(x) if -(2.0**63) <= x < 2.0**63 else x
    return whole, 0.0 if whole == x else x - whole


@library.intrinsic(Intrinsic.SQUARE_ROOT)
def sqrt(x: float) -> float:
    return INVALID if x < 0.0 else math.sqrt(x)


@library.intrinsic(Intrinsic.FLOAT_FUNCTION, math.exp)
def exp(x: float) -> float:
    try:
        return math.exp(x)
    except OverflowError as error:
        pass_on_interruption(error)
        return math.inf


@library.intrinsic(Intrinsic.FLOAT_FUNCTION, math.log)
def log(x: float, base: float | None = None) -> float:
    if base is not None and base != 2.0 and base != 10.0:
        return divide(log(x), log(base))
    if x == 0.0:
        return -math.inf
    if x < 0.0:
        return math.nan if base == 10.0 else INVALID
    return math.log(x) if base is None else math.log2(x) if base == 2.0 else math.log10(x)


@library.intrinsic(Intrinsic.FLOAT_FUNCTION, math.sin)
def sin(x: float) -> float:
    try:
        return math.sin(x)
    except ValueError as error:
        pass_on_interruption(error)
        return INVALID


@library.intrinsic(Intrinsic.FLOAT_FUNCTION, math.cos)
def cos(x: float) -> float:
    try:
        return math.cos(x)
    except ValueError as error:
        pass_on_interruption(error)
        return INVALID


@library.intrinsic(Intrinsic.FLOAT_FUNCTION, math.tan)
def tan(x: float) -> float:
    try:
        return math.tan(x)
    except ValueError as error:
        pass_on_interruption(error)
        return INVALID


@library.intrinsic(Intrinsic.FLOAT_FUNCTION, math.asin)
def asin(x: float) -> float:
    return math.nan if abs(x) > 1.0 else math.asin(x)


@library.intrinsic(Intrinsic.FLOAT_FUNCTION, math.acos)
def acos(x: float) -> float:
    return math.nan if abs(x) > 1.0 else math.acos(x)


@library.function
def atan(y: float, x: float = 1.0) -> float:
    return x if x != x else y if y != y else math.atan2(y, x)


@library.function
def deg(x: float) -> float:
    return x * (180.0 / math.pi)


@library.function
def rad(x: float) -> float:
    return x * (math.pi / 180.0)


@library.function
def tointeger(dialect: Dialect, x: Value) -> Value:
    return to_integer(x, dialect)


@library.function
def type_(x: Value) -> Value:
    return "integer" if type(x) is int else "float" if type(x) is float else None


@library.function
def ult(m: int, n: int) -> bool:
    return m & UNSIGNED_MASK < n & UNSIGNED_MASK


@library.intrinsic(Intrinsic.MAXIMUM)
def max_(state: State, x: Value, y: Value = ABSENT, *rest: Value) -> Results | Resumable:
    if type(x) in _NUMBERS and type(y) in _NUMBERS and not rest:
        return y if x < y else x
    return x if y is ABSENT else _extreme(state, (x, y, *rest), greatest=True)


@library.intrinsic(Intrinsic.MINIMUM)
def min_(state: State, x: Value, y: Value = ABSENT, *rest: Value) -> Results | Resumable:
    if type(x) in _NUMBERS and type(y) in _NUMBERS and not rest:
        return y if y < x else x
    return x if y is ABSENT else _extreme(state, (x, y, *rest), greatest=False)


def _extreme(state: State, values: tuple[Value, ...], greatest: bool) -> Results | Resumable:
    if not _NUMBERS.issuperset(map(type, values)):
        return _extreme_by_operator(values, greatest, values[0], 1)
    state.charge(len(values) // 4)
    return max(values) if greatest else min(values)


@restartable("math.max or min")
def _extreme_by_operator(values: tuple[Value, ...], greatest: bool, best: Value, index: Count) -> Resumable:
    """lua5.3 accepts anything that `<` does."""
    while index < len(values):
        value = values[index]
        if is_true(first((yield (LESS, best, value) if greatest else (LESS, value, best)))):
            best = value
        index += 1
    return best


def seed_generator(realm: Realm, seed: int) -> array[int]:
    """Start the generator behind `random()` on Linux: each word is the sum of those 3 and 31 places before it."""
    word = small_integer(seed) or 1
    words = [word & WORD_MASK]
    for _ in range(30):
        word = word * 16807 % (2**31 - 1)
        words.append(word)
    words = words[3:] + words[:3]
    for _ in range(310):
        words.append((words[-31] + words[-3]) & WORD_MASK)
    return _set_generator(realm, words[-31:])


def _set_generator(realm: Realm, words: list[int]) -> array[int]:
    """It is a ring of 32 words, followed by the place of the latest. Native code draws from it too."""
    from array import array

    generator = realm.library_data["math"] = array("q", [*words, 0, 30])
    return generator


def saved_generator(realm: Realm) -> list[int]:
    """The last 31 words, in order."""
    words = realm.library_data.get("math")
    return [words[words[32] - back & 31] for back in range(30, -1, -1)] if words else []


def restore_generator(realm: Realm, words: list[int]) -> None:
    """With no words, it has not been used."""
    if len(words) not in (0, 31):
        raise ValueError("its random generator has the wrong size")
    if words:
        _set_generator(realm, [word & WORD_MASK for word in words])


@library.intrinsic(Intrinsic.RANDOM)
def random(dialect: Dialect, realm: Realm, m: Value = ABSENT, n: Value = ABSENT, surplus: Value = ABSENT) -> Number:
    words = realm.library_data.get("math") or seed_generator(realm, 1)
    at = words[32] = words[32] + 1 & 31
    word: int = (words[at - 31 & 31] + words[at - 3 & 31]) & WORD_MASK
    words[at] = word
    fraction = (word >> 1) * 2.0**-31
    if m is ABSENT:
        return fraction
    if n is ABSENT and type(m) is int and 0 < m <= WORD_MASK:
        return math.floor(fraction * m) + 1
    if surplus is not ABSENT:
        raise LibraryError("wrong number of arguments")
    low, high = 1, m if type(m) is int else check_integer(m, 1, dialect)
    if n is not ABSENT:
        low, high = high, n if type(n) is int else check_integer(n, 2, dialect)
    if not 0 <= high - low <= MAX_INTEGER:
        raise ArgumentError(1, "interval is empty" if high < low else "interval too large")
    return low + math.floor(fraction * (high - low + 1.0))


@library.function
def randomseed(state: State, realm: Realm, x: float) -> None:
    state.charge(SEEDING_STEPS)
    seed_generator(realm, int(x) if abs(x) < 2.0**63 else 0)
    random(state.dialect, realm)  # lua5.3 discards the first number.
