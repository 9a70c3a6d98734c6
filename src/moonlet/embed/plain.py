"""Which values cross as they stand and what those cost, and which numbers do not."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from moonlet.numeric.arithmetic import exact_integer
from moonlet.numeric.doubles import GREATEST_INTEGER
from moonlet.runtime.limits.sizes import BYTES_PER_STEP, SHORT_STRING_SIZE

if TYPE_CHECKING:
    from moonlet.dialects import Dialect


def plain_bits_in(dialect: Dialect) -> int:
    """An `int` of fewer bits than this is a Lua number as it stands."""
    return 64 if dialect.has_integers else GREATEST_INTEGER.bit_length()


def plain_size(value: Any, plain_bits: int) -> int | None:
    """The bytes to take from the memory's credit if `value` crosses as it is, or None if it needs a converter.

    Such a value costs no step, and paying for it cannot fail.
    """
    if type(value) is int:
        return 0 if value.bit_length() < plain_bits else None
    if type(value) is str:
        return SHORT_STRING_SIZE if len(value) < BYTES_PER_STEP and value.isascii() else None
    return 0 if type(value) is float or value is None else None


def whole_as_int(number: float) -> int | float:
    """How a number reaches Python where Lua has only doubles: as an `int`, if it is one of 64 bits."""
    integer = exact_integer(number)
    return number if integer is None else integer
