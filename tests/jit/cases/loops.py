"""Loops over iterators, on-stack replacement, and the operations of a metered state."""

from jit.cases.case import Case
from jit.subjects import LOOP

from moonlet.jit import operations as ops

COUNTED = "local t = {{}} for i = {} do t[#t + 1] = i if #t == 6 then break end end return t"
COPIED = "local t = {{}} for k, v in {} do t[k] = v end return t"
SUM = "local n = 0 for i = 1, 5 do n = n + i end return n"
CLEARED = "local function cleared() local t = { x = 1, y = 2 } t.x = nil return t end"

CASES = [
    Case(ops.RANGE, COUNTED.format("a, b"), "1, 3; 2, 1; 1, 9", {TypeError: "1.0, 3; 1, 2.5; '1', 3"}),
    Case(ops.RANGE, COUNTED.format("a, 3"), "1; 3; -9"),
    Case(ops.RANGE, COUNTED.format("a, b, c"), "1, 5, 2; 1, 4, 2; 1, 9, 1"),
    Case(ops.RANGE, COUNTED.format("a, b, -1"), "3, 1; 1, 2; 9, 1"),
    Case(ops.RANGE, COUNTED.format("a, 1, -2"), "5; 4; 99"),
    Case(ops.STEP_BACK, "for i = a, b, 3 do return i end", "2, 9; 2, 1; math.mininteger, 0", warm="2, 9; 2, 1"),
    Case(ops.ITERATE_RANGE, SUM, "1"),
    Case(
        ops.ENTRIES,
        COPIED.format("next, a"),
        "{ x = 1 }; {}; cleared()",
        {AttributeError: "1; nil"},
        "list(); { 1 }",
        setup=CLEARED,
    ),
    Case(ops.ENTRIES, COPIED.format("next, a, b"), helped="list(); list(), 1", fails={"entries_after": "1, 1"}),
    Case(ops.ENTRIES, COPIED.format("next, a"), "{ x = 1 }", helped="list()", is_metered=True),
    Case(
        ops.ITERATE_ENTRIES,
        "for _ in next, a do a.y = nil end return a.x",
        "{ x = 1, y = nil }; {}",
        {RuntimeError: "{ x = 1, [0] = nil }"},
        warm="{ x = 1, y = nil }; {}; { x = 1, [0] = nil }",
    ),
    Case(
        ops.ITERATE_ENTRIES,
        COPIED.format("next, a, b"),
        "list(); list(), 1; { x = 1 }, 'x'",
        {"rest_of_traversal": "{}, 'x'"},
    ),
    Case(ops.FRAME_REGISTER, "local n = 0 for i = 1, 5 do n = n + a * i - b end return n", "7, 2", tier=LOOP),
    Case(ops.DEOPTIMISE, SUM, "1", tier=LOOP),
    Case(
        ops.FRAME_UPVALUE,
        "local n = 0 local function peek() return n end for i = 1, 5 do n = n + a(peek) end return n, peek()",
        helped="function(g) return g() + 1 end; function(g) return g() + 2 end",
        tier=LOOP,
    ),
    Case(ops.STEP, SUM, "1", is_metered=True),
    Case(ops.SAFEPOINT, "return " + ", ".join(f"a.x{index} == b" for index in range(20)), "{}, 20", is_metered=True),
    Case(ops.ALLOCATE, "return { a }", "1", is_metered=True),
    Case(ops.ALLOCATE_TEXT, "return a .. b", "'a', 'b'", is_metered=True),
    Case(ops.ALLOCATE_ITEMS, "return { ... }", "1, 2; 1", is_metered=True),
    Case(ops.CHARGE_VALUES, "return 0, ...", "1, 2; 1", helped="table.unpack({}, 1, 64)", is_metered=True),
]
