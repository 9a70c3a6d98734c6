"""Lua 5.1's numbers, which are all doubles.

Indexing and loops are much quicker with Python's `int`, so a whole number may be kept as one, provided that no script
can tell. That holds below 10^14: there Python's text for an `int` is what `%.14g` gives, and sums and remainders are
exact. Anything larger is a `float`, and so is the negative zero. A `float` may be whole too.
"""

from __future__ import annotations

import math
import re

from moonlet.interruptions import is_interruption
from moonlet.numeric.arithmetic import MIN_INTEGER, divide
from moonlet.numeric.loops import wrapping_loop
from moonlet.numeric.numerals import WHITESPACE, format_float, parse_number
from moonlet.numeric.rules import NumberRules

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.numeric.loops import Bounds

GREATEST_INTEGER = 10**14 - 1

_DIGITS_THAT_FIT = len(str(GREATEST_INTEGER))
_PAST_THE_GREATEST_DOUBLE = 2**1024 - 2**970
# What C's `strtod` reads besides decimal numerals. Left as text: `re` compiles it on first use.
_NOT_FINITE = r"(?ai)[-+]?+(?:inf(?:inity)?+|nan(?:\(\w*+\))?+)"


def fit(integer: int) -> int | float:
    """The double nearest to any integer."""
    if -GREATEST_INTEGER <= integer <= GREATEST_INTEGER:
        return integer
    if abs(integer) < _PAST_THE_GREATEST_DOUBLE:
        return float(integer)
    return math.inf if integer > 0 else -math.inf


def narrow(number: float) -> int | float:
    """The same number, as an `int` if it may be one."""
    if -GREATEST_INTEGER <= number <= GREATEST_INTEGER and number == (whole := int(number)):
        return whole if whole or math.copysign(1.0, number) > 0 else number
    return number


def add(a: float, b: float) -> float:
    result = a + b
    return fit(result) if type(result) is int else result


def subtract(a: float, b: float) -> float:
    result = a - b
    return fit(result) if type(result) is int else result


def multiply(a: float, b: float) -> float:
    result = a * b
    if type(result) is not int:
        return result
    return fit(result) if result or (a >= 0 and b >= 0) else -0.0


def negate(a: float, _: object = None) -> float:
    return -a if a or type(a) is float else -0.0


def modulo(a: float, b: float) -> float:
    if type(a) is int and type(b) is int and b:
        return a % b
    quotient = divide(a, b)
    return a - (float(math.floor(quotient)) if quotient and math.isfinite(quotient) else quotient) * b


def double_loop(start: float, limit: float, step: float) -> Bounds:
    """The index is an `int` for as long as it can be, whatever the limit is."""
    start, step = narrow(start), narrow(step)
    if type(start) is not int or type(step) is not int:
        return wrapping_loop(start, limit, step)
    if -GREATEST_INTEGER <= limit <= GREATEST_INTEGER:
        limit = math.floor(limit) if step > 0 else math.ceil(limit)
    return fit(start - step), limit, step


def truncate(number: float) -> int:
    """C's conversion to a 64-bit integer, as x86-64 does it: whatever is out of range gives the least."""
    return int(number) if -(2.0**63) <= number < 2.0**63 else MIN_INTEGER


def parse_double(text: str) -> int | float | None:
    """The number that C's `strtod` reads from all of `text`, which for C ends at a zero byte."""
    if len(text) <= _DIGITS_THAT_FIT and text.isdigit() and text.isascii():
        return int(text)
    text = text.partition("\0")[0].strip(WHITESPACE)
    number = parse_number(text)
    if number is None:
        return float(text.partition("(")[0]) if re.fullmatch(_NOT_FINITE, text) else None
    if type(number) is float:
        return number if "." in text else narrow(number)
    # `parse_number` wraps a long hexadecimal numeral, and has no negative zero.
    try:
        return narrow(float.fromhex(text) if "x" in text or "X" in text else float(text))
    except OverflowError as error:
        if is_interruption(error):
            raise
        return -math.inf if text.startswith("-") else math.inf


def format_double(number: float) -> str:
    return str(number) if type(number) is int else format_float(number)


RULES = NumberRules(
    {"__add": add, "__sub": subtract, "__mul": multiply, "__mod": modulo, "__unm": negate},
    parse_double,
    format_double,
    truncate,
    fit,
    double_loop,
    fit,
    GREATEST_INTEGER,
)
