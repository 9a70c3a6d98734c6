import itertools
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lupa import lua53

from moonlet.numeric import arithmetic
from moonlet.numeric.arithmetic import MAX_INTEGER, MIN_INTEGER

lua = lua53.LuaRuntime()

INTEGERS = [0, 1, -1, 2, 3, -3, 63, 64, -64, 2**53 + 1, -(2**53) - 1, MAX_INTEGER, MIN_INTEGER]
FLOATS = [0.0, 0.5, 1.0, 2.0, 3.0, 1e-200, 5e-324, 1e308, 2.0**53, 2.0**63, math.inf]
NUMBERS = [*INTEGERS, *FLOATS, *(-number for number in FLOATS), math.nan]

OPERATORS = {
    "+": arithmetic.add,
    "-": arithmetic.subtract,
    "*": arithmetic.multiply,
    "/": arithmetic.divide,
    "//": arithmetic.floor_divide,
    "%": arithmetic.modulo,
    "^": arithmetic.power,
    "<<": arithmetic.shift_left,
    ">>": arithmetic.shift_right,
}
SHIFTS = ("<<", ">>")
REAL = {symbol: lua.eval(f"function(a, b) return a {symbol} b end") for symbol in OPERATORS}

numbers = st.floats() | st.integers(MIN_INTEGER, MAX_INTEGER) | st.sampled_from(NUMBERS)


def check(symbol, a, b):
    """`repr` tells 1 from 1.0 and 0.0 from -0.0. It ignores a NaN's sign, which depends on the machine."""
    try:
        expected = REAL[symbol](a, b)
    except lua53.LuaError:
        with pytest.raises(ZeroDivisionError):
            OPERATORS[symbol](a, b)
    else:
        assert repr(OPERATORS[symbol](a, b)) == repr(expected), f"{a!r} {symbol} {b!r}"


@pytest.mark.parametrize("symbol", OPERATORS)
def test_edges(symbol):
    for a, b in itertools.product(INTEGERS if symbol in SHIFTS else NUMBERS, repeat=2):
        check(symbol, a, b)


@given(numbers, numbers)
def test_any_operands(a, b):
    for symbol in OPERATORS:
        if symbol not in SHIFTS:
            check(symbol, a, b)


@pytest.mark.parametrize("number", NUMBERS)
def test_negation_and_conversion(number):
    assert repr(arithmetic.negate(number)) == repr(lua.eval("function(a) return -a end")(number))
    assert repr(arithmetic.exact_integer(number)) == repr(lua.eval("math.tointeger")(number))
