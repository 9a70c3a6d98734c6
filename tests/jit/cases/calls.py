"""Functions, upvalues and lists of values."""

from jit.cases.case import Case
from jit.subjects import GENERATOR, LOOP, PORTABLE, RECURSIVE

from moonlet.jit import operations as ops

COUNTER = "local n = 0 local function peek() return n end"
MAKER = "local function make(x, y) return function() return y, x end end"
# The variable is still in a register of the interpreter's, in a suspended coroutine.
OPEN = """local function open()
  local finish = coroutine.wrap(function() local n = 0 coroutine.yield(function(v) n = v end) return n end)
  return finish(), 5, finish
end"""
# A Lua function's entries are a list. These tables have a string or a number in its place.
NOT_CALLABLE = {
    AttributeError: "nil, 1; with(Magic), 1",
    TypeError: "{ entries = 1 }, 1",
    IndexError: "{ entries = '' }, 1",
}
NOT_RESUMABLE = {
    AttributeError: "nil, 1; with(Magic), 1",
    TypeError: "{ routine = { generator_entry = 1 } }, 1",
    IndexError: "{ routine = { generator_entry = nil }, entries = '' }, 1",
}
LISTS = "; ".join(f"{callee}{', 1' * count}" for count in (1, 2, 3, 6, 7, 8) for callee in ("echo", "math.max"))

CASES = [
    Case(ops.UPVALUE_OF, "return a()", "make(1, 2); make(3, 4)", setup=MAKER),
    Case(ops.GET_FIXED_UPVALUE, "return a()", "make(1, 2); make(3, 4)", setup=MAKER),
    Case(ops.NEW_UPVALUE, "return b(function() a = a + 1 return a end), a", "1, pcall; 1, type"),
    Case(ops.GET_UPVALUE, "n = n + 1 return n", "1", setup=COUNTER),
    Case(ops.SET_UPVALUE, "n = a return b(peek)", "1, pcall; 2, type; 3, pcall", setup=COUNTER),
    Case(ops.SET_UPVALUE, "a(b) return c()", "open()", setup=OPEN),
    Case(ops.SET_OWN_UPVALUE, "local g = function() return a end a = b return c(g)", "1, 2, pcall; 1, 2, type"),
    Case(ops.NEW_CLOSURE, "return c(function() return b, a end)", "1, 2, pcall; 1, 2, type"),
    Case(
        ops.CACHED_CLOSURE,
        "local g = function() return n end local same = g == last last = g return same, a(g)",
        "pcall; type",
        setup="local n, last = 5",
    ),
    Case(
        ops.CHILD_ROUTINE,
        "local f, g = function() return a end, function() return b end return c(f), c(g)",
        "1, 2, pcall; 1, 2, type",
        tier=PORTABLE,
    ),
    Case(ops.STRING_METATABLE, "return a:upper()", "'x'", tier=PORTABLE),
    Case(ops.REALM, "return math.random(a, a)", "1; 7", tier=PORTABLE),
    Case(ops.STATE, "return string.rep(a, b % 1000)", "'x', 2; 'y', 100", tier=PORTABLE),
    Case(
        ops.USERDATA_HANDLER,
        "return a.x",
        "handled { __index = type }",
        {AssertionError: "{ metatable = { __index = type } }; handled {}", AttributeError: "handled()"},
        setup="local function handled(metatable) return debug.setmetatable(userdata(), metatable) end",
    ),
    Case(ops.CALL, "return 0, a(b)", "echo, 1; math.abs, -1", NOT_CALLABLE),
    Case(ops.CALL, "return a(), a(1, 2), a(1, 2, 3, 4, 5, 6, 7, 8)", "echo; relay; table.pack"),
    Case(ops.CALL, "return (...)(select(2, ...))", LISTS),
    Case(ops.CALL, "return (...)(0, 5, select(2, ...))", LISTS),
    Case(
        ops.CALL_ANYTHING,
        "return a(b, c)",
        helped="with { __call = echo }, 1, 2; with { __call = type }, 1, 2; echo, 1",
    ),
    Case(
        ops.CALL_YIELDING, "return 0, a(b)", "pause, 1; linger, 2; echo, 3; math.abs, -4", NOT_RESUMABLE, tier=GENERATOR
    ),
    Case(ops.CALL_YIELDING, "return 0, (...)(0, select(2, ...))", "pause, 1, 2; linger; echo, 3", tier=GENERATOR),
    Case(
        ops.CALL_PROTECTED, "return pcall(a, b)", "echo, 1; math.abs, -1", NOT_CALLABLE, helped="error, {}; error, 'x'"
    ),
    # Only a driver has the frame that an error at level 3 blames.
    Case(ops.CALL_PROTECTED, "return pcall(a, 'x', 3)", helped="error"),
    Case(ops.CALL_PROTECTED, "return pcall(echo, ...)", "1, 2; 1"),
    Case(ops.CALL_PROTECTED, "return pcall(a, b)", helped="function(t) return t.x.y end, {}"),
    Case(
        ops.CALL_PROTECTED_YIELDING,
        "return pcall(a, b)",
        "pause, 1; echo, 2",
        NOT_RESUMABLE,
        helped="error, {}; error, 'x'",
        tier=GENERATOR,
    ),
    Case(
        ops.CALL_RECURSIVE,
        "if b == nil then return 5 end return b, a(echo, c)",
        "echo, 1, 2; relay, 1, 2",
        {
            AttributeError: "nil, 1",
            TypeError: "{ routine = { recursive_entry = nil }, entries = 1 }, 1",
            IndexError: "{ routine = { recursive_entry = nil }, entries = '' }, 1",
        },
        tier=RECURSIVE,
    ),
    Case(
        ops.CALL_RECURSIVE, "if a == 0 then return 5 end return a, (b or f)((a - 1) & 3)", "3; 1, echo", tier=RECURSIVE
    ),
    Case(ops.SUCCEEDED, "return (pcall(a, b))", "echo, 1; error, {}"),
    Case(ops.OUTCOME, "local _, x = pcall(a, b) return x", "echo, 1; error, { 2 }"),
    Case(ops.CALL_BODY, "return math.fmod(a, b)", "7, 4"),
    Case(ops.CALL_BODY, "error(a)", "'x'; {}"),
    Case(
        ops.CALL_RESUMABLE, "return tostring(a)", "true; 'x'", helped="with { __tostring = function() return 'y' end }"
    ),
    Case(ops.YIELD, "return 0, coroutine.yield(a, b)", "1, 2", tier=GENERATOR),
    Case(ops.PACK, "return b, a", "1, 2"),
    Case(ops.PACK, "return 0, ...", "1, 2; 1"),
    Case(ops.SPREAD, "return 0, a(b)", "string.byte, ''; type, 1; table.unpack, list()"),
    Case(ops.FIRST, "return (a(b))", "string.byte, ''; type, 1; table.unpack, list()"),
    Case(
        ops.UNPACK,
        "local x, y = a(b) return y, x",
        "table.unpack, { 1, 2 }; table.unpack, list(); type, 1; table.unpack, {}; echo, 'xy'",
    ),
    Case(ops.UNPACK, "local x, y, z = ... return z, y, x", "1, 2, 3; 1; 1, 2; 1, 2, 3, 4; table.unpack {}"),
    Case(ops.ITEM, "local x, y = ... return y, x", "1, 2"),
    Case(ops.NTH, "return (select(a, 'x', 'y'))", "1; 2", {TypeError: "1.0", IndexError: "3"}),
    Case(ops.COUNT, "return select('#', ...)", "1, 2; nil"),
    Case(ops.RETURN, "return a", "1"),
    Case(ops.DESCEND, "return a(b)", "echo, 1; relay, 2"),
    Case(ops.INNER_DEPTH, "table.sort(a) return a", "{ 2, 3, 1 }"),
    Case(ops.FRAME_VARARGS, "local n = 0 for i = 1, 5 do n = n + select('#', ...) end return n", "1, 2; 1", tier=LOOP),
]
