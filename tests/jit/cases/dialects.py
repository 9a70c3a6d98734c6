"""The operations that only 5.1 or 5.4 is compiled to."""

from functools import partial

from jit.cases.case import Case
from jit.cases.loops import COUNTED

from moonlet.jit import operations as ops

In51, In54 = partial(Case, version="5.1"), partial(Case, version="5.4")

GREATEST = "99999999999999"
NEGATIVE_ZERO = "-1 / math.huge"
MAX, MIN = "math.maxinteger", "math.mininteger"
CLOSABLE = "local log = '' local closable = with { __close = function() log = log .. debug.getinfo(2).currentline end }"

CASES = [
    In51(ops.NO_OVERFLOW, "return a + b", "7, 2", {AssertionError: f"{GREATEST}, 1; -{GREATEST}, -1"}),
    In51(ops.TO_DOUBLE, "return a + b", f"{GREATEST}, 1; -{GREATEST}, -1; {GREATEST}, 0; 7, 2; 0.5, 1e300"),
    In51(
        ops.TO_DOUBLE,
        "local x = a + b if c then return x, a + b end return x + 1",
        "7, 2.5; 7, 2; 7.5, 2, true",
        {TypeError: "'1', '2'"},
    ),
    In51(ops.UNSIGNED_ZERO, "return #a * b", "{}, 2; {}, 0; { 1 }, -2", {AssertionError: "{}, -1"}),
    In51(ops.UNSIGNED_ZERO, "return a * b", "7, 2; 0, 2; 2, 0; 0, 0; -7, 2", {AssertionError: "0, -1; -1, 0"}),
    In51(ops.UNSIGNED_ZERO, "return -a", "7; -2", {AssertionError: "0"}),
    In51(ops.UNSIGNED_ZERO, "return math.floor(a)", "2.5; -2.5; 0.5; 0.0; 0", {AssertionError: NEGATIVE_ZERO}),
    In51(ops.UNSIGNED_ZERO, "return math.ceil(a)", "2.5; -2.5; 0.0", {AssertionError: "-0.5"}),
    In51(ops.SIGNED_ZERO, "return a * b", "7, 2; 7.5, -2", helped="0, -1; -1, 0; 0, 2; 0.0, -2"),
    In51(ops.SIGNED_ZERO, "return -a", "7; -2.5", helped=f"0; {NEGATIVE_ZERO}"),
    In51(
        ops.DOUBLE_MODULO,
        "return a % b",
        f"7.5, 2; -7.5, 2; 7, -4; 1e17, 7; {NEGATIVE_ZERO}, 3; 5, 1/0",
        {ZeroDivisionError: "7.5, 0", ValueError: "0/0, 2", OverflowError: "1/0, 2; 1e308, 1e-9"},
    ),
    In51(ops.TO_TEXT, "return a .. b", "'a', 'b'", helped="2.0, 'x'; 1e15, 7"),
    In51(ops.LOOP_CONTINUES, COUNTED.format("a, b, c"), f"1, 1/0, 1; {GREATEST} - 1, 1/0, 1; 2, 0, -0.5"),
    In51(ops.PACK_ARGUMENTS, "local function g(...) return arg end return g(a, b), g()", helped="1, 2; nil, nil"),
    In54(
        ops.SQUARE_OR_POWER,
        "return 0.0 ^ a, 2.5 ^ b",
        "3, 3; 0, 0.5; 2, 2",
        {TypeError: "1, '2'", ZeroDivisionError: "-1, 1", OverflowError: "1, 1e9"},
    ),
    In54(ops.SQUARE_OR_POWER, "return a ^ 2", "3; 1e200"),
    In54(
        ops.NEXT_INDEX, COUNTED.format("a, b, c"), f"0.1, 1, 0.7; {MAX} - 1, {MAX}, 1; {MIN}, {MIN} + 2, 1; 2.5, 1, 1"
    ),
    In54(
        ops.LOOP_STARTS_OR_CONTINUES,
        COUNTED.format("a, b, c"),
        "1.0, 3, 1; 3.0, 1, -1; 0.5, 1, 0.25; 1.0, 0/0, 1; 1.0, 0/0, -1; 2.5, 1, 1",
    ),
    In54(ops.CHECK_CLOSABLE, "local x <close> = a return log", helped="closable; false; {}", setup=CLOSABLE),
    In54(ops.CLOSE, "do local x <close> = a end return log", helped="closable; false; nil", setup=CLOSABLE),
    In54(ops.CLOSE, "local x <close> = a return echo(log, b)", helped="closable, 1; false", setup=CLOSABLE),
]
