from jit.cases.case import Case

from moonlet.jit import operations as ops

UNORDERED = {TypeError: "1, '2'; {}, {}; nil, 1; with(Magic), 1"}
EITHER = "local x if a then x = {} else x = {} end return not x"

CASES = [
    Case(ops.LESS, "return a < b", "1, 2; 2, 1; 1, 1; 1, 1.5; 'a', 'b'; 0/0, 1", UNORDERED),
    Case(ops.LESS_EQUAL, "return a <= b", "1, 2; 2, 1; 1, 1; 1, 1.5; 'a', 'b'; 0/0, 1", UNORDERED),
    Case(ops.EQUAL, "return a == b", "1, 1.0; 1, 2; 'a', 'a'; 1, '1'", {"__eq__": "with(Magic), {}"}),
    Case(
        ops.EQUAL,
        "return a == b, a == a",
        "{}, {}; Magic, Magic; 0/0, 1; 1, 1.0; echo, echo",
        {"__eq__": "{}, with(Magic)"},
    ),
    Case(ops.EQUAL_PRIMITIVE, "return a == 1, a == 'x'", "1; 1.0; 'x'; true; with(Magic)"),
    Case(ops.SAME, "return a == nil, a == true", "nil; true; false; 1"),
    Case(ops.IS_TRUE, "return not a", "nil; false; true; 0; ''"),
    Case(ops.IS_NOT_FALSE, EITHER.format("0", "false"), "true; false"),
    Case(ops.IS_NOT_NIL, EITHER.format("0", "nil"), "true; false"),
    Case(
        ops.RUNS,
        "return a(b) + 1",
        "adder(1), 2; adder(5), 2",
        {AttributeError: "1, 2; with(Magic), 2"},
        setup="local function adder(n) return function(x) return x + n end end",
    ),
    Case(
        ops.LOOP_CONTINUES,
        "local n = 0 for i = a, b, c do n = n + 1 if n == 5 then break end end return n",
        "1, 2, 0.5; 2, 1, -0.5; 1, 0, 0.5; 1.0, 9, 1; 1.0, 2, 0; 2.0, 1, 0",
    ),
    Case(ops.TO_BOOLEAN, "return a < b, not (a < b), a ~= b", "1, 2; 2, 2"),
    Case(ops.BRANCH, "if a < b then return a + 1 end return a + 2", "1, 5; 7, 5"),
]
