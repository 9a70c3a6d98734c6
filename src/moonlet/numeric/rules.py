"""What one version of Lua does with numbers, as a set of functions that a dialect can carry."""

from __future__ import annotations

import operator

from moonlet.numeric import arithmetic
from moonlet.numeric.loops import wrapping_loop
from moonlet.numeric.numerals import format_number, parse_number

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any, TypeAlias

    from moonlet.numeric.loops import Bounds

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
    `prepare_loop` gives the hidden variables of a numeric `for`, and `fit_index` is `fit` for its next index.
    Where all numbers are doubles, none that is an `int` is larger than `greatest_whole_double`.
    """

    __slots__ = (
        "fit",
        "fit_index",
        "format",
        "greatest_whole_double",
        "operators",
        "parse",
        "prepare_loop",
        "to_integer",
    )

    def __init__(
        self,
        operators: Mapping[str, Rule],
        parse: Callable[[str], int | float | None] = parse_number,
        format: Callable[[float], str] = format_number,
        to_integer: Callable[[float], int | None] = arithmetic.exact_integer,
        fit: Callable[[int], int | float] = arithmetic.wrap,
        prepare_loop: Callable[[float, float, float], Bounds] = wrapping_loop,
        fit_index: Callable[[int], int | float] = arithmetic.wrap,
        greatest_whole_double: int | None = None,
    ) -> None:
        self.operators = {**ARITHMETIC, **BITWISE, **operators}
        self.parse = parse
        self.format = format
        self.to_integer = to_integer
        self.fit = fit
        self.prepare_loop = prepare_loop
        self.fit_index = fit_index
        self.greatest_whole_double = greatest_whole_double
