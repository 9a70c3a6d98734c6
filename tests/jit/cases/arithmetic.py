from jit.cases.case import Case

from moonlet.jit import operations as ops

MAX, MIN = "math.maxinteger", "math.mininteger"
NOT_NUMBERS = {TypeError: "7, {}; true, 2; 7, '2'"}
NOT_INTEGERS = {TypeError: "6, 2.0; '6', 2; 6, true"}
NOT_A_NUMBER = {TypeError: "'2'; {}"}
NOT_FINITE = {**NOT_A_NUMBER, ValueError: "0/0", OverflowError: "1/0"}

CASES = [
    Case(ops.ADD, "return a + b", "7, 2; -7, 2", NOT_NUMBERS),
    Case(ops.ADD, "return a + b", "7.5, 2; 7, 0.25"),
    Case(ops.SUBTRACT, "return a - b", "7, 2", NOT_NUMBERS),
    Case(ops.MULTIPLY, "return a * b", "7, 3"),
    Case(ops.MULTIPLY, "return a * 1.5", "7; 2.5", NOT_A_NUMBER),
    Case(ops.NEGATE, "return -a", "7; -2", NOT_A_NUMBER),
    Case(ops.NEGATE, "return -a", "0.0; -2.5"),
    Case(ops.FLOOR_DIVIDE, "return a // b", "7, 2; -7, 2", {ZeroDivisionError: "7, 0"}),
    Case(ops.MODULO, "return a % b", "7, 4; -7, 4; 7, -4", {ZeroDivisionError: "7, 0"}),
    Case(ops.DIVIDE, "return 7.0 / a", "2; 0.5", {**NOT_A_NUMBER, ZeroDivisionError: "0; -0.0"}),
    Case(
        ops.POWER,
        "return 0.0 ^ a, 2.5 ^ b",
        "3, 3; 0, 0.5",
        {TypeError: "1, '2'", ZeroDivisionError: "-1, 1", OverflowError: "1, 1e9"},
    ),
    Case(ops.POWER, "return a ^ b", "2, 3; 2.25, 0.5"),
    Case(ops.NUMBER_RULE, "return a // b", helped="7.5, 2; -7.5, 0.0", fails={"apply_rule": "7, 0"}),
    Case(ops.NUMBER_RULE, "return a << b", helped="7, -1; 7, 64; 7, 2"),
    Case(ops.NUMBER_RULE, "return a ^ b", helped="-8, 0.5; -2, 3"),
    Case(ops.NUMBER_DIVIDE, "return a / b", "7, 2; 7, 1; (1 << 53) + 1, 3", helped="7, 0; -7, 0.0; 0, 0"),
    Case(
        ops.NUMBER_MODULO,
        "return a % b",
        "7.5, 2; 0.5, 0.375",
        {"apply_rule": "7, 0"},
        helped="-7.5, 2; 7.5, -2; 0.0, 2; 1/0, 2; 1e308, 3; 7.5, 0.0",
    ),
    Case(ops.TO_INTEGER, "return a & b", "6, 3", {"to_integer": "6.5, 3; '6', 3; 2^63, 3"}, helped="6.0, 3"),
    Case(ops.TO_FLOAT, "return a / b", "7, 2; 7.5, 2; (1 << 53) + 1, 3"),
    Case(ops.TO_FLOAT, "return math.exp(a)", "1; 0.5", NOT_A_NUMBER),
    Case(ops.WRAP, "return a * b", f"1 << 62, 5; 1 << 62, 2; {MAX}, 1; {MIN}, 1; {MIN}, 3; {MAX}, -3; 7, 2"),
    Case(ops.WRAP, "return math.abs(a)", f"{MIN}; {MAX}; -1e300; -7"),
    Case(ops.WRAP_OR_FAIL, "return a + b", f"{MAX}, 1; {MIN}, -1; {MAX}, 0; 1e300, 1; -1e300, 1"),
    # The first sum has seen only floats, so the two share an ADD, which then has a statement to itself.
    Case(
        ops.WRAP_OR_FAIL,
        "local x = a + b if c then return x, a + b end return x + 1",
        "7, 2.5; 7, 2; 7.5, 2, true",
        {TypeError: "'1', '2'"},
    ),
    Case(ops.BIT_AND, "return a & b", "6, 3; -1, 5", NOT_INTEGERS),
    Case(ops.BIT_OR, "return a | b", "6, 3", NOT_INTEGERS),
    Case(ops.BIT_XOR, "return a ~ b", "6, 3", NOT_INTEGERS),
    Case(ops.BIT_NOT, "return ~a", "6; -1", {TypeError: "2.0; '2'"}),
    Case(ops.SHIFT_LEFT, "return a << b", "7, 2; -7, 2", {TypeError: "7, 2.0; '7', 2"}),
    Case(ops.SHIFT_RIGHT, "return (a & 255) >> b", "77, 2; 77, 0", {ValueError: "77, -1"}),
    Case(ops.SHIFT_RIGHT, "return a >> 1", f"77; 0; -1; -77; {MIN}"),
    Case(ops.SHIFT_RIGHT, "return a >> b", "77, 2; 0, 1", {ValueError: "77, -1"}, helped="-77, 2; -77, 0"),
    Case(ops.FLOOR, "return math.floor(a)", "2.5; -2.5; 7", NOT_FINITE),
    Case(ops.CEILING, "return math.ceil(a)", "2.5; -2.5; 7", NOT_FINITE),
    Case(ops.ABSOLUTE, "return math.abs(a)", "-7; 7; -2.5; -0.0", NOT_A_NUMBER),
    Case(ops.SQUARE_ROOT, "return math.sqrt(a)", "9; 2.25", {**NOT_A_NUMBER, ValueError: "-1"}),
    Case(ops.FLOAT_FUNCTION, "return math.exp(a)", "1; -0.5", {OverflowError: "1e9"}),
    Case(ops.FLOAT_FUNCTION, "return math.log(a)", "1; 2.5", {ValueError: "0; -1"}),
    *[Case(ops.FLOAT_FUNCTION, f"return math.{name}(a)", "0.5") for name in ("sin", "cos", "tan", "asin", "acos")],
    Case(ops.COPY, "return (a * b) & 0xffff", f"{MAX}, 31; 1 << 62, 5; 7, 3"),
    Case(ops.SELECT, "return math.max(a, b), math.min(a, b)", "1, 2; 2, 1; 1, 1.0"),
    Case(ops.SELECT, "return math.max(a, 1.5, b), math.min(1, a, b)", "1, 2; 2, 1; 1.0, 0; 1.5, 0/0; 0/0, 3"),
]
