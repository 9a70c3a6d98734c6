"""Which Python values are Lua values as they stand, and what those cost."""

from __future__ import annotations

from typing import Any

from moonlet.runtime.limits.sizes import BYTES_PER_STEP, SHORT_STRING_SIZE


def plain_size(value: Any) -> int | None:
    """The bytes to take from the memory's credit if `value` crosses as it is, or None if it needs a converter.

    Such a value costs no step, and paying for it cannot fail.
    """
    if type(value) is int:
        return 0 if value.bit_length() < 64 else None
    if type(value) is str:
        return SHORT_STRING_SIZE if len(value) < BYTES_PER_STEP and value.isascii() else None
    return 0 if type(value) is float or value is None else None
