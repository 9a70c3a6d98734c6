"""Between strings and numbers, as arguments and operands are converted. Each gives None if it cannot."""

from __future__ import annotations

from moonlet.runtime.limits.long_work import LONG_TEXT, charge_for_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.dialects import Dialect
    from moonlet.runtime.values import Value


def to_number(value: Value, dialect: Dialect) -> int | float | None:
    if type(value) is int or type(value) is float:
        return value
    if type(value) is not str:
        return None
    if len(value) >= LONG_TEXT:
        charge_for_text(value)
    return dialect.numbers.parse(value)


def to_integer(value: Value, dialect: Dialect) -> int | None:
    """In 5.1 this drops a fraction, and may give an `int` that is too large to be a Lua value until it is `fit`."""
    number = to_number(value, dialect)
    return None if number is None else dialect.numbers.to_integer(number)


def to_string(value: Value, dialect: Dialect) -> str | None:
    if type(value) is str:
        return value
    return dialect.numbers.format(value) if type(value) is int or type(value) is float else None
