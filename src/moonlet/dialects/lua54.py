"""Lua 5.4.8, built without the options that keep what 5.3 had."""

from __future__ import annotations

from moonlet.dialects.dialect import Dialect
from moonlet.numeric import arithmetic
from moonlet.numeric.rules import NumberRules


def _modulo(a: float, b: float) -> float:
    """Unlike 5.3, it compares the signs themselves, whose product may round to zero."""
    if type(a) is int and type(b) is int:
        return a % b
    remainder = arithmetic.float_remainder(a, b)
    return remainder + b if remainder > 0 > b or remainder < 0 < b else remainder


def _power(a: float, b: float) -> float:
    """A square is a product, whose last bit may differ from that of C's `pow`."""
    return float(a) * a if b == 2 else arithmetic.power(a, b)


class Lua54(Dialect):
    __slots__ = ()

    version = "5.4"
    folder = "lua54"

    numbers = NumberRules({"__mod": _modulo, "__pow": _power})
    operators_coerce_strings = False

    reuses_closures = False

    finalizer_errors = "warning"

    has_node_layout = False


DIALECT = Lua54()
