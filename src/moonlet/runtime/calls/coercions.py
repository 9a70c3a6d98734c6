"""Between strings and numbers, as arguments and operands are converted. Each gives None if it cannot."""

from __future__ import annotations

from moonlet.numeric.arithmetic import exact_integer
from moonlet.numeric.numerals import format_number, parse_number
from moonlet.runtime.limits.long_work import LONG_TEXT, charge_for_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.values import Value


def to_number(value: Value) -> int | float | None:
    if type(value) is int or type(value) is float:
        return value
    if type(value) is not str:
        return None
    if len(value) >= LONG_TEXT:
        charge_for_text(value)
    return parse_number(value)


def to_integer(value: Value) -> int | None:
    number = to_number(value)
    return None if number is None else exact_integer(number)


def to_string(value: Value) -> str | None:
    if type(value) is str:
        return value
    return format_number(value) if type(value) is int or type(value) is float else None
