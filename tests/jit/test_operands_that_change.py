"""Code specialised for some operands meets every other kind. It is never recompiled, so each meets the same code."""

import io
import re

import pytest
from oracle import make_state, run_in, run_lua

PROGRAM = """
local floor = math.floor
local Class = { shared = 1 } Class.__index = Class
function Class:get() return self.x end
local Derived = setmetatable({}, Class) Derived.__index = Derived
local Magic = {}
local events = "add sub mul div mod pow unm idiv band bor bxor shl shr bnot concat len eq lt le call index newindex"
for event in events:gmatch("%a+") do
  Magic["__" .. event] = function(_, key) if event ~= "index" or key ~= 3 then return event end end
end
local function object(class) return setmetatable({ x = 1 }, class) end
local function list() return { 1, 2, 3 } end
local function scalars()
  return table.pack(0, 1, -1, 3, 4, 64, 1 << 30, -(1 << 30), (1 << 53) + 1, math.maxinteger, math.mininteger,
    0.0, -0.0, 2.0, -2.5, 2^53, 2^63, 1e308, 1/0, -1/0, 0/0, "2", "x", "", true, false, nil, {}, object(Magic))
end
local function containers()
  return table.pack(list(), {}, { x = 1, y = 2 }, { x = nil }, { x = false }, object(Class), object(Derived),
    object(Magic), object({ __metatable = 1 }), setmetatable(list(), { __index = { 0, 0, 0, 9, y = 5 } }),
    object({ __index = "text" }), "text", 1, true, nil, floor, function() end,
    debug.upvalueid(object, 1), coroutine.running())
end
local function f(a, b) BODY end
for _ = 1, 5 do for _, pair in ipairs { WARM } do pcall(f, pair[1], pair[2]) end end
local left, right = LEFT(), scalars()
for j = 1, USES_B and right.n or 1 do
  for i = 1, left.n do print(i, j, pcall(f, left[i], right[j])) end
  left = LEFT()
end
"""

INTEGERS, FLOATS, MIXED, LARGE = "{ 7, 2 }", "{ 7.5, 2.5 }", "{ 7, 2.5 }, { 7.5, 2 }, { 7, 2 }", "{ 1 << 62, 5 }"
IRREGULAR = "{ -7.5, 0.0 }, { -7, -1 }"
COUNTED = "local n = 0 for i = {} do n = n + 1 if n == 3 then return i end end return n"

ON_SCALARS = [
    *[(f"return a {operator} b", warm) for operator in ("+", "*", "//", "%") for warm in (INTEGERS, FLOATS, MIXED)],
    *[(f"return a {operator} b", INTEGERS) for operator in ("-", "/", "^", "&", "|", "~", "<<", ">>", "<", "<=", "==")],
    *[(f"return a {operator} b", IRREGULAR) for operator in ("/", "^", "//", "%", "<<", ">>")],
    *[(f"return a {operator} b", LARGE) for operator in ("+", "*", "<<")],
    *[("return -a, a + 1, a * 3, a // 2, a % 3", warm) for warm in (INTEGERS, FLOATS, LARGE)],
    ("return ~a, a >> 1, (a & 255) << 60, (a | 1) // -1", INTEGERS),
    ("return (a * 31 + b) & 0xffff", LARGE),
    ("return (a * a * a) % 7, a * 0.5 < 9007199254740993", LARGE),
    ("return a == b", "{ {}, {} }"),
    ("return a and b, a or b, not a", INTEGERS),
    *[("if a == a and b == b then return a .. b end", warm) for warm in ("{ 'a', 'b' }", "{ 'a', 1 }", INTEGERS)],
    ("if a == a and b == b then return a .. b .. 'c', '<' .. a .. b end", "{ 'a', 'b' }"),
    *[(COUNTED.format(bounds), "{ 1, 5 }") for bounds in ("a, b", "b, a, -1", "1, b, a")],
    (COUNTED.format("a, b"), FLOATS),
    *[(f"return math.{name}(a)", warm) for name in ("floor", "abs", "sqrt") for warm in (INTEGERS, FLOATS)],
    *[(f"return math.{name}(a, b)", INTEGERS) for name in ("max", "min", "fmod", "ult")],
    ("return floor(a) + 1, math.abs(a) - 1", FLOATS),
    ("return type(a), select('#', a, b), select(2, a, b), assert(a, b)", INTEGERS),
    ("return tostring(a)", INTEGERS),
    ("return (select(a, 'x', b))", "{ 1, 2 }"),
    ("error(a)", "{ 'a' }"),
    ("local ok, v = pcall(math.abs, a) return ok, ok and v", INTEGERS),
    ("if a < b | 0 then return a + 1, a + 2 end", INTEGERS),
    ("return a & b, a >> b", "{ 7.0, 2 }"),
    ("if a == a and b == b then return a .. b end", MIXED),
    ("return string.find('a.c', '.', a, b)", "{ 1, true }"),
    ("return ('moon'):byte(a)", "{ 1 }"),
    ("return ('moon'):sub(a, b), ('moon'):sub(a, a)", "{ 1, 2 }"),
    ("return string.len(a), string.byte(a), #a", "{ 'a' }"),
    ("local t = list() return t[a + b], t[a - 1]", "{ 2, 1 }"),
    ("local t = list() t[a + b] = 0 return t[1], t[2], t[3], t[4]", "{ 2, 1 }"),
]

ON_CONTAINERS = [
    *[("return a[b]", f"{{ list(), {key} }}") for key in ("1", "9", "'k'", "1 }, { list(), 9", "9 }, { list(), 'k'")],
    *[("return a[b]", warm) for warm in ("{ { k = 1 }, 'k' }", "{ object(Class), 'shared' }")],
    *[("a[b] = 8 return rawget(a, b)", f"{{ list(), {key} }}") for key in ("1", "4", "9", "'k'")],
    ("a[b] = nil return rawget(a, b)", "{ list(), 3 }"),
    *[("return a.x, a.y", warm) for warm in ("{ { x = 1, y = 1 } }", "{ {} }", "{ object(Class) }")],
    *[("return a.shared", f"{{ object({name}) }}") for name in ("Class", "Derived")],
    *[("return a:get()", f"{{ object({name}) }}") for name in ("Class", "Derived")],
    *[("a.x = nil a.y = 2 return a.x, a.y", warm) for warm in ("{ { x = 1, y = 1 } }", "{ object(Class) }")],
    *[(f"return a.{name}", f"{{ {{ {name} = 1 }} }}") for name in ("real", "upper", "hash", "entries", "__class__")],
    ("return a:len()", "{ 'a' }"),
    *[("return #a", warm) for warm in ("{ list() }", "{ object(Class) }")],
    ("return a(1)", "{ function() end }"),
    ("return a(1)", "{ floor }"),
    ("return pcall(a, 1)", "{ floor }"),
    ("local n = 0 for k, v in pairs(a) do n = n + 1 end return n", "{ list() }"),
    ("local n = 0 for k, v in next, a do n = n + 1 end return n", "{ list() }"),
    ("local n = 0 for i, v in ipairs(a) do n = n + i end return n", "{ list() }"),
    ("table.insert(a, 5) return rawlen(a)", "{ list() }"),
    ("return type(getmetatable(a))", "{ object(Class) }"),
    ("return setmetatable(a, Class).shared", "{ list() }"),
    ("return setmetatable({}, a).x", "{ Class }"),
]

CASES = [(*case, "scalars") for case in ON_SCALARS] + [(*case, "containers") for case in ON_CONTAINERS]
ARBITRARY = re.compile(r"0x[0-9a-f]+|-(?=nan)")


@pytest.mark.parametrize(("body", "warm", "left"), CASES, ids=[f"{case[0]} after {case[1]}" for case in CASES])
def test_specialised_code_agrees_with_lua(body, warm, left):
    source = PROGRAM.replace("LEFT", left).replace("WARM", warm)
    source = source.replace("USES_B", "true" if re.search(r"\bb\b", body) else "false").replace("BODY", body)
    output = io.BytesIO()
    state = make_state("eager", output)
    state.jit.failures_allowed = lambda _: 1 << 30
    run_in(state, source)
    line = PROGRAM[: PROGRAM.index("BODY")].count("\n") + 1
    assert f"  function at test:{line}\n" in state.jit.report()
    ours, theirs = (ARBITRARY.sub("", text.decode()).splitlines() for text in (output.getvalue(), run_lua(source)))
    assert ours == theirs


# Each `f` has one closure, so the JIT takes its upvalues for constants, of types that its guards may then rule out.
WITH_CONSTANTS = """
local constants = table.pack(nil, true, 2, 2.5, "x", {}, floor)
for i = 1, constants.n do
  for turn, pair in ipairs { { constants[i], 1 }, { "1", constants[i] } } do
    local source = "local floor, list, Class, a, b = ... return function() " .. [==[BODY ]==] .. "end --" .. i .. turn
    print(i, turn, pcall(assert(load(source, "=f"))(floor, list, Class, pair[1], pair[2])))
  end
end
"""


@pytest.mark.parametrize("body", dict.fromkeys(case[0] for case in CASES))
def test_constants_of_the_wrong_type_fail_as_in_lua(body):
    source = PROGRAM[: PROGRAM.index("local function f(")] + WITH_CONSTANTS.replace("BODY", body)
    output = io.BytesIO()
    state = make_state("always", output)
    state.meter.is_counting = True
    run_in(state, source)
    assert ARBITRARY.sub("", output.getvalue().decode()) == ARBITRARY.sub("", run_lua(source).decode())
