"""What one version of Lua does with numbers, as a set of functions that a dialect can carry."""

from __future__ import annotations

import operator

from moonlet.numeric import arithmetic
from moonlet.numeric.numerals import format_number, parse_number

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any, TypeAlias

    Rule: TypeAlias = Callable[[Any, Any], float]

# By the name of the metamethod. A unary rule gets its operand twice.
ARITHMETIC: Mapping[str, Rule] = {
    "__add": arithmetic.add,
    "__sub": arithmetic.subtract,
    "__mul": arithmetic.multiply,
    "__mod": arithmetic.modulo,
    "__pow": arithmetic.power,
    "__div": arithmetic.divide,
    "__idiv": arithmetic.floor_divide,
    "__unm": lambda a, _: arithmetic.negate(a),
}
# These take integers, and are the same in every version that has them.
BITWISE: Mapping[str, Rule] = {
    "__band": operator.and_,
    "__bor": operator.or_,
    "__bxor": operator.xor,
    "__shl": arithmetic.shift_left,
    "__shr": arithmetic.shift_right,
    "__bnot": lambda a, _: ~a,
}


class NumberRules:
    """`operators` has a rule for each arithmetic and bitwise metamethod.

    `parse` and `format` go between numbers and text. `to_integer` is what a library function makes of a number where
    it wants an integer, or None. `fit` makes a Lua number of any Python integer.
    """

    __slots__ = ("fit", "format", "operators", "parse", "to_integer")

    def __init__(
        self,
        operators: Mapping[str, Rule],
        parse: Callable[[str], int | float | None] = parse_number,
        format: Callable[[float], str] = format_number,
        to_integer: Callable[[float], int | None] = arithmetic.exact_integer,
        fit: Callable[[int], int | float] = arithmetic.wrap,
    ) -> None:
        self.operators = {**ARITHMETIC, **BITWISE, **operators}
        self.parse = parse
        self.format = format
        self.to_integer = to_integer
        self.fit = fit
