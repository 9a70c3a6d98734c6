"""Lua's booleans.

They are not Python's, because `True` is a number there: it adds, compares, indexes a list and is the same key as 1.
With booleans of their own, Python's operators fail on exactly the operands that Lua's reject, and compiled code can
use the operation as its own type check.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.values.results import Value


class Boolean:
    __slots__ = ()

    def __repr__(self) -> str:
        return "true" if self is TRUE else "false"


TRUE = Boolean()
FALSE = Boolean()


def is_true(value: Value) -> bool:
    return value is not None and value is not FALSE


def boolean(condition: object) -> Boolean:
    return TRUE if condition else FALSE
