"""The `bit` module, with the interface of LuaBitOp: operations on 32 bits, whose results are signed.

Hashes call these in their inner loops. So each takes `int`s as they are, since only their low bits reach the result,
and makes that signed in line: `(n + _SIGN & _MASK) - _SIGN`.
"""

from __future__ import annotations

import operator
from functools import reduce
from struct import Struct

from moonlet.runtime.calls.arguments import ABSENT, Number, check_number
from moonlet.runtime.calls.natives import Library
from moonlet.runtime.values import Intrinsic
from moonlet.stdlib.buffer import paid

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from moonlet.runtime.state import State
    from moonlet.runtime.tables.table import Table
    from moonlet.runtime.values import Value

library = Library("bit")

_SIGN = 2**31
_MASK = 2**32 - 1
_HEX_DIGITS = 8
_OPERANDS_PER_STEP = 4
_ROUNDING_RANGE = 2.0**51
_DOUBLE = Struct("<d")


def open_library(state: State) -> Table:
    return state.new_record(library.functions)


def _bits(number: float) -> int:
    """An integer with the number's low 32 bits. A fraction rounds to even.

    LuaBitOp adds 2^52 + 2^51 and reads the low half of the sum, which gives other bits for a larger number.
    """
    if -_ROUNDING_RANGE <= number <= _ROUNDING_RANGE:
        return round(number)
    return int.from_bytes(_DOUBLE.pack(number + 3 * _ROUNDING_RANGE)[:4], "little")


def _combine(state: State, operation: Callable[[int, int], int], x: Value, y: Value, rest: tuple[Value, ...]) -> int:
    if not rest and type(x) in (int, float) and type(y) in (int, float):
        return operation(_bits(x), _bits(y))
    operands = [x] if y is ABSENT else [x, y, *rest]
    state.charge(len(operands) // _OPERANDS_PER_STEP)
    # LuaBitOp checks the first, and then the others from the last back.
    for index in (0, *range(len(operands) - 1, 0, -1)):
        if type(operands[index]) is not int:
            operands[index] = _bits(check_number(operands[index], index + 1, state.dialect))
    combined: int = reduce(operation, operands)
    return combined


@library.intrinsic(Intrinsic.BITS, "tobit")
def tobit(x: Number) -> int:
    return ((x if type(x) is int else _bits(x)) + _SIGN & _MASK) - _SIGN


@library.intrinsic(Intrinsic.BITS, "bnot")
def bnot(x: Number) -> int:
    return (~(x if type(x) is int else _bits(x)) + _SIGN & _MASK) - _SIGN


@library.intrinsic(Intrinsic.BITS, "band")
def band(state: State, x: Value = ABSENT, y: Value = ABSENT, *rest: Value) -> int:
    n = x & y if type(x) is int and type(y) is int and not rest else _combine(state, operator.and_, x, y, rest)
    return (n + _SIGN & _MASK) - _SIGN


@library.intrinsic(Intrinsic.BITS, "bor")
def bor(state: State, x: Value = ABSENT, y: Value = ABSENT, *rest: Value) -> int:
    n = x | y if type(x) is int and type(y) is int and not rest else _combine(state, operator.or_, x, y, rest)
    return (n + _SIGN & _MASK) - _SIGN


@library.intrinsic(Intrinsic.BITS, "bxor")
def bxor(state: State, x: Value = ABSENT, y: Value = ABSENT, *rest: Value) -> int:
    n = x ^ y if type(x) is int and type(y) is int and not rest else _combine(state, operator.xor, x, y, rest)
    return (n + _SIGN & _MASK) - _SIGN


@library.intrinsic(Intrinsic.BITS, "lshift")
def lshift(x: Number, n: Number) -> int:
    shifted = (x if type(x) is int else _bits(x)) << ((n if type(n) is int else _bits(n)) & 31)
    return (shifted + _SIGN & _MASK) - _SIGN


@library.intrinsic(Intrinsic.BITS, "rshift")
def rshift(x: Number, n: Number) -> int:
    shifted = ((x if type(x) is int else _bits(x)) & _MASK) >> ((n if type(n) is int else _bits(n)) & 31)
    return shifted if shifted < _SIGN else shifted - 2 * _SIGN


@library.intrinsic(Intrinsic.BITS, "arshift")
def arshift(x: Number, n: Number) -> int:
    signed = ((x if type(x) is int else _bits(x)) + _SIGN & _MASK) - _SIGN
    return signed >> ((n if type(n) is int else _bits(n)) & 31)


@library.intrinsic(Intrinsic.BITS, "rol")
def rol(x: Number, n: Number) -> int:
    shifted = ((x if type(x) is int else _bits(x)) & _MASK) << ((n if type(n) is int else _bits(n)) & 31)
    return ((shifted | shifted >> 32) + _SIGN & _MASK) - _SIGN


@library.intrinsic(Intrinsic.BITS, "ror")
def ror(x: Number, n: Number) -> int:
    shifted = ((x if type(x) is int else _bits(x)) & _MASK) << (-(n if type(n) is int else _bits(n)) & 31)
    return ((shifted | shifted >> 32) + _SIGN & _MASK) - _SIGN


@library.function
def bswap(x: Number) -> int:
    return int.from_bytes((_bits(x) & _MASK).to_bytes(4, "big"), "little", signed=True)


@library.function
def tohex(state: State, x: Number, n: Value = ABSENT) -> str:
    """The last `n` digits, in upper case if `n` is negative."""
    count = _HEX_DIGITS if n is ABSENT else tobit(check_number(n, 2, state.dialect))
    digits = f"{_bits(x) & _MASK:08x}"[max(_HEX_DIGITS - abs(count), 0) :]
    return paid(state, digits.upper() if count < 0 else digits)
